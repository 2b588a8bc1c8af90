// A rig's nodes, read from Godot's bones and nodes and written back to them.
#ifndef MYOFORM_GODOT_POSE_H
#define MYOFORM_GODOT_POSE_H

#include "rig.h"

typedef struct Link Link;

typedef struct {
    Rig* rig;
    // For each node. One that is not linked stays in the stored pose.
    myo_gltf_transform *given, *solved;
    myo_transform* locals;
    Link* links;
    size_t link_count, link_room;
    bool writes;
} Pose;

// Keeps the rig alive. A failed pose is still to be released.
const char* pose_start(Pose* pose, Rig* rig);
void pose_release(Pose* pose);

// A method of any object that starts with a Pose:
// (a node, whether this is its leaf, a Skeleton3D or Node3D, a bone or -1, whether it is written, whether Godot
// undoes what is written)
const char* pose_link(void* self, const Argument* arguments, Result result);
#define POSE_LINK {"link", "iboibb", pose_link}

// Fills `locals`.
const char* pose_read(Pose* pose);
// Gives Godot what has changed in `locals` since they were read.
const char* pose_write(Pose* pose);
// Takes back what Godot does not undo by itself.
void pose_undo(Pose* pose);

#endif
