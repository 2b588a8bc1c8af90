// What the classes need of Godot's extension interface.
#ifndef MYOFORM_GODOT_ENGINE_H
#define MYOFORM_GODOT_ENGINE_H

#include <gdextension_interface.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One argument, in the field that its letter in the method's signature names.
typedef union {
    int64_t integer;  // i
    double number;    // f
    bool flag;        // b
    struct {
        const void* data;
        size_t size;
    } bytes;                      // B: a PackedByteArray, which every array crosses as
    GDExtensionObjectPtr object;  // o: null if it has been freed
    const float* transform;       // t: the basis by rows, and then the origin
} Argument;

// Is set at most once. A method that sets none returns true.
typedef GDExtensionVariantPtr Result;

typedef struct {
    const char* name;
    const char* signature;
    // Returns null, or why it failed. The script then gets null, and that text from `error()`.
    const char* (*call)(void* self, const Argument* arguments, Result result);
} Method;

// A RefCounted whose data is `size` bytes that start as zeros.
typedef struct {
    const char* name;
    size_t size;
    void (*release)(void* self);
    // Ends with a null name.
    const Method* methods;
} Class;

bool engine_start(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr library);
void engine_register(const Class* owner);
void engine_unregister(const Class* owner);

void return_integer(Result result, int64_t value);
void return_text(Result result, const char* text);
// These return the memory to fill, or null if there is none to be had.
void* return_bytes(Result result, size_t size);
void* return_object(Result result, const Class* owner);

// A bone of a Skeleton3D or, with a negative `bone`, a Node3D. It may be freed at any time, so it is held by its ID.
typedef struct {
    GDObjectInstanceID id;
    int64_t bone;
} Place;

typedef enum { POSITION, ROTATION, SCALE } Channel;

// These return false if the object is of another class.
bool find_place(GDExtensionObjectPtr object, int64_t bone, Place* place);
bool find_mesh(GDExtensionObjectPtr object, GDObjectInstanceID* id);

// Null if it has been freed.
GDExtensionObjectPtr object_of(GDObjectInstanceID id);
void get_channel(GDExtensionObjectPtr object, int64_t bone, Channel channel, float* numbers);
void set_channel(GDExtensionObjectPtr object, int64_t bone, Channel channel, const float* numbers);
void set_blend_shape(GDExtensionObjectPtr mesh, int64_t shape, double weight);

#endif
