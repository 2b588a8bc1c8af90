"""Collision-free IK on any armature.

The solver works on a copy of the joints, in the animator's pose. Its result is applied by holds: constraints at the end
of each bone's stack. They are turned off while the animator's pose is read, so the solver never reads its own result,
and it needs to know nothing of how the rig works.
"""
