#include "rig.h"

#include <stdlib.h>

void* zeros(size_t count, size_t size) { return calloc(count ? count : 1, size); }

static const char* compile_ik(const myo_scene* scene, Rig* rig) {
    myo_node* nodes = zeros(rig->node_count, sizeof *nodes);
    if (!nodes) return NO_MEMORY;
    myo_skeleton* skeleton = NULL;
    myo_blob setup = {0};
    bool has_failed = false;
    for (size_t node = 0; node < rig->node_count && !has_failed; ++node) {
        has_failed = myo_node_init(&nodes[node], sizeof *nodes) || myo_scene_get_node(scene, node, &nodes[node]);
    }
    has_failed = has_failed || myo_skeleton_create(nodes, rig->node_count, &skeleton) ||
                 myo_scene_get_ik(scene, &setup) || myo_ik_create(skeleton, setup.data, &rig->ik);
    myo_blob_free(&setup);
    myo_skeleton_destroy(skeleton);
    free(nodes);
    return has_failed ? myo_last_error() : NULL;
}

static const char* describe_meshes(const myo_scene* scene, Rig* rig) {
    if (!(rig->meshes = zeros(rig->mesh_count, sizeof *rig->meshes))) return NO_MEMORY;
    TRY(myo_scene_create(&rig->surfaces));
    rig->value_count = rig->slider_count;
    for (size_t index = 0; index < rig->mesh_count; ++index) {
        RigMesh* mesh = &rig->meshes[index];
        TRY(myo_mesh_init(&mesh->surface, sizeof mesh->surface));
        TRY(myo_scene_get_mesh(scene, index, &mesh->surface));
        mesh->shape_count = mesh->surface.shape_count;
        mesh->first_value = rig->value_count;
        rig->value_count += mesh->shape_count;
        for (size_t at = 0; at < mesh->shape_count; ++at) {
            myo_shape shape;
            TRY(myo_shape_init(&shape, sizeof shape));
            TRY(myo_scene_get_shape(scene, index, at, &shape));
            mesh->target_count += shape.target_count;
        }
        mesh->surface.node = MYO_NONE;
        TRY(myo_scene_add_mesh(rig->surfaces, &mesh->surface));
    }
    // Only now do the copies stay where they are.
    for (size_t index = 0; index < rig->mesh_count; ++index) {
        TRY(myo_scene_get_mesh(rig->surfaces, index, &rig->meshes[index].surface));
    }
    return NULL;
}

const char* rig_compile(const myo_scene* scene, Rig** made) {
    Rig* rig = *made = zeros(1, sizeof *rig);
    if (!rig) return NO_MEMORY;
    atomic_init(&rig->users, 1);
    TRY(myo_scene_count(scene, MYO_KIND_MESH, &rig->mesh_count));
    TRY(myo_scene_count(scene, MYO_KIND_NODE, &rig->node_count));
    TRY(myo_scene_count(scene, MYO_KIND_SLIDER, &rig->slider_count));
    TRY(myo_scene_count(scene, MYO_KIND_OUTPUT, &rig->output_count));
    TRY(myo_scene_count(scene, MYO_KIND_HANDLE, &rig->handle_count));
    TRY(myo_rig_create(scene, &rig->rig));
    TRY(myo_adapter_create(scene, &rig->adapter));
    const char* failure = rig->node_count ? compile_ik(scene, rig) : NULL;
    return failure ? failure : describe_meshes(scene, rig);
}

void rig_release(Rig* rig) {
    if (!rig || atomic_fetch_sub(&rig->users, 1) > 1) return;
    myo_rig_destroy(rig->rig);
    myo_adapter_destroy(rig->adapter);
    myo_ik_destroy(rig->ik);
    myo_scene_destroy(rig->surfaces);
    free(rig->meshes);
    free(rig);
}
