"""Frame ranges, and stepping through them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bpy.types import Context, Depsgraph, Scene

from .library import Refusal


def between(first: int, last: int) -> range:
    if last < first:
        raise Refusal(f"The last frame, {last}, comes before the first, {first}.")
    return range(first, last + 1)


def shot(scene: Scene, frames: range) -> range:
    """The scene's frames, and as many more as it takes to hold these."""
    return range(min(scene.frame_start, frames[0]), max(scene.frame_end, frames[-1]) + 1)


def seconds_per_frame(scene: Scene) -> float:
    return float(scene.render.fps_base / scene.render.fps)


@contextmanager
def progress(context: Context, frames: Sequence[int]) -> Iterator[Iterator[int]]:
    """Iterates over the frames, and shows the progress in the mouse pointer."""
    windows = context.window_manager

    def each() -> Iterator[int]:
        for done, frame in enumerate(frames):
            windows.progress_update(100 * done // len(frames))
            yield frame

    windows.progress_begin(0, 100)
    try:
        yield each()
    finally:
        windows.progress_end()


@contextmanager
def playing(context: Context, frames: Sequence[int]) -> Iterator[Iterator[Depsgraph]]:
    """Iterates over the evaluated scene on each frame, and goes back to the current frame at the end."""
    scene = context.scene
    current, subframe = scene.frame_current, scene.frame_subframe

    def visit(frame: int) -> Depsgraph:
        scene.frame_set(frame)
        return context.evaluated_depsgraph_get()

    try:
        with progress(context, frames) as counted:
            yield map(visit, counted)
    finally:
        scene.frame_set(current, subframe=subframe)
