"""A list of sliders, combos or traversals, with their shapes and values."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._face import Kind
from .qt import QtCore, QtGui, QtWidgets
from .system import Item

_NAME, _VALUE = 0, 1
# A drag moves in steps of 1 over this, so that it can stop on 1 or 0.5.
_STEPS = 20
_BAR_WIDTH = 120
# So many pixels at each end of a bar give its extreme.
_MARGIN = 6


class _Row(QtWidgets.QTreeWidgetItem):
    def __init__(self, item: Item) -> None:
        super().__init__([item.name])
        self.item, self.value = item, 0.0
        # What the search looks in.
        self.words = " ".join([item.name, *item.sliders, *(name for name, _ in item.shapes)]).lower()
        self.lowest = -1.0 if any(at < 0 for _, at in item.shapes) else 0.0
        self.setFlags(self.flags() | QtCore.Qt.ItemFlag.ItemIsEditable)


class _Cells(QtWidgets.QStyledItemDelegate):
    """Draws values as bars, and hands what is typed to the list, since only the scene may change a row."""

    def __init__(self, view: "Controllers") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QtGui.QPainter, option: Any, index: Any) -> None:
        super().paint(painter, option, index)
        if index.column() == _VALUE:
            row, track = self._view.row_of(index), option.rect.adjusted(2, 2, -2, -2)
            start, end = sorted(
                track.width() * min(max((each - row.lowest) / (1 - row.lowest), 0), 1) for each in (0, row.value)
            )
            painter.save()
            if row.item.kind == "slider":
                painter.fillRect(track, option.palette.window())
            painter.fillRect(track.adjusted(round(start), 0, round(end) - track.width(), 0), QtGui.QColor(90, 160, 110))
            painter.setPen(option.palette.text().color())
            text = f"{row.value:.3g}" if row.value else ""
            painter.drawText(track, QtCore.Qt.AlignmentFlag.AlignCenter, text if row.item.is_enabled else "off")
            painter.restore()

    def createEditor(self, parent: QtWidgets.QWidget, option: Any, index: Any) -> QtWidgets.QWidget:
        return QtWidgets.QLineEdit(parent)

    def setEditorData(self, editor: Any, index: Any) -> None:
        row = self._view.row_of(index)
        editor.setText(row.item.name if index.column() == _NAME else f"{row.value:g}")

    def setModelData(self, editor: Any, model: Any, index: Any) -> None:
        item, text = self._view.row_of(index).item, editor.text().strip()
        signal = self._view.renamed if index.column() == _NAME else self._view.typed
        if text != item.name:
            # The rows are made anew, which must wait until this editor has closed.
            QtCore.QTimer.singleShot(0, lambda: signal.emit(item, text))


class Controllers(QtWidgets.QTreeWidget):
    renamed = QtCore.Signal(object, str)
    typed = QtCore.Signal(object, str)
    chosen = QtCore.Signal(object)
    # The slider, its value, and whether the drag has ended.
    dragged = QtCore.Signal(str, float, bool)

    def __init__(self, title: str) -> None:
        super().__init__()
        self._rows: list[_Row] = []
        self._dragging: _Row | None = None
        self.setHeaderLabels([title, ""])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_NAME, QtWidgets.QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_VALUE, _BAR_WIDTH)
        self.setUniformRowHeights(True)
        self.setExpandsOnDoubleClick(False)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setEditTriggers(self.EditTrigger.EditKeyPressed)
        self.setItemDelegate(_Cells(self))
        self.itemDoubleClicked.connect(lambda row, _: self.chosen.emit(row.item))

    def row_of(self, index: Any) -> Any:
        return self.itemFromIndex(index)

    def chosen_items(self) -> list[Item]:
        return [row.item for row in self._rows if row.isSelected() and not (row.parent() or row).isHidden()]

    def fill(self, items: Sequence[Item]) -> None:
        """Rows that stay keep their place in the view, and whether they are selected and open."""
        states = {(row.item.kind, row.item.name): (row.isSelected(), row.isExpanded()) for row in self._rows}
        scrolled, tops = self.verticalScrollBar().value(), [*map(_Row, items)]
        self._rows, self._dragging = list(tops), None
        self.clear()
        for top in tops:
            if [name for name, _ in top.item.shapes] != [top.item.name]:
                top.addChildren(shapes := [_Row(Item("shape", name)) for name, _ in top.item.shapes])
                self._rows += shapes
        self.addTopLevelItems(tops)
        for row in self._rows:
            is_selected, is_open = states.get((row.item.kind, row.item.name), (False, False))
            if is_selected:
                row.setSelected(True)
            if is_open:
                row.setExpanded(True)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def show_values(self, values: Mapping[tuple[Kind, str], float]) -> None:
        for row in self._rows:
            row.value = values.get((row.item.kind, row.item.name), 0.0)
        self.viewport().update()

    def show_matches(self, search: str, *, only_active: bool) -> None:
        """Shows the rows that have every word, in their name or in that of a slider or a shape of theirs."""
        words = search.lower().split()
        for row in self._rows:
            if row.item.kind != "shape":
                is_hidden = not all(word in row.words for word in words) or (only_active and not row.value)
                if is_hidden != row.isHidden():
                    row.setHidden(is_hidden)

    def _slider_at(self, event: QtGui.QMouseEvent) -> _Row | None:
        index = self.indexAt(_place(event))
        is_bar = index.isValid() and index.column() == _VALUE and self.row_of(index).item.kind == "slider"
        return self.row_of(index) if is_bar else None

    def _drag(self, event: QtGui.QMouseEvent, *, has_ended: bool) -> None:
        if row := self._dragging:
            self._dragging = None if has_ended else row
            along = _place(event).x() - self.columnViewportPosition(_VALUE) - _MARGIN
            share = min(max(along / max(self.columnWidth(_VALUE) - 2 * _MARGIN, 1), 0), 1)
            self.dragged.emit(
                row.item.name, round(_STEPS * (row.lowest + share * (1 - row.lowest))) / _STEPS, has_ended
            )

    def mousePressEvent(self, event: QtGui.QMouseEvent) -> None:
        if self._dragging:
            return
        if not (row := self._slider_at(event)):
            super().mousePressEvent(event)
        elif event.button() == QtCore.Qt.MouseButton.LeftButton:
            self._dragging = row
            self._drag(event, has_ended=False)
        else:
            self.editItem(row, _VALUE)

    def mouseDoubleClickEvent(self, event: QtGui.QMouseEvent) -> None:
        if self._slider_at(event):
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QtGui.QMouseEvent) -> None:
        if self._dragging:
            self._drag(event, has_ended=False)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QtGui.QMouseEvent) -> None:
        if self._dragging:
            self._drag(event, has_ended=True)
        else:
            super().mouseReleaseEvent(event)

    def rename_current(self) -> bool:
        rows = self.selectedItems()
        if rows:
            self.editItem(rows[0], _NAME)
        return bool(rows)


def _place(event: QtGui.QMouseEvent) -> QtCore.QPoint:
    return event.position().toPoint() if hasattr(event, "position") else event.pos()
