// Reads or sets a whole array of weights in one command, where setAttr takes one for each vertex.
//
//   myoGetWeights ARRAY
//   myoSetWeights ARRAY ENTRIES
//
// ARRAY is a plug such as skin.blendWeights, or a weightList, whose elements each have an array. The entries are one
// string, since that is exact and is passed in the same way by MEL and Python: the bytes of each `Entry` in
// hexadecimal.

#include <maya/MArgList.h>
#include <maya/MDGModifier.h>
#include <maya/MIntArray.h>
#include <maya/MPlug.h>
#include <maya/MPxCommand.h>
#include <maya/MSelectionList.h>
#include <maya/MString.h>

#include <charconv>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "types.hpp"

namespace myomaya {

namespace {

struct Entry {
    // The influence is 0 in a plain array.
    uint32_t vertex, influence;
    double weight;
};

void append(const Entry& entry, std::string& text) {
    unsigned char bytes[sizeof entry];
    std::memcpy(bytes, &entry, sizeof entry);
    for (const unsigned char byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
}

// Takes the first entry off `text`.
Entry take(std::string_view& text) {
    unsigned char bytes[sizeof(Entry)];
    for (unsigned char& byte : bytes) {
        if (text.size() < 2 || std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) {
            throw std::runtime_error("each entry must be 32 hexadecimal digits");
        }
        text.remove_prefix(2);
    }
    Entry entry;
    std::memcpy(&entry, bytes, sizeof entry);
    return entry;
}

MPlug array_in(const MArgList& arguments, unsigned count) {
    if (arguments.length() != count) throw std::runtime_error("expected " + std::to_string(count) + " arguments");
    MSelectionList list;
    MPlug array;
    list.add(arguments.asString(0));
    if (list.getPlug(0, array) != MS::kSuccess || !array.isArray()) {
        throw std::runtime_error(std::string(arguments.asString(0).asUTF8()) + " is not an array plug");
    }
    return array;
}

template <class Visit>
void for_each_plug(MPlug array, Visit visit) {
    MIntArray indices;
    array.getExistingArrayAttributeIndices(indices);
    for (unsigned rank = 0; rank < indices.length(); ++rank) {
        const auto index = static_cast<unsigned>(indices[rank]);
        visit(index, array.elementByLogicalIndex(index));
    }
}

template <class Work>
MStatus reporting(Work work) {
    try {
        return work();
    } catch (const std::exception& error) {
        MString message;
        message.setUTF8(error.what());
        MPxCommand::displayError(message);
        return MS::kFailure;
    }
}

}  // namespace

class GetWeights : public MPxCommand {
public:
    MStatus doIt(const MArgList& arguments) override {
        return reporting([&] {
            std::string text;
            for_each_plug(array_in(arguments, 1), [&](unsigned vertex, const MPlug& element) {
                if (!element.isCompound()) return append({vertex, 0, element.asDouble()}, text);
                for_each_plug(element.child(0), [&](unsigned influence, const MPlug& weight) {
                    append({vertex, influence, weight.asDouble()}, text);
                });
            });
            setResult(MString(text.c_str()));
            return MStatus(MS::kSuccess);
        });
    }
};

class SetWeights : public MPxCommand {
public:
    MStatus doIt(const MArgList& arguments) override {
        return reporting([&] {
            const MPlug array = array_in(arguments, 2);
            const MString entries = arguments.asString(1);
            for (std::string_view text = entries.asUTF8(); !text.empty();) {
                const Entry entry = take(text);
                const MPlug element = array.elementByLogicalIndex(entry.vertex);
                changes_.newPlugValueDouble(
                    element.isCompound() ? element.child(0).elementByLogicalIndex(entry.influence) : element,
                    entry.weight);
            }
            return redoIt();
        });
    }

    MStatus redoIt() override { return changes_.doIt(); }
    MStatus undoIt() override { return changes_.undoIt(); }
    bool isUndoable() const override { return true; }

private:
    MDGModifier changes_;
};

std::vector<CommandType> command_types() {
    return {{"myoGetWeights", []() -> void* { return new GetWeights; }},
            {"myoSetWeights", []() -> void* { return new SetWeights; }}};
}

}  // namespace myomaya
