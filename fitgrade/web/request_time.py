"""When a request arrived. At a deadline it then waits for a thread, which must cost nothing."""

from datetime import datetime
from typing import Any, cast

from flask import request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from grader.course.gradebook.database import now

_KEY = "fitgrade.arrived_at"


def arrived_at() -> datetime:
    """When the last byte of the request in hand came in."""
    moment: datetime = request.environ.get(_KEY) or now()
    return moment


class _Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        self.arrived_at = now()
        return super().received(data)


class _Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        environ = super().get_environment()
        return environ | {_KEY: cast(_Parser, self.request).arrived_at}


class TimedChannel(HTTPChannel):
    """A waitress connection that notes the time."""

    parser_class = _Parser
    task_class = _Task
