"""Import and export of rigs, shape combinations and motion."""
