"""Skinning: a mesh's armature, its weights, and its modifier stack."""
