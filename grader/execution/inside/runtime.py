"""What both engines do around each cell: repair it, time it, and report what it left."""

import builtins
import contextlib
import copy
import functools
import io
import os
import random
import subprocess
import sys
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import (
    colab_and_installs,
    failures,
    faults,
    figures,
    file_functions,
    hooks,
    intentions,
    otter,
    paths,
)
from .checks import Guard
from .placed_checks import PlacedCheck
from .plots import plots
from .rewriting import RUNTIME, Rewriter
from .set_up import SetUp
from .trials import Trials
from .values import as_argument, to_plain, type_name
from .watchdog import Watchdog
from .wire import MAX_DATA_BYTES, Message, encode

globals()["__builtins__"] = dict(vars(builtins))

Namespace = dict[str, Any]

CAPTURE_SECONDS = 1.0
_RESERVE_BYTES = 16_000_000
_COPIED_TYPES = ("list", "dict", "set", "ndarray", "DataFrame", "Series", "Parameters")
_UNCHANGING_TYPES = ("bool", "float", "float64", "int", "int64", "str")
_COPIED_BYTES = 4_000_000


def prepare(shell: Any) -> None:
    """Patch the process, before any job and before the scientific libraries are imported."""
    hooks.install()
    file_functions.install()
    colab_and_installs.install()
    otter.install()
    figures.install(shell)
    sys.breakpointhook = lambda *args, **options: None
    hooks.apply(_keep_own_builtins, shell)
    shell.system = functools.partial(_run_in_system_shell, shell)
    # IPython would keep a copy of all that is printed, without limit.
    shell._tee = lambda channel: contextlib.nullcontext()


def _keep_own_builtins(shell: Any) -> None:
    """Put our ``open``, ``exit`` and ``quit`` in place of IPython's, also after a ``%reset``."""
    fill = shell.init_user_ns

    def fill_namespace() -> None:
        fill()
        for names in (shell.user_ns, shell.user_ns_hidden):
            names.update(open=builtins.open, exit=sys.exit, quit=sys.exit)

    shell.init_user_ns = fill_namespace
    fill_namespace()


def _run_in_system_shell(shell: Any, command: str) -> None:
    """Run a ``!command`` through a pipe: IPython's way needs a terminal, which a jail lacks."""
    with subprocess.Popen(
        shell.var_expand(command, depth=1),
        shell=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        assert process.stdout
        try:
            while text := process.stdout.read(4096):
                sys.stdout.write(text)
        except BaseException:
            process.kill()
            raise
    shell.user_ns["_exit_code"] = process.returncode


def _seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed % 2**32)
    # Every generator made without a seed asks this for one.
    module.bit_generator.randbits = random.Random(seed).getrandbits


class Runtime:
    trials = Trials

    def __init__(self, shell: Any, job: Message) -> None:
        self._shell = shell
        self._namespace: Namespace = shell.user_ns
        self._folder = str(Path.cwd())
        self._process = os.getpid()
        self._labels: bool = job["labels"]
        self._seconds: float = job["cell_seconds"]
        # Python stores identifiers in this normal form.
        self._names = {unicodedata.normalize("NFKC", name): name for name in job["names"]}
        self._set_up = SetUp()
        self._rewriter = Rewriter(frozenset(self._names), self._set_up)
        self._watchdog = Watchdog()
        self._last: dict[str, tuple[object, str]] = {}
        self._bookmarks: dict[int, tuple[Namespace, dict[str, Namespace]]] = {}
        self._cleared: dict[str, Namespace] = {}
        self._error: BaseException | None = None
        self._blank_lines = 0
        self._reserve = b""
        self.bound: dict[str, bool] = {}
        self.results: dict[int, object] = {}

        guarded = job["guarded"]
        self._guard = Guard(guarded, job["sources"]) if guarded else None
        # As in Jupyter, the working folder is searched after the standard library.
        installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(installed, 0), "")
        setattr(builtins, RUNTIME, self)
        # As one of `ast_transformers`, it would have IPython walk each whole tree afterwards.
        transform = shell.transform_ast
        shell.transform_ast = lambda tree: transform(self._rewriter.visit(tree))
        hooks.apply(self._show_errors_briefly, shell)
        shell.reset = self._keeping_answers(shell.reset)
        shell._format_exception_for_storage = lambda error: {}
        plots.wanted = job["plots"]
        if job.get("unseen"):  # so no picture is drawn
            shell.display_formatter.active_types = ["text/plain"]
        hooks.students_folders.append(self._folder)
        paths.use_files(self._folder, job["files"])
        intentions.use_cells(job["sources"], shell.input_transformer_manager.transform_cell)
        random.seed(job["seed"])
        hooks.when_imported("numpy.random", lambda module: _seed_numpy(module, job["seed"]))

    def begin(self, cell: Message) -> str:
        """Start the cell's time, and return the source to run."""
        source: str = cell["source"]
        self._blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
        self._rewriter.stop_line = cell["stop_line"]
        self._error = None
        paths.use_first(cell["files"])
        # Untouched, this costs nothing; freed, it leaves room to report a MemoryError.
        with contextlib.suppress(MemoryError):
            self._reserve = self._reserve or bytes(_RESERVE_BYTES)
        self._watchdog.start(self._seconds)
        if before := cell.get("before"):
            with contextlib.suppress(Exception):
                exec(before, self._namespace)
        return colab_and_installs.mend_commands(paths.mend_literals(source))

    def finish(self, cell: Message, failed: bool) -> Message:
        """Everything about the cell but its outputs."""
        timed_out = self._watchdog.stop()
        if os.getpid() != self._process:
            os._exit(0)
        self._rewriter.stop_line = None
        failure = None
        if self._error is None and failed and (result := self._shell.last_execution_result):
            self._error = result.error_before_exec or result.error_in_exec
        if self._error is not None and (timed_out or failed):
            failure = failures.describe(self._error, self._namespace, self._blank_lines)
            self._set_up.note_missing(self._error)
        if timed_out:
            failure = {"stop_line": 0, **(failure or {}), "stop": "timeout"}
        self._error = None
        if cell["bookmark"]:
            self._bookmarks[cell["position"]] = self._copy_of_namespace(), dict(self._cleared)
        report = {
            "cell": cell["position"],
            "values": self._changed_values(),
            "axes": plots.finish(),
            "failure": failure,
            "repairs": list(hooks.repairs),
            "missing": sorted(self._set_up.missing),
            "faults": faults.take(),
        }
        hooks.repairs.clear()
        return report

    def call(self, request: Message) -> Message:
        """Call a function among the variables as they stood after an earlier cell.

        Calls come once every cell has been reported, so nothing that they do can be shown.
        """
        guard = self._guard if request["check"] else None
        if guard:
            guard.restore()
        keys = [unicodedata.normalize("NFKC", n) for n in request["variables"] or [request["name"]]]
        if guard and request["place"]:
            return self._check_in_place(guard, request, keys[: len(request["variables"])])
        variables, cleared = self._bookmarks.get(request["after"], ({}, {}))
        self._namespace.clear()
        self._namespace.update(variables)
        for key in keys:
            if variables.get(key, ...) is ...:
                self._namespace.update(cleared.get(key, {}))
        # One check must not see what another has done to a list or a table.
        own = [_copied(self._namespace.get(key, ...)) for key in keys]
        function = guard.function(request["check"], request["name"], own) if guard else own[0]
        if any(each is ... for each in own) or not callable(function):
            return {"call": request["index"], "callable": False}
        return self._result(function, request)

    def _check_in_place(self, guard: Guard, request: Message, keys: list[str]) -> Message:
        """Run a check among the variables as they are now."""
        count = len(request["arguments"])
        is_unset = any(self._namespace.get(key, ...) is ... for key in keys[count:])
        check = PlacedCheck(guard, request, self._namespace, keys[:count], keys[count:])
        report = self._result(check.run, request)
        # As after a cell, this closes the figures that it opened.
        with _discarding_text():
            self._shell.events.trigger("post_execute")
        has_failed = isinstance(report["result"], dict)
        return report | {"callable": not (is_unset and has_failed and not report["missing"])}

    def _result(self, function: Callable[..., Any], request: Message) -> Message:
        arguments = [as_argument(each) for each in request["arguments"]]
        with _discarding_text():
            try:
                self._watchdog.start(request["seconds"])
                try:
                    result = to_plain(function(*arguments), labels=self._labels)
                finally:
                    self._watchdog.stop()
            except BaseException as error:
                result = {"raised": type_name(error)}
                self._set_up.note_missing(error)
        faulty = bool(faults.take())
        report = {"result": result, "faulty": faulty, "missing": sorted(self._set_up.missing)}
        return {"call": request["index"], "callable": True, **report}

    def placeholder(self, name: str) -> None:
        self._namespace.setdefault(name, ...)

    def passes_over(self, number: int) -> bool:
        """Whether the cell may go on after the error that is being handled."""
        error = sys.exception()
        assert error is not None
        with faults.reporting("run"):
            return self._set_up.passes_over(self._rewriter.contained[number], error)
        return False

    def _keeping_answers(self, reset: Callable[..., None]) -> Callable[..., None]:
        """``reset``, setting aside each answer first, and with a function the variables it uses."""

        def keep_and_reset(*args: object, **options: object) -> None:
            before = dict(self._namespace)
            for key in self._names:
                if (value := before.get(key, ...)) is not ...:
                    self._cleared[key] = before if callable(value) else {key: value}
            reset(*args, **options)

        return keep_and_reset

    def _show_errors_briefly(self, shell: Any) -> None:
        self._publish_error = shell._showtraceback
        shell.showtraceback = self._show_error
        shell.showsyntaxerror = shell.showindentationerror = lambda *_, **__: self._show_error()

    def _show_error(self, exc_tuple: Any = None, *args: object, **options: object) -> None:
        self._reserve = b""
        kind, error, trace = exc_tuple or sys.exc_info()
        if isinstance(error, SyntaxError) and type_name(error) == "_IncompleteInputError":
            kind, error = SyntaxError, SyntaxError(*error.args)  # a bracket left open, from 3.13
        if error is not None:
            self._error = error
            # `%run` shows an error and lets the cell go on.
            self._set_up.note_missing(error)
            lines = failures.brief_traceback(self._shell, error, trace, self._folder)
            self._publish_error(kind, failures.message_of(error), lines)

    def _changed_values(self) -> Message:
        values, room = {}, MAX_DATA_BYTES
        for key, name in self._names.items():
            value = self._namespace.get(key, ...)
            if value is ...:
                value = self._cleared.get(key, {}).get(key, ...)
            if value is ...:
                self._last.pop(key, None)
                continue
            last_value, last_text = self._last.get(key, (..., ""))
            is_rebound = key in self.bound or value is not last_value
            if not is_rebound and type_name(value) in _UNCHANGING_TYPES:
                continue
            self._watchdog.start(CAPTURE_SECONDS)
            plain = to_plain(value, name, self._labels)
            self._watchdog.stop()
            text = encode(plain)
            self._last[key] = value, text
            if is_rebound or text != last_text:
                fits = len(text) <= room
                room -= len(text) * fits
                values[name] = plain if fits else {"other": type_name(value)}
        self.bound.clear()
        return values

    def _copy_of_namespace(self) -> Namespace:
        """The variables as they are now, with containers copied: later cells may change them."""
        variables = dict(self._namespace).items()
        return {name: each if name.startswith("_") else _copied(each) for name, each in variables}


class _DiscardedText(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _discarding_text() -> Iterator[None]:
    with contextlib.redirect_stdout(_DiscardedText()), contextlib.redirect_stderr(_DiscardedText()):
        yield


def _copied(value: Any) -> Any:
    """A copy of a container that is not too large; anything else as it is."""
    if type_name(value) in _COPIED_TYPES:
        with faults.reporting("run"), contextlib.suppress(MemoryError):
            if getattr(value, "nbytes", sys.getsizeof(value)) < _COPIED_BYTES:
                return copy.copy(value)
    return value
