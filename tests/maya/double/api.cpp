#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "state.hpp"

namespace fake {

std::map<std::string, NodeType> node_types;
std::map<std::string, void* (*)()> commands;
Block* selected;
std::string result, missing_attribute;
int thread_count = 4, pool_holders = 0;
std::atomic<int> tasks_run;
bool is_interactive = true;
MTime current_time;

namespace {

NodeType* initializing = nullptr;
std::mutex messages_mutex;
std::string messages;

MStatus record(const std::string& message) {
    const std::lock_guard lock(messages_mutex);
    messages += message + "\n";
    return MS::kSuccess;
}

template <class T>
T& cast(const MObject& object) {
    require(dynamic_cast<T*>(object.held.get()), "an object is null or of another type");
    return static_cast<T&>(*object.held);
}

MObject make(const MString& name, Kind kind, double fallback = 0, std::vector<MObject> children = {}) {
    const auto made = std::make_shared<Attribute>();
    made->name = name.asUTF8();
    made->kind = kind;
    made->fallback = fallback;
    made->children = std::move(children);
    return {made};
}

MObject array(MObject element) {
    attribute_of(element).is_array = true;
    return element;
}

MObject find(const std::vector<MObject>& attributes, const std::string& name) {
    for (const MObject& each : attributes) {
        if (attribute_of(each).name == name) return each;
        if (const MObject child = find(attribute_of(each).children, name); !child.isNull()) return child;
    }
    return {};
}

bool is_new(const MObject& attribute, const std::vector<MObject>& attributes) {
    const auto& children = attribute_of(attribute).children;
    return find(attributes, attribute_of(attribute).name).isNull() &&
           std::all_of(children.begin(), children.end(), [&](auto& child) { return is_new(child, attributes); });
}

Value& typed(Value* value, std::initializer_list<Kind> kinds) {
    const bool fits = !value->is_array && std::count(kinds.begin(), kinds.end(), value->attribute->kind);
    require(fits, value->attribute->name + " is used as another type");
    return *value;
}

}  // namespace

Attribute& attribute_of(const MObject& object) { return cast<Attribute>(object); }

void require(bool holds, const std::string& otherwise) {
    if (holds) return;
    std::fprintf(stderr, "Misuse of the API: %s\n", otherwise.c_str());
    std::abort();
}

std::string take_messages() {
    const std::lock_guard lock(messages_mutex);
    return std::exchange(messages, {});
}

Value::Value(const MObject& of, bool whole_array) : object(of), attribute(&attribute_of(of)), is_array(whole_array) {
    number = attribute->fallback;
    single = static_cast<float>(number);
    integer = static_cast<int>(number);
    choice = static_cast<short>(number);
    boolean = number != 0;
    if (is_array) return;
    for (const MObject& each : attribute->children) children.emplace_back(each, attribute_of(each).is_array);
}

Value& Value::element(unsigned index) {
    require(is_array, attribute->name + " is not an array");
    const auto position = std::lower_bound(indices.begin(), indices.end(), index) - indices.begin();
    if (indices.begin() + position == indices.end() || indices[position] != index) {
        indices.insert(indices.begin() + position, index);
        elements.emplace(elements.begin() + position, object, false);
    }
    return elements[position];
}

namespace {

Value& among(std::vector<Value>& values, const MObject& wanted) {
    const auto found = std::find_if(values.begin(), values.end(), [&](auto& each) { return each.object == wanted; });
    if (found == values.end()) require(false, attribute_of(wanted).name + " is looked for in the wrong place");
    return *found;
}

}  // namespace

Value& Value::child(const MObject& wanted) { return among(children, wanted); }
Value& Block::at(const MObject& wanted) { return among(values, wanted); }

}  // namespace fake

using namespace fake;

MObject MObject::kNullObj;
MObject MPxGeometryFilter::inputGeom = make("inputGeometry", Kind::data);
MObject MPxGeometryFilter::input = array(make("input", Kind::group, 0, {inputGeom}));
MObject MPxGeometryFilter::outputGeom = array(make("outputGeometry", Kind::data));
MObject MPxGeometryFilter::envelope = make("envelope", Kind::single, 1);
MObject MPxSkinCluster::matrix = array(make("matrix", Kind::data));
MObject MPxSkinCluster::bindPreMatrix = array(make("bindPreMatrix", Kind::data));
MObject MPxSkinCluster::weights = array(make("weights", Kind::number));
MObject MPxSkinCluster::weightList = array(make("weightList", Kind::group, 0, {weights}));
MObject MPxDeformerNode::weights = array(make("weights", Kind::single, 1));
MObject MPxDeformerNode::weightList = array(make("weightList", Kind::group, 0, {weights}));

namespace {

const std::vector<MObject> filter_attributes = {MPxGeometryFilter::input, MPxGeometryFilter::outputGeom,
                                                MPxGeometryFilter::envelope,
                                                array(make("originalGeometry", Kind::data))};
const std::vector<MObject> skin_attributes = {MPxSkinCluster::matrix,
                                              MPxSkinCluster::bindPreMatrix,
                                              MPxSkinCluster::weightList,
                                              make("geomMatrix", Kind::data),
                                              make("skinningMethod", Kind::choice),
                                              array(make("blendWeights", Kind::number)),
                                              make("paintWeights", Kind::data),
                                              make("wtDrty", Kind::data)};

}  // namespace

bool MObject::hasFn(MFn::Type) const { return dynamic_cast<MeshData*>(held.get()); }

MPointArray::MPointArray(const double source[][4], unsigned count) : held(count) {
    if (count) std::memcpy(held.data(), source, count * sizeof held[0]);
}
MStatus MPointArray::get(double destination[][4]) const {
    std::memcpy(destination, held.data(), held.size() * sizeof held[0]);
    return MS::kSuccess;
}

bool& MDataHandle::asBool() const { return typed(value, {Kind::boolean}).boolean; }
short& MDataHandle::asShort() const { return typed(value, {Kind::choice}).choice; }
int& MDataHandle::asInt() const { return typed(value, {Kind::integer}).integer; }
float& MDataHandle::asFloat() const { return typed(value, {Kind::single}).single; }
double& MDataHandle::asDouble() const { return typed(value, {Kind::number, Kind::length, Kind::angle}).number; }
MMatrix& MDataHandle::asMatrix() const { return typed(value, {Kind::matrix}).matrix; }
MString& MDataHandle::asString() const { return typed(value, {Kind::text}).text; }
MObject MDataHandle::data() { return typed(value, {Kind::data}).data; }
MDataHandle MDataHandle::child(const MObject& attribute) { return {&value->child(attribute)}; }
void MDataHandle::setDouble(double number) { asDouble() = number; }
void MDataHandle::setMDistance(const MDistance& to) { typed(value, {Kind::length}).number = to.asCentimeters(); }
void MDataHandle::setClean() { value->is_clean = true; }
double3& MDataHandle::asDouble3() const {
    for (size_t axis = 0; axis < 3; ++axis) value->triple[axis] = typed(value, {Kind::triple}).children[axis].number;
    return value->triple;
}
void MDataHandle::set3Double(double x, double y, double z) {
    auto child = typed(value, {Kind::triple}).children.begin();
    for (const double number : {x, y, z}) child++->number = number;
}

MDataHandle MArrayDataBuilder::addElement(unsigned index, MStatus*) { return {&array->element(index)}; }

MArrayDataHandle::MArrayDataHandle(const MDataHandle& handle, MStatus*) : array_(handle.value) {
    if (!array_->is_array) require(false, array_->attribute->name + " is not an array");
}
unsigned MArrayDataHandle::elementCount(MStatus*) { return static_cast<unsigned>(array_->indices.size()); }
unsigned MArrayDataHandle::elementIndex(MStatus*) { return array_->indices.at(position_); }
MDataHandle MArrayDataHandle::inputValue(MStatus*) { return {&array_->elements.at(position_)}; }
MDataHandle MArrayDataHandle::outputValue(MStatus*) { return inputValue(); }
MStatus MArrayDataHandle::jumpToElement(unsigned index) {
    const auto found = std::find(array_->indices.begin(), array_->indices.end(), index);
    return jumpToArrayElement(static_cast<unsigned>(found - array_->indices.begin()));
}
MStatus MArrayDataHandle::jumpToArrayElement(unsigned position) {
    if (position >= elementCount()) return MS::kInvalidParameter;
    return position_ = position, MS::kSuccess;
}
MArrayDataBuilder MArrayDataHandle::builder(MStatus*) {
    require(array_->attribute->uses_builder, array_->attribute->name + " does not use a builder");
    return {std::make_shared<Value>(*array_)};
}
MStatus MArrayDataHandle::set(MArrayDataBuilder& builder) { return *array_ = *builder.array, MS::kSuccess; }
MStatus MArrayDataHandle::setAllClean() { return array_->is_clean = true, MS::kSuccess; }

MDataHandle MDataBlock::inputValue(const MObject& attribute, MStatus*) {
    ++block->reads[attribute_of(attribute).name];
    return outputValue(attribute);
}
MDataHandle MDataBlock::outputValue(const MObject& attribute, MStatus*) { return {&block->at(attribute)}; }
MArrayDataHandle MDataBlock::inputArrayValue(const MObject& attribute, MStatus*) { return inputValue(attribute); }
MArrayDataHandle MDataBlock::outputArrayValue(const MObject& attribute, MStatus*) { return outputValue(attribute); }
const MDGContext& MDataBlock::context(MStatus*) { return block->context; }

MStatus MItGeometry::allPositions(MPointArray& points, MSpace::Space) const {
    points.held.clear();
    for (const int member : members) points.held.push_back(all.held.at(member));
    return MS::kSuccess;
}
MStatus MItGeometry::setAllPositions(const MPointArray& points, MSpace::Space) {
    require(points.length() == members.size(), "setAllPositions needs a point for each member");
    for (size_t rank = 0; rank < members.size(); ++rank) all.held.at(members[rank]) = points.held[rank];
    return MS::kSuccess;
}

int MFnMesh::numVertices(MStatus*) const { return static_cast<int>(cast<MeshData>(mesh_).points.length()); }
MStatus MFnMesh::getPoints(MPointArray& points, MSpace::Space) const {
    return points = cast<MeshData>(mesh_).points, MS::kSuccess;
}
MStatus MFnMesh::getVertices(MIntArray& sizes, MIntArray& corners) const {
    return sizes = cast<MeshData>(mesh_).sizes, corners = cast<MeshData>(mesh_).corners, MS::kSuccess;
}
const MMatrix& MFnMatrixData::matrix(MStatus*) const { return cast<MatrixData>(data_).matrix; }

MStatus MFnAttribute::setArray(bool state) { return attribute_of(object_).is_array = state, MS::kSuccess; }
MStatus MFnAttribute::setWritable(bool state) { return attribute_of(object_).is_writable = state, MS::kSuccess; }
MStatus MFnAttribute::setStorable(bool state) { return attribute_of(object_).is_storable = state, MS::kSuccess; }
MStatus MFnAttribute::setKeyable(bool state) { return attribute_of(object_).is_keyable = state, MS::kSuccess; }
MStatus MFnAttribute::setUsesArrayDataBuilder(bool state) {
    return attribute_of(object_).uses_builder = state, MS::kSuccess;
}

MObject MFnNumericAttribute::create(const MString& name, const MString&, MFnNumericData::Type type, double fallback,
                                    MStatus*) {
    constexpr Kind kinds[] = {Kind::boolean, Kind::integer, Kind::number};
    return object_ = make(name, kinds[type], fallback);
}
MObject MFnNumericAttribute::create(const MString& name, const MString&, const MObject& x, const MObject& y,
                                    const MObject& z, MStatus*) {
    return object_ = make(name, Kind::triple, 0, {x, y, z});
}
MObject MFnUnitAttribute::create(const MString& name, const MString&, Type type, double fallback, MStatus*) {
    return object_ = make(name, type == kAngle ? Kind::angle : Kind::length, fallback);
}
MObject MFnEnumAttribute::create(const MString& name, const MString&, short fallback, MStatus*) {
    return object_ = make(name, Kind::choice, fallback);
}
MObject MFnTypedAttribute::create(const MString& name, const MString&, MFnData::Type type, MObject, MStatus*) {
    return object_ = make(name, type == MFnData::kString ? Kind::text : Kind::data);
}
MObject MFnMatrixAttribute::create(const MString& name, const MString&, Type, MStatus*) {
    return object_ = make(name, Kind::matrix);
}
MObject MFnCompoundAttribute::create(const MString& name, const MString&, MStatus*) {
    return object_ = make(name, Kind::group);
}
MStatus MFnCompoundAttribute::addChild(const MObject& child) {
    return attribute_of(object_).children.push_back(child), MS::kSuccess;
}

MObject MNodeClass::attribute(const MString& name, MStatus*) const {
    if (missing_attribute == name.asUTF8()) return {};
    const MObject found = find(filter_attributes, name.asUTF8());
    return found.isNull() && name_.asUTF8() == std::string("skinCluster") ? find(skin_attributes, name.asUTF8())
                                                                          : found;
}

MStatus MPxNode::addAttribute(const MObject& attribute) {
    if (!is_new(attribute, initializing->attributes)) return MS::kInvalidParameter;
    return initializing->attributes.push_back(attribute), MS::kSuccess;
}
MStatus MPxNode::attributeAffects(const MObject& changed, const MObject& affected) {
    for (const MObject& each : {changed, affected}) {
        if (find(initializing->attributes, attribute_of(each).name) != each) return MS::kInvalidParameter;
    }
    return initializing->affects.emplace(changed.held.get(), affected.held.get()), MS::kSuccess;
}

const float* MPxDeformerNode::envelopeWeights(MDataBlock& data, unsigned geometry, unsigned* count) {
    Value& painted = data.outputValue(weightList).value->element(geometry).child(weights);
    Block& block = *data.block;
    if (painted.indices.empty() && block.falloff.empty()) return nullptr;
    block.member_weights.clear();
    for (const int vertex : block.members) {
        block.member_weights.push_back(painted.element(vertex).single *
                                       (block.falloff.empty() ? 1 : block.falloff.at(vertex)));
    }
    return *count = static_cast<unsigned>(block.members.size()), block.member_weights.data();
}

bool MPlug::isArray(MStatus*) const { return value().is_array; }
bool MPlug::isCompound(MStatus*) const { return !attribute_of(held).children.empty(); }
unsigned MPlug::getExistingArrayAttributeIndices(MIntArray& indices, MStatus*) {
    return indices.held.assign(value().indices.begin(), value().indices.end()), indices.length();
}
MPlug MPlug::elementByLogicalIndex(unsigned index, MStatus*) const {
    return {held, [array = value, index]() -> Value& { return array().element(index); }};
}
MPlug MPlug::child(unsigned index, MStatus*) const {
    return {attribute_of(held).children.at(index), [of = value, index]() -> Value& { return of().children[index]; }};
}
double MPlug::asDouble(MStatus*) const { return typed(&value(), {Kind::number, Kind::single}).number; }

MStatus MSelectionList::add(const MString& name, bool) {
    for (Value& each : selected->values) {
        if ("node." + each.attribute->name != name.asUTF8()) continue;
        return plugs_.push_back({each.object, [&each]() -> Value& { return each; }}), MS::kSuccess;
    }
    return MS::kInvalidParameter;
}
MStatus MSelectionList::getPlug(unsigned index, MPlug& plug) const {
    if (index >= plugs_.size()) return MS::kFailure;
    return plug = plugs_[index], MS::kSuccess;
}

MStatus MDGModifier::newPlugValueDouble(const MPlug& plug, double value) {
    return swaps_.emplace_back(plug, value), MS::kSuccess;
}
MStatus MDGModifier::doIt() {
    for (auto& [plug, other] : swaps_) {
        Value& value = typed(&plug.value(), {Kind::number, Kind::single});
        std::swap(value.number, other);
        value.single = static_cast<float>(value.number);
    }
    return std::reverse(swaps_.begin(), swaps_.end()), MS::kSuccess;
}
MStatus MDGModifier::undoIt() { return doIt(); }

void MPxCommand::displayError(const MString& message, bool) { record(message.asUTF8()); }
void MPxCommand::setResult(const MString& text) { result = text.asUTF8(); }

MStatus MThreadPool::init() { return ++pool_holders, MS::kSuccess; }
void MThreadPool::release() { require(pool_holders-- > 0, "the thread pool is released once too often"); }
int MThreadUtils::getNumThreads() { return thread_count; }
MStatus MThreadPool::newParallelRegion(void (*fill)(void*, MThreadRootTask*), void* data) {
    require(pool_holders > 0, "the thread pool is not initialised");
    MThreadRootTask root;
    return fill(data, &root), MS::kSuccess;
}
MStatus MThreadPool::createTask(MThreadRetVal (*task)(void*), void* data, MThreadRootTask* root) {
    return root->tasks.emplace_back([=] { task(data), ++tasks_run; }), MS::kSuccess;
}
// Each task has a thread of its own, and the last starts first.
MStatus MThreadPool::executeAndJoin(MThreadRootTask* root) {
    std::vector<std::thread> threads(root->tasks.rbegin(), root->tasks.rend());
    for (std::thread& thread : threads) thread.join();
    return MS::kSuccess;
}

MTime MAnimControl::currentTime() { return current_time; }

MGlobal::MMayaState MGlobal::mayaState(MStatus*) { return is_interactive ? kInteractive : kBatch; }
MStatus MGlobal::executeCommand(const MString& command, bool, bool) { return record(command.asUTF8()); }
MStatus MGlobal::executeCommandOnIdle(const MString& command, bool) { return record(command.asUTF8()); }
void MGlobal::displayError(const MString& message) { record(message.asUTF8()); }

MStatus MFnPlugin::registerNode(const MString& name, const MTypeId& id, void* (*create)(), MStatus (*initialize)(),
                                MPxNode::Type kind, const MString*) {
    for (const auto& [other, type] : node_types) {
        if (other == name.asUTF8() || type.id == id.id()) return MS::kFailure;
    }
    NodeType type{id.id(), create, {}, {}};
    if (kind != MPxNode::kDependNode) {
        type.attributes = kind == MPxNode::kSkinCluster ? skin_attributes : std::vector{MPxDeformerNode::weightList};
        type.attributes.insert(type.attributes.end(), filter_attributes.begin(), filter_attributes.end());
        for (const MObject& each : type.attributes) {
            // Whether Maya declares this one is not documented.
            if (attribute_of(each).name == "originalGeometry") continue;
            type.affects.emplace(each.held.get(), MPxGeometryFilter::outputGeom.held.get());
        }
    }
    initializing = &type;
    const MStatus status = initialize();
    initializing = nullptr;
    if (status == MS::kSuccess) node_types.emplace(name.asUTF8(), type);
    return status;
}
MStatus MFnPlugin::deregisterNode(const MTypeId& id) {
    const auto has_id = [&](const auto& entry) { return entry.second.id == id.id(); };
    const auto found = std::find_if(node_types.begin(), node_types.end(), has_id);
    if (found == node_types.end()) return MS::kFailure;
    return node_types.erase(found), MS::kSuccess;
}
MStatus MFnPlugin::registerCommand(const MString& name, void* (*create)()) {
    return commands.emplace(name.asUTF8(), create).second ? MS::kSuccess : MS::kFailure;
}
MStatus MFnPlugin::deregisterCommand(const MString& name) {
    return commands.erase(name.asUTF8()) ? MS::kSuccess : MS::kFailure;
}
MStatus MFnPlugin::registerUI(const MString& create, const MString& remove) {
    return record((create + " " + remove).asUTF8());
}
