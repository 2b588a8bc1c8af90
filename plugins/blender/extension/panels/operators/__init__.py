"""Every operator. Scripts and key maps use their names and their properties, so those are kept for good."""

from . import combinations, deformer, faces, files, ik, poses, transfer

CLASSES = [
    *combinations.CLASSES,
    *deformer.CLASSES,
    *faces.CLASSES,
    *files.CLASSES,
    *ik.CLASSES,
    *poses.CLASSES,
    *transfer.CLASSES,
]
