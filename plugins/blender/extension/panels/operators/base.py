"""What the operators share."""

import textwrap
from collections.abc import Iterable
from typing import Any, ClassVar

import bpy
from bpy.props import IntProperty
from bpy.types import Context

from ...base import frames, library
from ...live import handlers

# What fits in a pop-up on a small screen.
_MAX_NOTICES, _LINE_LENGTH = 20, 110


class Operator(bpy.types.Operator):
    """The base of our operators. `run` refuses before it changes anything, and returns a message for the user."""

    bl_options: ClassVar[set[str]] = {"UNDO"}
    needs_library = True

    @classmethod
    def applies(cls, context: Context) -> Any:
        return True

    @classmethod
    def poll(cls, context: Context) -> bool:
        if cls.needs_library and library.PROBLEM:
            cls.poll_message_set(library.PROBLEM)
            return False
        return not context.mode.startswith("EDIT") and bool(cls.applies(context))

    def run(self, context: Context) -> str | None:
        raise NotImplementedError

    def warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            self.report({"WARNING"}, message)
            self.notices.append((message, "ERROR"))

    def inform(self, messages: Iterable[str]) -> None:
        for message in messages:
            self.report({"INFO"}, message)
            self.notices.append((message, "NONE"))

    def execute(self, context: Context) -> set[str]:
        self.notices: list[tuple[str, str]] = []
        try:
            with handlers.showing_all(context):
                message = self.run(context)
        except library.ERRORS as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            handlers.refresh(context)
        if message:
            self.report({"INFO"}, message)
        # The status bar shows only the last report.
        if self.notices and context.window and not bpy.app.background:
            _pop_up(context, self.bl_label, [*self.notices, (message or "", "NONE")])
        return {"FINISHED"}


def _pop_up(context: Context, title: str, notices: list[tuple[str, str]]) -> None:
    def draw(menu: Any, _: Context) -> None:
        for text, icon in notices[:_MAX_NOTICES]:
            for number, line in enumerate(textwrap.wrap(text, _LINE_LENGTH)):
                menu.layout.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)
        if notices[_MAX_NOTICES:]:
            menu.layout.label(text="The Info editor has the rest")

    context.window_manager.popup_menu(draw, title=title)


class Dialog(Operator):
    """An operator that asks for its properties first."""

    def invoke(self, context: Context, _: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self)


class FrameRange:
    """Gives an operator a range of frames, which by default is the scene's."""

    frame_start: IntProperty(name="Start Frame", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End Frame", options={"SKIP_SAVE"})

    def frames(self, context: Context) -> range:
        for name in ("frame_start", "frame_end"):
            if not self.properties.is_property_set(name):  # type: ignore[attr-defined]
                setattr(self, name, getattr(context.scene, name))
        return frames.between(self.frame_start, self.frame_end)

    def invoke(self, context: Context, event: Any) -> Any:
        self.frame_start, self.frame_end = context.scene.frame_start, context.scene.frame_end
        return super().invoke(context, event)  # type: ignore[misc]


def millimetres(context: Context, length: float) -> str:
    return f"{1000 * length * context.scene.unit_settings.scale_length:.3f} mm"


def lock_interface(context: Context) -> None:
    """Locks the interface during renders, whose thread runs handlers that write what the viewport would be reading."""
    context.scene.render.use_lock_interface = True
