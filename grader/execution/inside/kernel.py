"""The ``kernel`` engine's part inside the real kernel, whose requests it unwraps."""

import asyncio
import contextlib
import json
import sys
from typing import Any

from .faults import broken
from .runtime import Runtime, prepare
from .wire import Message, encode

REPORT = "fitgrade_report"


def attach(shell: Any, job: Message) -> None:
    kernel, decode = shell.kernel, json.JSONDecoder().decode
    execute = kernel.do_execute
    prepare(shell)
    runtime = Runtime(shell, job)

    async def answer(request: Message, options: Message) -> Message:
        if "arguments" in request:
            return runtime.call(request)
        failed = True
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            failed = (await execute(runtime.begin(request), **options))["status"] != "ok"
        return runtime.finish(request, failed)

    async def do_execute(code: str, **options: Any) -> Any:
        try:
            text = encode(await answer(decode(code), options))
        except Exception as error:
            text = encode(broken(error))
        for stream in streams:
            stream.flush()
        kernel.send_response(kernel.iopub_socket, REPORT, {"text": text})
        return {"status": "ok"}

    streams = sys.stdout, sys.stderr
    kernel.do_execute = do_execute
