// The points that a deformer is given.

#pragma once

#include <optional>
#include <vector>

#include "matrix.hpp"

namespace myomaya {

// All of a geometry's points, or those that a set or a component tag selects, in the geometry's own space.
struct Members {
    std::vector<Point> points;
    // The vertex index of each point. It is empty if the points are a whole mesh.
    std::vector<unsigned> vertices;
    // The number of vertices of the whole geometry, which is known for meshes only.
    std::optional<size_t> mesh_vertex_count;

    size_t vertex(size_t member) const { return vertices.empty() ? member : vertices[member]; }
};

}  // namespace myomaya
