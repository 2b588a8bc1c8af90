"""The benchmark's driver, and the peers that it times."""
