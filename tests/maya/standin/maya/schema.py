"""The attributes of each node type, by their own names, which are unique in a node."""

from dataclasses import dataclass
from functools import cache

import nodes

SHAPES = ("mesh", "nurbsCurve")
TRANSFORMS = ("transform", "joint", "ikHandle", "pointConstraint")
DEFORMERS = ("blendShape", "skinCluster", "myoSkin", "myoMush", "cluster", "basicBlendShape")
NUMBERS = ("double", "doubleLinear", "doubleAngle", "bool", "long", "enum")
# Those of the double's kinds that have another name in Maya.
_TYPES = {"boolean": "bool", "choice": "enum", "integer": "long", "single": "double", "number": "double"}
_TYPES |= {"length": "doubleLinear", "angle": "doubleAngle", "text": "string", "triple": "double3", "group": "compound"}


@dataclass(frozen=True)
class Attribute:
    type: str
    default: object = 0
    is_array: bool = False
    is_keyable: bool = False
    is_output: bool = False


def _each(names, kind, default=None, **flags):
    """A name that ends in [] is an array."""
    default = 0 if default is None and kind in NUMBERS else default
    return {name.removesuffix("[]"): Attribute(kind, default, "[" in name, **flags) for name in names.split()}


def _vectors(names, kind, default=0, **flags):
    parts = " ".join(name + axis for name in names.split() for axis in "XYZ")
    return _each(names, "double3", **flags) | _each(parts, kind, default, **flags)


_DAG = _each("worldMatrix[] parentInverseMatrix[]", "matrix", is_output=True) | _each("overrideEnabled", "bool")
_DAG |= _each("overrideColor overrideDisplayType", "enum") | _vectors("objectColorRGB", "double")
_TRANSFORM = _DAG | _each("offsetParentMatrix", "matrix") | _each("rotateOrder", "enum")
_TRANSFORM |= _vectors("translate", "doubleLinear", is_keyable=True) | _vectors("scale", "double", 1, is_keyable=True)
_TRANSFORM |= _vectors("rotate", "doubleAngle", is_keyable=True)
_TRANSFORM |= _vectors("rotateAxis minRotLimit maxRotLimit", "doubleAngle")
_TRANSFORM |= _vectors("minRotLimitEnable maxRotLimitEnable", "bool")
_TRANSFORM |= _vectors("rotatePivot rotatePivotTranslate scalePivot scalePivotTranslate", "doubleLinear")
_JOINT = _TRANSFORM | _vectors("jointOrient preferredAngle", "doubleAngle") | _vectors("inverseScale", "double", 1)
_JOINT |= _each("segmentScaleCompensate", "bool", 1) | _each("drawStyle", "enum")
_FILTER = _each("input[] weightList[]", "compound") | _each("inputGeometry originalGeometry[]", "mesh")
_FILTER |= _each("outputGeometry[]", "mesh", is_output=True) | _each("envelope", "double", 1, is_keyable=True)
_FILTER |= _each("componentTagExpression", "string") | _each("weights[]", "double", 1)
_SKIN = _FILTER | _each("weights[] blendWeights[] dropoff[] smoothness[]", "double") | _each("bindPose", "message")
_SKIN |= _each("matrix[] bindPreMatrix[] geomMatrix", "matrix") | _vectors("dqsScale", "double", 1)
_SKIN |= _each("skinningMethod weightDistribution relativeSpaceMode bindMethod", "enum") | _each(
    "maxInfluences", "long"
)
_SKIN |= _each("normalizeWeights", "enum", 1) | _each("influenceColor[]", "double3")
_SKIN |= _each("dqsSupportNonRigid maintainMaxInfluences deformUserNormals lockWeights[]", "bool")
_SKIN |= _each("useComponents useComponentsMatrix", "bool")
_BLEND = _FILTER | _each("inputTarget[] inputTargetGroup[] inputTargetItem[] targetDirectory[]", "compound")
_BLEND |= _each("weight[]", "double", is_keyable=True) | _each("baseWeights[] targetWeights[]", "double", 1)
_BLEND |= _each("inputPointsTarget", "pointArray") | _each("inputComponentsTarget", "componentList")
_BLEND |= _each("inputGeomTarget", "mesh") | _each("postDeformersMode", "enum") | _each("parentDirectory[]", "long")
_BLEND |= _each("targetVisibility[] targetParentVisibility[]", "bool", 1) | _each("childIndices", "Int32Array")
_STOCK = {
    "transform": _TRANSFORM,
    "joint": _JOINT,
    "mesh": _DAG
    | _each("inMesh cachedInMesh", "mesh")
    | _each("outMesh worldMesh[]", "mesh", is_output=True)
    | _each("intermediateObject", "bool"),
    "nurbsCurve": _DAG | _each("cached", "nurbsCurve"),
    "ikHandle": _TRANSFORM | _each("startJoint", "message"),
    "pointConstraint": _TRANSFORM
    | _each("constraintParentInverseMatrix targetParentMatrix", "matrix")
    | _vectors("constraintTranslate", "doubleLinear", is_output=True),
    "blendWeighted": _each("input[]", "double") | _each("output", "double", is_output=True),
    "unitConversion": _each("input", "double") | _each("output", "double", is_output=True),
    "network": {},
    "dagPose": _each("members[]", "message"),
    "simplex_maya": _each("definition", "string")
    | _each("exactSolve", "bool", 1)
    | _each("sliders[]", "double", is_keyable=True)
    | _each("weights[]", "double", is_output=True),
    "blendShape": _BLEND,
    **dict.fromkeys(["skinCluster", "myoSkin"], _SKIN),
    **dict.fromkeys(["cluster", "basicBlendShape", "myoMush"], _FILTER),
    **{
        f"animCurveT{letter}": _each("output", kind, is_output=True) | _each("keys", "keys")
        for letter, kind in {"L": "doubleLinear", "A": "doubleAngle", "U": "double"}.items()
    },
}


@cache
def attributes(kind):
    found = {}
    for path, (own, flags) in nodes.attributes(kind).items() if kind.startswith("myo") else ():
        name, kind_of, is_output = path.rpartition(".")[2], _TYPES.get(own, own), "w" not in flags
        default = nodes.Node(kind).get(path.replace("[]", "[0]")) if kind_of in NUMBERS and not is_output else None
        found |= _each(
            name, "mesh" if own == "data" else kind_of, default, is_keyable="k" in flags, is_output=is_output
        )
    stock = _STOCK.get(kind, {}) if found else _STOCK[kind]
    return found | stock | _each("message", "message", is_output=True) | _each("nodeState", "enum")
