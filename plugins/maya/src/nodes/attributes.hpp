// Declares a node type's attributes. Each has one name, which is also its short name.

#pragma once

#include <maya/MFnNumericData.h>
#include <maya/MFnUnitAttribute.h>
#include <maya/MObject.h>
#include <maya/MStatus.h>

#include <initializer_list>
#include <vector>

namespace myomaya {

class Attributes {
public:
    MObject number(const char* name, double fallback = 0);
    MObject share(const char* name, double fallback);
    MObject integer(const char* name, int fallback = 0);
    MObject flag(const char* name, bool fallback);
    MObject choice(const char* name, std::initializer_list<const char*> fields);
    MObject text(const char* name);
    MObject mesh(const char* name);
    MObject matrix(const char* name);
    MObject length(const char* name);
    // Three children, whose names end in X, Y and Z.
    MObject vector(const char* name, double x, double y, double z);
    MObject lengths(const char* name);
    MObject angles(const char* name);
    MObject group(const char* name, std::initializer_list<MObject> children);
    static MObject array(MObject element);

    // Adds attributes to the node type, and returns all that were made since the last call, children included.
    std::vector<MObject> add_inputs(std::initializer_list<MObject> attributes);
    // The same for what is animated. Its numbers are keyable, and so appear in the Channel Box.
    std::vector<MObject> add_channels(std::initializer_list<MObject> attributes);
    // Declares outputs, which every input affects.
    std::vector<MObject> add_outputs(std::initializer_list<MObject> attributes);
    // For an output that the node type inherits.
    void affect(const MObject& output);

    // The first failure, if any.
    MStatus status() const { return status_; }

private:
    MObject numeric(const char* name, MFnNumericData::Type type, double fallback);
    MObject with_units(const char* name, MFnUnitAttribute::Type unit);
    MObject triple(const char* name, const MObject (&children)[3]);
    MObject made(const MObject& attribute);
    MObject made_number(const MObject& attribute) { return numbers_.emplace_back(made(attribute)); }
    void note(const MStatus& status);

    std::vector<MObject> made_, numbers_, inputs_;
    MStatus status_;
};

}  // namespace myomaya
