//! From a loaded scene to one that is ready to run.
