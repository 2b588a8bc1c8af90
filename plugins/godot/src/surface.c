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

// Directions are packed this many at a time, by loops without branches that the compiler vectorises.
enum { BLOCK = 64 };

typedef struct {
    float x[BLOCK], y[BLOCK], z[BLOCK];
} Directions;

static void put(Directions* block, size_t at, const float* direction) {
    block->x[at] = direction[0], block->y[at] = direction[1], block->z[at] = direction[2];
}

// Turns directions of any length by `basis`, and leaves their octahedral map in x and y, from -1 to 1.
static void fold(Directions* restrict block, const float* restrict basis) {
    for (int at = 0; at < BLOCK; ++at) {
        const float given[] = {block->x[at], block->y[at], block->z[at]};
        const float x = dot(basis, given), y = dot(basis + 3, given), z = dot(basis + 6, given);
        const float scale = 1 / (fabsf(x) + fabsf(y) + fabsf(z) + 1e-30F), below = 0.5F * (fabsf(z) - z);
        block->x[at] = (x + copysignf(below, x)) * scale;
        block->y[at] = (y + copysignf(below, y)) * scale;
    }
}

// From -1 to 1, as 16 bits.
static uint32_t quantise(float number) { return (uint32_t)(int32_t)(number * 32767.25F + 32768); }

static void pack_normals(Directions* restrict block, const float* restrict basis, uint32_t* restrict packed) {
    fold(block, basis);
    for (int at = 0; at < BLOCK; ++at) packed[at] = quantise(block->x[at]) | quantise(block->y[at]) << 16;
}

// The bitangent's sign is that of the second number, whose magnitude therefore stays above 0.
static void pack_tangents(Directions* restrict block, const float* restrict basis, const float* restrict signs,
                          uint32_t* restrict packed) {
    fold(block, basis);
    for (int at = 0; at < BLOCK; ++at) {
        const uint32_t both =
            quantise(block->x[at]) | quantise(copysignf(0.50002F + 0.49998F * block->y[at], signs[at])) << 16;
        // Godot reads this pair as the mark of a compressed surface. The next corner is the same direction.
        packed[at] = both == 0xFFFF0000 ? 0xFFFFFFFF : both;
    }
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

static void write_points(Deformed* deformed, const Binding* bindings, size_t count, const float* given,
                         float (*points)[3]) {
    // By columns, and four wide, so that a point is one vector.
    float columns[4][4] = {{0}}, low[4], high[4];
    for (int axis = 0; axis < 3; ++axis) {
        for (int column = 0; column < 3; ++column) columns[column][axis] = given[3 * axis + column];
        columns[3][axis] = given[9 + axis];
    }
    for (int axis = 0; axis < 4; ++axis) low[axis] = INFINITY, high[axis] = -INFINITY;
    const Vertex* vertices = deformed->vertices;
    for (size_t at = 0; at < count; ++at) {
        const float* own = vertices[bindings[at].vertex].point;
        float point[4];
        for (int axis = 0; axis < 4; ++axis) {
            point[axis] =
                columns[0][axis] * own[0] + columns[1][axis] * own[1] + columns[2][axis] * own[2] + columns[3][axis];
            low[axis] = low[axis] < point[axis] ? low[axis] : point[axis];
            high[axis] = high[axis] > point[axis] ? high[axis] : point[axis];
        }
        memcpy(points[at], point, sizeof *points);
    }
    memcpy(deformed->bounds[0], low, sizeof *points), memcpy(deformed->bounds[1], high, sizeof *points);
}

// One block. A vertex has one word for its normal, and may have a second for its tangent.
static void write_frames(const Deformed* deformed, const Binding* bindings, size_t count, const float* basis,
                         const float* for_normals, size_t words, uint32_t* frames) {
    Directions block = {0};
    uint32_t packed[BLOCK];
    for (size_t at = 0; at < count; ++at) put(&block, at, deformed->vertices[bindings[at].vertex].normal);
    pack_normals(&block, for_normals, packed);
    for (size_t at = 0; at < count; ++at) frames[at * words] = packed[at];
    if (words == 1) return;

    float signs[BLOCK] = {0};
    for (size_t at = 0; at < count; ++at) {
        const Vertex* vertex = &deformed->vertices[bindings[at].vertex];
        const float* own = bindings[at].tangent;
        float tangent[3];
        if (deformed->mesh->surface.tangents) {
            cross(vertex->normal, vertex->tangent, tangent);
            for (int axis = 0; axis < 3; ++axis)
                tangent[axis] = own[0] * vertex->tangent[axis] + own[1] * tangent[axis];
            own = tangent;
        }
        put(&block, at, own);
        signs[at] = bindings[at].sign;
    }
    pack_tangents(&block, basis, signs, packed);
    for (size_t at = 0; at < count; ++at) frames[2 * at + 1] = packed[at];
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
    for (size_t at = 0; at < count; ++at) {
        if (bindings[at].vertex >= surface->vertex_count) return "the binding is another mesh's";
    }
    write_points(deformed, bindings, count, arguments[3].transform, points);
    for (size_t first = 0; stride && first < count; first += BLOCK) {
        const size_t part = count - first < BLOCK ? count - first : BLOCK, words = stride / sizeof(uint32_t);
        write_frames(deformed, bindings + first, part, arguments[3].transform, arguments[4].transform, words,
                     (uint32_t*)(points + count) + first * words);
    }
    return NULL;
}
