"""The ``fork`` engine's IPython shell, which publishes what a kernel would, without a kernel."""

import _thread
import base64
import builtins
import codecs
import contextlib
import getpass
import io
import os
import re
import select
import sys
from pathlib import Path
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .outputs import Outputs
from .runtime import Runtime, prepare
from .serving import Answer
from .wire import Message

_STREAMS = {"stdout": 1, "stderr": 2}
_ASYNC = re.compile(r"await|async")
# Whatever could be a magic, a shell line, a call without brackets or a request for help.
_IPYTHON_SYNTAX = re.compile(r"^\s*[%!,;/]|=\s*[%!]|\?", re.MULTILINE)


def _bundle(data: Message, metadata: Message | None) -> Message:
    return {
        "data": {
            kind: base64.b64encode(item).decode() if isinstance(item, bytes) else item
            for kind, item in data.items()
        },
        "metadata": metadata,
    }


class _Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        kind = "update_display_data" if options.get("update") else "display_data"
        content = {**_bundle(data, metadata), "transient": options.get("transient")}
        self.shell.outputs.add(kind, content)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.add("clear_output", {"wait": wait})


class _ResultHook(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.outputs.add("execute_result", _bundle(format_dict, md_dict))

    def log_output(self, format_dict: Any) -> None:
        pass

    def finish_displayhook(self) -> None:
        self._is_active = False


class Shell(InteractiveShell):
    outputs = Outputs(1)

    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        self.outputs.add("error", {"ename": etype.__name__, "evalue": evalue, "traceback": stb})

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """Whether the cell must be awaited.

        A search first spares most cells IPython's compiling.
        """
        return bool(_ASYNC.search(raw_cell)) and super().should_run_async(raw_cell, **options)

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def init_virtualenv(self) -> None:
        pass


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, name: str, outputs: Outputs) -> None:
        self.name = name
        self._outputs = outputs
        self._process = os.getpid()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if os.getpid() == self._process:
            self._outputs.write(self.name, text)
        else:
            os.write(self.fileno(), text.encode(errors="replace"))
        return len(text)

    def fileno(self) -> int:
        return _STREAMS[self.name]

    def writable(self) -> bool:
        return True


class _Descriptors:
    """Collects what C code and other processes write to descriptors 1 and 2."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._lock = _thread.allocate_lock()
        self._pipes = {}
        for name, descriptor in _STREAMS.items():
            reading, writing = os.pipe()
            os.dup2(writing, descriptor)
            os.close(writing)
            os.set_blocking(reading, False)
            self._pipes[reading] = name, codecs.getincrementaldecoder("utf-8")("replace")
        _thread.start_new_thread(self._watch, ())

    def _watch(self) -> None:
        with contextlib.suppress(OSError, MemoryError):
            while self._pipes:
                select.select(list(self._pipes), [], [])
                self.drain()

    def drain(self) -> None:
        with self._lock:
            for pipe, (name, decoder) in list(self._pipes.items()):
                with contextlib.suppress(OSError):
                    if data := os.read(pipe, 65536):
                        self._outputs.write(name, decoder.decode(data))
                    else:
                        del self._pipes[pipe]


def _no_input(*args: object, **options: object) -> str:
    raise StdinNotImplementedError(
        "raw_input was called, but this frontend does not support input requests."
    )


def _skip_tokenising_plain_python(manager: Any) -> None:
    transform = manager.do_token_transforms
    manager.do_token_transforms = lambda lines: (
        transform(lines) if _IPYTHON_SYNTAX.search("".join(lines)) else lines
    )


def new_shell() -> Any:
    config = Config()
    config.HistoryManager.enabled = False
    shell: Any = Shell.instance(
        config=config, display_pub_class=_Publisher, displayhook_class=_ResultHook
    )
    builtins.input = getpass.getpass = _no_input
    prepare(shell)
    _skip_tokenising_plain_python(shell.input_transformer_manager)
    # Help, as from `np.mean?`, goes to a pager that a saved notebook does not show.
    shell.set_hook("show_in_pager", lambda *args, **options: None)
    return shell


def start(shell: Any, job: Message) -> Answer:
    outputs = shell.outputs = Outputs(job["output_mb"])
    descriptors = _Descriptors(outputs)
    sys.stdout, sys.stderr = _Stream("stdout", outputs), _Stream("stderr", outputs)
    shell.db = {}
    shell.home_dir = os.environ["HOME"]
    shell.user_ns["_dh"][:] = [Path.cwd()]
    runtime = Runtime(shell, job)

    def answer(request: Message) -> Message:
        if "arguments" in request:
            return runtime.call(request)
        failed = True
        with contextlib.suppress(KeyboardInterrupt):
            result = shell.run_cell(runtime.begin(request), store_history=True)
            failed = not result.success
        report = runtime.finish(request, failed)
        descriptors.drain()
        return outputs.finish(report)

    return answer
