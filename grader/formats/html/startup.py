"""Importing nbconvert is slow, so it waits until it is needed."""

import importlib
import threading
from functools import cache

from grader.limits import exempt

_LOCK = threading.Lock()


@cache
def warm_up() -> None:
    """Do the slow imports now, for helpers to begin with. Rendering calls this itself."""
    # Two threads that enter a package by different modules can see it half imported.
    with _LOCK, exempt():
        importlib.import_module("grader.formats.html.dialect")
