"""The face editor. Qt is imported only when it is shown, so that the package works in a batch job."""

from typing import Any

_shown: list[Any] = []


def show_editor() -> Any:
    """Opens the face editor, or brings it to the front. Returns its window."""
    from .window import Window

    if not (_shown and _shown[0].isVisible()):
        _shown[:] = [Window()]
    _shown[0].show()
    _shown[0].raise_()
    return _shown[0]
