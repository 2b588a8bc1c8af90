// Converts between a data block and plain values.

#pragma once

#include <maya/MArrayDataBuilder.h>
#include <maya/MArrayDataHandle.h>
#include <maya/MDataBlock.h>
#include <maya/MDataHandle.h>
#include <maya/MMatrix.h>
#include <maya/MString.h>

#include <map>
#include <string>

#include "../stages/matrix.hpp"

namespace myomaya {

inline Matrix plain(const MMatrix& matrix) {
    Matrix result;
    for (unsigned i = 0; i < 4; ++i) {
        for (unsigned j = 0; j < 4; ++j) result[i][j] = matrix(i, j);
    }
    return result;
}

inline Matrix matrix_in(const MDataHandle& handle) { return plain(handle.asMatrix()); }

// Lengths are centimetres and angles are radians, whatever the scene's units.
inline Vector vector_in(const MDataHandle& handle) {
    const double3& values = handle.asDouble3();
    return {values[0], values[1], values[2]};
}

inline std::string text_in(const MDataHandle& handle) { return handle.asString().asUTF8(); }

// Visits the elements that exist, each with its logical index.
template <class Visit>
void for_each_element(MArrayDataHandle array, Visit visit) {
    const unsigned count = array.elementCount();
    for (unsigned position = 0; position < count; ++position) {
        array.jumpToArrayElement(position);
        visit(array.elementIndex(), array.inputValue());
    }
}

template <class Read>
auto elements_in(MArrayDataHandle array, Read read) {
    std::map<unsigned, decltype(read(array.inputValue()))> values;
    for_each_element(
        array, [&](unsigned index, MDataHandle element) { values.emplace_hint(values.end(), index, read(element)); });
    return values;
}

// Gives `fill` a builder that starts with the elements that exist, so that their connections stay.
template <class Fill>
void write_array(MDataBlock& block, const MObject& attribute, Fill fill) {
    MArrayDataHandle array = block.outputArrayValue(attribute);
    MArrayDataBuilder builder = array.builder();
    fill(builder);
    array.set(builder);
    array.setAllClean();
}

// Writes `count` weights, of which `weight` gives each one's logical index and value. Any other element becomes 0, at
// which a blendShape passes its mesh through.
template <class Weight>
void write_weights(MDataBlock& block, const MObject& attribute, unsigned count, Weight weight) {
    MArrayDataHandle existing = block.outputArrayValue(attribute);
    for (unsigned position = 0; position < existing.elementCount(); ++position) {
        existing.jumpToArrayElement(position);
        existing.outputValue().setDouble(0);
    }
    write_array(block, attribute, [&](MArrayDataBuilder& builder) {
        for (unsigned rank = 0; rank < count; ++rank) {
            const auto [index, value] = weight(rank);
            builder.addElement(index).setDouble(value);
        }
    });
}

}  // namespace myomaya
