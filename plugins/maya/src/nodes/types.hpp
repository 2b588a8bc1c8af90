// The plugin's node types and commands.

#pragma once

#include <maya/MPxNode.h>
#include <maya/MStatus.h>

#include <vector>

namespace myomaya {

// From Autodesk's site-internal range, 0 to 0x7ffff, in which another plugin of a studio may have the same numbers.
// Before distributing binaries, register a block with Autodesk and put its first ID here. Binary scenes store the
// IDs, so one that was saved with other numbers must pass through Maya ASCII.
inline constexpr unsigned first_id = 0x6d790;

enum Id : unsigned { skin_id = first_id, simplex_id, ik_id, mush_id, interpolator_id };

struct NodeType {
    const char* name;
    Id id;
    void* (*create)();
    MStatus (*initialize)();
    MPxNode::Type kind;
};

NodeType skin_type();
NodeType simplex_type();
NodeType ik_type();
NodeType mush_type();
NodeType interpolator_type();

struct CommandType {
    const char* name;
    void* (*create)();
};

std::vector<CommandType> command_types();

}  // namespace myomaya
