#include "pose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A change below this fraction is rounding, and is not written.
#define ROUNDING 1e-6F

struct Link {
    size_t node;
    Place place;
    bool is_leaf, is_written, is_undone;
    // Where Godot does not undo a write, the result would be the next frame's input. So for each channel, this keeps
    // what was there, and what has taken its place.
    bool is_replaced[3];
    float original[3][4], replacement[3][4];
};

static size_t width(Channel channel) { return channel == ROTATION ? 4 : 3; }

static float* numbers_of(myo_gltf_transform* nodes, const Link* link, Channel channel) {
    myo_gltf_transform* own = &nodes[link->node];
    return channel == POSITION   ? own->translation
           : channel == ROTATION ? own->rotation
           : link->is_leaf       ? own->leaf_scale
                                 : own->scale;
}

const char* pose_start(Pose* pose, Rig* rig) {
    atomic_fetch_add(&rig->users, 1);
    pose->rig = rig;
    pose->given = zeros(rig->node_count, sizeof *pose->given);
    pose->solved = zeros(rig->node_count, sizeof *pose->solved);
    pose->locals = zeros(rig->node_count, sizeof *pose->locals);
    double* values = zeros(rig->value_count, sizeof *values);
    const char* failure = pose->given && pose->solved && pose->locals && values ? NULL : NO_MEMORY;
    if (!failure && (myo_rig_sample(rig->rig, MYO_NONE, 0, pose->locals, rig->node_count, values, rig->value_count) ||
                     myo_adapter_to_gltf(rig->adapter, pose->locals, pose->given, rig->node_count))) {
        failure = myo_last_error();
    }
    free(values);
    return failure;
}

void pose_release(Pose* pose) {
    free(pose->given), free(pose->solved), free(pose->locals), free(pose->links);
    rig_release(pose->rig);
}

const char* pose_link(void* self, const Argument* arguments, Result result) {
    (void)result;
    Pose* pose = self;
    Link link = {.node = (size_t)arguments[0].integer,
                 .is_leaf = arguments[1].flag,
                 .is_written = arguments[4].flag,
                 .is_undone = arguments[5].flag};
    if (!pose->rig || link.node >= pose->rig->node_count) return "the rig has no such node";
    if (!find_place(arguments[2].object, arguments[3].integer, &link.place)) return "it is of another class";
    if (pose->link_count == pose->link_room) {
        const size_t room = pose->link_room + pose->rig->node_count;
        Link* links = realloc(pose->links, room * sizeof *links);
        if (!links) return NO_MEMORY;
        pose->links = links, pose->link_room = room;
    }
    pose->links[pose->link_count++] = link;
    pose->writes |= link.is_written;
    return NULL;
}

// Most links in a row are to one skeleton, which is then looked up once.
static GDExtensionObjectPtr object_after(const Pose* pose, const Link* link, GDExtensionObjectPtr previous) {
    return link != pose->links && link[-1].place.id == link->place.id ? previous : object_of(link->place.id);
}

const char* pose_read(Pose* pose) {
    GDExtensionObjectPtr object = NULL;
    for (Link* link = pose->links; link != pose->links + pose->link_count; ++link) {
        object = object_after(pose, link, object);
        for (Channel channel = link->is_leaf ? SCALE : POSITION; object && channel <= SCALE; ++channel) {
            float* numbers = numbers_of(pose->given, link, channel);
            get_channel(object, link->place.bone, channel, numbers);
            if (!link->is_replaced[channel]) continue;
            const size_t size = width(channel) * sizeof *numbers;
            link->is_replaced[channel] = !memcmp(numbers, link->replacement[channel], size);
            if (link->is_replaced[channel]) memcpy(numbers, link->original[channel], size);
        }
    }
    TRY(myo_adapter_to_rig(pose->rig->adapter, pose->given, pose->locals, pose->rig->node_count));
    return NULL;
}

static bool differ(const float* a, const float* b, size_t count) {
    float size = 0, change = 0;
    for (size_t at = 0; at < count; ++at) size += fabsf(a[at]), change += fabsf(a[at] - b[at]);
    return change > ROUNDING * size;
}

const char* pose_write(Pose* pose) {
    if (!pose->writes) return NULL;
    TRY(myo_adapter_to_gltf(pose->rig->adapter, pose->locals, pose->solved, pose->rig->node_count));
    GDExtensionObjectPtr object = NULL;
    for (Link* link = pose->links; link != pose->links + pose->link_count; ++link) {
        object = object_after(pose, link, object);
        for (Channel channel = link->is_leaf ? SCALE : POSITION; object && link->is_written && channel <= SCALE;
             ++channel) {
            const float *given = numbers_of(pose->given, link, channel),
                        *solved = numbers_of(pose->solved, link, channel);
            if (!link->is_replaced[channel] && !differ(given, solved, width(channel))) continue;
            set_channel(object, link->place.bone, channel, solved);
            if (link->is_undone) continue;
            link->is_replaced[channel] = true;
            memcpy(link->original[channel], given, width(channel) * sizeof *given);
            get_channel(object, link->place.bone, channel, link->replacement[channel]);
        }
    }
    return NULL;
}

void pose_undo(Pose* pose) {
    for (Link* link = pose->links; link != pose->links + pose->link_count; ++link) {
        const GDExtensionObjectPtr object = object_of(link->place.id);
        for (Channel channel = POSITION; object && channel <= SCALE; ++channel) {
            if (link->is_replaced[channel]) set_channel(object, link->place.bone, channel, link->original[channel]);
            link->is_replaced[channel] = false;
        }
    }
}
