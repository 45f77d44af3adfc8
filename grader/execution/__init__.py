"""Running notebooks. docs/execution.md says what is captured, forgiven and survived.

The two names here load when first used: the sandbox's self-test and the warm parent import this
package in new interpreters, and need neither.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["imported_modules", "open_engine"]

_HOMES = {"imported_modules": "preloading", "open_engine": "engine"}

if TYPE_CHECKING:
    from grader.execution.engine import open_engine
    from grader.execution.preloading import imported_modules
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
