#include "attributes.hpp"

#include <maya/MFnAttribute.h>
#include <maya/MFnCompoundAttribute.h>
#include <maya/MFnData.h>
#include <maya/MFnEnumAttribute.h>
#include <maya/MFnMatrixAttribute.h>
#include <maya/MFnNumericAttribute.h>
#include <maya/MFnTypedAttribute.h>
#include <maya/MPxNode.h>
#include <maya/MString.h>

#include <string>
#include <utility>

namespace myomaya {

namespace {

std::string child_name(const char* parent, char axis) { return std::string(parent) + axis; }

}  // namespace

MObject Attributes::numeric(const char* name, MFnNumericData::Type type, double fallback) {
    MFnNumericAttribute function;
    return made_number(function.create(name, name, type, fallback));
}

MObject Attributes::number(const char* name, double fallback) {
    return numeric(name, MFnNumericData::kDouble, fallback);
}

MObject Attributes::share(const char* name, double fallback) {
    MObject attribute = number(name, fallback);
    MFnNumericAttribute function(attribute);
    note(function.setMin(0.0));
    note(function.setMax(1.0));
    return attribute;
}

MObject Attributes::integer(const char* name, int fallback) { return numeric(name, MFnNumericData::kInt, fallback); }

MObject Attributes::flag(const char* name, bool fallback) { return numeric(name, MFnNumericData::kBoolean, fallback); }

MObject Attributes::choice(const char* name, std::initializer_list<const char*> fields) {
    MFnEnumAttribute function;
    const MObject attribute = made(function.create(name, name));
    short value = 0;
    for (const char* field : fields) note(function.addField(field, value++));
    return attribute;
}

MObject Attributes::text(const char* name) {
    MFnTypedAttribute function;
    return made(function.create(name, name, MFnData::kString));
}

MObject Attributes::mesh(const char* name) {
    MFnTypedAttribute function;
    return made(function.create(name, name, MFnData::kMesh));
}

MObject Attributes::matrix(const char* name) {
    MFnMatrixAttribute function;
    return made(function.create(name, name));
}

MObject Attributes::length(const char* name) {
    MFnUnitAttribute function;
    return made(function.create(name, name, MFnUnitAttribute::kDistance));
}

MObject Attributes::triple(const char* name, const MObject (&children)[3]) {
    MFnNumericAttribute function;
    return made(function.create(name, name, children[0], children[1], children[2]));
}

MObject Attributes::vector(const char* name, double x, double y, double z) {
    const auto child = [&](char axis, double fallback) { return number(child_name(name, axis).c_str(), fallback); };
    return triple(name, {child('X', x), child('Y', y), child('Z', z)});
}

MObject Attributes::with_units(const char* name, MFnUnitAttribute::Type unit) {
    const auto child = [&](char axis) {
        const MString full(child_name(name, axis).c_str());
        MFnUnitAttribute function;
        return made_number(function.create(full, full, unit));
    };
    return triple(name, {child('X'), child('Y'), child('Z')});
}

MObject Attributes::lengths(const char* name) { return with_units(name, MFnUnitAttribute::kDistance); }

MObject Attributes::angles(const char* name) { return with_units(name, MFnUnitAttribute::kAngle); }

MObject Attributes::group(const char* name, std::initializer_list<MObject> children) {
    MFnCompoundAttribute function;
    const MObject attribute = made(function.create(name, name));
    for (const MObject& child : children) note(function.addChild(child));
    return attribute;
}

MObject Attributes::array(MObject element) {
    MFnAttribute function(element);
    function.setArray(true);
    function.setUsesArrayDataBuilder(true);
    return element;
}

std::vector<MObject> Attributes::add_inputs(std::initializer_list<MObject> attributes) {
    for (const MObject& attribute : attributes) note(MPxNode::addAttribute(attribute));
    inputs_.insert(inputs_.end(), made_.begin(), made_.end());
    numbers_.clear();
    return std::exchange(made_, {});
}

std::vector<MObject> Attributes::add_channels(std::initializer_list<MObject> attributes) {
    for (MObject& attribute : numbers_) note(MFnAttribute(attribute).setKeyable(true));
    return add_inputs(attributes);
}

std::vector<MObject> Attributes::add_outputs(std::initializer_list<MObject> attributes) {
    for (MObject& attribute : made_) {
        MFnAttribute function(attribute);
        note(function.setWritable(false));
        note(function.setStorable(false));
    }
    for (const MObject& attribute : attributes) {
        note(MPxNode::addAttribute(attribute));
        affect(attribute);
    }
    numbers_.clear();
    return std::exchange(made_, {});
}

void Attributes::affect(const MObject& output) {
    for (const MObject& input : inputs_) note(MPxNode::attributeAffects(input, output));
}

MObject Attributes::made(const MObject& attribute) {
    if (attribute.isNull()) note(MS::kFailure);
    return made_.emplace_back(attribute);
}

void Attributes::note(const MStatus& status) {
    if (status_ == MS::kSuccess) status_ = status;
}

}  // namespace myomaya
