"""Running notebooks. docs/execution.md says what is captured, forgiven and survived."""

from grader.execution.engine import open_engine
from grader.execution.preloading import imported_modules

__all__ = ["imported_modules", "open_engine"]
