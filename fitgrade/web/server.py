"""Running the site: one process, on waitress."""

import ctypes
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import NoReturn

from waitress.server import BaseWSGIServer, create_server

from fitgrade.web.address import LOOPBACK, Address
from fitgrade.web.app import create_app
from fitgrade.web.guards import MAX_UPLOAD_BYTES
from fitgrade.web.links import make_link, remember_address
from fitgrade.web.people import Person
from fitgrade.web.request_time import TimedChannel
from fitgrade.web.site import Site
from generator.errors import UserError
from grader.course import Course
from grader.formats.html import warm_up
from grader.limits import end_helpers, renew_helpers
from grader.pipeline import EngineChoice, batch_imports

FIRST_LINK_LIFETIME = timedelta(hours=1)
"""Short, since what a server prints often ends up in a log."""
THREADS = 16
_M_ARENA_MAX = -8
USUAL_STACK = (
    *("numpy", "pandas", "matplotlib.pyplot", "lmfit.models"),
    *("scipy.optimize", "scipy.stats", "statsmodels.api", "statsmodels.formula.api"),
)


def serve(
    course: Course,
    host: str,
    port: int,
    url: str | None,
    using: EngineChoice,
    instructor: str,
    ready: Callable[[Site, str], None],
) -> None:
    """Until interrupted. ``ready`` is given the site and the instructor's link."""
    if url is None and host not in LOOPBACK:
        raise UserError(
            f"With --host {host}, also give --url: the address that people will type, such as "
            "https://grades.example.edu."
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue is usual at a deadline
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with _listen(host, port) as listener:
        local = f"[{host}]" if ":" in host else host
        address = Address.parse(url or f"http://{local}:{listener.getsockname()[1]}")
        with using.open([course.root], _course_imports(course)) as engine:
            site = Site(course.root, address, engine)
            app = create_app(site)
            warm_up()
            site.assignments()
            _keep_memory_flat()
            renew_helpers()  # while there is one thread
            server = create_server(
                app,
                sockets=[listener],
                threads=THREADS,
                connection_limit=500,
                asyncore_use_poll=True,
                # Some room above the limit, so that a file a little too large gets our own words.
                max_request_body_size=2 * MAX_UPLOAD_BYTES,
                max_request_header_size=32_768,
                ident="fitgrade",
            )
            assert isinstance(server, BaseWSGIServer)  # one socket was given
            server.channel_class = TimedChannel
            remember_address(site.database, address)
            person = Person("instructor", instructor)
            for each in (signal.SIGINT, signal.SIGTERM):
                signal.signal(each, lambda *_: _stop(site))
            with site.workers.running():
                ready(site, make_link(site.database, address, person, FIRST_LINK_LIFETIME))
                server.run()


def _keep_memory_flat() -> None:
    """Have the memory of large uploads and pages used again soon. Call before threads start."""
    # A rendered page is held by a cycle of few objects, however large the notebook in it.
    gc.freeze()
    gc.set_threshold(2_000, 5, 5)
    if sys.platform == "linux":
        with suppress(AttributeError):  # glibc would keep a heap for each thread
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _stop(site: Site) -> NoReturn:
    """Threads that wait for a helper would hold up the end."""
    site.workers.stopping.set()
    end_helpers()
    sys.exit()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from None


def _course_imports(course: Course) -> set[str]:
    """The usual stack, and what this class has imported so far."""
    modules = set(USUAL_STACK)
    for name in course.assignment_names():
        with suppress(UserError):  # the site tells the staff
            stored = course.gradebook.submissions.all(name)
            modules |= batch_imports(course.assignment(name), stored[-10:])
    return modules
