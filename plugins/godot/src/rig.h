// A compiled rig, which all its characters share.
#ifndef MYOFORM_GODOT_RIG_H
#define MYOFORM_GODOT_RIG_H

#include <myoform.h>
#include <stdatomic.h>

#include "engine.h"

#define NO_MEMORY "there is not enough memory"

// Returns the library's message from a function that fails with one.
#define TRY(call)                                      \
    do {                                               \
        if ((call) != MYO_OK) return myo_last_error(); \
    } while (0)

typedef struct {
    // Its arrays are those of the rig's `surfaces`.
    myo_mesh surface;
    size_t shape_count, target_count;
    // Where its shapes start among a character's values, which begin with the sliders.
    size_t first_value;
} RigMesh;

typedef struct {
    atomic_size_t users;
    myo_rig* rig;
    myo_adapter* adapter;
    myo_ik* ik;
    // The meshes without their shapes and skins, for matching Godot's vertices.
    myo_scene* surfaces;
    RigMesh* meshes;
    size_t mesh_count, node_count, slider_count, value_count, output_count, handle_count;
} Rig;

// A failed rig is still to be released.
const char* rig_compile(const myo_scene* scene, Rig** rig);
void rig_release(Rig* rig);

// `count` elements that start as zeros. Null only if there is no memory.
void* zeros(size_t count, size_t size);

#endif
