// The vertices that we deform, in the order and the format of one of Godot's surfaces.
#ifndef MYOFORM_GODOT_SURFACE_H
#define MYOFORM_GODOT_SURFACE_H

#include "rig.h"

typedef struct {
    float point[3], normal[3], tangent[3];
} Vertex;

// One mesh of the last evaluation, kept for its other surfaces.
typedef struct {
    const RigMesh* mesh;
    Vertex* vertices;
    size_t room;
    // The least and the greatest corner of the last surface.
    float bounds[2][3];
} Deformed;

// (a mesh, and a surface's points, indices and tangents or none) -> its binding.
const char* surface_match(const Rig* rig, const Argument* arguments, Result result);

// (a mesh, a binding, the bytes of a vertex's normal and tangent, the transform to the surface's node, and that for
// normals) -> the surface's vertex buffer.
const char* surface_write(const Rig* rig, myo_instance* instance, Deformed* deformed, const Argument* arguments,
                          Result result);

#endif
