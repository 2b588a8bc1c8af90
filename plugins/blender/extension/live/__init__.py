"""Evaluates IK, shapes and skin whenever Blender changes the frame or the scene."""
