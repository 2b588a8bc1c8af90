// What lies behind the double's API.

#pragma once

#include <atomic>
#include <map>
#include <set>

#include "api.hpp"

namespace fake {

// Compound ones have children. A `triple` has three numbers, and `data` is a typed attribute's matrix or geometry.
enum class Kind { boolean, choice, integer, single, number, length, angle, text, matrix, data, triple, group };

struct Attribute : Object {
    std::string name;
    Kind kind;
    double fallback = 0;
    bool is_array = false, uses_builder = false, is_writable = true, is_storable = true, is_keyable = false;
    std::vector<MObject> children;
};

struct MatrixData : Object {
    MMatrix matrix;
};

struct MeshData : Object {
    MPointArray points;
    MIntArray sizes, corners;
};

struct Value {
    Value(const MObject& of, bool whole_array);
    Value& element(unsigned index);
    Value& child(const MObject& attribute);

    MObject object;
    const Attribute* attribute;
    bool is_array, is_clean = false;
    bool boolean;
    short choice;
    int integer;
    float single;
    double number;
    double3 triple{};
    MString text;
    MMatrix matrix;
    MObject data;
    std::vector<Value> children;
    // Ascending.
    std::vector<unsigned> indices;
    std::vector<Value> elements;
};

struct Block {
    Value& at(const MObject& attribute);

    MDGContext context;
    std::vector<Value> values;
    // By name.
    std::map<std::string, int> reads;
    // The vertices that are being deformed, a falloff for every vertex if there is one, and their weights.
    std::vector<int> members;
    std::vector<float> falloff, member_weights;
};

struct NodeType {
    unsigned id;
    void* (*create)();
    std::vector<MObject> attributes;
    std::set<std::pair<const Object*, const Object*>> affects;
};

Attribute& attribute_of(const MObject& object);
// Ends the process, as Maya might.
void require(bool holds, const std::string& otherwise);

extern std::map<std::string, NodeType> node_types;
extern std::map<std::string, void* (*)()> commands;
// The values of the node that a command runs on, whatever its name, and the last command's result.
extern Block* selected;
extern std::string result;
// A stock attribute that this Maya lacks.
extern std::string missing_attribute;
extern int thread_count, pool_holders;
extern std::atomic<int> tasks_run;
extern bool is_interactive;
extern MTime current_time;
// Commands and errors, one a line. It empties the list.
std::string take_messages();

}  // namespace fake
