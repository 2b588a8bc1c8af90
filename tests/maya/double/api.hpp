// A test double of the part of Maya's C++ API that the plugin uses, written from its documented signatures.
// It is stricter than Maya about types, and knows nothing of a graph. It cannot show that Maya loads the plugin.

#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace fake {
struct Object {
    virtual ~Object() = default;
};
struct Attribute;
struct Block;
struct Value;
}  // namespace fake

using double3 = double[3];

class MString {
public:
    MString() = default;
    MString(const char* text) : text_(text) {}
    MString operator+(const MString& other) const { return (text_ + other.text_).c_str(); }
    const char* asUTF8() const { return text_.c_str(); }
    void setUTF8(const char* text) { text_ = text; }

private:
    std::string text_;
};

class MStatus {
public:
    enum MStatusCode { kSuccess, kFailure, kInvalidParameter, kUnknownParameter, kNotFound };
    MStatus(MStatusCode code = kSuccess) : code_(code) {}
    bool operator==(MStatusCode code) const { return code_ == code; }
    bool operator!=(MStatusCode code) const { return code_ != code; }
    MString errorString() const { return std::to_string(code_).c_str(); }

private:
    MStatusCode code_;
};
using MS = MStatus;

struct MFn {
    enum Type { kMeshData };
};
struct MFnData {
    enum Type { kString, kMesh };
};
struct MFnNumericData {
    enum Type { kBoolean, kInt, kDouble };
};
struct MSpace {
    enum Space { kObject };
};

class MObject {
public:
    static MObject kNullObj;
    bool isNull() const { return !held; }
    bool hasFn(MFn::Type type) const;
    bool operator==(const MObject& other) const { return held == other.held; }
    bool operator!=(const MObject& other) const { return held != other.held; }

    std::shared_ptr<fake::Object> held;
};

class MTypeId {
public:
    MTypeId(unsigned id) : id_(id) {}
    unsigned id() const { return id_; }

private:
    unsigned id_;
};

class MMatrix {
public:
    double operator()(unsigned row, unsigned column) const { return matrix[row][column]; }
    double matrix[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
};

class MDistance {
public:
    MDistance(double centimetres) : value_(centimetres) {}
    double asCentimeters() const { return value_; }

private:
    double value_;
};

class MPointArray {
public:
    MPointArray() = default;
    MPointArray(const double source[][4], unsigned count);
    unsigned length() const { return static_cast<unsigned>(held.size()); }
    MStatus get(double destination[][4]) const;

    std::vector<std::array<double, 4>> held;
};

class MIntArray {
public:
    unsigned length() const { return static_cast<unsigned>(held.size()); }
    int operator[](unsigned index) const { return held.at(index); }

    std::vector<int> held;
};

class MObjectArray {};
class MPlugArray {};
class MNodeCacheDisablingInfo {};

class MPlug {
public:
    MObject attribute(MStatus* = nullptr) const { return held; }
    bool isArray(MStatus* = nullptr) const;
    bool isCompound(MStatus* = nullptr) const;
    unsigned getExistingArrayAttributeIndices(MIntArray& indices, MStatus* = nullptr);
    MPlug elementByLogicalIndex(unsigned index, MStatus* = nullptr) const;
    MPlug child(unsigned index, MStatus* = nullptr) const;
    double asDouble(MStatus* = nullptr) const;

    MObject held;
    // Elements move when others are added, so the value is looked up each time. It is made if it does not exist.
    std::function<fake::Value&()> value{};
};

class MSelectionList {
public:
    MStatus add(const MString& name, bool = false);
    MStatus getPlug(unsigned index, MPlug& plug) const;

private:
    std::vector<MPlug> plugs_;
};

class MDGModifier {
public:
    MStatus newPlugValueDouble(const MPlug& plug, double value);
    MStatus doIt();
    MStatus undoIt();

private:
    std::vector<std::pair<MPlug, double>> swaps_;
};

class MArgList {
public:
    unsigned length(MStatus* = nullptr) const { return static_cast<unsigned>(held.size()); }
    MString asString(unsigned index, MStatus* = nullptr) const { return held.at(index); }

    std::vector<MString> held;
};

class MPxCommand {
public:
    virtual ~MPxCommand() = default;
    virtual MStatus doIt(const MArgList&) = 0;
    virtual MStatus undoIt() { return MS::kFailure; }
    virtual MStatus redoIt() { return MS::kFailure; }
    virtual bool isUndoable() const { return false; }
    static void displayError(const MString& message, bool = false);
    static void setResult(const MString& result);
};

using MThreadRetVal = void*;
struct MThreadRootTask {
    std::vector<std::function<void()>> tasks;
};

class MThreadPool {
public:
    static MStatus init();
    static void release();
    static MStatus newParallelRegion(void (*fill)(void*, MThreadRootTask*), void* data);
    static MStatus createTask(MThreadRetVal (*task)(void*), void* data, MThreadRootTask* root);
    static MStatus executeAndJoin(MThreadRootTask* root);
};

class MThreadUtils {
public:
    static int getNumThreads();
};

class MDGContext {
public:
    bool isNormal(MStatus* = nullptr) const { return is_normal; }

    bool is_normal = true;
};

class MEvaluationNode {
public:
    bool dirtyPlugExists(const MObject& attribute, MStatus* = nullptr) const { return attribute == dirty; }

    MObject dirty;
};

class MNodeCacheSetupInfo {
public:
    enum PreferenceFlag { kWantToCacheByDefault };
    void setPreference(PreferenceFlag, bool wanted) { wants_caching = wanted; }

    bool wants_caching = false;
};

class MDataHandle {
public:
    bool& asBool() const;
    short& asShort() const;
    int& asInt() const;
    float& asFloat() const;
    double& asDouble() const;
    double3& asDouble3() const;
    MMatrix& asMatrix() const;
    MString& asString() const;
    MObject data();
    MDataHandle child(const MObject& attribute);
    void setDouble(double number);
    void set3Double(double x, double y, double z);
    void setMDistance(const MDistance& distance);
    void setClean();

    fake::Value* value;
};

class MArrayDataBuilder {
public:
    MDataHandle addElement(unsigned index, MStatus* = nullptr);

    std::shared_ptr<fake::Value> array;
};

class MArrayDataHandle {
public:
    MArrayDataHandle(const MDataHandle& handle, MStatus* = nullptr);
    unsigned elementCount(MStatus* = nullptr);
    unsigned elementIndex(MStatus* = nullptr);
    MStatus jumpToElement(unsigned index);
    MStatus jumpToArrayElement(unsigned position);
    MDataHandle inputValue(MStatus* = nullptr);
    MDataHandle outputValue(MStatus* = nullptr);
    MArrayDataBuilder builder(MStatus* = nullptr);
    MStatus set(MArrayDataBuilder& builder);
    MStatus setAllClean();

private:
    fake::Value* array_;
    unsigned position_ = 0;
};

class MDataBlock {
public:
    MDataHandle inputValue(const MObject& attribute, MStatus* = nullptr);
    MDataHandle outputValue(const MObject& attribute, MStatus* = nullptr);
    MArrayDataHandle inputArrayValue(const MObject& attribute, MStatus* = nullptr);
    MArrayDataHandle outputArrayValue(const MObject& attribute, MStatus* = nullptr);
    const MDGContext& context(MStatus* = nullptr);

    fake::Block* block;
};

class MItGeometry {
public:
    MStatus allPositions(MPointArray& points, MSpace::Space = MSpace::kObject) const;
    MStatus setAllPositions(const MPointArray& points, MSpace::Space = MSpace::kObject);
    bool isDone(MStatus* = nullptr) const { return position >= members.size(); }
    int index(MStatus* = nullptr) const { return members.at(position); }
    MStatus next() { return ++position, MS::kSuccess; }
    MStatus reset() { return position = 0, MS::kSuccess; }

    MPointArray all;
    std::vector<int> members;
    size_t position = 0;
};

class MFnMesh {
public:
    MFnMesh(MObject& mesh, MStatus* = nullptr) : mesh_(mesh) {}
    int numVertices(MStatus* = nullptr) const;
    MStatus getPoints(MPointArray& points, MSpace::Space = MSpace::kObject) const;
    MStatus getVertices(MIntArray& sizes, MIntArray& corners) const;

private:
    MObject mesh_;
};

class MFnMatrixData {
public:
    MFnMatrixData(MObject& data, MStatus* = nullptr) : data_(data) {}
    const MMatrix& matrix(MStatus* = nullptr) const;

private:
    MObject data_;
};

class MFnAttribute {
public:
    MFnAttribute() = default;
    MFnAttribute(MObject& attribute, MStatus* = nullptr) : object_(attribute) {}
    MStatus setArray(bool state);
    MStatus setUsesArrayDataBuilder(bool state);
    MStatus setWritable(bool state);
    MStatus setStorable(bool state);
    MStatus setKeyable(bool state);

protected:
    MObject object_;
};

class MFnNumericAttribute : public MFnAttribute {
public:
    using MFnAttribute::MFnAttribute;
    MObject create(const MString& name, const MString& brief, MFnNumericData::Type, double = 0, MStatus* = nullptr);
    MObject create(const MString& name, const MString& brief, const MObject& x, const MObject& y, const MObject& z,
                   MStatus* = nullptr);
    MStatus setMin(double) { return MS::kSuccess; }
    MStatus setMax(double) { return MS::kSuccess; }
};

class MFnUnitAttribute : public MFnAttribute {
public:
    enum Type { kAngle, kDistance };
    MObject create(const MString& name, const MString& brief, Type, double = 0, MStatus* = nullptr);
};

class MFnEnumAttribute : public MFnAttribute {
public:
    MObject create(const MString& name, const MString& brief, short = 0, MStatus* = nullptr);
    MStatus addField(const MString&, short) { return MS::kSuccess; }
};

class MFnTypedAttribute : public MFnAttribute {
public:
    MObject create(const MString& name, const MString& brief, MFnData::Type, MObject = MObject::kNullObj,
                   MStatus* = nullptr);
};

class MFnMatrixAttribute : public MFnAttribute {
public:
    enum Type { kDouble };
    MObject create(const MString& name, const MString& brief, Type = kDouble, MStatus* = nullptr);
};

class MFnCompoundAttribute : public MFnAttribute {
public:
    MObject create(const MString& name, const MString& brief, MStatus* = nullptr);
    MStatus addChild(const MObject& child);
};

class MNodeClass {
public:
    MNodeClass(const MString& name) : name_(name) {}
    MObject attribute(const MString& name, MStatus* = nullptr) const;

private:
    MString name_;
};

class MPxNode {
public:
    enum Type { kDependNode, kDeformerNode, kSkinCluster };
    enum SchedulingType { kParallel, kSerial };

    virtual ~MPxNode() = default;
    virtual MStatus compute(const MPlug&, MDataBlock&) { return MS::kUnknownParameter; }
    virtual SchedulingType schedulingType() const { return kSerial; }
    virtual MStatus setDependentsDirty(const MPlug&, MPlugArray&) { return MS::kSuccess; }
    virtual MStatus preEvaluation(const MDGContext&, const MEvaluationNode&) { return MS::kSuccess; }
    virtual MStatus connectionMade(const MPlug&, const MPlug&, bool) { return MS::kUnknownParameter; }
    virtual MStatus connectionBroken(const MPlug&, const MPlug&, bool) { return MS::kUnknownParameter; }
    virtual void getCacheSetup(const MEvaluationNode&, MNodeCacheDisablingInfo&, MNodeCacheSetupInfo&,
                               MObjectArray&) const {}
    MString name() const { return given_name; }
    static MStatus addAttribute(const MObject& attribute);
    static MStatus attributeAffects(const MObject& changed, const MObject& affected);

    MString given_name;
};

class MPxGeometryFilter : public MPxNode {
public:
    virtual MStatus deform(MDataBlock&, MItGeometry&, const MMatrix&, unsigned) = 0;
    static MObject input, inputGeom, outputGeom, envelope;
};

class MPxSkinCluster : public MPxGeometryFilter {
public:
    static MObject matrix, bindPreMatrix, weightList, weights;
};

class MPxDeformerNode : public MPxGeometryFilter {
public:
    const float* envelopeWeights(MDataBlock& block, unsigned geometry, unsigned* count = nullptr);
    static MObject weightList, weights;
};

class MTime {
public:
    bool operator!=(const MTime& other) const { return frame != other.frame; }

    double frame = 0;
};

class MAnimControl {
public:
    static MTime currentTime();
};

class MGlobal {
public:
    enum MMayaState { kInteractive, kBatch };
    static MMayaState mayaState(MStatus* = nullptr);
    static MStatus executeCommand(const MString& command, bool display = false, bool undoable = false);
    static MStatus executeCommandOnIdle(const MString& command, bool display = false);
    static void displayError(const MString& message);
};

class MFnPlugin {
public:
    MFnPlugin(MObject&, const char* = "Unknown", const char* = "Unknown", const char* = "Any", MStatus* = nullptr) {}
    MStatus registerNode(const MString& name, const MTypeId& id, void* (*create)(), MStatus (*initialize)(),
                         MPxNode::Type kind = MPxNode::kDependNode, const MString* classification = nullptr);
    MStatus deregisterNode(const MTypeId& id);
    MStatus registerCommand(const MString& name, void* (*create)());
    MStatus deregisterCommand(const MString& name);
    MStatus registerUI(const MString& create, const MString& remove);
};

#pragma GCC visibility pop
