#include "engine.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 8, NOTIFICATION_POSTINITIALIZE = 0 };

// Godot's opaque values, in a 64-bit build.
typedef struct {
    void* data;
} Text;
typedef struct {
    void* data[2];
} Bytes;

#define FUNCTIONS(X)                                                                \
    X(ClassdbConstructObject2, classdb_construct_object2)                           \
    X(ClassdbGetClassTag, classdb_get_class_tag)                                    \
    X(ClassdbGetMethodBind, classdb_get_method_bind)                                \
    X(ClassdbRegisterExtensionClass4, classdb_register_extension_class4)            \
    X(ClassdbRegisterExtensionClassMethod, classdb_register_extension_class_method) \
    X(ClassdbUnregisterExtensionClass, classdb_unregister_extension_class)          \
    X(GetVariantFromTypeConstructor, get_variant_from_type_constructor)             \
    X(GetVariantGetInternalPtrFunc, variant_get_ptr_internal_getter)                \
    X(ObjectCastTo, object_cast_to)                                                 \
    X(ObjectGetInstanceFromId, object_get_instance_from_id)                         \
    X(ObjectGetInstanceId, object_get_instance_id)                                  \
    X(ObjectMethodBindPtrcall, object_method_bind_ptrcall)                          \
    X(ObjectSetInstance, object_set_instance)                                       \
    X(PackedByteArrayOperatorIndex, packed_byte_array_operator_index)               \
    X(PackedByteArrayOperatorIndexConst, packed_byte_array_operator_index_const)    \
    X(StringNameNewWithLatin1Chars, string_name_new_with_latin1_chars)              \
    X(StringNewWithUtf8Chars, string_new_with_utf8_chars)                           \
    X(VariantDestroy, variant_destroy)                                              \
    X(VariantGetObjectInstanceId, variant_get_object_instance_id)                   \
    X(VariantGetPtrBuiltinMethod, variant_get_ptr_builtin_method)                   \
    X(VariantGetPtrConstructor, variant_get_ptr_constructor)                        \
    X(VariantGetPtrDestructor, variant_get_ptr_destructor)                          \
    X(VariantGetType, variant_get_type)                                             \
    X(VariantNewNil, variant_new_nil)

static struct {
#define DECLARE(type, name) GDExtensionInterface##type name;
    FUNCTIONS(DECLARE)
    GDExtensionClassLibraryPtr library;
    GDExtensionPtrBuiltInMethod size, resize;
    // For a Node3D and then for a bone, by Channel.
    GDExtensionMethodBindPtr get[2][3], set[2][3];
    GDExtensionMethodBindPtr set_blend_shape, notification;
} godot;

// What comes before the data of each object.
typedef union {
    char* error;
    max_align_t alignment;
} Header;

static Text name_of(const char* text) {
    Text name;
    godot.string_name_new_with_latin1_chars(&name, text, false);
    return name;
}

static void drop(GDExtensionVariantType type, void* value) { godot.variant_get_ptr_destructor(type)(value); }
static void drop_name(Text* name) { drop(GDEXTENSION_VARIANT_TYPE_STRING_NAME, name); }

// `hash` is that of the method's signature, from `godot --dump-extension-api`. Later versions keep answering to it.
static GDExtensionMethodBindPtr method_of(const char* owner, const char* method, GDExtensionInt hash) {
    Text names[] = {name_of(owner), name_of(method)};
    const GDExtensionMethodBindPtr found = godot.classdb_get_method_bind(&names[0], &names[1], hash);
    drop_name(&names[0]), drop_name(&names[1]);
    return found;
}

static GDExtensionPtrBuiltInMethod method_of_bytes(const char* method, GDExtensionInt hash) {
    Text name = name_of(method);
    const GDExtensionPtrBuiltInMethod found =
        godot.variant_get_ptr_builtin_method(GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY, &name, hash);
    drop_name(&name);
    return found;
}

bool engine_start(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr library) {
#define FIND(type, name) \
    if (!(godot.name = (GDExtensionInterface##type)(void (*)(void))find(#name))) return false;
    FUNCTIONS(FIND)
    godot.library = library;
    return true;
}

// The scene's classes do not exist yet when the library is opened.
static bool find_methods(void) {
    static const struct {
        const char *owner, *get, *set;
        GDExtensionInt get_hash, set_hash;
    } channels[2][3] = {
        {{"Node3D", "get_position", "set_position", 3360562783, 3460891852},
         {"Node3D", "get_quaternion", "set_quaternion", 1222331677, 1727505552},
         {"Node3D", "get_scale", "set_scale", 3360562783, 3460891852}},
        {{"Skeleton3D", "get_bone_pose_position", "set_bone_pose_position", 711720468, 1530502735},
         {"Skeleton3D", "get_bone_pose_rotation", "set_bone_pose_rotation", 476865136, 2823819782},
         {"Skeleton3D", "get_bone_pose_scale", "set_bone_pose_scale", 711720468, 1530502735}},
    };
    bool has_all = true;
    for (int kind = 0; kind < 2; ++kind) {
        for (int at = 0; at < 3; ++at) {
            godot.get[kind][at] =
                method_of(channels[kind][at].owner, channels[kind][at].get, channels[kind][at].get_hash);
            godot.set[kind][at] =
                method_of(channels[kind][at].owner, channels[kind][at].set, channels[kind][at].set_hash);
            has_all = has_all && godot.get[kind][at] && godot.set[kind][at];
        }
    }
    godot.set_blend_shape = method_of("MeshInstance3D", "set_blend_shape_value", 1602489585);
    godot.notification = method_of("Object", "notification", 4023243586);
    godot.size = method_of_bytes("size", 3173160232);
    godot.resize = method_of_bytes("resize", 848867239);
    return has_all && godot.set_blend_shape && godot.notification && godot.size && godot.resize;
}

static Header* construct(const Class* owner, bool notifies, GDExtensionObjectPtr* object) {
    Header* header = calloc(1, sizeof(Header) + owner->size);
    if (!header) return NULL;
    Text base = name_of("RefCounted"), name = name_of(owner->name);
    *object = godot.classdb_construct_object2(&base);
    godot.object_set_instance(*object, &name, header);
    drop_name(&base), drop_name(&name);
    if (notifies) {
        const int64_t what = NOTIFICATION_POSTINITIALIZE;
        const GDExtensionBool is_reversed = false;
        godot.object_method_bind_ptrcall(godot.notification, *object, (const void*[]){&what, &is_reversed}, NULL);
    }
    return header;
}

static GDExtensionObjectPtr create(void* owner, GDExtensionBool notifies) {
    GDExtensionObjectPtr object = NULL;
    construct(owner, notifies, &object);
    return object;
}

static void destroy(void* owner, GDExtensionClassInstancePtr instance) {
    Header* header = instance;
    ((const Class*)owner)->release(header + 1);
    free(header->error);
    free(header);
}

static bool convert(char letter, GDExtensionConstVariantPtr given, Argument* argument, GDExtensionVariantType* type) {
    *type = letter == 'i'   ? GDEXTENSION_VARIANT_TYPE_INT
            : letter == 'f' ? GDEXTENSION_VARIANT_TYPE_FLOAT
            : letter == 'b' ? GDEXTENSION_VARIANT_TYPE_BOOL
            : letter == 'B' ? GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY
            : letter == 't' ? GDEXTENSION_VARIANT_TYPE_TRANSFORM3D
                            : GDEXTENSION_VARIANT_TYPE_OBJECT;
    if (godot.variant_get_type(given) != *type) return false;
    if (letter == 'o') {
        argument->object = object_of(godot.variant_get_object_instance_id(given));
        return true;
    }
    void* value = godot.variant_get_ptr_internal_getter(*type)((GDExtensionVariantPtr)given);
    if (letter == 'i') argument->integer = *(int64_t*)value;
    if (letter == 'f') argument->number = *(double*)value;
    if (letter == 'b') argument->flag = *(GDExtensionBool*)value;
    if (letter == 't') argument->transform = value;
    if (letter == 'B') {
        int64_t size = 0;
        godot.size(value, NULL, &size, 0);
        argument->bytes.size = (size_t)size;
        argument->bytes.data = size ? godot.packed_byte_array_operator_index_const(value, 0) : NULL;
    }
    return true;
}

static void call(void* described, GDExtensionClassInstancePtr instance, const GDExtensionConstVariantPtr* given,
                 GDExtensionInt count, GDExtensionVariantPtr result, GDExtensionCallError* error) {
    const Method* method = described;
    Header* header = instance;
    const int32_t expected = (int32_t)strlen(method->signature);
    if (count != expected) {
        error->error =
            count < expected ? GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS : GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS;
        error->expected = expected;
        return;
    }
    Argument arguments[MAX_ARGUMENTS];
    for (int32_t at = 0; at < expected; ++at) {
        GDExtensionVariantType type;
        if (!convert(method->signature[at], given[at], &arguments[at], &type)) {
            *error = (GDExtensionCallError){GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, at, (int32_t)type};
            return;
        }
    }
    const char* failure = method->call(header + 1, arguments, result);
    if (failure) {
        godot.variant_destroy(result);
        godot.variant_new_nil(result);
        free(header->error);
        header->error = malloc(strlen(failure) + 1);
        if (header->error) strcpy(header->error, failure);
    } else if (godot.variant_get_type(result) == GDEXTENSION_VARIANT_TYPE_NIL) {
        godot.get_variant_from_type_constructor(GDEXTENSION_VARIANT_TYPE_BOOL)(result, &(GDExtensionBool){true});
    }
}

static const char* last_error(void* self, const Argument* arguments, Result result) {
    (void)arguments;
    const char* error = ((Header*)self - 1)->error;
    return_text(result, error ? error : "");
    return NULL;
}

// As one with any arguments, which scripts always call with variants.
static void register_method(Text* owner, const Method* method) {
    enum { PROPERTY_USAGE_NIL_IS_VARIANT = 1 << 17 };
    Text name = name_of(method->name), none = name_of(""), hint;
    godot.string_new_with_utf8_chars(&hint, "");
    GDExtensionPropertyInfo any = {
        .name = &none, .class_name = &none, .hint_string = &hint, .usage = PROPERTY_USAGE_NIL_IS_VARIANT};
    const GDExtensionClassMethodInfo info = {
        .name = &name,
        .method_userdata = (void*)method,
        .call_func = call,
        .method_flags = GDEXTENSION_METHOD_FLAG_NORMAL | GDEXTENSION_METHOD_FLAG_VARARG,
        .has_return_value = true,
        .return_value_info = &any,
    };
    godot.classdb_register_extension_class_method(godot.library, owner, &info);
    drop_name(&name), drop_name(&none), drop(GDEXTENSION_VARIANT_TYPE_STRING, &hint);
}

void engine_register(const Class* owner) {
    static const Method error = {"error", "", last_error};
    if (!find_methods()) return;
    Text name = name_of(owner->name), base = name_of("RefCounted");
    const GDExtensionClassCreationInfo4 info = {
        .is_exposed = true,
        .create_instance_func = create,
        .free_instance_func = destroy,
        .class_userdata = (void*)owner,
    };
    godot.classdb_register_extension_class4(godot.library, &name, &base, &info);
    register_method(&name, &error);
    for (const Method* method = owner->methods; method->name; ++method) register_method(&name, method);
    drop_name(&name), drop_name(&base);
}

void engine_unregister(const Class* owner) {
    Text name = name_of(owner->name);
    godot.classdb_unregister_extension_class(godot.library, &name);
    drop_name(&name);
}

void return_integer(Result result, int64_t value) {
    godot.get_variant_from_type_constructor(GDEXTENSION_VARIANT_TYPE_INT)(result, &value);
}

void return_text(Result result, const char* text) {
    Text value;
    godot.string_new_with_utf8_chars(&value, text);
    godot.get_variant_from_type_constructor(GDEXTENSION_VARIANT_TYPE_STRING)(result, &value);
    drop(GDEXTENSION_VARIANT_TYPE_STRING, &value);
}

void* return_bytes(Result result, size_t size) {
    static max_align_t nothing;
    const GDExtensionVariantType type = GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY;
    Bytes empty;
    godot.variant_get_ptr_constructor(type, 0)(&empty, NULL);
    godot.get_variant_from_type_constructor(type)(result, &empty);
    drop(type, &empty);
    void* bytes = godot.variant_get_ptr_internal_getter(type)(result);
    int64_t count = (int64_t)size, failure = 0;
    godot.resize(bytes, (const void*[]){&count}, &failure, 1);
    return failure ? NULL : size ? (void*)godot.packed_byte_array_operator_index(bytes, 0) : &nothing;
}

void* return_object(Result result, const Class* owner) {
    GDExtensionObjectPtr object = NULL;
    Header* header = construct(owner, true, &object);
    if (!header) return NULL;
    godot.get_variant_from_type_constructor(GDEXTENSION_VARIANT_TYPE_OBJECT)(result, &object);
    return header + 1;
}

static bool find_id(GDExtensionObjectPtr object, const char* owner, GDObjectInstanceID* id) {
    Text name = name_of(owner);
    const bool fits = object && godot.object_cast_to(object, godot.classdb_get_class_tag(&name));
    drop_name(&name);
    if (fits) *id = godot.object_get_instance_id(object);
    return fits;
}

bool find_place(GDExtensionObjectPtr object, int64_t bone, Place* place) {
    place->bone = bone;
    return find_id(object, bone < 0 ? "Node3D" : "Skeleton3D", &place->id);
}

bool find_mesh(GDExtensionObjectPtr object, GDObjectInstanceID* id) { return find_id(object, "MeshInstance3D", id); }

GDExtensionObjectPtr object_of(GDObjectInstanceID id) { return godot.object_get_instance_from_id(id); }

void get_channel(GDExtensionObjectPtr object, int64_t bone, Channel channel, float* numbers) {
    godot.object_method_bind_ptrcall(godot.get[bone >= 0][channel], object, (const void*[]){&bone}, numbers);
}

void set_channel(GDExtensionObjectPtr object, int64_t bone, Channel channel, const float* numbers) {
    const void* arguments[] = {&bone, numbers};
    godot.object_method_bind_ptrcall(godot.set[bone >= 0][channel], object, arguments + (bone < 0), NULL);
}

void set_blend_shape(GDExtensionObjectPtr mesh, int64_t shape, double weight) {
    godot.object_method_bind_ptrcall(godot.set_blend_shape, mesh, (const void*[]){&shape, &weight}, NULL);
}
