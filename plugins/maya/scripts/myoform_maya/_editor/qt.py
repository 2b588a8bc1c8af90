"""Maya 2024 has PySide2, and later years PySide6."""

from typing import TYPE_CHECKING

__all__ = ["QtCore", "QtGui", "QtWidgets"]

if TYPE_CHECKING:
    from PySide6 import QtCore, QtGui, QtWidgets
else:
    from maya import cmds

    # The other may be installed too, and two Qts in one process crash.
    if cmds.about(qtVersion=True).startswith("5"):
        from PySide2 import QtCore, QtGui, QtWidgets
    else:
        from PySide6 import QtCore, QtGui, QtWidgets
