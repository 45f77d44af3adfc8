"""The ``fork`` engine's shell: ipykernel's own, with its messages kept here in place of sent."""

import _thread
import asyncio
import base64
import builtins
import codecs
import contextlib
import contextvars
import getpass
import importlib
import io
import os
import re
import select
import sys
from pathlib import Path
from typing import Any

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.error import StdinNotImplementedError
from jupyter_client.session import Session
from traitlets.config import Config

from . import hooks
from .outputs import Outputs
from .runtime import Runtime, prepare
from .serving import Answer
from .wire import Message

_STREAMS = {"stdout": 1, "stderr": 2}
_ASYNC = re.compile(r"await|async")
# Whatever could be a magic, a shell line, a call without brackets or a request for help.
_IPYTHON_SYNTAX = re.compile(r"^\s*[%!,;/?]|=\s*[%!]|\?\s*(?:\\?$|#)")


class _Session(Session):
    """Takes what the shell publishes."""

    outputs = Outputs(1)

    def msg(self, msg_type: str, content: Any = None, *args: Any, **options: Any) -> Message:
        return {"header": {"msg_type": msg_type}, "msg_type": msg_type, "content": content}

    def send(
        self, stream: Any, msg_or_type: Any, content: Any = None, *args: Any, **options: Any
    ) -> None:
        message = self.msg(msg_or_type, content) if isinstance(msg_or_type, str) else msg_or_type
        if isinstance(data := message["content"].get("data"), dict):
            message["content"]["data"] = {
                kind: base64.b64encode(item).decode() if isinstance(item, bytes) else item
                for kind, item in data.items()
            }
        self.outputs.add(message["msg_type"], message["content"])


class _Kernel:
    """What libraries look for in ``get_ipython().kernel``. No front end is there to talk to."""

    eventloop = iopub_socket = None

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.session = _Session()
        self.send_response = self.session.send

    @property
    def comm_manager(self) -> Any:
        return importlib.import_module("comm").get_comm_manager()

    def get_parent(self, channel: str | None = None) -> Message:
        return {}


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

    def flush(self) -> None:
        pass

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
        transform(lines) if any(map(_IPYTHON_SYNTAX.search, lines)) else lines
    )


def new_shell() -> Any:
    config = Config()
    config.HistoryManager.enabled = False
    shell: Any = ZMQInteractiveShell.instance(config=config)
    shell.kernel = _Kernel(shell)
    shell.displayhook.session = shell.display_pub.session = shell.kernel.session
    # There are no windows, and so no toolkit whose events need handling.
    shell.enable_gui = lambda gui=None: None
    shell.extension_manager.load_extension("storemagic")
    builtins.input = getpass.getpass = _no_input
    prepare(shell)
    hooks.apply(_skip_tokenising_plain_python, shell.input_transformer_manager)
    may_await = shell.should_run_async
    # A search first spares most cells IPython's compiling.
    shell.should_run_async = lambda raw_cell, **options: (
        bool(_ASYNC.search(options.get("transformed_cell") or raw_cell))
        and may_await(raw_cell, **options)
    )
    # Opened now, so that no child has to import what it needs.
    hooks.apply(lambda each: each.db, shell)
    return shell


async def _run_cell(shell: Any, source: str) -> bool:
    """Run a cell inside the event loop, as a kernel does, and say whether it succeeded."""
    code = None
    if _ASYNC.search(source):
        # `run_cell` shows the student what is wrong with a cell that cannot be transformed.
        with contextlib.suppress(Exception):
            code = shell.transform_cell(source)
    if code is None or not shell.should_run_async(source, transformed_cell=code):
        return bool(shell.run_cell(source, store_history=True).success)
    result = None
    try:
        result = await shell.run_cell_async(source, store_history=True, transformed_cell=code)
    finally:
        shell.events.trigger("post_execute")
        shell.events.trigger("post_run_cell", result)
    return bool(result.success)


def _finished(task: "asyncio.Task[bool]") -> bool:
    """Run the loop until a cell's task is over. An interrupt cancels what the cell awaits."""
    loop = task.get_loop()
    task.add_done_callback(lambda _: loop.stop())
    while not task.done():
        try:
            loop.run_forever()
        except (KeyboardInterrupt, SystemExit):
            task.cancel()
    if task.cancelled() or isinstance(task.exception(), KeyboardInterrupt | SystemExit):
        return False
    return task.result()


def start(shell: Any, job: Message) -> Answer:
    outputs = shell.kernel.session.outputs = Outputs(job["output_mb"])
    descriptors = _Descriptors(outputs)
    sys.stdout, sys.stderr = _Stream("stdout", outputs), _Stream("stderr", outputs)
    shell.home_dir = os.environ["HOME"]
    hooks.apply(_keep_database_at_home, shell)
    shell.user_ns["_dh"][:] = [Path.cwd()]
    runtime = Runtime(shell, job)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    # All cells share one context, in which NumPy and `decimal` keep their settings.
    context = contextvars.copy_context()

    def answer(request: Message) -> Message:
        if "arguments" in request:
            return context.run(runtime.call, request)
        succeeded = False
        with contextlib.suppress(KeyboardInterrupt):
            cell = _run_cell(shell, runtime.begin(request))
            succeeded = _finished(loop.create_task(cell, context=context))
        report = runtime.finish(request, not succeeded)
        descriptors.drain()
        return outputs.finish(report)

    return answer


def _keep_database_at_home(shell: Any) -> None:
    """``%store`` and ``%cd`` write to it, and the warm parent's folder is gone."""
    shell.db = type(shell.db)(shell.home_dir)
