// MyoformNativeCharacter: one instance of a rig, between a skeleton's pose and the meshes that show it.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "classes.h"
#include "pose.h"
#include "surface.h"

// A MeshInstance3D whose blend shapes are a mesh's morph targets.
typedef struct {
    GDObjectInstanceID id;
    // Those that it was given last, since setting one makes Godot blend the mesh again.
    double* weights;
} Shown;

typedef struct {
    Pose pose;
    myo_instance* instance;
    // For each mesh.
    Shown* shown;
    // Room for any mesh's weights.
    double *shape_weights, *target_weights;
    Deformed deformed;
} Character;

#define NO_RIG "it has no rig"

static void release(void* self) {
    Character* character = self;
    for (size_t mesh = 0; character->shown && mesh < character->pose.rig->mesh_count; ++mesh)
        free(character->shown[mesh].weights);
    free(character->shown), free(character->shape_weights), free(character->target_weights);
    free(character->deformed.vertices);
    myo_instance_destroy(character->instance);
    pose_release(&character->pose);
}

const char* return_character(Result result, Rig* rig) {
    Character* character = return_object(result, &CHARACTER_CLASS);
    const char* failure = character ? pose_start(&character->pose, rig) : NO_MEMORY;
    if (failure) return failure;
    size_t most_targets = 0;
    for (size_t mesh = 0; mesh < rig->mesh_count; ++mesh) {
        if (rig->meshes[mesh].target_count > most_targets) most_targets = rig->meshes[mesh].target_count;
    }
    character->shown = zeros(rig->mesh_count, sizeof(Shown));
    character->shape_weights = zeros(rig->value_count, sizeof(double));
    character->target_weights = zeros(most_targets, sizeof(double));
    if (!character->shown || !character->shape_weights || !character->target_weights) return NO_MEMORY;
    TRY(myo_instance_create(rig->rig, &character->instance));
    return NULL;
}

// (a mesh, the MeshInstance3D that has its morph targets, the number of those)
static const char* link_shapes(void* self, const Argument* arguments, Result result) {
    (void)result;
    Character* character = self;
    const size_t mesh = (size_t)arguments[0].integer;
    if (!character->instance || mesh >= character->pose.rig->mesh_count) return "the rig has no such mesh";
    const size_t count = character->pose.rig->meshes[mesh].target_count;
    Shown* shown = &character->shown[mesh];
    if (count != (size_t)arguments[2].integer) return "it has other blend shapes than the rig";
    if (!find_mesh(arguments[1].object, &shown->id)) return "it is no MeshInstance3D";
    if (!shown->weights && !(shown->weights = zeros(count, sizeof(double)))) return NO_MEMORY;
    for (size_t target = 0; target < count; ++target) shown->weights[target] = NAN;
    return NULL;
}

// (a slider, or a shape after those; its value)
static const char* set_value(void* self, const Argument* arguments, Result result) {
    (void)result;
    Character* character = self;
    if (!character->instance) return NO_RIG;
    const Rig* rig = character->pose.rig;
    const size_t value = (size_t)arguments[0].integer;
    for (size_t mesh = rig->mesh_count; mesh--;) {
        if (value < rig->meshes[mesh].first_value) continue;
        TRY(myo_instance_set_shape_weights(character->instance, mesh, value - rig->meshes[mesh].first_value,
                                           &arguments[1].number, 1));
        return NULL;
    }
    TRY(myo_instance_set_sliders(character->instance, value, &arguments[1].number, 1));
    return NULL;
}

static const char* show_shapes(Character* character, size_t mesh) {
    const Rig* rig = character->pose.rig;
    const RigMesh* own = &rig->meshes[mesh];
    const Shown* shown = &character->shown[mesh];
    const GDExtensionObjectPtr object = shown->weights ? object_of(shown->id) : NULL;
    if (!object) return NULL;
    myo_outputs outputs;
    TRY(myo_outputs_init(&outputs, sizeof outputs));
    outputs.mesh = mesh;
    outputs.shape_weights = (myo_output){character->shape_weights, own->shape_count, 0, MYO_DOUBLE};
    TRY(myo_instance_write(character->instance, &outputs, 1, NULL));
    TRY(myo_adapter_get_target_weights(rig->adapter, mesh, character->shape_weights, own->shape_count,
                                       character->target_weights, own->target_count));
    for (size_t target = 0; target < own->target_count; ++target) {
        const double weight = character->target_weights[target];
        if (weight != shown->weights[target]) set_blend_shape(object, (int64_t)target, shown->weights[target] = weight);
    }
    return NULL;
}

static const char* evaluate(void* self, const Argument* arguments, Result result) {
    (void)arguments, (void)result;
    Character* character = self;
    Pose* pose = &character->pose;
    if (!character->instance) return NO_RIG;
    const char* failure = pose->link_count ? pose_read(pose) : NULL;
    if (failure) return failure;
    if (pose->link_count) TRY(myo_instance_set_nodes(character->instance, 0, pose->locals, pose->rig->node_count));
    character->deformed.mesh = NULL;
    TRY(myo_instance_evaluate(character->instance, NULL, 0, NULL));
    if (pose->writes) TRY(myo_instance_get_nodes(character->instance, 0, pose->locals, pose->rig->node_count));
    failure = pose_write(pose);
    for (size_t mesh = 0; !failure && mesh < pose->rig->mesh_count; ++mesh) failure = show_shapes(character, mesh);
    return failure;
}

static const char* undo(void* self, const Argument* arguments, Result result) {
    (void)arguments, (void)result;
    pose_undo(self);
    return NULL;
}

// -> a double for each named output.
static const char* outputs(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    const Character* character = self;
    if (!character->instance) return NO_RIG;
    double* values = return_bytes(result, character->pose.rig->output_count * sizeof *values);
    if (!values) return NO_MEMORY;
    TRY(myo_instance_get_named_outputs(character->instance, 0, values, character->pose.rig->output_count));
    return NULL;
}

static const char* surface(void* self, const Argument* arguments, Result result) {
    Character* character = self;
    return character->instance
               ? surface_write(character->pose.rig, character->instance, &character->deformed, arguments, result)
               : NO_RIG;
}

// -> six floats: the corners of the box around the last surface.
static const char* bounds(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    const Deformed* deformed = &((Character*)self)->deformed;
    void* corners = return_bytes(result, sizeof deformed->bounds);
    if (corners) memcpy(corners, deformed->bounds, sizeof deformed->bounds);
    return corners ? NULL : NO_MEMORY;
}

static const Method METHODS[] = {
    POSE_LINK,
    {"link_shapes", "ioi", link_shapes},
    {"set_value", "if", set_value},
    {"evaluate", "", evaluate},
    {"undo", "", undo},
    {"outputs", "", outputs},
    {"surface", "iBitt", surface},
    {"bounds", "", bounds},
    {0},
};

const Class CHARACTER_CLASS = {"MyoformNativeCharacter", sizeof(Character), release, METHODS};
