"""What all subjects share: the library, the stored settings, and access to Blender's data."""
