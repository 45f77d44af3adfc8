"""Work that runs away. Each ends by itself, so that a failed limit harms nothing."""

import os
import re
import signal
import time
import traceback
from pathlib import Path

from grader.limits import exempt, optional, skipped
from grader.limits.helper import is_helper


def spin(seconds=20):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
    return "done"


def spin_in_c():
    sum(range(2_000_000_000))  # one call, which looks at no signal and keeps the interpreter


def backtrack():
    re.fullmatch("(a+)+", "a" * 28 + "b")


def spin_deaf():
    signal.signal(signal.SIGPROF, signal.SIG_IGN)
    spin()


def allocate():
    held = b"x" * 300 * 2**20
    time.sleep(10)
    return len(held)


def allocate_at_once(*_):
    return len(bytes(2**44))


def sleep():
    time.sleep(20)


def crash():
    os.abort()


def spin_exempt():
    with exempt():
        return spin(0.3)


def killed_once(marker):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return "done"


@optional("cell", instead=lambda word: "skipped", key=lambda word: word)
def _step(word):
    return spin() if word.startswith("spin") else word


def steps(*words):
    return list(map(_step, words)), skipped()


def exit_unless_limited():
    if not is_helper():
        traceback.print_stack()
        os._exit(3)


def announce_and_spin(*_, **__):
    Path(os.environ["RUNAWAY_PID"]).write_text(f"{os.getpid()}\n")
    spin_in_c()
