"""Spreading the work for a large class over the cores."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from grader.course.gradebook import Gradebook

Item = TypeVar("Item")
Made = TypeVar("Made")

SMALLEST_SHARE = 100
MOST_PROCESSES = 8


def on_all_cores(
    work: Callable[[Sequence[Item]], Iterable[Made]],
    items: Sequence[Item],
    gradebook: Gradebook,
    *,
    is_slow: bool = False,
) -> Iterator[Made]:
    """What ``work`` makes of each share of the items. It may read the gradebook, but not write.

    Only a process with one thread can fork safely, so in a server it is all done in place.
    If each item ``is_slow``, even a few are shared out.
    """
    count = _processes(len(items) * (SMALLEST_SHARE if is_slow else 1))
    if count < 2 or threading.active_count() > 1:
        yield from work(items)
        return
    gradebook.database.close()  # an open SQLite connection must not cross a fork
    context, helpers = multiprocessing.get_context("fork"), []
    gc.freeze()  # or each collection copies the memory that the processes share
    try:
        for index in range(1, count):
            reader, writer = context.Pipe(duplex=False)
            share = items[index::count]
            process = context.Process(target=_send, args=(work, share, reader, writer))
            process.start()
            writer.close()
            helpers.append((process, reader, share))
        yield from work(items[::count])
        for _, reader, share in helpers:
            try:
                made = reader.recv()
            except (EOFError, OSError):  # doing it here either succeeds or raises the real cause
                made = work(share)
            yield from made
    finally:
        gc.unfreeze()
        for process, reader, _ in helpers:
            reader.close()
            process.kill()
            process.join()


def _processes(items: int) -> int:
    if sys.platform != "linux":
        return 1
    return min(len(os.sched_getaffinity(0)), items // SMALLEST_SHARE, MOST_PROCESSES)


def _send(
    work: Callable[[Sequence[Item]], Iterable[Made]],
    share: Sequence[Item],
    reader: Connection,
    writer: Connection,
) -> None:
    reader.close()  # so that sending fails, rather than waits, if the parent is gone
    with suppress(Exception, KeyboardInterrupt):
        writer.send(list(work(share)))
