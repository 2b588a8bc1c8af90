"""One character rig that evaluates the same everywhere: the C ABI, with NumPy arrays in and out.

A `Scene` describes a character, a `Rig` is its compiled form, and an `Instance` is one character that is posed and
evaluated. `Simplex`, `Blendshapes`, `Skeleton`, `IkSolver`, `Skinner`, `Musher` and `ArmatureDeformer` are the stages
alone. An `Author` changes a scene's shape combinations. For a game, `play` blends each `Animation` in floats.
"""

from ._armature import ArmatureDeformer, BendyBone
from ._author import Author, Breakage, Contribution, Finding, Fit, Mirrored, Sculpted
from ._backend import Backend
from ._clips import ClipEdit, Take, add_motions, bake, edit_clip
from ._correctives import Corrective, Correctives, Interpolator
from ._decompose import Decomposed, decompose
from ._descriptions import Channel, Clip, Level, Mesh, Mush, Node, Shape, Skin, Target, Weights
from ._engine import GLTF_TRANSFORM, Adapter, match_vertices, sample_clip, split_hard_edges
from ._hand import HandTracker
from ._ik import Ball, Capsule, Contact, Floor, Goal, IkHistory, IkOutcome
from ._library import VERSION as __version__
from ._library import Error, FileError, NotFoundError
from ._play import LOCAL, Actor, Animation, Layer, Look, Mask, Played, Reach, advance, play
from ._reader import PoseReader, relative_rotation
from ._rig import Instance, Rig, evaluate_crowd
from ._scene import Humanoid, IkProposal, MotionQuality, Performed, Retargeted, Scene
from ._stages import Blendshapes, IkSolver, Musher, Simplex, Skeleton, Skinner, shapes_from_frames
from ._transfer import Transferred, TransferredMesh, transfer
from ._transforms import TRANSFORM, transforms

__all__ = [
    "GLTF_TRANSFORM",
    "LOCAL",
    "TRANSFORM",
    "Actor",
    "Adapter",
    "Animation",
    "ArmatureDeformer",
    "Author",
    "Backend",
    "Ball",
    "BendyBone",
    "Blendshapes",
    "Breakage",
    "Capsule",
    "Channel",
    "Clip",
    "ClipEdit",
    "Contact",
    "Contribution",
    "Corrective",
    "Correctives",
    "Decomposed",
    "Error",
    "FileError",
    "Finding",
    "Fit",
    "Floor",
    "Goal",
    "HandTracker",
    "Humanoid",
    "IkHistory",
    "IkOutcome",
    "IkProposal",
    "IkSolver",
    "Instance",
    "Interpolator",
    "Layer",
    "Level",
    "Look",
    "Mask",
    "Mesh",
    "Mirrored",
    "MotionQuality",
    "Mush",
    "Musher",
    "Node",
    "NotFoundError",
    "Performed",
    "Played",
    "PoseReader",
    "Reach",
    "Retargeted",
    "Rig",
    "Scene",
    "Sculpted",
    "Shape",
    "Simplex",
    "Skeleton",
    "Skin",
    "Skinner",
    "Take",
    "Target",
    "Transferred",
    "TransferredMesh",
    "Weights",
    "__version__",
    "add_motions",
    "advance",
    "bake",
    "decompose",
    "edit_clip",
    "evaluate_crowd",
    "match_vertices",
    "play",
    "relative_rotation",
    "sample_clip",
    "shapes_from_frames",
    "split_hard_edges",
    "transfer",
    "transforms",
]
