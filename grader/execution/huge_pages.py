"""Making the warm parent cheap to fork: each fork copies an entry for every page that it holds."""

import contextlib
import re
from pathlib import Path

from grader.execution.sandbox import libc

_HUGE_PAGE = 2 << 20
_MADV_COLLAPSE = 25
_OWN_MEMORY = re.compile(r"^(\w+)-(\w+) rw-p \S+ \S+ 0 +(?:\[heap\])?$", re.MULTILINE)


def gather_into_huge_pages() -> None:
    """Ask the kernel to move this process's memory into huge pages.

    It takes about as long as a notebook. Kernels before Linux 6.1 refuse, at no cost.
    """
    for low, high in _OWN_MEMORY.findall(Path("/proc/self/maps").read_text(errors="replace")):
        start, end = int(low, 16), int(high, 16)
        start += -start % _HUGE_PAGE
        if end - start >= _HUGE_PAGE:
            with contextlib.suppress(OSError):
                libc.call("madvise", start, end - start, _MADV_COLLAPSE)
