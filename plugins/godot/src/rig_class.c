// MyoformNativeRig: a rig as a script holds it.
#include "classes.h"
#include "surface.h"

#define NOT_OPEN "no rig is open"

static void release(void* self) {
    rig_release(*(Rig**)self);
    *(Rig**)self = NULL;
}

// (a rig file)
static const char* open_file(void* self, const Argument* arguments, Result result) {
    (void)result;
    release(self);
    myo_scene* scene = NULL;
    TRY(myo_scene_load_memory(arguments[0].bytes.data, arguments[0].bytes.size, "the imported rig.myo", &scene));
    const char* failure = rig_compile(scene, self);
    myo_scene_destroy(scene);
    if (failure) release(self);
    return failure;
}

static const char* create_character(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    return *(Rig**)self ? return_character(result, *(Rig**)self) : NOT_OPEN;
}

static const char* create_ik(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    return *(Rig**)self ? return_ik(result, *(Rig**)self) : NOT_OPEN;
}

static const char* match(void* self, const Argument* arguments, Result result) {
    return *(Rig**)self ? surface_match(*(Rig**)self, arguments, result) : NOT_OPEN;
}

static const Method METHODS[] = {
    {"open", "B", open_file},
    {"create_character", "", create_character},
    {"create_ik", "", create_ik},
    {"match", "iBBB", match},
    {0},
};

const Class RIG_CLASS = {"MyoformNativeRig", sizeof(Rig*), release, METHODS};
