"""A child as the grader sees it, and the two ways of starting one."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import IO

from grader.execution import launching
from grader.execution.model import EngineError, EngineName, Failure, Limits
from grader.execution.sandbox import Breach, Jail, JailError, SandboxPlan

START_SECONDS = 300
_CLOSE_SECONDS = 5


@dataclass(frozen=True)
class Child:
    channel: socket.socket
    pid: int
    death: Callable[[], Failure | None]
    """``None`` while it lives. Raises ``EngineError`` if it was lost through our fault."""


def _failure(breach: Breach | None, status: int | None) -> Failure | None:
    if breach:
        return Failure(breach)
    if status is None:
        return None
    if status >= 0:
        return Failure("exit", message=f"exit status {status}")
    names = {number.value: number.name for number in signal.Signals}
    name = names.get(-status, f"signal {-status}")
    return Failure("disk" if name == "SIGXFSZ" else "crash", name)


class WarmParent:
    """Starts children on Linux, after `preload`. A warm parent that has died is replaced."""

    def __init__(self, engine: EngineName, python: str) -> None:
        self._python = python
        self._arguments = engine, str(launching.font_folder())
        self._modules: Sequence[str] = ()
        self._lock = threading.Lock()
        self._closed = False
        self._launch()

    def _launch(self) -> None:
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._planned = False
        code = launching.calling_main(
            "grader.execution.warm_parent", theirs.fileno(), *self._arguments
        )
        with theirs:
            self.process = subprocess.Popen(
                [self._python, "-P", "-c", code],
                env=launching.variables_for(self._python),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def preload(self, modules: Sequence[str]) -> None:
        """Call it once. Until then, the process does what does not depend on the modules."""
        self._modules = modules
        with contextlib.suppress(OSError):  # a death is found out when a child is asked for
            self._requests.send(json.dumps(list(modules)).encode())

    @contextlib.contextmanager
    def child(self, plan: SandboxPlan, engine: EngineName, limits: Limits) -> Iterator[Child]:
        channel, their_channel = socket.socketpair()
        line, their_line = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with channel, line:
            request = json.dumps({"engine": engine, "limits": asdict(limits)}).encode()
            with their_channel, their_line:
                process = self._ask(plan, request, [their_channel.fileno(), their_line.fileno()])

            def news(timeout: float) -> dict[str, object] | None:
                line.settimeout(timeout)
                try:
                    text = line.recv(4096)
                except BlockingIOError:
                    return None
                except OSError:
                    text = b""
                if not text:
                    raise self._lost(process)
                return dict(json.loads(text))

            def death() -> Failure | None:
                end = news(0)
                return _failure(**end) if end else None  # type: ignore[arg-type]

            started = news(START_SECONDS) or {}
            if not isinstance(pid := started.get("pid"), int):
                raise EngineError(f"The notebook could not be confined: {started.get('error')}")
            yield Child(channel, pid, death)

    def _ask(
        self, plan: SandboxPlan, request: bytes, descriptors: list[int]
    ) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise EngineError("The engine has been closed.")
            if self.process.poll() is not None:
                self._stop()
                self._launch()
                self.preload(self._modules)
            # If it has just died, the line is closed unanswered, which says so.
            with contextlib.suppress(OSError):
                if not self._planned:
                    self._requests.send(plan.to_json().encode())
                    self._planned = True
                socket.send_fds(self._requests, [request], descriptors)
            return self.process

    def _lost(self, process: "subprocess.Popen[bytes]") -> EngineError:
        with self._lock:
            last_words = ""
            if process is self.process and not self._log.closed:
                self._log.seek(0)
                last_words = self._log.read().decode(errors="replace").strip().split("\n")[-1]
                self._stop()
        return EngineError(f"The process that starts notebooks has stopped. {last_words}".strip())

    def _stop(self) -> None:
        self._requests.close()
        self._log.close()
        self.process.terminate()
        try:
            self.process.wait(_CLOSE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()


class Spawner:
    """Starts each child as a new interpreter, where forking is not to be had."""

    def __init__(self, modules: Sequence[str], python: str) -> None:
        self._python = python
        fonts = launching.font_folder()
        if "matplotlib" in modules and not launching.font_cache(fonts):
            subprocess.run(
                [python, "-P", "-c", "import matplotlib.font_manager"],
                env={**os.environ, "MPLCONFIGDIR": str(fonts)},
                capture_output=True,
            )
        self._closed = threading.Event()
        self._running = threading.Condition()
        self._count = 0

    @contextlib.contextmanager
    def child(self, plan: SandboxPlan, engine: EngineName, limits: Limits) -> Iterator[Child]:
        program = launching.program()
        fonts = launching.font_cache(launching.font_folder())
        files = {
            _DRIVER: f"{program}\nimport os; os.remove({_DRIVER!r})\n"
            f"from {launching.PACKAGE}.driver import main\nmain({program!r}, {fonts!r})".encode()
        }
        command = [self._python, "-P", _DRIVER]
        with contextlib.ExitStack() as stack:
            self._count_in(1)
            stack.callback(self._count_in, -1)
            try:
                jail = stack.enter_context(Jail(plan))
                prisoner = jail.spawn(files, limits, command, launching.variables_for(self._python))
            except (JailError, OSError) as error:
                raise EngineError(f"The notebook could not be confined: {error}") from error
            stack.callback(prisoner.end)
            # Windows cannot wait on a pipe with a time limit, but it can on a socket.
            channel, relay = socket.socketpair()
            stack.enter_context(channel)
            assert prisoner.stdin and prisoner.stdout
            with relay:
                _pump(relay.makefile("rb", 0), prisoner.stdin)
                _pump(prisoner.stdout, relay.makefile("wb", 0))

            def death() -> Failure | None:
                if self._closed.is_set():
                    raise EngineError("The engine has been closed.")
                return _failure(prisoner.breach(), prisoner.status())

            yield Child(channel, prisoner.pid, death)

    def _count_in(self, change: int) -> None:
        with self._running:
            self._count += change
            self._running.notify_all()

    def close(self) -> None:
        self._closed.set()
        with self._running:
            self._running.wait_for(lambda: not self._count, _CLOSE_SECONDS)


_DRIVER = "fitgrade-driver.py"


def _pump(source: IO[bytes] | socket.SocketIO, sink: IO[bytes] | socket.SocketIO) -> None:
    def copy() -> None:
        with source, sink, contextlib.suppress(OSError, ValueError):
            while data := source.read(65536):
                while data:
                    data = data[sink.write(data) :]

    threading.Thread(target=copy, daemon=True).start()
