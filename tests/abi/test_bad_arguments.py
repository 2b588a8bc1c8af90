"""Every export, with each of its arguments and each field behind them spoilt in turn."""

import ctypes as c
import itertools
import math
import re

import header
import pytest
from myoform import _abi
from support import FORMAT_1, PREFIX, ROOT

HEADER = header.read()
lib = c.CDLL(PREFIX / "lib/libmyoform.so")
for export, (returned, *taken) in _abi.FUNCTIONS.items():
    getattr(lib, export).restype, getattr(lib, export).argtypes = returned, taken

FALLIBLE = [name for name, (returned, *_) in HEADER.functions.items() if returned.type == "myo_status"]
# It succeeds only as a process's first call, so `memory.c` has it.
ONCE = "myo_set_allocator"
# The spoilt calls that the header allows.
ALLOWED = re.compile(
    r"""(backend|options|outcome|proposal|name|normals|tangents|on_seams|weld|normal_deltas|dqs_shares|times|previous|previous_input
        |skin_joints|user|parallel_for|locate|previous_goals|armature_\w+\ (space|mush)
        |layers\.mask|motion|frames\.(base|locals|instance)
        |corrective_add\ sculpt|corrective_mirror\ new_name|scene_transfer\ (landmarks|report)|written|declared|made_at
        |scene_decompose\ report|notes|map|indistinct|matches|controller|falloff\.weights)\ null$
    | get_skin\ (weights|binding)\ null
    # Only compiling can tell whether these exist.
    | (parent|mesh\.node|joints\.node|placement_node|channels\.(index|first|count))\ huge(?<!skin_joints\.node\ huge)
    # Ignored: read back only, or unused by the kind of transform, obstacle or outcome that is passed.
    | mesh\.(shape|joint)_count | \.matrix\ (nan|inf) | priority
    | reader\.(node|reference)\ huge | reader_read\ reader\.slider | falloff\.mesh
    # Any number of these is right.
    | (infer|adopt_shapes|set_sculpts|author_sculpt|get_sliders)\ \w*count\ fewer | controller\.\w+_count\ fewer
    | (add_\w+|create|set_(nodes|sliders|shape_weights)|get_nodes|load_allowing|instance_(evaluate|write))\ count\ fewer
    | crowd_evaluate\ (count|outputs_each)\ fewer | (target|channel|obstacle)_count\ fewer | targets\.count\ fewer
    | (play|advance)\ count\ fewer | frames\.(layer|look|reach|mesh)_count\ fewer
    | get_named_outputs\ count\ fewer | corrective_extract\ joint_count\ fewer | interpolator_create\ pose_count\ fewer
    | bendy_bone_count\ fewer | capacity\ fewer
    | level\.\w+\ fewer | (goal|residual)_count\ fewer | (skin_matrices|shape_weights)\.count\ fewer
    | (blendshapes|skin)_create\ (weights\.joint|vertex)_count\ fewer | channels\.count\ fewer
    """,
    re.X,
)
SKINNED = ROOT / "tests/data/quirks/eight_influences.gltf"
BVH = b"HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 1 Xrotation }\nMOTION\nFrames: 1\nFrame Time: 1\n5\n"
DRIVERS = b'{"format": "myoform-drivers-1", "sliders": ["a"], "drives": [{"weight": "a", "outputs": {"b": 1}}]}'
TAKE = b"time,a\n0,0\n1,1\n"
MAP = b'{"format": "myoform-map-1", "joints": {"a": "a"}}'


def new(kind, **fields):
    struct = getattr(_abi, kind)()
    assert getattr(lib, f"{kind}_init")(struct, c.sizeof(struct)) == 0
    for name, value in fields.items():
        setattr(struct, name, value)
    return struct


class World:
    """A handle of each kind, and a valid call of each export."""

    def __init__(self, folder):
        self.folder, self.owned, self.memory = folder, [], []
        self.source, self.scene = (self.create("scene", "load", bytes(FORMAT_1)) for _ in range(2))
        assert lib.myo_scene_make_tangents(self.source, 0, None) == 0
        self.watched = [self.scene]
        self.rig = self.create("rig", "create", self.source)
        self.instance = self.create("instance", "create", self.rig)
        self.nodes = (_abi.myo_node * 9)(*(self.read("node", node) for node in range(9)))
        self.shapes = (_abi.myo_shape * 2)(*(self.read("shape", 0, shape) for shape in range(2)))
        self.skin_parts = [new(kind) for kind in ("myo_weights", "myo_binding", "myo_skin_options")]
        lib.myo_scene_get_skin(self.source, 0, *self.skin_parts)

    def close(self):
        for kind, handle in self.owned:
            getattr(lib, f"myo_{kind}_destroy")(handle)

    def create(self, kind, verb, *arguments):
        handle = c.c_void_p()
        assert getattr(lib, f"myo_{kind}_{verb}")(*arguments, c.byref(handle)) == 0, lib.myo_last_error()
        self.owned.append((kind, handle))
        return handle

    def read(self, kind, *indices):
        struct = new(f"myo_{kind}")
        assert getattr(lib, f"myo_scene_get_{kind}")(self.source, *indices, struct) == 0
        return struct

    def bytes(self, function, scene):
        blob = _abi.myo_blob()
        assert function(scene, blob) == 0, lib.myo_last_error()
        found = c.string_at(c.c_void_p.from_buffer(blob), blob.size)
        lib.myo_blob_free(blob)
        return found

    def out(self, value):
        """Something that a failed call must leave alone."""
        self.memory.append(value)
        return value

    def array(self, kind, count=1):
        return self.out((kind * count).from_buffer_copy(b"\x11" * c.sizeof(kind) * count))

    def buffer(self, kind, count, width):
        return kind(c.addressof(self.array(c.c_float, count * width)), count, 4 * width, _abi.MYO_FLOAT)

    def state(self):
        points = (c.c_float * 15)()
        outputs = new("myo_outputs", points=_abi.myo_output(c.addressof(points), 5))
        assert lib.myo_instance_evaluate(self.instance, outputs, 1, None) == 0
        scenes = [self.bytes(lib.myo_scene_save_memory, scene) for scene in self.watched]
        return bytes(points), scenes, list(map(bytes, self.memory)), sorted(self.folder.iterdir())

    def triangle(self, *sliders):
        """A plain scene, for what the other cannot do."""
        text = b"v -1 0 0\nv 1 0 0\nv 0 3 0\nf 1 2 3\n"
        scene = self.create("scene", "load_memory", text, len(text), b"a.obj")
        for name in sliders:
            assert lib.myo_author_add_controller(scene, _abi.MYO_ITEM_SLIDER, name, None) == 0
        self.watched.append(scene)
        return scene

    def jointed(self):
        """The triangle, with a joint and an example pose."""
        scene, pose = self.triangle(), ((c.c_size_t * 1)(0), (c.c_double * 4)(0, 0, 0.6, 0.8), 1)
        assert lib.myo_scene_add_nodes(scene, new("myo_node"), 1) == 0
        assert lib.myo_corrective_add(scene, b"a_L", 0, *pose, 0, None) == 0, lib.myo_last_error()
        return scene

    def with_output(self):
        scene = self.triangle()
        assert lib.myo_scene_set_drivers(scene, DRIVERS) == 0
        return self.create("instance", "create", self.create("rig", "create", scene))

    def adapter(self):
        return self.create("adapter", "create", self.source)

    def mush(self):
        return new("myo_mush_options", mask_count=5, mask=(c.c_float * 5)(1, 1, 0.5, 0, 0))

    def mushed(self):
        assert lib.myo_scene_set_mush(self.scene, 0, self.mush()) == 0
        return self.scene

    def skeleton(self):
        scene = self.create("scene", "load_memory", BVH, len(BVH), b"a.bvh")
        self.watched.append(scene)
        return scene

    def pose(self):
        return self.out((_abi.myo_transform * 9)(*(node.transform for node in self.nodes)))

    def hand(self):
        """The skeleton of a hand whose joints are its landmarks, and the arguments that track it."""
        points = [(0, 0, 0), *((2 - finger, 3 + link + bool(finger), 0.5) for finger in range(5) for link in range(4))]
        words = ["thumb", "index", "middle", "ring", "little"]
        names = [b"wrist", *(f"{word}{link}".encode() for word in words for link in range(4))]
        nodes = (_abi.myo_node * 21)(*(new("myo_node", name=name) for name in names))
        for node, point in zip(nodes, points, strict=True):
            node.transform.translation = point
        pose = self.out((_abi.myo_transform * 21)(*(node.transform for node in nodes)))
        landmarks = (c.c_double * 63)(*itertools.chain(*points))
        return self.create("skeleton", "create", nodes, 21), [landmarks, 1, 0.5, pose, 21]

    def goal(self):
        return new("myo_goal", parts=7, position=(1, 2, 0), pole=(0, 0, 3))

    def request(self):
        capsule = _abi.myo_obstacle(_abi.MYO_OBSTACLE_CAPSULE, (7, 0, 0), (8, 0, 0), 1)
        lists = {"goal_count": 1, "goals": c.pointer(self.goal()), "obstacle_count": 1, "obstacles": c.pointer(capsule)}
        return new(
            "myo_ik_request", mode=_abi.MYO_IK_TRACKING, previous=self.pose(), previous_input=self.pose(), **lists
        )

    def vertices(self):
        kinds = {"": _abi.myo_input, "deformed_": _abi.myo_output}
        buffers = {
            prefix + name: self.buffer(kind, 5, 3)
            for prefix, kind in kinds.items()
            for name in ("points", "normals", "tangents")
        }
        return new("myo_vertices", **buffers)

    def outputs(self):
        sizes = {
            "points": (5, 3),
            "normals": (5, 3),
            "tangents": (5, 3),
            "shape_weights": (3, 1),
            "skin_matrices": (2, 12),
            "world_matrices": (9, 12),
        }
        buffers = {name: self.buffer(_abi.myo_output, *size) for name, size in sizes.items()}
        return new(
            "myo_outputs", shape_indices=self.array(c.c_uint32, 3), skin_joints=self.skin_parts[1].joints, **buffers
        )

    def clip(self):
        """The rig's own clip is sheared, which an animation cannot be."""
        scene, clip = self.create("scene", "load", bytes(FORMAT_1)), self.read("clip", 0)
        clip.channel_count = 1
        assert lib.myo_scene_add_clip(scene, clip) == 0
        return [self.rig, scene, 1]

    def animation(self):
        return self.create("animation", "create", *self.clip(), None)

    def mask(self):
        return [self.rig, (c.c_float * 9)(*[0.5] * 9), 9, (c.c_float * 2)(1, 0), 2, 1.0]

    def layer(self):
        mask = self.create("mask", "create", *self.mask())
        return self.out(_abi.myo_layer(self.animation(), mask, 0.2, 0.5, _abi.MYO_LAYER_LOOP))

    def frame(self):
        def output(*size):
            return self.buffer(_abi.myo_output, *size)

        still = _abi.myo_local((0, 1, 0), (0, 0, 0, 1), (1, 1, 1))
        lists = {
            "layer": self.layer(),
            "look": _abi.myo_look(1, (1, 2, 3), (0, 0, 1), (0, 0, 0), 1, 1),
            "reach": _abi.myo_reach(0, 1, 2, (0, 0.1, 0), (1, 0, 0), (0, 0, 0, 1), 0.1, 1, 7),
            "mesh": _abi.myo_mesh_outputs(0, output(2, 12), output(self.read("mesh", 0).shape_count, 1)),
        }
        frame = new("myo_frame", node_count=9, base=(_abi.myo_local * 9)(*[still] * 9), instance=self.instance)
        frame.locals, frame.model_matrices, frame.sliders = self.array(_abi.myo_local, 9), output(9, 12), output(2, 1)
        for name, item in lists.items():
            setattr(frame, f"{name}_count", 1)
            setattr(frame, name + ("es" if name.endswith("h") else "s"), c.pointer(item))
        return frame

    def arguments(self, name):
        scene, source, instance, (weights, binding, options) = self.scene, self.source, self.instance, self.skin_parts
        if name.endswith("_init"):
            kind = getattr(_abi, name.removesuffix("_init"))
            return [self.array(kind), c.sizeof(kind)]
        file, simplex_json, ik_json = (
            self.bytes(function, source)
            for function in (lib.myo_scene_save_memory, lib.myo_scene_get_simplex, lib.myo_scene_get_ik)
        )
        simplex, skeleton = (
            self.create("simplex", "create", simplex_json, 0),
            self.create("skeleton", "create", self.nodes, 9),
        )
        backend, numbers = (
            self.create("backend", "create", new("myo_backend_options", threads=1)),
            (c.c_double * 2)(0.5, 1),
        )
        handle, size, text, blob = (self.array(kind) for kind in (c.c_void_p, c.c_size_t, c.c_char_p, _abi.myo_blob))
        report = [self.out(new("myo_ik_outcome")), self.array(_abi.myo_residual), 1]

        def receiver(kind):
            return self.out(new(f"myo_{kind}"))

        def names(*texts):
            return (c.c_char_p * len(texts))(*texts), len(texts)

        def settings(*pairs):
            return (_abi.myo_setting * len(pairs))(*pairs)

        def points(kind=_abi.myo_input):
            return self.buffer(kind, 5, 3)

        def matrix():
            return (c.c_double * 12)(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0)

        def turned():
            return (c.c_size_t * 1)(0), (c.c_double * 4)(0.6, 0, 0, 0.8), 1

        def example():
            return 0, (c.c_double * 3)(0, 1, 0), (c.c_double * 4)(0, 0, 0, 1), 1, *turned()[1:]

        def armature_parts():
            bone = _abi.myo_bendy_bone(0, 1, (0, 0, 0), (0, 1, 0))
            return [self.read("mesh", 0), weights, identities(), 0, bone, 1, self.mush()]

        def identities():
            both = self.out((c.c_double * 24)(*matrix(), *matrix()))
            return _abi.myo_input(c.addressof(both), 2, 96, _abi.MYO_DOUBLE)

        def armature(*between):
            return [self.create("armature", "create", *armature_parts()), *between, new("myo_armature_space")]

        sliders, opposites = [self.array(c.c_double, 2), 2], [(c.c_uint32 * 5)(1, 0, 3, 2, 4), 5]
        path = {"pose": settings((b"open", 1), (b"smile", 1)), "start": settings((b"open", 1))}
        return {
            "animation_create": lambda: [*self.clip(), new("myo_animation_options"), handle],
            "animation_get_info": lambda: [self.animation(), receiver("animation_info")],
            "layers_advance": lambda: [self.layer(), 1, 0.1, self.array(_abi.myo_motion)],
            "mask_create": lambda: [*self.mask(), handle],
            "play": lambda: [self.rig, self.frame(), 1, backend],
            "adapter_create": lambda: [self.source, handle],
            "adapter_get_target_weights": lambda: [self.adapter(), 0, numbers, 2, self.array(c.c_double, 3), 3],
            "adapter_to_gltf": lambda: [self.adapter(), self.pose(), self.array(_abi.myo_gltf_transform, 9), 9],
            "adapter_to_rig": lambda: [self.adapter(), self.array(_abi.myo_gltf_transform, 9), self.pose(), 9],
            "rig_sample": lambda: [self.rig, 0, 0.5, self.pose(), 9, self.array(c.c_double, 4), 4],
            "scene_split_hard_edges": lambda: [scene],
            "scene_match_vertices": lambda: [
                *(self.source, 0, self.buffer(_abi.myo_input, 3, 3)),
                *((c.c_uint32 * 3)(0, 1, 2), 3, self.array(c.c_uint32, 3)),
            ],
            "rig_reserve": lambda: [self.rig, 2],
            "armature_create": lambda: [*armature_parts(), handle],
            "armature_deform": lambda: [
                *armature(identities(), 0, options),
                points(),
                points(_abi.myo_output),
                backend,
            ],
            "armature_get_weights": lambda: [
                *armature(),
                self.array(c.c_size_t, 5),
                5,
                self.array(_abi.myo_influence, 30),
                30,
            ],
            "armature_invert": lambda: [
                *armature(identities(), 0, options),
                points(),
                points(),
                points(_abi.myo_output),
                backend,
            ],
            "author_add_controller": lambda: [
                self.triangle(b"open", b"smile"),
                2,
                b"new",
                new("myo_controller", pose_count=2, start_count=1, **path),
            ],
            "author_add_falloff": lambda: [scene, b"new", new("myo_falloff")],
            "author_add_group": lambda: [scene, 0, b"new"],
            "author_add_key": lambda: [self.triangle(b"a"), 0, b"a", 0.5],
            "author_adopt_shapes": lambda: [self.triangle(), 0, *names(b"b"), 1, blob],
            "author_attach": lambda: [self.triangle(), self.triangle(b"a"), blob],
            "author_audit": lambda: [scene, 0, None, blob],
            "author_check": lambda: [scene, blob],
            "author_delete": lambda: [self.triangle(b"a"), 0, b"a"],
            "author_explain": lambda: [scene, numbers, 2, blob],
            "author_extract": lambda: [scene, 1, numbers, 2, points(_abi.myo_output)],
            "author_find_or_add_shape": lambda: [self.triangle(b"a"), settings((b"a", 0.5)), 1, 0.01, size],
            "author_find_symmetry": lambda: [self.triangle(), 0, 0, self.array(c.c_uint32, 3), 3],
            "author_fit": lambda: [scene, 1, points(), *sliders, self.array(c.c_double), self.array(c.c_double)],
            "author_get_pose": lambda: [scene, b"both", *sliders],
            "author_infer": lambda: [self.triangle(), *names(b"a"), *names(b"b")],
            "author_mirror": lambda: [scene, 1, 0, *opposites],
            "author_mirror_face": lambda: [self.triangle(b"a"), 0, blob],
            "author_sculpt": lambda: [scene, 1, _abi.myo_sculpt(b"open", points()), 1, new("myo_sculpting"), blob],
            "author_set_neutral": lambda: [scene, 1, points(), 0, blob],
            "author_rename": lambda: [scene, 0, b"open", b"new"],
            "author_set_enabled": lambda: [scene, 0, b"open", 0],
            "author_set_group": lambda: [self.triangle(b"a"), 0, b"a", b"Sliders"],
            "author_set_mode": lambda: [scene, 1, 0],
            "author_set_posed_sculpt": lambda: [
                scene,
                3,
                _abi.myo_sculpt(b"open", points()),
                self.pose(),
                9,
                numbers,
                2,
                blob,
            ],
            "author_set_sculpts": lambda: [scene, 1, _abi.myo_sculpt(b"open", points()), 1, blob],
            "author_split": lambda: [self.triangle(b"a"), size],
            "corrective_add": lambda: [self.jointed(), b"b", 0, *turned(), 0, self.buffer(_abi.myo_input, 3, 3)],
            "corrective_extract": lambda: [self.jointed(), *turned(), 0, self.buffer(_abi.myo_output, 3, 3)],
            "corrective_list": lambda: [self.jointed(), blob],
            "corrective_mirror": lambda: [self.jointed(), b"a_L", b"b", 0],
            "corrective_remove": lambda: [self.jointed(), b"a_L"],
            "instance_get_named_outputs": lambda: [self.with_output(), 0, self.array(c.c_double), 1],
            "interpolator_create": lambda: [*example(), handle],
            "interpolator_solve": lambda: [
                self.create("interpolator", "create", *example()),
                *turned()[1:],
                self.array(c.c_double),
                1,
            ],
            "scene_get_drivers": lambda: [scene, blob],
            "scene_propose_twists": lambda: [scene, size],
            "scene_set_drivers": lambda: [scene, DRIVERS],
            "instance_get_sliders": lambda: [instance, 0, *sliders],
            "reader_read": lambda: [self.read("reader", 0), matrix(), matrix(), self.array(c.c_double)],
            "relative_rotation": lambda: [matrix(), matrix(), self.array(c.c_double, 4)],
            "scene_add_reader": lambda: [scene, self.read("reader", 0)],
            "scene_get_reader": lambda: [scene, 0, receiver("reader")],
            "scene_remove_reader": lambda: [scene, 0],
            "scene_save_smpx": lambda: [self.triangle(b"a"), 0, bytes(self.folder / "saved.smpx")],
            "skin_invert": lambda: [
                self.create("skin", "create", weights),
                identities(),
                0,
                options,
                points(),
                points(),
                points(_abi.myo_output),
            ],
            "shapes_from_frames": lambda: [
                points(),
                5,
                0.0,
                2,
                self.array(c.c_float, 6),
                self.array(c.c_double, 10),
                size,
            ],
            "backend_create": lambda: [new("myo_backend_options", threads=1), handle],
            "backend_get_simd": lambda: [backend, self.array(c.c_uint32)],
            "blendshapes_create": lambda: [self.shapes, 2, 5, handle],
            "blendshapes_deform": lambda: [
                self.create("blendshapes", "create", self.shapes, 2, 5),
                numbers,
                2,
                self.vertices(),
                backend,
            ],
            "crowd_evaluate": lambda: [(c.c_void_p * 1)(instance), 1, self.outputs(), 1, backend],
            "hand_create": lambda: [self.hand()[0], 0, handle],
            "hand_track": lambda: [self.create("hand", "create", self.hand()[0], 0), *self.hand()[1]],
            "ik_create": lambda: [skeleton, ik_json, handle],
            "ik_drag": lambda: [
                self.create("ik", "create", skeleton, ik_json),
                self.request(),
                self.goal(),
                self.pose(),
                9,
                *report,
                self.array(c.c_uint32),
            ],
            "ik_find_contacts": lambda: [
                self.create("ik", "create", skeleton, ik_json),
                self.request(),
                self.pose(),
                9,
                blob,
            ],
            "ik_solve": lambda: [
                self.create("ik", "create", skeleton, ik_json),
                self.request(),
                self.pose(),
                9,
                *report,
            ],
            "instance_create": lambda: [self.rig, handle],
            "instance_evaluate": lambda: [instance, self.outputs(), 1, backend],
            "instance_get_ik_outcome": lambda: [instance, *report],
            "instance_get_nodes": lambda: [instance, 0, self.pose(), 9],
            "instance_reset": lambda: [instance],
            "instance_sample": lambda: [instance, 0, 0.6],
            "instance_set_goal": lambda: [instance, 0, self.goal()],
            "instance_set_ik": lambda: [instance, self.request()],
            "instance_set_level": lambda: [instance, 0],
            "instance_set_nodes": lambda: [instance, 0, self.pose(), 9],
            "instance_set_shape_weights": lambda: [instance, 0, 0, numbers, 2],
            "instance_set_skin_options": lambda: [instance, 0, new("myo_skin_options")],
            "instance_set_sliders": lambda: [instance, 0, numbers, 2],
            "instance_write": lambda: [instance, self.outputs(), 1, backend],
            "mush_create": lambda: [self.read("mesh", 0), self.mush(), handle],
            "mush_deform": lambda: [
                self.create("mush", "create", self.read("mesh", 0), None),
                points(),
                points(),
                1.0,
                0,
                points(_abi.myo_output),
                backend,
            ],
            "scene_get_mush": lambda: [self.mushed(), 0, receiver("mush_options")],
            "scene_set_mush": lambda: [scene, 0, self.mush()],
            "rig_create": lambda: [source, handle],
            "rig_get_warnings": lambda: [self.rig, text],
            "scene_add_clip": lambda: [scene, self.read("clip", 0)],
            "scene_add_level": lambda: [scene, self.read("level", 0)],
            "scene_add_mesh": lambda: [scene, self.read("mesh", 0)],
            "scene_add_nodes": lambda: [scene, self.nodes, 2],
            "scene_add_shapes": lambda: [scene, 1, self.shapes, 2],
            "scene_count": lambda: [scene, 0, size],
            "scene_create": lambda: [handle],
            "scene_find": lambda: [scene, 0, b"joint1", size],
            "scene_find_shape": lambda: [scene, 0, b"both", size],
            "scene_get_clip": lambda: [scene, 0, receiver("clip")],
            "scene_get_ik": lambda: [scene, blob],
            "scene_get_level": lambda: [scene, 0, receiver("level")],
            "scene_get_mesh": lambda: [scene, 0, receiver("mesh")],
            "scene_get_name": lambda: [scene, 0, 0, text],
            "scene_get_node": lambda: [scene, 0, receiver("node")],
            "scene_get_shape": lambda: [scene, 0, 0, receiver("shape")],
            "scene_get_shading": lambda: [scene, 0, blob],
            "scene_get_materials": lambda: [scene, blob],
            "scene_set_shading": lambda: [self.triangle(), 0, b'{"materials": [0]}'],
            "scene_set_materials": lambda: [scene, glb := self.bytes(lib.myo_scene_get_materials, source), len(glb)],
            "scene_get_simplex": lambda: [scene, blob],
            "scene_get_skin": lambda: [scene, 0, *map(receiver, ["weights", "binding", "skin_options"])],
            "scene_get_space": lambda: [scene, self.array(c.c_double), self.array(c.c_uint32)],
            "scene_get_warnings": lambda: [scene, text],
            "scene_load": lambda: [bytes(FORMAT_1), handle],
            "scene_load_allowing": lambda: [bytes(FORMAT_1), (c.c_char_p * 1)(b"."), 1, handle],
            "scene_load_memory": lambda: [file, len(file), b"a.myo", handle],
            "scene_make_tangents": lambda: [scene, 0, size],
            "scene_propose_ik": lambda: [scene, receiver("ik_proposal")],
            "scene_add_take": lambda: [
                self.triangle(b"a"),
                self.create("scene", "load_memory", TAKE, len(TAKE), b"a.csv"),
                _abi.MYO_NONE,
                0.5,
                blob,
            ],
            "scene_add_motion": lambda: [self.skeleton(), self.skeleton(), b"b", MAP, 1, b"{}", blob],
            "scene_bake": lambda: [self.skeleton(), bytes(self.folder / "baked.glb"), b"{}", blob],
            "scene_decompose": lambda: [self.create("scene", "load", bytes(SKINNED)), 2, 4, handle, blob],
            "scene_edit_clip": lambda: [self.skeleton(), 0, b'{"from_zero": true}', blob],
            "scene_remove_clip": lambda: [self.skeleton(), 0],
            "scene_remove_level": lambda: [scene, 0],
            "scene_rename_clip": lambda: [self.skeleton(), 0, b"b", 0],
            "scene_recognise": lambda: [scene, blob],
            "scene_retarget": lambda: [self.skeleton(), self.skeleton(), 0, MAP, 1, blob],
            "scene_save": lambda: [scene, bytes(self.folder / "saved.myo")],
            "scene_save_memory": lambda: [scene, blob],
            "scene_set_ik": lambda: [scene, ik_json],
            "scene_set_simplex": lambda: [scene, simplex_json],
            "scene_set_skin": lambda: [scene, 1, weights, binding, options],
            "scene_set_space": lambda: [scene, 1.0, 2],
            "scene_transfer": lambda: [source, scene, b'{"carry": "shapes"}', b"0 0", handle, blob],
            "simplex_create": lambda: [simplex_json, 0, handle],
            "simplex_get_counts": lambda: [simplex, size, self.array(c.c_size_t)],
            "simplex_get_warnings": lambda: [simplex, text],
            "simplex_solve": lambda: [simplex, numbers, 2, self.array(c.c_double, 6), 6],
            "skeleton_create": lambda: [self.nodes, 9, handle],
            "skeleton_forward": lambda: [skeleton, self.pose(), 9, self.buffer(_abi.myo_output, 9, 12), 0],
            "skin_create": lambda: [weights, handle],
            "skin_create_bound": lambda: [weights, self.buffer(_abi.myo_input, 2, 12), 0, handle],
            "skin_deform": lambda: [
                self.create("skin", "create", weights),
                self.buffer(_abi.myo_input, 2, 12),
                0,
                options,
                self.vertices(),
                backend,
            ],
        }[name.removeprefix("myo_")]()


def bad_values(item, value):
    """Each a word and what to put in the place of `value`."""
    if item.pointers or item.type in HEADER.callbacks:
        yield "null", None if item.pointers else getattr(_abi, item.type)()
        if item.type == "char" and item.pointers == 1 and item.is_const:
            yield "not UTF-8", b"\xff.myo"
    elif item.type in ("double", "float"):
        yield from (("nan", math.nan), ("inf", math.inf))
    elif item.name == "struct_size":
        yield from (("zero", 0), ("odd", value - 1), ("huge", 2**63))
    elif item.name == "stride":
        yield from (("short", value - 4 or 2), ("odd", value + 1), ("huge", 2**63))
    elif item.type == "size_t":
        yield "huge", 2**63 + 8
        if re.search("count|size$|each", item.name) and value > 0:
            yield "fewer", value - 1
    else:
        yield "unknown", 0x7000_0000


def faults(item, value, put, path, is_read=True):
    """Each a description, and a function that spoils `value` or something that it points to."""
    if item.dimensions:
        numbers = c.cast(value, c.POINTER(c.c_float if item.type == "float" else c.c_double))
        yield from ((f"{path} {bad}", lambda bad=bad: numbers.__setitem__(0, float(bad))) for bad in ("nan", "inf"))
        return
    if item.pointers or item.type not in HEADER.structs:
        yield from ((f"{path} {word}", lambda bad=bad: put(bad)) for word, bad in bad_values(item, value))
    if item.pointers > 1 or not value:
        return
    is_read = is_read and (
        item.is_const
        or not item.pointers
        or path in ("ik_solve locals", "ik_drag locals", "hand_track locals", "layers_advance layers")
    )
    if item.pointers and item.type in ("double", "float") and is_read:
        yield f"{path} nan", lambda: value.__setitem__(0, math.nan)
    for field in HEADER.structs.get(item.type, []):
        struct = value if isinstance(value, c.Structure) else value[0]
        if is_read or (field.name == "struct_size" and "_init " not in path):
            inner = getattr(struct, field.name)
            yield from faults(
                field, inner, lambda bad, s=struct, f=field: setattr(s, f.name, bad), f"{path}.{field.name}"
            )


def all_faults(name, arguments):
    for place, item in enumerate(HEADER.functions[name][1:]):
        path = f"{name.removeprefix('myo_')} {item.name}"
        yield from faults(item, arguments[place], lambda bad, place=place: arguments.__setitem__(place, bad), path)


@pytest.mark.parametrize("name", [name for name in FALLIBLE if name != ONCE])
def test_a_bad_argument_gives_a_status_and_a_message_and_changes_nothing(name, tmp_path):
    function, accepted, refused = getattr(lib, name), [], 0
    for number in itertools.count():
        world = World(tmp_path)
        arguments = world.arguments(name)
        description, spoil = next(itertools.islice(all_faults(name, arguments), number, None), (None, None))
        if spoil is None:
            assert function(*arguments) == _abi.MYO_OK, lib.myo_last_error()
            break
        spoil()
        before = world.state()
        lib.myo_instance_set_level(world.instance, 12345)
        status = function(*arguments)
        if status == _abi.MYO_OK:
            accepted.append(description)
        else:
            refused += 1
            assert status in (_abi.MYO_ERROR_ARGUMENT, _abi.MYO_ERROR_FILE), (description, lib.myo_last_error())
            assert b": " in lib.myo_last_error() and b"12345" not in lib.myo_last_error(), description
            assert world.state() == before, description
        world.close()
    assert refused
    assert [description for description in accepted if not ALLOWED.search(description)] == []


def test_an_allocator_is_refused_if_it_is_null_or_comes_late(world):
    allocate, deallocate = _abi.myo_allocate(lambda *_: None), _abi.myo_deallocate(lambda *_: None)
    for functions, phrase in [((_abi.myo_allocate(), deallocate), b"null"), ((allocate, deallocate), b"before any")]:
        assert getattr(lib, ONCE)(*functions, None) == _abi.MYO_ERROR_ARGUMENT and phrase in lib.myo_last_error()


def test_destroying_null_is_harmless():
    others = set(HEADER.functions) - set(FALLIBLE) - {"myo_abi_version", "myo_version", "myo_last_error"}
    assert others == {f"{handle}_destroy" for handle in HEADER.handles} | {"myo_blob_free"}
    assert all(getattr(lib, name)(None) is None for name in others)


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()


def skinned(world, options):
    arguments = world.arguments("myo_skin_deform")
    c.cast(arguments[1].data, c.POINTER(c.c_float))[3] = 1
    arguments[3] = c.cast(c.pointer(options), c.POINTER(_abi.myo_skin_options))
    return lib.myo_skin_deform(*arguments), c.string_at(arguments[4].deformed_points.data, 60)


def test_a_shorter_struct_gets_defaults_and_is_never_overrun(world):
    older = _abi.myo_skin_options(envelope=math.nan)
    assert lib.myo_skin_options_init(older, _abi.myo_skin_options.envelope.offset) == 0
    assert math.isnan(older.envelope)
    assert (
        skinned(world, older)
        == skinned(world, new("myo_skin_options"))
        != skinned(world, new("myo_skin_options", envelope=0))
    )
    mesh = new("myo_mesh", struct_size=_abi.myo_mesh.points.offset, joint_count=77)
    assert lib.myo_scene_get_mesh(world.scene, 0, mesh) == 0
    assert (mesh.vertex_count, bool(mesh.points), mesh.joint_count) == (5, False, 77)


def test_an_array_of_shorter_structs_is_read_at_their_stride(world):
    older = (c.c_size_t * 6)(24, 0, _abi.MYO_NONE, 24, 0, 9)
    assert lib.myo_scene_add_nodes(world.scene, c.cast(older, c.POINTER(_abi.myo_node)), 2) == 0
    node = new("myo_node")
    assert lib.myo_scene_get_node(world.scene, 10, node) == 0
    assert (node.parent, list(node.transform.scale)) == (9, [1, 1, 1])


def test_a_longer_struct_works_until_it_asks_for_something(world):
    newer = (c.c_size_t * 4)(9, 9, 9, 9)
    assert lib.myo_skin_options_init(c.cast(newer, c.POINTER(_abi.myo_skin_options)), 32) == 0
    assert skinned(world, newer) == skinned(world, new("myo_skin_options"))
    newer[3] = 1
    assert skinned(world, newer)[0] == _abi.MYO_ERROR_ARGUMENT


@pytest.mark.parametrize(("shift", "phrase"), [(12, b"overlaps"), (-4, b"overlaps"), (2, b"aligned")])
def test_a_buffer_that_overlaps_or_is_misaligned_is_refused(world, shift, phrase):
    arguments = world.arguments("myo_skin_deform")
    arguments[4].deformed_points.data = arguments[4].points.data + shift
    assert lib.myo_skin_deform(*arguments) == _abi.MYO_ERROR_ARGUMENT and phrase in lib.myo_last_error()


def test_a_crowd_cannot_hold_an_instance_twice_or_null(world):
    for second, phrase in [(world.instance, b"instances[1], instance: it is listed twice"), (None, b"is null")]:
        assert (
            lib.myo_crowd_evaluate((c.c_void_p * 2)(world.instance, second), 2, None, 0, None)
            == _abi.MYO_ERROR_ARGUMENT
        )
        assert phrase in lib.myo_last_error()
