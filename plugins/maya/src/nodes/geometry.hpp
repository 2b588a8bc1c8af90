// Converts between a deformer's geometry and plain points.

#pragma once

#include <maya/MArrayDataHandle.h>
#include <maya/MDataBlock.h>
#include <maya/MDataHandle.h>
#include <maya/MFn.h>
#include <maya/MFnMesh.h>
#include <maya/MItGeometry.h>
#include <maya/MPointArray.h>
#include <maya/MPxGeometryFilter.h>

#include <stdexcept>

#include "../stages/members.hpp"

namespace myomaya {

using RawPoints = double (*)[4];

// Returns null for geometry that is not a mesh.
inline MObject mesh_in(MDataHandle geometry) {
    const MObject data = geometry.data();
    return data.hasFn(MFn::kMeshData) ? data : MObject::kNullObj;
}

inline MObject input_mesh(MDataBlock& block, unsigned geometry) {
    // Maya has evaluated it before it calls deform, and asking for it as an input would do so again.
    MArrayDataHandle inputs = block.outputArrayValue(MPxGeometryFilter::input);
    if (inputs.jumpToElement(geometry) != MS::kSuccess) return MObject::kNullObj;
    return mesh_in(inputs.outputValue().child(MPxGeometryFilter::inputGeom));
}

inline std::vector<Point> plain(const MPointArray& points) {
    std::vector<Point> result(points.length());
    if (!result.empty()) points.get(reinterpret_cast<RawPoints>(result.data()));
    return result;
}

inline Members members_of(MItGeometry& iterator, MObject mesh) {
    MPointArray points;
    iterator.allPositions(points);
    Members members{plain(points), {}, {}};
    if (!mesh.isNull()) members.mesh_vertex_count = static_cast<size_t>(MFnMesh(mesh).numVertices());
    if (members.mesh_vertex_count != members.points.size()) {
        for (; !iterator.isDone(); iterator.next()) members.vertices.push_back(static_cast<unsigned>(iterator.index()));
        iterator.reset();
        if (members.vertices.size() != members.points.size()) {
            throw std::runtime_error("the geometry has points without an index");
        }
    }
    return members;
}

inline void write_members(Members& members, MItGeometry& iterator) {
    if (members.points.empty()) return;
    const auto count = static_cast<unsigned>(members.points.size());
    iterator.setAllPositions(MPointArray(reinterpret_cast<RawPoints>(members.points.data()), count));
}

}  // namespace myomaya
