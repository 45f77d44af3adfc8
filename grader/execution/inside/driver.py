"""Drives a real kernel through nbclient from inside the jail, and speaks for it to the grader."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import v4

from .kernel import REPORT
from .outputs import Outputs
from .serving import Answer, serve, use_own_home
from .wire import Message

_START_SECONDS = 240
_new_notebook: Any = v4.new_notebook
_new_cell: Any = v4.new_code_cell


class _Client(NotebookClient):
    outputs: Outputs
    report: Message

    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        if msg["msg_type"] == "status":
            return super().process_message(msg, cell, cell_index)
        if msg["msg_type"] == REPORT:
            self.report = json.loads(msg["content"]["text"])
        else:
            self.outputs.add(msg["msg_type"], msg["content"])
        return None


class _ThisPython(KernelSpecManager):
    def get_kernel_spec(self, kernel_name: str, *args: Any, **options: Any) -> KernelSpec:
        command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=command, language="python")


def _manager() -> AsyncKernelManager:
    folder = Path(tempfile.gettempdir())
    manager = AsyncKernelManager(
        connection_file=str(folder / "kernel.json"), kernel_spec_manager=_ThisPython()
    )
    if sys.platform != "win32":
        manager.transport, manager.ip = "ipc", str(folder / "k")
    return manager


def start(program: str, job: Message) -> Answer:
    """Start a kernel for ``job``, and return the function that answers requests through it.

    ``program`` loads this package in a new interpreter.
    """
    client = _Client(
        _new_notebook(cells=[_new_cell()]),
        km=_manager(),
        timeout=None,
        startup_timeout=_START_SECONDS,
        iopub_timeout=_START_SECONDS,
        record_timing=False,
        allow_errors=True,
        extra_arguments=["--HistoryManager.enabled=False"],
    )
    client.reset_execution_trackers()
    client.start_new_kernel()
    client.start_new_kernel_client()

    attach = f"{program}\nfrom _fitgrade.kernel import attach\nattach(shell, {job!r})"
    client.outputs = Outputs(job["output_mb"])
    client.execute_cell(
        _new_cell(f"exec({attach!r}, {{'shell': get_ipython()}})"), 0, store_history=False
    )
    for output in client.outputs.finish({"repairs": []})["outputs"]:
        if output["output_type"] == "error":
            raise RuntimeError(f"{output['ename']} in the kernel: {output['evalue']}")

    def answer(request: Message) -> Message:
        client.report = {"broken": "the kernel sent no report"}
        try:
            client.execute_cell(_new_cell(json.dumps(request)), 0)
        except DeadKernelError:
            _die_like(client.km)
        return client.outputs.finish(client.report) if "cell" in client.report else client.report

    return answer


def _die_like(manager: Any) -> None:
    status = manager.provisioner.process.wait()
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


def main(program: str, font_cache: dict[str, str]) -> None:
    """Serve one job over the standard streams, in an interpreter started for it."""
    incoming, outgoing = os.dup(0), os.dup(1)
    with Path(os.devnull).open("r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    use_own_home(font_cache)
    serve(incoming, outgoing, lambda job: start(program, job))
