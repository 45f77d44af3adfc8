"""Canvas's API over HTTP: its pages, redirects, uploads, and when to try again."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urljoin

from fitgrade.lms.http import HttpClient, HttpLimits, HttpResponse, ServiceError, UnavailableError
from generator.errors import UserError

TOKEN_VARIABLE = "CANVAS_TOKEN"
LIMITS = HttpLimits(connect_seconds=10, silent_seconds=60, total_seconds=1800, megabytes=64)
WAITS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
LONGEST_WAIT = 120
MOST_REDIRECTS = 5
MOST_PAGES = 2_000
_RETRIES_OF_FAULTS = 2

Form = Mapping[str, str | list[str]]


class Client:
    """Raises `ServiceError` when one request is refused, and `UserError` when all would be."""

    def __init__(self, address: str, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(
                f"{TOKEN_VARIABLE} is not set, or holds more than a token. Make one in Canvas "
                "under Account, Settings, New Access Token, and put it in that variable."
            )
        self._address, self._http = address, HttpClient(address, token, LIMITS)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str) -> Any:
        return self._json(self._follow(path, leaves_canvas=False))

    def pages(self, path: str) -> Iterator[Any]:
        """Every item of a list."""
        url = f"{path}{'&' if '?' in path else '?'}per_page=100"
        seen: set[str] = set()
        while url not in seen and len(seen) < MOST_PAGES:
            seen.add(url)
            reply = self._follow(url, leaves_canvas=False)
            items = self._json(reply)
            yield from items if isinstance(items, list) else [None]
            if reply.next_page is None:
                return
            url = reply.next_page
        raise UserError("Canvas's list of pages does not end. Try again later.")

    def send(self, method: str, path: str, form: Form) -> Any:
        """A change. It is sent again only when Canvas has said that it was not made."""
        return self._json(self._request(method, urljoin(self._address, path), data=form))

    def download(self, url: str) -> bytes:
        return self._follow(url, leaves_canvas=True).body

    def upload(self, url: str, form: Form, name: str, content: bytes) -> Any:
        """The second and third of Canvas's three steps. Returns what Canvas says of the file."""
        reply = self._request("POST", url, signed=False, data=form, files={"file": (name, content)})
        if reply.location and not (reply.is_ok and reply.body):
            return self.get(reply.location)
        return self._json(reply)

    def _follow(self, path: str, leaves_canvas: bool) -> HttpResponse:
        url = urljoin(self._address, path)
        for _ in range(MOST_REDIRECTS + 1):
            if not leaves_canvas and not self._http.is_home(url):
                raise UserError(
                    f"Canvas points to another address, {self._http.named(url)}, which is not "
                    "given the token. If that is where Canvas is, mend `canvas_url` in course.toml."
                )
            reply = self._request("GET", url)
            if reply.is_ok or reply.location is None:
                return reply
            url = reply.location
        raise ServiceError("Canvas redirects without end")

    def _request(self, method: str, url: str, **parts: Any) -> HttpResponse:
        for tries, wait in enumerate((*WAITS, None)):
            may_repeat = method == "GET" and tries < _RETRIES_OF_FAULTS
            try:
                reply = self._http.request(method, url, **parts)
            except UnavailableError as error:
                if not may_repeat:
                    raise _stopped(str(error)) from None
            else:
                will_pass = _is_throttled(reply) or (may_repeat and reply.status >= 500)
                if wait is None or not will_pass:
                    break
                wait = min(reply.retry_after, LONGEST_WAIT) or wait
            time.sleep(wait or 0)
        return self._accepted(reply, url)

    def _accepted(self, reply: HttpResponse, url: str) -> HttpResponse:
        is_canvas, host = self._http.is_home(url), self._http.named(url)
        if _is_throttled(reply):
            raise _stopped(f"{host} keeps saying that there are too many requests")
        if reply.status >= 500:
            raise _stopped(f"{host} answered {reply.status}")
        if is_canvas and reply.status == 401 and "WWW-Authenticate" in reply.headers:
            raise UserError(
                f"Canvas does not accept the token in {TOKEN_VARIABLE}: it is wrong or has "
                "expired. Make a new one under Account, Settings."
            )
        if reply.status >= 400:
            found = re.search(r'"(?:message|error)": *"([^"]+)"', reply.excerpt)
            said = f": {found[1][:200]}" if found else ""
            raise ServiceError(f"{'Canvas' if is_canvas else host} refused ({reply.status}{said})")
        return reply

    def _json(self, reply: HttpResponse) -> Any:
        try:
            return reply.json("its API")
        except ServiceError:
            raise UserError(
                f"{self._http.named(self._address)} does not answer as Canvas's API does. "
                "Check `canvas_url` in course.toml."
            ) from None


def _is_throttled(reply: HttpResponse) -> bool:
    return reply.status == 429 or (reply.status == 403 and b"Rate Limit Exceeded" in reply.body)


def _stopped(cause: str) -> UserError:
    return UserError(
        f"Stopped, as {cause}. Run the command again: it goes on where it stopped, and repeats "
        "nothing."
    )
