"""Importing nbconvert is slow, so it waits until it is needed."""

import importlib
import threading

_LOCK = threading.Lock()


def warm_up() -> None:
    """Do the slow imports now, say while notebooks run. Rendering calls this itself."""
    # Two threads that enter a package by different modules can see it half imported.
    with _LOCK:
        importlib.import_module("grader.formats.html.dialect")
