"""The child's side of the conversation: a job, a report for each cell, and then each request."""

import base64
import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from .faults import broken
from .wire import Message, send

Answer = Callable[[Message], Message]


def serve(incoming: int, outgoing: int, start: Callable[[Message], Answer]) -> None:
    with os.fdopen(incoming, "rb") as requests:
        decode = json.JSONDecoder().decode
        job = decode(requests.readline().decode())
        cells = job.pop("cells")
        for name, content in job["files"].items():
            # An archive can hold a file and a folder of one name.
            with contextlib.suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(base64.b64decode(content))
        job["files"] = list(job["files"])
        job.setdefault("sources", [cell["source"] for cell in cells])
        try:
            answer = start(job)
        except Exception as error:
            send(outgoing, {"ready": False, "error": repr(error)})
            raise
        send(outgoing, {"ready": True})
        try:
            for cell in cells:
                send(outgoing, answer(cell))
            for line in requests:
                send(outgoing, answer(decode(line.decode())))
        except Exception as error:
            send(outgoing, broken(error))


def use_own_home(font_cache: dict[str, str]) -> None:
    """Keep the libraries' settings in the job's home, with Matplotlib's list of fonts ready."""
    home = Path(os.environ["HOME"])
    os.environ.update(
        USERPROFILE=str(home), MPLCONFIGDIR=str(home), IPYTHONDIR=str(home / ".ipython")
    )
    for name, text in font_cache.items():
        (home / name).write_text(text, encoding="utf-8")
