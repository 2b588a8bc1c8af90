"""Names for what an export adds to a rig."""

from collections.abc import Container


def unique(name: str, taken: Container[str]) -> str:
    """The name, with as many plus signs after it as it needs to differ from those that are taken."""
    while name in taken:
        name += "+"
    return name
