"""Evaluates IK, shapes and skin whenever Blender changes the frame or the scene."""

from .handlers import ik_solution, problem, slider_values

__all__ = ["ik_solution", "problem", "slider_values"]
