"""The audit's findings. The audit runs on a thread, on a copy of the face, so Maya stays usable."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import myoform

from .qt import QtCore, QtWidgets

# A text, a verdict, and the pose that shows it, if any.
_Finding = tuple[str, str, Mapping[str, float]]
_POLL_MILLISECONDS = 50
_TITLE = "Findings, worst first. Double-click one to see it."


def _find(author: myoform.Author) -> list[_Finding]:
    found: list[_Finding] = [(each.message, "problem", {}) for each in author.check() if each.severity == "problem"]
    for each in author.audit(backend=myoform.Backend()):
        sliders = ", ".join(name if value == 1 else f"{name} = {value:g}" for name, value in each.sliders.items())
        fault = "the surface crosses itself" if each.crossing >= each.folding else "the surface folds"
        remedy = "sculpt {} again" if each.exists else "it needs {}"
        found.append((f"{sliders}: {fault}; {remedy.format(each.shape)}", f"{each.score:.1f}", each.sliders))
    return found + [(each.message, each.severity, {}) for each in author.check() if each.severity != "problem"]


class Findings(QtWidgets.QTreeWidget):
    chosen = QtCore.Signal(object)
    # The number of findings, or the error.
    finished = QtCore.Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._found: list[_Finding] = []
        self._running: Future[list[_Finding]] | None = None
        self._timer = QtCore.QTimer(self)
        self._timer.timeout.connect(self._poll)
        self.setHeaderLabels(["Score", _TITLE])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.itemDoubleClicked.connect(self._choose)

    def start(self, author: myoform.Author) -> None:
        self.forget()
        worker = ThreadPoolExecutor(1)
        self._running = worker.submit(_find, author)
        worker.shutdown(wait=False)
        self._timer.start(_POLL_MILLISECONDS)

    def forget(self) -> None:
        self._timer.stop()
        self._found, self._running = [], None
        self.clear()
        self.setHeaderLabels(["Score", _TITLE])

    def outdate(self) -> None:
        """The rows stay, since they are a list to work through."""
        if self._found or self._running:
            self.setHeaderLabels(["Score", "Findings from before your last change. Audit again to renew them."])

    def _poll(self) -> None:
        if self._running and self._running.done():
            self._timer.stop()
            error = self._running.exception()
            self._found = [] if error else self._running.result()
            self.addTopLevelItems([QtWidgets.QTreeWidgetItem([verdict, text]) for text, verdict, _ in self._found])
            self.finished.emit(error or len(self._found))

    def _choose(self, row: QtWidgets.QTreeWidgetItem) -> None:
        if pose := self._found[self.indexOfTopLevelItem(row)][2]:
            self.chosen.emit(pose)
