"""The editor's window. The scene is the only record: after each action the window reads it again."""

from collections.abc import Callable
from functools import partial
from typing import Any

import myoform

from .. import _face, _import
from .. import _host as host
from .._report import Report
from .controllers import Controllers
from .findings import Findings
from .qt import QtCore, QtGui, QtWidgets
from .system import KINDS, Item, System

Action = Callable[[], Report | None]
_FILES = "Rigs (*.myo);;Simplex (*.smpx)"


def _maya_window() -> QtWidgets.QWidget | None:
    return next((each for each in QtWidgets.QApplication.topLevelWidgets() if each.objectName() == "MayaWindow"), None)


def _line(*parts: QtWidgets.QWidget | None) -> QtWidgets.QHBoxLayout:
    """`None` is a gap that stretches."""
    layout = QtWidgets.QHBoxLayout()
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    return layout


class Window(QtWidgets.QWidget):
    def __init__(self) -> None:
        super().__init__(_maya_window(), QtCore.Qt.WindowType.Window)
        host.load_plugin()
        self.setWindowTitle("Myoform Face Editor")
        self.resize(860, 640)
        self._system: System | None = None
        # The value of the slider that is being dragged, from before the drag.
        self._before_drag: float | None = None
        self.buttons: dict[str, QtWidgets.QPushButton] = {}
        self.systems, self.lists = QtWidgets.QComboBox(), {kind: Controllers(f"{kind.title()}s") for kind in KINDS}
        self.search, self.name = QtWidgets.QLineEdit(), QtWidgets.QLineEdit()
        self.only_active, self.carry_through = (
            QtWidgets.QCheckBox("Active only"),
            QtWidgets.QCheckBox("Carry into combos"),
        )
        self.blend_width, self.findings, self.status = QtWidgets.QDoubleSpinBox(), Findings(), QtWidgets.QLabel()
        self._lay_out()
        self._listen()
        self._stop_watching = host.watch(self.refresh)
        self.refresh()
        self._say("" if self._system else "Select a mesh and press New System, or import a face.")

    def _button(self, label: str, tip: str, action: Action) -> QtWidgets.QPushButton:
        button = self.buttons[label] = QtWidgets.QPushButton(label)
        button.setToolTip(tip)
        button.clicked.connect(lambda: self._run(action, label))
        return button

    def _lay_out(self) -> None:
        self.systems.setMinimumWidth(220)
        self.search.setPlaceholderText("Search")
        self.search.setClearButtonEnabled(True)
        self.name.setPlaceholderText("Name of what you add")
        self.carry_through.setToolTip(
            "The combos above a sculpt take its change, and do not stay as they were sculpted"
        )
        self.blend_width.setRange(0.001, 1000)
        self.blend_width.setDecimals(3)
        self.blend_width.setValue(4)
        self.blend_width.setSuffix(" cm")
        self.blend_width.setToolTip("The width over which the sides of a split blend")
        self.lists["slider"].setToolTip("Drag a bar, or right-click it to type. Double-click a name to go to its pose.")
        self.status.setWordWrap(True)
        self.status.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.status.setTextInteractionFlags(QtCore.Qt.TextInteractionFlag.TextSelectableByMouse)

        columns, right, rows = (QtWidgets.QSplitter() for _ in range(3))
        for splitter, parts, sizes in [
            (right, (self.lists["combo"], self.lists["traversal"]), [300, 100]),
            (columns, (self.lists["slider"], right), [400, 400]),
            (rows, (columns, self.findings), [400, 100]),
        ]:
            if splitter is not columns:
                splitter.setOrientation(QtCore.Qt.Orientation.Vertical)
            for part in parts:
                splitter.addWidget(part)
            splitter.setSizes(sizes)

        button, layout = self._button, QtWidgets.QVBoxLayout(self)
        layout.addLayout(
            _line(
                self.systems,
                button("New System", "On the selected meshes", self._create),
                None,
                button("Import...", "Onto the selected mesh, or with its own if none is selected", self._import),
                button("Export...", "As a .myo or an .smpx", self._export),
            )
        )
        layout.addLayout(_line(self.search, self.only_active, button("Zero All", "", lambda: self.system.go_to({}))))
        layout.addWidget(rows, 1)
        layout.addLayout(
            _line(
                self.name,
                button("Add Slider", "A name with the word X can be split", partial(self._add, System.add_slider)),
                button(
                    "Add at Pose",
                    "A combo of the sliders that are not 0, or an in-between of one. It needs no name.",
                    partial(self._add, System.add_at_pose),
                ),
                button(
                    "Add Traversal",
                    "It plays while the selected sliders go from 0 to their values, and the others hold theirs",
                    partial(self._add, self._add_traversal),
                ),
                button("Rename", "The selected row, and what is named after it", self._start_renaming),
                button(
                    "Delete", "The selected rows, and what depends on them", lambda: self.system.delete(self._chosen())
                ),
            )
        )
        layout.addLayout(
            _line(
                button(
                    "Extract", "A copy of the mesh at the sliders' values, to sculpt on", lambda: self.system.extract()
                ),
                button(
                    "Commit",
                    "The face looks like the sculpt in that pose",
                    lambda: self.system.commit(carry_through=self.carry_through.isChecked()),
                ),
                self.carry_through,
                None,
                button("Split", "Each X into L and R", lambda: self.system.split(self.blend_width.value())),
                self.blend_width,
                button("Mirror L to R", "", lambda: self.system.mirror(from_left=True)),
                button("Mirror R to L", "", lambda: self.system.mirror(from_left=False)),
                button("Audit", "Find the combinations that need a corrective", self._audit),
            )
        )
        layout.addWidget(self.status)

    def _listen(self) -> None:
        self.systems.activated.connect(lambda _: self.refresh())
        self.search.textChanged.connect(lambda _: self._show_matches())
        self.only_active.toggled.connect(lambda _: self._show_matches())
        for view in self.lists.values():
            view.chosen.connect(lambda item: self._run(partial(self._go_to, item)))
            view.renamed.connect(lambda item, name: self._run(partial(self._rename, item, name), "Rename"))
            view.typed.connect(lambda item, text: self._run(partial(self._type, item, text)))
            view.dragged.connect(self._drag)
            view.pressed.connect(partial(self._select_only_in, view))
        self.findings.chosen.connect(lambda pose: self._run(lambda: self.system.go_to(pose)))
        self.findings.finished.connect(self._audited)

    @property
    def system(self) -> System:
        if not self._system:
            raise myoform.Error("there is no system to edit; select a mesh and press New System")
        return self._system

    def refresh(self, node: str | None = None) -> None:
        """Shows the scene as it is now, and `node` if that is given."""
        nodes, wanted = host.nodes("myoSimplex"), node or self.systems.currentText()
        if nodes != [self.systems.itemText(at) for at in range(self.systems.count())]:
            self.systems.clear()
            self.systems.addItems(nodes)
        self.systems.setCurrentText(wanted)
        shown, node = self._system, self.systems.currentText()
        if not (shown and shown.node == node and shown.text == host.get(f"{node}.definition")):
            try:
                self._system = System(node) if node else None
            except myoform.Error as error:
                self._system = None
                self._say(str(error), is_error=True)
            for kind, view in self.lists.items():
                view.fill(self._system.items(kind) if self._system else [])
            if not (shown and shown.node == node):
                self.findings.forget()
        for label, button in self.buttons.items():
            button.setEnabled(bool(self._system) or label in ("New System", "Import..."))
        self._show_values()
        self._show_matches()

    def _show_values(self) -> None:
        values = self._system.values() if self._system else {}
        for view in self.lists.values():
            view.show_values(values)

    def _show_matches(self) -> None:
        for view in self.lists.values():
            view.show_matches(self.search.text(), only_active=self.only_active.isChecked())

    def _say(self, text: str, *, is_error: bool = False) -> None:
        self.status.setText(text)
        self.status.setStyleSheet("color: #e0604a" if is_error else "")

    def _run(self, action: Action, label: str = "") -> None:
        self.refresh()
        self._say("")
        self.setCursor(QtCore.Qt.CursorShape.WaitCursor)
        try:
            report = action()
            if report:
                self._say(f"{label.rstrip('.')}: done. {report}".replace("\n", " "))
            if report and label not in ("Extract", "Export..."):
                self.findings.outdate()
        except (myoform.Error, RuntimeError) as error:
            # Maya's own refusals are RuntimeErrors, and have been taken back too.
            self._say(f"Nothing was changed: {error}", is_error=True)
        finally:
            self.unsetCursor()
            self.refresh()

    def _chosen(self) -> list[Item]:
        return [item for view in self.lists.values() for item in view.chosen_items()]

    def _select_only_in(self, kept: Controllers, *_: object) -> None:
        for view in self.lists.values():
            if view is not kept:
                view.clearSelection()

    def _create(self) -> Report:
        if not host.selected():
            raise myoform.Error("select the meshes of the face")
        return self._shown(_face.create_face(host.selected()))

    def _import(self) -> Report | None:
        for path in host.ask_file("Faces (*.smpx *.myo)", to_write=False):
            return self._shown(_import.import_rig(path, onto=next(iter(host.selected()), None)))
        return None

    def _shown(self, report: Report) -> Report:
        self.refresh(next((node for node in report.nodes if host.kind(node) == "myoSimplex"), None))
        return report

    def _export(self) -> Report | None:
        return next(map(self.system.export, host.ask_file(_FILES, to_write=True)), None)

    def _add(self, add: Callable[[System, str], Report]) -> Report:
        report = add(self.system, self.name.text().strip())
        self.name.clear()
        return report

    def _add_traversal(self, system: System, name: str) -> Report:
        return system.add_traversal(name, [item.name for item in self._chosen() if item.kind == "slider"])

    def _start_renaming(self) -> None:
        if not any(view.rename_current() for view in self.lists.values()):
            raise myoform.Error("select what to rename")

    def _rename(self, item: Item, name: str) -> Report:
        return _face.rename_in_face(self.system.node, item.kind, item.name, name)

    def _go_to(self, item: Item) -> None:
        self.system.go_to(self.system.author.pose(self.system.shape_of(item)))

    def _type(self, item: Item, text: str) -> None:
        value, is_number = QtCore.QLocale.c().toDouble(text)
        if item.kind != "slider" or not (is_number and abs(value) < float("inf")):
            raise myoform.Error(f"{item.name}: only a slider can be set, and to a number")
        self.system.set_sliders({item.name: value})

    def _drag(self, slider: str, value: float, has_ended: bool) -> None:
        """The face follows the drag, but only its end is an undo step."""
        if self._before_drag is None:
            self._before_drag = self.system.pose().get(slider, 0.0)
        shown = self._before_drag if has_ended else value
        try:
            with host.unrecorded():
                self.system.set_sliders({slider: shown})
        except myoform.Error as error:
            self._say(str(error), is_error=True)
        if has_ended:
            self._before_drag = None
            self._run(lambda: self.system.set_sliders({slider: value}))
        self._show_values()

    def _audit(self) -> None:
        self.findings.start(_face.Face(self.system.node).author)
        self._say("Auditing...")

    def _audited(self, outcome: Any) -> None:
        is_error = isinstance(outcome, BaseException)
        self._say(f"The audit failed: {outcome}" if is_error else f"Findings: {outcome}.", is_error=is_error)

    def changeEvent(self, event: QtCore.QEvent) -> None:
        # Sliders may have been set in the Channel Box meanwhile.
        if event.type() == QtCore.QEvent.Type.ActivationChange and self.isActiveWindow():
            self.refresh()
        super().changeEvent(event)

    def closeEvent(self, event: QtGui.QCloseEvent) -> None:
        self._stop_watching()
        self.findings.forget()
        super().closeEvent(event)
