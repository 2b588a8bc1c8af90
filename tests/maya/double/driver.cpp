// Plays Maya's part for nodes.py: loads the plugin, sets plugs by their paths, and asks for outputs.

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <utility>

#include "state.hpp"

using namespace fake;

namespace {

// A node in one context. Its copies are other contexts of the same node.
struct View {
    std::shared_ptr<MPxNode> node;
    const NodeType* type;
    Block block;
    std::shared_ptr<MPxCommand> last_command{};
};

// How a node hears of an edit.
enum Notice { dependents_dirty, pre_evaluation, no_notice };

struct Place {
    Value *top = nullptr, *value = nullptr;
};

// Such as "weightList[3].weights[1]". As in Maya, a triple may be left out before its child.
Place find(View& view, const char* path) {
    Place place;
    std::istringstream steps(path);
    for (std::string step; std::getline(steps, step, '.');) {
        const std::string name = step.substr(0, step.find('['));
        Value* found = nullptr;
        for (Value& each : place.value ? place.value->children : view.block.values) {
            if (each.attribute->name == name) found = &each;
            for (Value& child : each.children) {
                if (each.attribute->kind == Kind::triple && child.attribute->name == name) found = &child;
            }
        }
        if (!found) return {};
        if (!place.top) place.top = found;
        place.value = name == step ? found : &found->element(std::stoul(step.substr(name.size() + 1)));
    }
    return place;
}

void touch(View& view, const Place& place, int notice) {
    for (Value& output : view.block.values) {
        if (view.type->affects.count({place.top->attribute, output.attribute})) output.is_clean = false;
    }
    MPlugArray affected;
    if (notice == dependents_dirty) view.node->setDependentsDirty({place.value->object}, affected);
    if (notice == pre_evaluation) view.node->preEvaluation(view.block.context, {place.value->object});
}

Value& pull(View& view, const char* path) {
    const Place place = find(view, path);
    if (!place.top->attribute->is_writable && !place.top->is_clean) {
        MDataBlock block{&view.block};
        require(view.node->compute({place.value->object}, block) == MS::kSuccess, "compute failed");
        require(place.top->is_clean, "compute left its plug dirty");
    }
    return *find(view, path).value;
}

std::shared_ptr<MeshData> mesh(const double (*points)[4], unsigned count) {
    const auto made = std::make_shared<MeshData>();
    made->points = MPointArray(points, count);
    return made;
}

void describe(const MObject& object, const std::string& prefix, std::string& lines) {
    const Attribute& attribute = attribute_of(object);
    const std::string path = prefix + attribute.name + (attribute.is_array ? "[]" : "");
    lines += path + " " + std::to_string(static_cast<int>(attribute.kind)) + " " + (attribute.is_writable ? "w" : "-") +
             (attribute.is_storable ? "s" : "-") + (attribute.is_keyable ? "k" : "-") + "\n";
    for (const MObject& child : attribute.children) {
        describe(child, attribute.kind == Kind::triple && !attribute.is_array ? prefix : path + ".", lines);
    }
}

const char* kept(std::string text) {
    static std::string last;
    return (last = std::move(text)).c_str();
}

}  // namespace

extern "C" {

bool call_entry(const char* path, const char* symbol) {
    void* plugin = dlopen(path, RTLD_NOW);
    require(plugin && dlsym(plugin, symbol), std::string(symbol) + " cannot be loaded");
    return reinterpret_cast<MStatus (*)(MObject)>(dlsym(plugin, symbol))({}) == MS::kSuccess;
}

// As another plugin would. An ID of 0 gives the name up again.
void occupy(const char* name, unsigned id) {
    node_types.erase(name);
    if (id) node_types[name].id = id;
}

void set_interactive(bool state) { is_interactive = state; }

void set_missing_attribute(const char* name) { missing_attribute = name; }

// Returns how many tasks the pool has run since the last call.
int set_threads(int count) { return thread_count = count, tasks_run.exchange(0); }

int pool_holder_count() { return pool_holders; }

void set_falloff(View* view, const float* weights, unsigned count) {
    view->block.falloff.assign(weights, weights + count);
}

// The node is called "node". `second` may be null. It returns null if the command fails.
const char* run_command(View* view, const char* name, const char* first, const char* second) {
    MArgList arguments{{first}};
    if (second) arguments.held.push_back(second);
    selected = &view->block;
    result.clear();
    const std::shared_ptr<MPxCommand> command(static_cast<MPxCommand*>(commands.at(name)()));
    if (command->doIt(arguments) != MS::kSuccess) return nullptr;
    if (command->isUndoable()) view->last_command = command;
    return result.c_str();
}

bool undo(View* view, bool is_redo) {
    return (is_redo ? view->last_command->redoIt() : view->last_command->undoIt()) == MS::kSuccess;
}

void set_frame(int frame) { current_time.frame = frame; }

const char* messages() { return kept(take_messages()); }

unsigned type_id(const char* name) { return node_types.count(name) ? node_types.at(name).id : 0; }

const char* attributes(const char* name) {
    std::string lines;
    for (const MObject& each : node_types.at(name).attributes) describe(each, "", lines);
    return kept(lines);
}

View* create(const char* type_name, const char* name) {
    const NodeType& type = node_types.at(type_name);
    auto* view = new View{std::shared_ptr<MPxNode>(static_cast<MPxNode*>(type.create())), &type, {}};
    view->node->given_name = name;
    for (const MObject& each : type.attributes) view->block.values.emplace_back(each, attribute_of(each).is_array);
    return view;
}

View* background(const View* view) {
    auto* copy = new View(*view);
    copy->block.context.is_normal = false;
    return copy;
}

void destroy(View* view) { delete view; }

bool is_parallel(View* view) { return view->node->schedulingType() == MPxNode::kParallel; }

bool wants_caching(View* view) {
    MNodeCacheDisablingInfo disabling;
    MNodeCacheSetupInfo setup;
    MObjectArray monitored;
    view->node->getCacheSetup({}, disabling, setup, monitored);
    return setup.wants_caching;
}

int reads(View* view, const char* name) { return view->block.reads[name]; }

void connect_plug(View* view, const char* path, bool is_made) {
    const MPlug plug{find(*view, path).value->object};
    is_made ? view->node->connectionMade(plug, {}, false) : view->node->connectionBroken(plug, {}, false);
}

void set_text(View* view, const char* path, const char* text, int notice) {
    const Place place = find(*view, path);
    MDataHandle{place.value}.asString() = text;
    touch(*view, place, notice);
}

void set_numbers(View* view, const char* path, const double* numbers, int notice) {
    const Place place = find(*view, path);
    Value& value = *place.value;
    const Kind kind = value.attribute->kind;
    if (kind == Kind::triple) {
        MDataHandle{&value}.set3Double(numbers[0], numbers[1], numbers[2]);
    } else if (kind == Kind::matrix || kind == Kind::data) {
        const auto data = std::make_shared<MatrixData>();
        std::memcpy(data->matrix.matrix, numbers, sizeof data->matrix.matrix);
        value.matrix = data->matrix;
        value.data = {data};
    } else if (kind == Kind::boolean || kind == Kind::choice || kind == Kind::integer) {
        value.number = value.integer = static_cast<int>(*numbers);
        value.choice = static_cast<short>(value.integer);
        value.boolean = value.integer != 0;
    } else {
        value.single = static_cast<float>(value.number = *numbers);
    }
    touch(*view, place, notice);
}

void set_mesh(View* view, const char* path, const double (*points)[4], unsigned count, const int* sizes,
              unsigned face_count, const int* corners, unsigned corner_count) {
    const Place place = find(*view, path);
    const auto made = mesh(points, count);
    made->sizes.held.assign(sizes, sizes + face_count);
    made->corners.held.assign(corners, corners + corner_count);
    place.value->data = {made};
    touch(*view, place, dependents_dirty);
}

// Returns how many it wrote: 1, or 3 for a triple.
int get_numbers(View* view, const char* path, double* numbers) {
    Value& value = pull(*view, path);
    if (value.attribute->kind != Kind::triple) return *numbers = value.number, 1;
    return std::copy_n(MDataHandle{&value}.asDouble3(), 3, numbers), 3;
}

// In place. Returns whether Maya would have known to evaluate the node again.
bool deform(View* view, unsigned geometry, double (*points)[4], unsigned count, const int* members,
            unsigned member_count, bool is_mesh) {
    MDataBlock block{&view->block};
    Value& input = view->block.at(MPxGeometryFilter::input).element(geometry).child(MPxGeometryFilter::inputGeom);
    input.data = is_mesh ? MObject{mesh(points, count)} : MObject{std::make_shared<Object>()};
    MItGeometry iterator{MPointArray(points, count), {members, members + member_count}};
    view->block.members = iterator.members;
    // The mesh's present world matrix, which a skinCluster must not use.
    MMatrix world;
    world.matrix[3][0] = world.matrix[1][1] = 7;
    const MStatus status = static_cast<MPxGeometryFilter&>(*view->node).deform(block, iterator, world, geometry);
    require(status == MS::kSuccess, "deform failed");
    if (count) iterator.all.get(points);
    return !std::exchange(view->block.at(MPxGeometryFilter::outputGeom).is_clean, true);
}
}
