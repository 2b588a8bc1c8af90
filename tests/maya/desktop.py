"""A display of the tests' own, on which xdotool works the real pointer and keyboard."""

import os
import subprocess
import time

import nodes
from myoform_maya._editor.qt import QtCore, QtWidgets

PICTURES = nodes.BUILD / "screenshots"


def _plain_environment():
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def start_application():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x760x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=_plain_environment())
    os.environ |= {"DISPLAY": f":{int(server.stdout.readline())}", "QT_QPA_PLATFORM": "xcb"}
    # Qt would end the process if the server went first, so the server ends when this process does.
    return QtWidgets.QApplication([])


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        QtWidgets.QApplication.processEvents()
        time.sleep(0.002)


class User(QtCore.QObject):
    """Each action returns once the window has seen its last event, and has done what that asked for."""

    def __init__(self, window):
        super().__init__()
        self.window, self._seen = window, []
        QtWidgets.QApplication.instance().installEventFilter(self)
        window.move(0, 0)
        window.activateWindow()
        wait_for(lambda: window.windowHandle().isExposed() and window.isActiveWindow())

    def leave(self):
        QtWidgets.QApplication.instance().removeEventFilter(self)
        self.window.close()

    def eventFilter(self, target, event):
        if event.type() == QtCore.QEvent.Type.KeyRelease:
            self._seen.append(event.key())
        return False

    def _do(self, *words):
        # Events keep their order, so a key that means nothing marks the end.
        self._seen.clear()
        for each in (words, ("key", "F12")):
            subprocess.run(["xdotool", *map(str, each)], check=True, env=_plain_environment())
        wait_for(lambda: QtCore.Qt.Key.Key_F12 in self._seen)
        # Closing a row's editor is queued, and queues the edit in turn.
        for _ in range(3):
            QtWidgets.QApplication.processEvents()

    def _at(self, widget, point=None):
        place = widget.mapToGlobal(point or widget.rect().center())
        return "mousemove", place.x(), place.y()

    def click(self, widget):
        self._do(*self._at(widget, QtCore.QPoint(8, widget.height() // 2)), "click", 1)

    def press(self, label):
        self.click(self.window.buttons[label])
        return self.window.status.text()

    def type(self, text, into=None):
        if into:
            self.click(into)
        self._do("key", "ctrl+a", "BackSpace", *["type", "--delay", 1, text] * bool(text))

    def enter(self, text):
        self.type(text)
        self._do("key", "Return")

    def rows(self, view):
        rows = map(view.topLevelItem, range(view.topLevelItemCount()))
        return [row for row in rows if not row.isHidden()]

    def _in_row(self, view, name, column=0, along=0.5):
        [row] = [row for row in self.rows(view) if name in (row.text(0), row.text(1))]
        left = view.columnViewportPosition(column) + along * view.columnWidth(column)
        return self._at(view.viewport(), QtCore.QPoint(round(left), view.visualItemRect(row).center().y()))

    def click_row(self, view, name, *, times=1, column=0, button=1):
        self._do(*self._in_row(view, name, column), "click", "--repeat", times, "--delay", 20, button)

    def drag(self, slider, to, *, release=True):
        start, end = (self._in_row(self.window.lists["slider"], slider, 1, along) for along in (0.3, to))
        self._do(*start, "mousedown", 1, *end, *["mouseup", 1] * release)

    def release(self):
        self._do("mouseup", 1)

    def photograph(self, name):
        PICTURES.mkdir(exist_ok=True)
        assert self.window.grab().save(str(PICTURES / f"{name}.png"))
