"""What every request passes: limits of size and rate, CSRF protection, and response headers."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Hashable

from flask import Blueprint, Flask, Response, abort, current_app, g, request
from flask_wtf import CSRFProtect

from fitgrade.web.access import View, check_access, current_person, signed_in
from fitgrade.web.site import current_site
from grader.intake.problems import MAX_FILE_BYTES

MAX_FORM_BYTES = 500_000
MAX_UPLOAD_BYTES = MAX_FILE_BYTES + MAX_FORM_BYTES
REQUESTS_A_MINUTE = 600
UPLOADS_AT_ONCE = 3
"""By one person. Each may hold one of the server's threads for seconds."""

POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; base-uri 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_takes_uploads: set[object] = set()


def install_guards(app: Flask) -> None:
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_FORM_BYTES,
        MAX_FORM_PARTS=200,
        WTF_CSRF_TIME_LIMIT=None,  # a page may stand open for the whole of an exam
        WTF_CSRF_SSL_STRICT=False,  # some browsers send no referrer
    )
    app.extensions.update(rates=Rates(), open_blueprints=set(), uploading={})
    # In this order, so that a stranger's body is never parsed.
    app.before_request(check_access)
    app.before_request(_check_limits)
    app.teardown_request(_end_upload)
    CSRFProtect(app)
    app.after_request(_add_headers)


def open_to_other_sites(app: Flask, blueprint: Blueprint) -> None:
    """Let other sites post to this blueprint and frame it, and let its forms post to them.

    It must then prove each request's origin itself. A view that sets its own
    ``Content-Security-Policy``, say `POLICY` and its ``frame-ancestors``, keeps it.
    """
    app.extensions["csrf"].exempt(blueprint)
    app.extensions["open_blueprints"].add(blueprint.name)


def takes_uploads(view: View) -> View:
    """The view's request may hold a file, not only a small form."""
    _takes_uploads.add(view)
    return view


def limit_rate(what: str, most: int, seconds: float, who: Hashable = None) -> None:
    """Answer 429 beyond ``most`` in ``seconds``. By person, since a class may share an address."""
    if not current_app.extensions["rates"].admits((what, who or signed_in()), most, seconds):
        abort(429)


class Rates:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._times: defaultdict[Hashable, deque[float]] = defaultdict(deque)

    def admits(self, key: Hashable, most: int, seconds: float) -> bool:
        moment = time.monotonic()
        with self._lock:
            times = self._times[key]
            while times and times[0] <= moment - seconds:
                times.popleft()
            if has_room := len(times) < most:
                times.append(moment)
            return has_room


def _check_limits() -> None:
    if current_app.view_functions.get(request.endpoint or "") in _takes_uploads:
        request.max_content_length = MAX_UPLOAD_BYTES
        new = threading.Semaphore(UPLOADS_AT_ONCE)
        turns = current_app.extensions["uploading"].setdefault(current_person(), new)
        if not turns.acquire(timeout=0.25):
            abort(429)
        g.upload_turns = turns
    if request.blueprint != "assets" and current_person():
        limit_rate("requests", REQUESTS_A_MINUTE, 60)


def _end_upload(_: BaseException | None) -> None:
    if turns := g.pop("upload_turns", None):
        turns.release()


def _add_headers(response: Response) -> Response:
    is_open = request.blueprint in current_app.extensions["open_blueprints"]
    policy = POLICY if is_open else f"{POLICY}; form-action 'self'; frame-ancestors 'none'"
    headers = _HEADERS | {"Content-Security-Policy": policy}
    if current_site().address.is_secure:
        headers["Strict-Transport-Security"] = "max-age=15552000"
    for name, value in headers.items():
        response.headers.setdefault(name, value)
    return response
