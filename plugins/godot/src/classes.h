// The classes that the add-on's scripts call. They are no part of its public interface.
#ifndef MYOFORM_GODOT_CLASSES_H
#define MYOFORM_GODOT_CLASSES_H

#include "rig.h"

extern const Class GLB_CLASS, RIG_CLASS, CHARACTER_CLASS, IK_CLASS;

// Each returns a new object that keeps the rig alive.
const char* return_character(Result result, Rig* rig);
const char* return_ik(Result result, Rig* rig);

#endif
