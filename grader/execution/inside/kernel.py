"""The ``kernel`` engine's part inside the real kernel, whose requests it unwraps."""

import json
import sys
from typing import Any

from .runtime import Runtime, prepare
from .wire import Message, encode

REPORT = "fitgrade_report"


def attach(shell: Any, job: Message) -> None:
    kernel, decode = shell.kernel, json.JSONDecoder().decode
    execute = kernel.do_execute
    prepare(shell)
    runtime = Runtime(shell, job)

    async def do_execute(code: str, **options: Any) -> Any:
        request = decode(code)
        reply = {"status": "ok"}
        if "arguments" in request:
            report = runtime.call(request)
        else:
            try:
                failed = (await execute(runtime.begin(request), **options))["status"] != "ok"
            except BaseException:
                failed = True
            report = runtime.finish(request, failed)
        for stream in streams:
            stream.flush()
        kernel.send_response(kernel.iopub_socket, REPORT, {"text": encode(report)})
        return reply

    streams = sys.stdout, sys.stderr
    kernel.do_execute = do_execute
