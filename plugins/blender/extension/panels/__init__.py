"""The user interface: the Myoform tab of the 3D Viewport's sidebar, and the operators behind its buttons."""

from . import combinations, deformer, ik, operators, poses, status, transfer

# Blender shows the panels in the order in which they are registered.
CLASSES = [*operators.CLASSES, *status.CLASSES, *combinations.CLASSES, *poses.CLASSES, *deformer.CLASSES, *ik.CLASSES]
CLASSES += transfer.CLASSES
