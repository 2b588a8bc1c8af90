// MyoformNativeGlb: the rig in a GLB that is being imported.
#include <stdlib.h>
#include <string.h>

#include "classes.h"

typedef struct {
    myo_scene* scene;
    Rig* rig;
} Glb;

#define NOT_OPEN "no file is open"

static void release(void* self) {
    Glb* glb = self;
    myo_scene_destroy(glb->scene);
    rig_release(glb->rig);
    *glb = (Glb){0};
}

// Godot has the materials, and needs hard edges and tangents from the vertices that we deform.
static const char* prepare(myo_scene* scene) {
    static const char no_materials[] = "{\"asset\": {\"version\": \"2.0\"}}";
    size_t count = 0;
    TRY(myo_scene_set_materials(scene, no_materials, strlen(no_materials)));
    TRY(myo_scene_split_hard_edges(scene));
    TRY(myo_scene_count(scene, MYO_KIND_MESH, &count));
    for (size_t index = 0; index < count; ++index) {
        myo_mesh mesh;
        TRY(myo_mesh_init(&mesh, sizeof mesh));
        TRY(myo_scene_get_mesh(scene, index, &mesh));
        if (mesh.normals && mesh.uvs && !mesh.tangents) TRY(myo_scene_make_tangents(scene, index, NULL));
    }
    return NULL;
}

// (the file, its name in UTF-8 with a NUL) -> the rig file to keep.
static const char* open_file(void* self, const Argument* arguments, Result result) {
    Glb* glb = self;
    release(glb);
    const char* name = arguments[1].bytes.data;
    if (!name || name[arguments[1].bytes.size - 1]) return "the name must end in NUL";
    TRY(myo_scene_load_memory(arguments[0].bytes.data, arguments[0].bytes.size, name, &glb->scene));
    const char* failure = prepare(glb->scene);
    if (failure || (failure = rig_compile(glb->scene, &glb->rig))) {
        release(glb);
        return failure;
    }
    myo_blob file = {0};
    TRY(myo_scene_save_memory(glb->scene, &file));
    void* bytes = return_bytes(result, file.size);
    if (bytes) memcpy(bytes, file.data, file.size);
    myo_blob_free(&file);
    return bytes ? NULL : NO_MEMORY;
}

static const char* warnings(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    const char* text = NULL;
    TRY(myo_scene_get_warnings(((Glb*)self)->scene, &text));
    return_text(result, text);
    return NULL;
}

static const char* drivers(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    myo_blob json = {0};
    TRY(myo_scene_get_drivers(((Glb*)self)->scene, &json));
    return_text(result, json.data);
    myo_blob_free(&json);
    return NULL;
}

// (a myo_kind)
static const char* count(void* self, const Argument* arguments, Result result) {
    size_t found = 0;
    TRY(myo_scene_count(((Glb*)self)->scene, (myo_kind)arguments[0].integer, &found));
    return_integer(result, (int64_t)found);
    return NULL;
}

// (a myo_kind, an index)
static const char* name(void* self, const Argument* arguments, Result result) {
    const char* text = NULL;
    TRY(myo_scene_get_name(((Glb*)self)->scene, (myo_kind)arguments[0].integer, (size_t)arguments[1].integer, &text));
    return_text(result, text);
    return NULL;
}

// (a mesh, a shape) -> its name, or null after the last.
static const char* shape_name(void* self, const Argument* arguments, Result result) {
    myo_shape shape;
    TRY(myo_shape_init(&shape, sizeof shape));
    TRY(myo_scene_get_shape(((Glb*)self)->scene, (size_t)arguments[0].integer, (size_t)arguments[1].integer, &shape));
    return_text(result, shape.name);
    return NULL;
}

// (a node) -> its parent, or -1.
static const char* parent(void* self, const Argument* arguments, Result result) {
    myo_node node;
    TRY(myo_node_init(&node, sizeof node));
    TRY(myo_scene_get_node(((Glb*)self)->scene, (size_t)arguments[0].integer, &node));
    return_integer(result, node.parent == MYO_NONE ? -1 : (int64_t)node.parent);
    return NULL;
}

// (a clip) -> doubles: its start, end and frame time, and then 1 for each value that it keys and 0 for the others.
static const char* clip(void* self, const Argument* arguments, Result result) {
    const Glb* glb = self;
    myo_clip found;
    TRY(myo_clip_init(&found, sizeof found));
    TRY(myo_scene_get_clip(glb->scene, (size_t)arguments[0].integer, &found));
    const size_t size = (3 + glb->rig->value_count) * sizeof(double);
    double* numbers = return_bytes(result, size);
    if (!numbers) return NO_MEMORY;
    memset(numbers, 0, size);
    numbers[0] = found.start, numbers[1] = found.end, numbers[2] = found.frame_time;
    for (const myo_channel* own = found.channels; own != found.channels + found.channel_count; ++own) {
        if (own->keyed == MYO_KEYED_SLIDER) numbers[3 + own->index] = 1;
        for (size_t shape = 0; own->keyed == MYO_KEYED_SHAPES && shape < own->count; ++shape) {
            numbers[3 + glb->rig->meshes[own->index].first_value + own->first + shape] = 1;
        }
    }
    return NULL;
}

// (a clip or -1 for the stored pose, a time) -> floats: a myo_gltf_transform for each node, and then the values.
static const char* sample(void* self, const Argument* arguments, Result result) {
    const Rig* rig = ((Glb*)self)->rig;
    if (!rig) return NOT_OPEN;
    myo_gltf_transform* nodes =
        return_bytes(result, rig->node_count * sizeof *nodes + rig->value_count * sizeof(float));
    myo_transform* locals = zeros(rig->node_count, sizeof *locals);
    double* values = zeros(rig->value_count, sizeof *values);
    const char* failure = nodes && locals && values ? NULL : NO_MEMORY;
    if (!failure && (myo_rig_sample(rig->rig, (size_t)arguments[0].integer, arguments[1].number, locals,
                                    rig->node_count, values, rig->value_count) ||
                     myo_adapter_to_gltf(rig->adapter, locals, nodes, rig->node_count))) {
        failure = myo_last_error();
    }
    for (size_t at = 0; !failure && at < rig->value_count; ++at)
        ((float*)(nodes + rig->node_count))[at] = (float)values[at];
    free(locals), free(values);
    return failure;
}

static const Method METHODS[] = {
    {"open", "BB", open_file}, {"warnings", "", warnings},
    {"drivers", "", drivers},  {"count", "i", count},
    {"name", "ii", name},      {"shape_name", "ii", shape_name},
    {"parent", "i", parent},   {"clip", "i", clip},
    {"sample", "if", sample},  {0},
};

const Class GLB_CLASS = {"MyoformNativeGlb", sizeof(Glb), release, METHODS};
