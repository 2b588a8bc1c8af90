"""Every call to Maya, outside the menu.

DAG nodes go by full path, and plugs by long name and never by alias. Values are in centimetres and radians, whatever
the scene's units, and matrices act on column vectors, as in the `myoform` package.
"""

# ruff: noqa: F403
from .geometry import *
from .journal import *
from .nodes import *
from .plugs import *
from .session import *
