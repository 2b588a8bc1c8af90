"""Imports the bundled Python package.

The extension starts even if that fails, so that it can say what is wrong and can be removed from a scene.
"""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

__all__ = ["ERRORS", "PROBLEM", "Array", "Refusal", "myoform"]

Array = NDArray[Any]


class Refusal(Exception):
    """Something cannot be done. The message says why, and what to do."""


PROBLEM = ""
# The errors that are shown to the user. Any other exception is a bug.
ERRORS: tuple[type[Exception], ...] = (Refusal, OSError)

if TYPE_CHECKING:
    import myoform
else:
    try:
        from .. import myoform

        ERRORS += (myoform.Error,)
    except ImportError as error:
        myoform, PROBLEM = None, f"Install the extension that was built for this platform. {error}"
