// What Godot calls when it opens the library.
#include "classes.h"

static const Class* const CLASSES[] = {&GLB_CLASS, &RIG_CLASS, &CHARACTER_CLASS, &IK_CLASS, NULL};

static void initialize(void* user, GDExtensionInitializationLevel level) {
    (void)user;
    if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
    for (const Class* const* owner = CLASSES; *owner; ++owner) engine_register(*owner);
}

static void deinitialize(void* user, GDExtensionInitializationLevel level) {
    (void)user;
    if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
    for (const Class* const* owner = CLASSES; *owner; ++owner) engine_unregister(*owner);
}

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
GDExtensionBool myoform_godot_start(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr library,
                                    GDExtensionInitialization* steps) {
    *steps = (GDExtensionInitialization){GDEXTENSION_INITIALIZATION_SCENE, NULL, initialize, deinitialize};
    const uint32_t version = myo_abi_version();
    return version / 65536 == MYO_ABI_MAJOR && version >= MYO_ABI_VERSION && engine_start(find, library);
}
