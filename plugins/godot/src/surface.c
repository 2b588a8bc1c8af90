#include "surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What one of Godot's vertices copies.
typedef struct {
    uint32_t vertex;
    // Godot's tangent, which differs between the sides of a seam. If the rig has tangents, this is along the rig's and
    // across it, and so turns with the surface.
    float tangent[3];
    float sign;
} Binding;

static float dot(const float* a, const float* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void cross(const float* a, const float* b, float* product) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

static void turn(const float* basis, const float* vector, float* turned) {
    for (int row = 0; row < 3; ++row) turned[row] = dot(basis + 3 * row, vector);
}

static Binding bind(const myo_mesh* mesh, uint32_t vertex, const float* tangent) {
    if (!tangent) return (Binding){vertex, {1, 0, 0}, 1};
    if (!mesh->tangents) return (Binding){vertex, {tangent[0], tangent[1], tangent[2]}, tangent[3]};
    const float* along = mesh->tangents + 4 * (size_t)vertex;
    float across[3];
    cross(mesh->normals + 3 * (size_t)vertex, along, across);
    return (Binding){vertex, {dot(tangent, along), dot(tangent, across), 0}, tangent[3]};
}

const char* surface_match(const Rig* rig, const Argument* arguments, Result result) {
    const size_t mesh = (size_t)arguments[0].integer, corner_count = arguments[2].bytes.size / sizeof(uint32_t);
    const myo_input points = {arguments[1].bytes.data, arguments[1].bytes.size / sizeof(float[3]), 0, MYO_FLOAT};
    const uint32_t* clockwise = arguments[2].bytes.data;
    const float* tangents = arguments[3].bytes.size == points.count * sizeof(float[4]) ? arguments[3].bytes.data : NULL;
    Binding* bindings = return_bytes(result, points.count * sizeof *bindings);
    uint32_t *corners = zeros(corner_count, sizeof *corners), *vertices = zeros(points.count, sizeof *vertices);
    const char* failure = bindings && corners && vertices ? NULL : NO_MEMORY;
    for (size_t at = 0; !failure && at < corner_count; ++at) corners[at] = clockwise[corner_count - 1 - at];
    if (!failure && myo_scene_match_vertices(rig->surfaces, mesh, &points, corners, corner_count, vertices)) {
        failure = myo_last_error();
    }
    for (size_t at = 0; !failure && at < points.count; ++at) {
        bindings[at] = bind(&rig->meshes[mesh].surface, vertices[at], tangents ? tangents + 4 * at : NULL);
    }
    free(corners), free(vertices);
    return failure;
}

// The octahedral map of a direction of any length, from 0 to 1.
static void fold(const float* direction, float* folded) {
    const float half = 0.5F / (fabsf(direction[0]) + fabsf(direction[1]) + fabsf(direction[2]) + 1e-30F);
    const float x = direction[0] * half, y = direction[1] * half;
    folded[0] = 0.5F + (direction[2] >= 0 ? x : copysignf(0.5F - fabsf(y), x));
    folded[1] = 0.5F + (direction[2] >= 0 ? y : copysignf(0.5F - fabsf(x), y));
}

static uint16_t quantise(float fraction) {
    return fraction > 0 ? fraction < 1 ? (uint16_t)(fraction * 65535 + 0.5F) : 65535 : 0;
}

static void pack_normal(const float* normal, uint16_t* packed) {
    float folded[2];
    fold(normal, folded);
    packed[0] = quantise(folded[0]), packed[1] = quantise(folded[1]);
}

// The bitangent's sign is in which half of its range the second number lies.
static void pack_tangent(const float* tangent, float sign, uint16_t* packed) {
    float folded[2];
    fold(tangent, folded);
    packed[0] = quantise(folded[0]);
    packed[1] = quantise(0.5F + copysignf(0.5F * (folded[1] > 1e-4F ? folded[1] : 1e-4F), sign));
    // Godot reads this pair as the mark of a compressed surface. The other corner is the same direction.
    if (packed[0] == 0 && packed[1] == 65535) packed[0] = 65535;
}

static const char* deform(const Rig* rig, myo_instance* instance, size_t mesh, Deformed* deformed) {
    const myo_mesh* surface = &rig->meshes[mesh].surface;
    const size_t count = surface->vertex_count;
    if (count > deformed->room) {
        free(deformed->vertices);
        deformed->room = (deformed->vertices = zeros(count, sizeof(Vertex))) ? count : 0;
    }
    if (!deformed->vertices) return NO_MEMORY;
    myo_outputs outputs;
    TRY(myo_outputs_init(&outputs, sizeof outputs));
    outputs.mesh = mesh;
    outputs.points = (myo_output){deformed->vertices->point, count, sizeof(Vertex), MYO_FLOAT};
    if (surface->normals) outputs.normals = (myo_output){deformed->vertices->normal, count, sizeof(Vertex), MYO_FLOAT};
    if (surface->tangents)
        outputs.tangents = (myo_output){deformed->vertices->tangent, count, sizeof(Vertex), MYO_FLOAT};
    deformed->mesh = NULL;
    TRY(myo_instance_write(instance, &outputs, 1, NULL));
    deformed->mesh = &rig->meshes[mesh];
    return NULL;
}

const char* surface_write(const Rig* rig, myo_instance* instance, Deformed* deformed, const Argument* arguments,
                          Result result) {
    const size_t mesh = (size_t)arguments[0].integer, count = arguments[1].bytes.size / sizeof(Binding);
    if (mesh >= rig->mesh_count) return "the rig has no such mesh";
    const char* failure = deformed->mesh == &rig->meshes[mesh] ? NULL : deform(rig, instance, mesh, deformed);
    if (failure) return failure;
    const myo_mesh* surface = &rig->meshes[mesh].surface;
    const Binding* bindings = arguments[1].bytes.data;
    const size_t stride = surface->normals ? (size_t)arguments[2].integer : 0;
    if (stride != 0 && stride != 4 && stride != 8) return "the surface has a format that is not known";

    // Godot has all the points first, and then each vertex's normal and tangent.
    float (*points)[3] = return_bytes(result, count * (sizeof *points + stride));
    if (!points) return NO_MEMORY;
    uint16_t* packed = (uint16_t*)(points + count);
    float transform[12], for_normals[9], low[3] = {INFINITY, INFINITY, INFINITY},
                                         high[3] = {-INFINITY, -INFINITY, -INFINITY};
    memcpy(transform, arguments[3].transform, sizeof transform);
    memcpy(for_normals, arguments[4].transform, sizeof for_normals);
    for (size_t at = 0; at < count; ++at, packed += stride / sizeof *packed) {
        const Binding* binding = &bindings[at];
        if (binding->vertex >= surface->vertex_count) return "the binding is another mesh's";
        const Vertex* vertex = &deformed->vertices[binding->vertex];
        float turned[3], tangent[3];
        turn(transform, vertex->point, turned);
        for (int axis = 0; axis < 3; ++axis) {
            const float x = points[at][axis] = turned[axis] + transform[9 + axis];
            low[axis] = x < low[axis] ? x : low[axis], high[axis] = x > high[axis] ? x : high[axis];
        }
        if (stride == 0) continue;
        turn(for_normals, vertex->normal, turned);
        pack_normal(turned, packed);
        if (stride == 4) continue;
        cross(vertex->normal, vertex->tangent, turned);
        for (int axis = 0; axis < 3; ++axis) {
            tangent[axis] = surface->tangents
                                ? binding->tangent[0] * vertex->tangent[axis] + binding->tangent[1] * turned[axis]
                                : binding->tangent[axis];
        }
        turn(transform, tangent, turned);
        pack_tangent(turned, binding->sign, packed + 2);
    }
    memcpy(deformed->bounds[0], low, sizeof low), memcpy(deformed->bounds[1], high, sizeof high);
    return NULL;
}
