"""Limits of time and memory on our own work with what a student sent.

`limited` makes a call in a helper process, which is ended past a limit. If that happens inside a
function marked `optional`, the call is made again with that function's fall-back in its place.
"""

from grader.limits.calling import end_helpers, limited, renew_helpers
from grader.limits.helper import ask_caller, exempt, optional, skipped
from grader.limits.model import OverLimitError, Overruns

__all__ = [
    "OverLimitError",
    "Overruns",
    "ask_caller",
    "end_helpers",
    "exempt",
    "limited",
    "optional",
    "renew_helpers",
    "skipped",
]
