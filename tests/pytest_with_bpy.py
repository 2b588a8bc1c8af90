"""Runs pytest in a Python that has Blender, with `support` on its path."""

import os
import sys

import pytest

status = pytest.main(["--quiet", "-p", "no:cacheprovider", *sys.argv[1:]])
sys.stdout.flush()
# bpy hangs at exit while any handler is registered, as one may be after a failure.
os._exit(status)
