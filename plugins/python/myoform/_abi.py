"""myoform.h for ctypes. Written by ../header.py; do not edit."""

import ctypes as c
from typing import Any

MYO_NONE = MYO_ALL = c.c_size_t(-1).value
MYO_ABI_MAJOR = 1
MYO_ABI_MINOR = 2
MYO_OK = 0
MYO_ERROR_ARGUMENT = 1
MYO_ERROR_FILE = 2
MYO_ERROR_NOT_FOUND = 3
MYO_ERROR_BUSY = 4
MYO_ERROR_INTERNAL = 5
MYO_ERROR_POISONED = 6
MYO_FLOAT = 0
MYO_DOUBLE = 1
MYO_LAYOUT_ROWS_3X4 = 0
MYO_LAYOUT_COLUMNS_4X4 = 1
MYO_LAYOUT_DUAL_QUATERNION = 2
MYO_VERTICES_QUICK_NORMALS = 1
MYO_ROTATION_QUATERNION = 0
MYO_ROTATION_XYZ = 1
MYO_ROTATION_YZX = 2
MYO_ROTATION_ZXY = 3
MYO_ROTATION_XZY = 4
MYO_ROTATION_YXZ = 5
MYO_ROTATION_ZYX = 6
MYO_MATRIX_UNUSED = 0
MYO_MATRIX_LOCAL = 1
MYO_MATRIX_WORLD = 2
MYO_SIMD_BEST = 0
MYO_SIMD_PORTABLE = 1
MYO_SIMD_AVX2 = 2
MYO_SIMD_AVX512 = 3
MYO_SIMD_NEON = 4
MYO_AXIS_UNKNOWN = 0
MYO_AXIS_X = 1
MYO_AXIS_Y = 2
MYO_AXIS_Z = 3
MYO_AXIS_NEGATIVE_X = 4
MYO_AXIS_NEGATIVE_Y = 5
MYO_AXIS_NEGATIVE_Z = 6
MYO_RETARGET_CLEAN = 1
MYO_RETARGET_KEEP_FIRST_FRAME = 2
MYO_RETARGET_DROP_FIRST_FRAME = 4
MYO_KIND_NODE = 0
MYO_KIND_MESH = 1
MYO_KIND_CLIP = 2
MYO_KIND_SLIDER = 3
MYO_KIND_SIMPLEX_SHAPE = 4
MYO_KIND_HANDLE = 5
MYO_KIND_LEVEL = 6
MYO_KIND_READER = 7
MYO_KIND_OUTPUT = 8
MYO_NODE_JOINT = 0
MYO_NODE_END_SITE = 1
MYO_NODE_OTHER = 2
MYO_INHERIT_FULL = 0
MYO_INHERIT_IGNORE_PARENT_SCALE = 1
MYO_INHERIT_COMPONENTWISE = 2
MYO_SKIN_LINEAR = 0
MYO_SKIN_DUAL_QUATERNION = 1
MYO_SKIN_BLENDED = 2
MYO_CONVENTION_MAYA = 0
MYO_CONVENTION_BLENDER = 1
MYO_KEYED_TRANSLATION = 0
MYO_KEYED_SCALE = 1
MYO_KEYED_QUATERNION = 2
MYO_KEYED_ANGLES = 3
MYO_KEYED_TRANSLATION_AXIS = 4
MYO_KEYED_ANGLE_AXIS = 5
MYO_KEYED_SCALE_AXIS = 6
MYO_KEYED_SHAPES = 7
MYO_KEYED_SLIDER = 8
MYO_KEYED_MATRIX = 9
MYO_KEYS_STEP = 0
MYO_KEYS_LINEAR = 1
MYO_KEYS_CUBIC = 2
MYO_STAGE_IK = 1
MYO_STAGE_FK = 2
MYO_STAGE_SIMPLEX = 4
MYO_STAGE_SHAPES = 8
MYO_STAGE_SKIN = 16
MYO_STAGE_MUSH = 32
MYO_READ_SWING = 0
MYO_READ_TWIST = 1
MYO_GOAL_POSITION = 1
MYO_GOAL_ORIENTATION = 2
MYO_GOAL_POLE = 4
MYO_OBSTACLE_SPHERE = 0
MYO_OBSTACLE_CAPSULE = 1
MYO_OBSTACLE_FLOOR = 2
MYO_IK_COLD = 0
MYO_IK_QUALITY = 1
MYO_IK_TRACKING = 2
MYO_IK_LIVE = 3
MYO_GOALS_REACHED = 0
MYO_GOALS_SHORT = 1
MYO_GOALS_OVERLAPPING = 2
MYO_ROOT_TRAVEL = 1
MYO_ROOT_HEIGHT = 2
MYO_ROOT_HEADING = 4
MYO_REFERENCE_FIRST_FRAME = 0
MYO_REFERENCE_STORED_POSE = 1
MYO_LAYER_LOOP = 1
MYO_LAYER_IN_PHASE = 2
MYO_LAYER_OVERRIDE = 4
MYO_LAYER_ADD = 8
MYO_REACH_RELATIVE = 1
MYO_REACH_POLE = 2
MYO_REACH_ROTATION = 4
MYO_SIDE_LEFT = 0
MYO_SIDE_RIGHT = 1
MYO_SIDE_UP = 2
MYO_SIDE_DOWN = 3
MYO_SIDE_FRONT = 4
MYO_SIDE_BACK = 5
MYO_SOLVE_AS_STORED = 0
MYO_SOLVE_EXACT = 1
MYO_SOLVE_SMOOTH = 2
MYO_SOLVE_SOFT = 3
MYO_MEASURE_BOTH = 0
MYO_MEASURE_SWING = 1
MYO_MEASURE_TWIST = 2
MYO_ITEM_SLIDER = 0
MYO_ITEM_COMBO = 1
MYO_ITEM_TRAVERSAL = 2
MYO_ITEM_SHAPE = 3
MYO_ITEM_GROUP = 4
MYO_COMBINE_MIN = 0
MYO_COMBINE_ALL_MUL = 1
MYO_COMBINE_EXT_MUL = 2
MYO_COMBINE_MUL_AVG_EXT = 3
MYO_COMBINE_MUL_AVG_ALL = 4
MYO_CURVE_SPLINE = 0
MYO_CURVE_LINEAR = 1
MYO_CURVE_SPLIT_SPLINE = 2
myo_task = c.CFUNCTYPE(None, c.c_void_p, c.c_size_t, c.c_size_t)
myo_parallel_for = c.CFUNCTYPE(None, c.c_void_p, c.c_size_t, myo_task, c.c_void_p)
myo_allocate = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.c_size_t, c.c_size_t)
myo_deallocate = c.CFUNCTYPE(None, c.c_void_p, c.c_void_p, c.c_size_t, c.c_size_t)
myo_locate = c.CFUNCTYPE(None, c.c_void_p, c.c_size_t, c.POINTER(c.c_float), c.c_size_t, c.POINTER(c.c_double))


class myo_blob(c.Structure):
    _fields_ = (
        ("data", c.c_char_p),
        ("size", c.c_size_t),
    )


class myo_input(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("count", c.c_size_t),
        ("stride", c.c_size_t),
        ("scalar", c.c_size_t),
    )


class myo_output(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("count", c.c_size_t),
        ("stride", c.c_size_t),
        ("scalar", c.c_size_t),
    )


class myo_transform(c.Structure):
    _fields_ = (
        ("translation", c.c_double * 3),
        ("rotation", c.c_double * 4),
        ("scale", c.c_double * 3),
        ("matrix", c.c_double * 4 * 3),
        ("rotation_form", c.c_uint32),
        ("matrix_use", c.c_uint32),
    )


class myo_backend_options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("threads", c.c_uint32),
        ("simd", c.c_uint32),
        ("parallel_for", myo_parallel_for),
        ("user", c.c_void_p),
    )


class myo_ik_proposal(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("is_humanoid", c.c_uint32),
        ("has_spheres", c.c_uint32),
        ("coverage", c.c_double),
        ("tolerance", c.c_double),
    )


class myo_node(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("parent", c.c_size_t),
        ("kind", c.c_uint32),
        ("inherit", c.c_uint32),
        ("transform", myo_transform),
        ("pre_rotation", c.c_double * 4),
        ("post_rotation", c.c_double * 4),
        ("rotation_pivot", c.c_double * 3),
        ("rotation_offset", c.c_double * 3),
        ("scale_pivot", c.c_double * 3),
        ("scale_offset", c.c_double * 3),
    )


class myo_mesh(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("node", c.c_size_t),
        ("vertex_count", c.c_size_t),
        ("points", c.POINTER(c.c_float)),
        ("normals", c.POINTER(c.c_float)),
        ("weld", c.POINTER(c.c_uint32)),
        ("face_count", c.c_size_t),
        ("face_sizes", c.POINTER(c.c_uint32)),
        ("corner_count", c.c_size_t),
        ("corners", c.POINTER(c.c_uint32)),
        ("uv_count", c.c_size_t),
        ("uvs", c.POINTER(c.c_float)),
        ("uv_corners", c.POINTER(c.c_uint32)),
        ("shape_count", c.c_size_t),
        ("joint_count", c.c_size_t),
        ("tangents", c.POINTER(c.c_float)),
    )


class myo_target(c.Structure):
    _fields_ = (
        ("at_weight", c.c_double),
        ("count", c.c_size_t),
        ("vertices", c.POINTER(c.c_uint32)),
        ("point_deltas", c.POINTER(c.c_float)),
        ("normal_deltas", c.POINTER(c.c_float)),
    )


class myo_shape(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("weight", c.c_double),
        ("target_count", c.c_size_t),
        ("targets", c.POINTER(myo_target)),
    )


class myo_influence(c.Structure):
    _fields_ = (
        ("joint", c.c_uint32),
        ("weight", c.c_float),
    )


class myo_weights(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("joint_count", c.c_size_t),
        ("vertex_count", c.c_size_t),
        ("ends", c.POINTER(c.c_size_t)),
        ("influence_count", c.c_size_t),
        ("influences", c.POINTER(myo_influence)),
        ("dqs_shares", c.POINTER(c.c_float)),
    )


class myo_skin_options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("method", c.c_uint32),
        ("convention", c.c_uint32),
        ("envelope", c.c_double),
    )


class myo_skin_joint(c.Structure):
    _fields_ = (
        ("node", c.c_size_t),
        ("inverse_bind", c.c_double * 4 * 3),
    )


class myo_binding(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("joints", c.POINTER(myo_skin_joint)),
        ("placement_node", c.c_size_t),
        ("placement_inverse_bind", c.c_double * 4 * 3),
    )


class myo_mush_options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("iterations", c.c_size_t),
        ("strength", c.c_double),
        ("mask_count", c.c_size_t),
        ("mask", c.POINTER(c.c_float)),
    )


class myo_channel(c.Structure):
    _fields_ = (
        ("keyed", c.c_uint32),
        ("interpolation", c.c_uint32),
        ("index", c.c_size_t),
        ("first", c.c_size_t),
        ("count", c.c_size_t),
        ("key_count", c.c_size_t),
        ("times", c.POINTER(c.c_double)),
        ("value_count", c.c_size_t),
        ("values", c.POINTER(c.c_float)),
    )


class myo_clip(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("start", c.c_double),
        ("end", c.c_double),
        ("frame_time", c.c_double),
        ("channel_count", c.c_size_t),
        ("channels", c.POINTER(myo_channel)),
    )


class myo_level(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("mesh_count", c.c_size_t),
        ("meshes", c.POINTER(c.c_size_t)),
        ("node_count", c.c_size_t),
        ("nodes", c.POINTER(c.c_size_t)),
        ("shape_count", c.c_size_t),
        ("shapes", c.POINTER(c.c_char_p)),
        ("skipped", c.c_uint64),
    )


class myo_reader(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("slider", c.c_char_p),
        ("node", c.c_size_t),
        ("reference", c.c_size_t),
        ("part", c.c_uint64),
        ("axis", c.c_double * 3),
        ("rest", c.c_double * 4),
        ("target", c.c_double * 4),
        ("range", c.c_double * 2),
    )


class myo_goal(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("parts", c.c_uint32),
        ("priority", c.c_int32),
        ("position", c.c_double * 3),
        ("orientation", c.c_double * 4),
        ("pole", c.c_double * 3),
        ("weight", c.c_double),
        ("blend", c.c_double),
    )


class myo_obstacle(c.Structure):
    _fields_ = (
        ("kind", c.c_uint64),
        ("a", c.c_double * 3),
        ("b", c.c_double * 3),
        ("size", c.c_double),
    )


class myo_ik_request(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("mode", c.c_uint32),
        ("push_out", c.c_uint32),
        ("goal_count", c.c_size_t),
        ("goals", c.POINTER(myo_goal)),
        ("obstacle_count", c.c_size_t),
        ("obstacles", c.POINTER(myo_obstacle)),
        ("previous", c.POINTER(myo_transform)),
        ("previous_input", c.POINTER(myo_transform)),
        ("previous_residual", c.c_double),
    )


class myo_ik_outcome(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("status", c.c_uint32),
        ("steps", c.c_uint32),
        ("residual", c.c_double),
        ("node", c.c_size_t),
        ("other_node", c.c_size_t),
        ("obstacle", c.c_size_t),
        ("depth", c.c_double),
    )


class myo_residual(c.Structure):
    _fields_ = (
        ("distance", c.c_double),
        ("angle", c.c_double),
    )


class myo_outputs(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("mesh", c.c_size_t),
        ("first_vertex", c.c_size_t),
        ("points", myo_output),
        ("normals", myo_output),
        ("shape_weights", myo_output),
        ("shape_indices", c.POINTER(c.c_uint32)),
        ("skin_matrices", myo_output),
        ("skin_joints", c.POINTER(myo_skin_joint)),
        ("world_matrices", myo_output),
        ("skin_layout", c.c_uint32),
        ("world_layout", c.c_uint32),
        ("tangents", myo_output),
        ("vertex_flags", c.c_uint64),
    )


class myo_animation_options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("tolerance", c.c_double),
        ("root", c.c_size_t),
        ("root_motion", c.c_uint32),
        ("reference", c.c_uint32),
    )


class myo_animation_info(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("duration", c.c_double),
        ("error", c.c_double),
        ("key_count", c.c_size_t),
        ("bytes", c.c_size_t),
        ("root", c.c_size_t),
        ("warnings", c.c_char_p),
    )


class myo_layer(c.Structure):
    _fields_ = (
        ("animation", c.c_void_p),
        ("mask", c.c_void_p),
        ("time", c.c_double),
        ("weight", c.c_float),
        ("flags", c.c_uint32),
    )


class myo_motion(c.Structure):
    _fields_ = (
        ("translation", c.c_double * 3),
        ("turn", c.c_double),
    )


class myo_look(c.Structure):
    _fields_ = (
        ("node", c.c_size_t),
        ("target", c.c_float * 3),
        ("forward", c.c_float * 3),
        ("eye", c.c_float * 3),
        ("max_angle", c.c_float),
        ("weight", c.c_float),
        ("flags", c.c_uint32),
    )


class myo_reach(c.Structure):
    _fields_ = (
        ("upper", c.c_size_t),
        ("middle", c.c_size_t),
        ("end", c.c_size_t),
        ("target", c.c_float * 3),
        ("pole", c.c_float * 3),
        ("rotation", c.c_float * 4),
        ("soft", c.c_float),
        ("weight", c.c_float),
        ("flags", c.c_uint64),
    )


class myo_local(c.Structure):
    _fields_ = (
        ("translation", c.c_float * 3),
        ("rotation", c.c_float * 4),
        ("scale", c.c_float * 3),
    )


class myo_mesh_outputs(c.Structure):
    _fields_ = (
        ("mesh", c.c_size_t),
        ("skin_matrices", myo_output),
        ("shape_weights", myo_output),
    )


class myo_frame(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("node_count", c.c_size_t),
        ("base", c.POINTER(myo_local)),
        ("layer_count", c.c_size_t),
        ("layers", c.POINTER(myo_layer)),
        ("look_count", c.c_size_t),
        ("looks", c.POINTER(myo_look)),
        ("reach_count", c.c_size_t),
        ("reaches", c.POINTER(myo_reach)),
        ("locals", c.POINTER(myo_local)),
        ("model_matrices", myo_output),
        ("sliders", myo_output),
        ("mesh_count", c.c_size_t),
        ("meshes", c.POINTER(myo_mesh_outputs)),
        ("instance", c.c_void_p),
        ("model_layout", c.c_uint32),
        ("skin_layout", c.c_uint32),
    )


class myo_gltf_transform(c.Structure):
    _fields_ = (
        ("translation", c.c_float * 3),
        ("rotation", c.c_float * 4),
        ("scale", c.c_float * 3),
        ("leaf_scale", c.c_float * 3),
    )


class myo_vertices(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("first_vertex", c.c_size_t),
        ("points", myo_input),
        ("deformed_points", myo_output),
        ("normals", myo_input),
        ("deformed_normals", myo_output),
        ("tangents", myo_input),
        ("deformed_tangents", myo_output),
        ("flags", c.c_uint64),
    )


class myo_bendy_bone(c.Structure):
    _fields_ = (
        ("first_joint", c.c_size_t),
        ("segment_count", c.c_size_t),
        ("head", c.c_double * 3),
        ("tail", c.c_double * 3),
        ("is_curved", c.c_uint64),
    )


class myo_armature_space(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("to_armature", c.c_double * 4 * 3),
        ("locate", myo_locate),
        ("user", c.c_void_p),
    )


class myo_setting(c.Structure):
    _fields_ = (
        ("slider", c.c_char_p),
        ("value", c.c_double),
    )


class myo_controller(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("curve", c.c_uint32),
        ("combine", c.c_uint32),
        ("pose_count", c.c_size_t),
        ("pose", c.POINTER(myo_setting)),
        ("start_count", c.c_size_t),
        ("start", c.POINTER(myo_setting)),
    )


class myo_sculpt(c.Structure):
    _fields_ = (
        ("shape", c.c_char_p),
        ("points", myo_input),
    )


class myo_falloff(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("axis", c.c_size_t),
        ("range", c.c_double * 2),
        ("handles", c.c_double * 2),
        ("mesh", c.c_size_t),
        ("weight_count", c.c_size_t),
        ("weights", c.POINTER(c.c_float)),
    )


class myo_sculpting(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("add", c.c_uint32),
        ("carry_through", c.c_uint32),
        ("alone", c.c_uint64),
        ("declared_count", c.c_size_t),
        ("declared", c.POINTER(c.c_char_p)),
        ("made_at_count", c.c_size_t),
        ("made_at", c.POINTER(c.c_double)),
    )


# Each function's result, and then its parameters.
FUNCTIONS: dict[str, list[Any]] = {
    "myo_scene_load": [c.c_int32, c.c_char_p, c.POINTER(c.c_void_p)],
    "myo_scene_find": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p, c.POINTER(c.c_size_t)],
    "myo_scene_get_mesh": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_mesh)],
    "myo_rig_create": [c.c_int32, c.c_void_p, c.POINTER(c.c_void_p)],
    "myo_instance_create": [c.c_int32, c.c_void_p, c.POINTER(c.c_void_p)],
    "myo_instance_sample": [c.c_int32, c.c_void_p, c.c_size_t, c.c_double],
    "myo_instance_set_nodes": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_transform), c.c_size_t],
    "myo_instance_set_sliders": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_instance_set_goal": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_goal)],
    "myo_instance_evaluate": [c.c_int32, c.c_void_p, c.POINTER(myo_outputs), c.c_size_t, c.c_void_p],
    "myo_last_error": [c.c_char_p],
    "myo_instance_destroy": [None, c.c_void_p],
    "myo_rig_destroy": [None, c.c_void_p],
    "myo_scene_destroy": [None, c.c_void_p],
    "myo_abi_version": [c.c_uint32],
    "myo_version": [c.c_char_p],
    "myo_blob_free": [None, c.POINTER(myo_blob)],
    "myo_backend_options_init": [c.c_int32, c.POINTER(myo_backend_options), c.c_size_t],
    "myo_backend_create": [c.c_int32, c.POINTER(myo_backend_options), c.POINTER(c.c_void_p)],
    "myo_backend_destroy": [None, c.c_void_p],
    "myo_backend_get_simd": [c.c_int32, c.c_void_p, c.POINTER(c.c_uint32)],
    "myo_set_allocator": [c.c_int32, myo_allocate, myo_deallocate, c.c_void_p],
    "myo_scene_create": [c.c_int32, c.POINTER(c.c_void_p)],
    "myo_scene_get_warnings": [c.c_int32, c.c_void_p, c.POINTER(c.c_char_p)],
    "myo_scene_set_space": [c.c_int32, c.c_void_p, c.c_double, c.c_uint32],
    "myo_scene_get_space": [c.c_int32, c.c_void_p, c.POINTER(c.c_double), c.POINTER(c.c_uint32)],
    "myo_scene_load_allowing": [c.c_int32, c.c_char_p, c.POINTER(c.c_char_p), c.c_size_t, c.POINTER(c.c_void_p)],
    "myo_scene_load_memory": [c.c_int32, c.c_void_p, c.c_size_t, c.c_char_p, c.POINTER(c.c_void_p)],
    "myo_scene_save": [c.c_int32, c.c_void_p, c.c_char_p],
    "myo_scene_save_memory": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_save_smpx": [c.c_int32, c.c_void_p, c.c_size_t, c.c_char_p],
    "myo_scene_recognise": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_retarget": [c.c_int32, c.c_void_p, c.c_void_p, c.c_size_t, c.c_char_p, c.c_uint32, c.POINTER(myo_blob)],
    "myo_scene_bake": [c.c_int32, c.c_void_p, c.c_char_p, c.c_char_p, c.POINTER(myo_blob)],
    "myo_scene_add_motion": [c.c_int32, c.c_void_p, c.c_void_p, c.c_char_p, c.c_char_p, c.c_uint32, c.c_char_p, c.POINTER(myo_blob)],
    "myo_scene_edit_clip": [c.c_int32, c.c_void_p, c.c_size_t, c.c_char_p, c.POINTER(myo_blob)],
    "myo_scene_rename_clip": [c.c_int32, c.c_void_p, c.c_size_t, c.c_char_p, c.c_uint32],
    "myo_scene_remove_clip": [c.c_int32, c.c_void_p, c.c_size_t],
    "myo_scene_decompose": [c.c_int32, c.c_void_p, c.c_size_t, c.c_size_t, c.POINTER(c.c_void_p), c.POINTER(myo_blob)],
    "myo_scene_set_simplex": [c.c_int32, c.c_void_p, c.c_char_p],
    "myo_scene_get_simplex": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_set_ik": [c.c_int32, c.c_void_p, c.c_char_p],
    "myo_scene_get_ik": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_set_drivers": [c.c_int32, c.c_void_p, c.c_char_p],
    "myo_scene_get_drivers": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_count": [c.c_int32, c.c_void_p, c.c_uint32, c.POINTER(c.c_size_t)],
    "myo_scene_get_name": [c.c_int32, c.c_void_p, c.c_uint32, c.c_size_t, c.POINTER(c.c_char_p)],
    "myo_scene_find_shape": [c.c_int32, c.c_void_p, c.c_size_t, c.c_char_p, c.POINTER(c.c_size_t)],
    "myo_ik_proposal_init": [c.c_int32, c.POINTER(myo_ik_proposal), c.c_size_t],
    "myo_scene_propose_ik": [c.c_int32, c.c_void_p, c.POINTER(myo_ik_proposal)],
    "myo_scene_set_shading": [c.c_int32, c.c_void_p, c.c_size_t, c.c_char_p],
    "myo_scene_get_shading": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_blob)],
    "myo_scene_set_materials": [c.c_int32, c.c_void_p, c.c_void_p, c.c_size_t],
    "myo_scene_get_materials": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_add_take": [c.c_int32, c.c_void_p, c.c_void_p, c.c_size_t, c.c_double, c.POINTER(myo_blob)],
    "myo_scene_make_tangents": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_size_t)],
    "myo_scene_transfer": [c.c_int32, c.c_void_p, c.c_void_p, c.c_char_p, c.c_char_p, c.POINTER(c.c_void_p), c.POINTER(myo_blob)],
    "myo_node_init": [c.c_int32, c.POINTER(myo_node), c.c_size_t],
    "myo_scene_add_nodes": [c.c_int32, c.c_void_p, c.POINTER(myo_node), c.c_size_t],
    "myo_scene_get_node": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_node)],
    "myo_mesh_init": [c.c_int32, c.POINTER(myo_mesh), c.c_size_t],
    "myo_scene_add_mesh": [c.c_int32, c.c_void_p, c.POINTER(myo_mesh)],
    "myo_shape_init": [c.c_int32, c.POINTER(myo_shape), c.c_size_t],
    "myo_scene_add_shapes": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_shape), c.c_size_t],
    "myo_scene_get_shape": [c.c_int32, c.c_void_p, c.c_size_t, c.c_size_t, c.POINTER(myo_shape)],
    "myo_weights_init": [c.c_int32, c.POINTER(myo_weights), c.c_size_t],
    "myo_skin_options_init": [c.c_int32, c.POINTER(myo_skin_options), c.c_size_t],
    "myo_binding_init": [c.c_int32, c.POINTER(myo_binding), c.c_size_t],
    "myo_scene_set_skin": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_weights), c.POINTER(myo_binding), c.POINTER(myo_skin_options)],
    "myo_scene_get_skin": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_weights), c.POINTER(myo_binding), c.POINTER(myo_skin_options)],
    "myo_mush_options_init": [c.c_int32, c.POINTER(myo_mush_options), c.c_size_t],
    "myo_scene_set_mush": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_mush_options)],
    "myo_scene_get_mush": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_mush_options)],
    "myo_clip_init": [c.c_int32, c.POINTER(myo_clip), c.c_size_t],
    "myo_scene_add_clip": [c.c_int32, c.c_void_p, c.POINTER(myo_clip)],
    "myo_scene_get_clip": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_clip)],
    "myo_level_init": [c.c_int32, c.POINTER(myo_level), c.c_size_t],
    "myo_scene_add_level": [c.c_int32, c.c_void_p, c.POINTER(myo_level)],
    "myo_scene_get_level": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_level)],
    "myo_scene_remove_level": [c.c_int32, c.c_void_p, c.c_size_t],
    "myo_reader_init": [c.c_int32, c.POINTER(myo_reader), c.c_size_t],
    "myo_relative_rotation": [c.c_int32, c.POINTER(c.c_double), c.POINTER(c.c_double), c.POINTER(c.c_double)],
    "myo_reader_read": [c.c_int32, c.POINTER(myo_reader), c.POINTER(c.c_double), c.POINTER(c.c_double), c.POINTER(c.c_double)],
    "myo_scene_add_reader": [c.c_int32, c.c_void_p, c.POINTER(myo_reader)],
    "myo_scene_get_reader": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_reader)],
    "myo_scene_remove_reader": [c.c_int32, c.c_void_p, c.c_size_t],
    "myo_goal_init": [c.c_int32, c.POINTER(myo_goal), c.c_size_t],
    "myo_ik_request_init": [c.c_int32, c.POINTER(myo_ik_request), c.c_size_t],
    "myo_ik_outcome_init": [c.c_int32, c.POINTER(myo_ik_outcome), c.c_size_t],
    "myo_rig_reserve": [c.c_int32, c.c_void_p, c.c_size_t],
    "myo_rig_get_warnings": [c.c_int32, c.c_void_p, c.POINTER(c.c_char_p)],
    "myo_instance_reset": [c.c_int32, c.c_void_p],
    "myo_instance_set_level": [c.c_int32, c.c_void_p, c.c_size_t],
    "myo_instance_set_shape_weights": [c.c_int32, c.c_void_p, c.c_size_t, c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_instance_set_skin_options": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_skin_options)],
    "myo_instance_set_ik": [c.c_int32, c.c_void_p, c.POINTER(myo_ik_request)],
    "myo_outputs_init": [c.c_int32, c.POINTER(myo_outputs), c.c_size_t],
    "myo_instance_write": [c.c_int32, c.c_void_p, c.POINTER(myo_outputs), c.c_size_t, c.c_void_p],
    "myo_crowd_evaluate": [c.c_int32, c.POINTER(c.c_void_p), c.c_size_t, c.POINTER(myo_outputs), c.c_size_t, c.c_void_p],
    "myo_instance_get_nodes": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_transform), c.c_size_t],
    "myo_instance_get_ik_outcome": [c.c_int32, c.c_void_p, c.POINTER(myo_ik_outcome), c.POINTER(myo_residual), c.c_size_t],
    "myo_instance_get_sliders": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_instance_get_named_outputs": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_animation_options_init": [c.c_int32, c.POINTER(myo_animation_options), c.c_size_t],
    "myo_animation_create": [c.c_int32, c.c_void_p, c.c_void_p, c.c_size_t, c.POINTER(myo_animation_options), c.POINTER(c.c_void_p)],
    "myo_animation_destroy": [None, c.c_void_p],
    "myo_animation_info_init": [c.c_int32, c.POINTER(myo_animation_info), c.c_size_t],
    "myo_animation_get_info": [c.c_int32, c.c_void_p, c.POINTER(myo_animation_info)],
    "myo_mask_create": [c.c_int32, c.c_void_p, c.POINTER(c.c_float), c.c_size_t, c.POINTER(c.c_float), c.c_size_t, c.c_float, c.POINTER(c.c_void_p)],
    "myo_mask_destroy": [None, c.c_void_p],
    "myo_layers_advance": [c.c_int32, c.POINTER(myo_layer), c.c_size_t, c.c_double, c.POINTER(myo_motion)],
    "myo_frame_init": [c.c_int32, c.POINTER(myo_frame), c.c_size_t],
    "myo_play": [c.c_int32, c.c_void_p, c.POINTER(myo_frame), c.c_size_t, c.c_void_p],
    "myo_adapter_create": [c.c_int32, c.c_void_p, c.POINTER(c.c_void_p)],
    "myo_adapter_destroy": [None, c.c_void_p],
    "myo_adapter_to_rig": [c.c_int32, c.c_void_p, c.POINTER(myo_gltf_transform), c.POINTER(myo_transform), c.c_size_t],
    "myo_adapter_to_gltf": [c.c_int32, c.c_void_p, c.POINTER(myo_transform), c.POINTER(myo_gltf_transform), c.c_size_t],
    "myo_adapter_get_target_weights": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_double), c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_rig_sample": [c.c_int32, c.c_void_p, c.c_size_t, c.c_double, c.POINTER(myo_transform), c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_scene_split_hard_edges": [c.c_int32, c.c_void_p],
    "myo_scene_match_vertices": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_input), c.POINTER(c.c_uint32), c.c_size_t, c.POINTER(c.c_uint32)],
    "myo_skeleton_create": [c.c_int32, c.POINTER(myo_node), c.c_size_t, c.POINTER(c.c_void_p)],
    "myo_skeleton_destroy": [None, c.c_void_p],
    "myo_skeleton_forward": [c.c_int32, c.c_void_p, c.POINTER(myo_transform), c.c_size_t, c.POINTER(myo_output), c.c_uint32],
    "myo_ik_create": [c.c_int32, c.c_void_p, c.c_char_p, c.POINTER(c.c_void_p)],
    "myo_ik_destroy": [None, c.c_void_p],
    "myo_ik_solve": [c.c_int32, c.c_void_p, c.POINTER(myo_ik_request), c.POINTER(myo_transform), c.c_size_t, c.POINTER(myo_ik_outcome), c.POINTER(myo_residual), c.c_size_t],
    "myo_ik_find_contacts": [c.c_int32, c.c_void_p, c.POINTER(myo_ik_request), c.POINTER(myo_transform), c.c_size_t, c.POINTER(myo_blob)],
    "myo_ik_drag": [c.c_int32, c.c_void_p, c.POINTER(myo_ik_request), c.POINTER(myo_goal), c.POINTER(myo_transform), c.c_size_t, c.POINTER(myo_ik_outcome), c.POINTER(myo_residual), c.c_size_t, c.POINTER(c.c_uint32)],
    "myo_hand_create": [c.c_int32, c.c_void_p, c.c_uint32, c.POINTER(c.c_void_p)],
    "myo_hand_destroy": [None, c.c_void_p],
    "myo_hand_track": [c.c_int32, c.c_void_p, c.POINTER(c.c_double), c.c_uint32, c.c_double, c.POINTER(myo_transform), c.c_size_t],
    "myo_simplex_create": [c.c_int32, c.c_char_p, c.c_uint32, c.POINTER(c.c_void_p)],
    "myo_simplex_destroy": [None, c.c_void_p],
    "myo_simplex_get_counts": [c.c_int32, c.c_void_p, c.POINTER(c.c_size_t), c.POINTER(c.c_size_t)],
    "myo_simplex_get_warnings": [c.c_int32, c.c_void_p, c.POINTER(c.c_char_p)],
    "myo_simplex_solve": [c.c_int32, c.c_void_p, c.POINTER(c.c_double), c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_vertices_init": [c.c_int32, c.POINTER(myo_vertices), c.c_size_t],
    "myo_blendshapes_create": [c.c_int32, c.POINTER(myo_shape), c.c_size_t, c.c_size_t, c.POINTER(c.c_void_p)],
    "myo_blendshapes_destroy": [None, c.c_void_p],
    "myo_blendshapes_deform": [c.c_int32, c.c_void_p, c.POINTER(c.c_double), c.c_size_t, c.POINTER(myo_vertices), c.c_void_p],
    "myo_shapes_from_frames": [c.c_int32, c.POINTER(myo_input), c.c_size_t, c.c_double, c.c_size_t, c.POINTER(c.c_float), c.POINTER(c.c_double), c.POINTER(c.c_size_t)],
    "myo_skin_create": [c.c_int32, c.POINTER(myo_weights), c.POINTER(c.c_void_p)],
    "myo_skin_create_bound": [c.c_int32, c.POINTER(myo_weights), c.POINTER(myo_input), c.c_uint32, c.POINTER(c.c_void_p)],
    "myo_skin_destroy": [None, c.c_void_p],
    "myo_skin_deform": [c.c_int32, c.c_void_p, c.POINTER(myo_input), c.c_uint32, c.POINTER(myo_skin_options), c.POINTER(myo_vertices), c.c_void_p],
    "myo_skin_invert": [c.c_int32, c.c_void_p, c.POINTER(myo_input), c.c_uint32, c.POINTER(myo_skin_options), c.POINTER(myo_input), c.POINTER(myo_input), c.POINTER(myo_output)],
    "myo_mush_create": [c.c_int32, c.POINTER(myo_mesh), c.POINTER(myo_mush_options), c.POINTER(c.c_void_p)],
    "myo_mush_destroy": [None, c.c_void_p],
    "myo_mush_deform": [c.c_int32, c.c_void_p, c.POINTER(myo_input), c.POINTER(myo_input), c.c_double, c.c_uint32, c.POINTER(myo_output), c.c_void_p],
    "myo_armature_space_init": [c.c_int32, c.POINTER(myo_armature_space), c.c_size_t],
    "myo_armature_create": [c.c_int32, c.POINTER(myo_mesh), c.POINTER(myo_weights), c.POINTER(myo_input), c.c_uint32, c.POINTER(myo_bendy_bone), c.c_size_t, c.POINTER(myo_mush_options), c.POINTER(c.c_void_p)],
    "myo_armature_destroy": [None, c.c_void_p],
    "myo_armature_deform": [c.c_int32, c.c_void_p, c.POINTER(myo_input), c.c_uint32, c.POINTER(myo_skin_options), c.POINTER(myo_armature_space), c.POINTER(myo_input), c.POINTER(myo_output), c.c_void_p],
    "myo_armature_invert": [c.c_int32, c.c_void_p, c.POINTER(myo_input), c.c_uint32, c.POINTER(myo_skin_options), c.POINTER(myo_armature_space), c.POINTER(myo_input), c.POINTER(myo_input), c.POINTER(myo_output), c.c_void_p],
    "myo_armature_get_weights": [c.c_int32, c.c_void_p, c.POINTER(myo_armature_space), c.POINTER(c.c_size_t), c.c_size_t, c.POINTER(myo_influence), c.c_size_t],
    "myo_interpolator_create": [c.c_int32, c.c_uint32, c.POINTER(c.c_double), c.POINTER(c.c_double), c.c_size_t, c.POINTER(c.c_double), c.c_size_t, c.POINTER(c.c_void_p)],
    "myo_interpolator_destroy": [None, c.c_void_p],
    "myo_interpolator_solve": [c.c_int32, c.c_void_p, c.POINTER(c.c_double), c.c_size_t, c.POINTER(c.c_double), c.c_size_t],
    "myo_controller_init": [c.c_int32, c.POINTER(myo_controller), c.c_size_t],
    "myo_author_add_controller": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p, c.POINTER(myo_controller)],
    "myo_author_add_key": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p, c.c_double],
    "myo_author_add_group": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p],
    "myo_author_set_group": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p, c.c_char_p],
    "myo_author_rename": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p, c.c_char_p],
    "myo_author_set_enabled": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p, c.c_uint32],
    "myo_author_delete": [c.c_int32, c.c_void_p, c.c_uint32, c.c_char_p],
    "myo_author_set_mode": [c.c_int32, c.c_void_p, c.c_uint32, c.c_uint32],
    "myo_author_infer": [c.c_int32, c.c_void_p, c.POINTER(c.c_char_p), c.c_size_t, c.POINTER(c.c_char_p), c.c_size_t],
    "myo_author_adopt_shapes": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_char_p), c.c_size_t, c.c_uint32, c.POINTER(myo_blob)],
    "myo_author_set_sculpts": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_sculpt), c.c_size_t, c.POINTER(myo_blob)],
    "myo_author_set_posed_sculpt": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_sculpt), c.POINTER(myo_transform), c.c_size_t, c.POINTER(c.c_double), c.c_size_t, c.POINTER(myo_blob)],
    "myo_author_get_pose": [c.c_int32, c.c_void_p, c.c_char_p, c.POINTER(c.c_double), c.c_size_t],
    "myo_author_extract": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(c.c_double), c.c_size_t, c.POINTER(myo_output)],
    "myo_author_fit": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_input), c.POINTER(c.c_double), c.c_size_t, c.POINTER(c.c_double), c.POINTER(c.c_double)],
    "myo_author_check": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_author_explain": [c.c_int32, c.c_void_p, c.POINTER(c.c_double), c.c_size_t, c.POINTER(myo_blob)],
    "myo_author_find_or_add_shape": [c.c_int32, c.c_void_p, c.POINTER(myo_setting), c.c_size_t, c.c_double, c.POINTER(c.c_size_t)],
    "myo_falloff_init": [c.c_int32, c.POINTER(myo_falloff), c.c_size_t],
    "myo_author_add_falloff": [c.c_int32, c.c_void_p, c.c_char_p, c.POINTER(myo_falloff)],
    "myo_author_split": [c.c_int32, c.c_void_p, c.POINTER(c.c_size_t)],
    "myo_author_find_symmetry": [c.c_int32, c.c_void_p, c.c_size_t, c.c_size_t, c.POINTER(c.c_uint32), c.c_size_t],
    "myo_author_mirror": [c.c_int32, c.c_void_p, c.c_size_t, c.c_uint32, c.POINTER(c.c_uint32), c.c_size_t],
    "myo_author_mirror_face": [c.c_int32, c.c_void_p, c.c_uint32, c.POINTER(myo_blob)],
    "myo_author_attach": [c.c_int32, c.c_void_p, c.c_void_p, c.POINTER(myo_blob)],
    "myo_sculpting_init": [c.c_int32, c.POINTER(myo_sculpting), c.c_size_t],
    "myo_author_sculpt": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_sculpt), c.c_size_t, c.POINTER(myo_sculpting), c.POINTER(myo_blob)],
    "myo_author_set_neutral": [c.c_int32, c.c_void_p, c.c_size_t, c.POINTER(myo_input), c.c_uint32, c.POINTER(myo_blob)],
    "myo_author_audit": [c.c_int32, c.c_void_p, c.c_size_t, c.c_void_p, c.POINTER(myo_blob)],
    "myo_corrective_extract": [c.c_int32, c.c_void_p, c.POINTER(c.c_size_t), c.POINTER(c.c_double), c.c_size_t, c.c_size_t, c.POINTER(myo_output)],
    "myo_corrective_add": [c.c_int32, c.c_void_p, c.c_char_p, c.c_uint32, c.POINTER(c.c_size_t), c.POINTER(c.c_double), c.c_size_t, c.c_size_t, c.POINTER(myo_input)],
    "myo_corrective_remove": [c.c_int32, c.c_void_p, c.c_char_p],
    "myo_corrective_mirror": [c.c_int32, c.c_void_p, c.c_char_p, c.c_char_p, c.c_size_t],
    "myo_corrective_list": [c.c_int32, c.c_void_p, c.POINTER(myo_blob)],
    "myo_scene_propose_twists": [c.c_int32, c.c_void_p, c.POINTER(c.c_size_t)],
}
