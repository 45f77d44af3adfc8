"""HTTP to Canvas. The token goes to Canvas's own origin and nowhere else."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from http.cookiejar import DefaultCookiePolicy
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any
from urllib.parse import urljoin

import requests
from urllib3.util import parse_url

from generator.errors import UserError

TOKEN_VARIABLE = "CANVAS_TOKEN"
TIMEOUT_SECONDS = (10.0, 60.0)
"""To connect, and between two packets."""
WAITS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
LONGEST_WAIT = 120
MOST_REDIRECTS = 5
MOST_PAGES = 2_000
MOST_BYTES = 64 * 2**20
_RETRIES_OF_FAULTS = 2

Origin = tuple[str, str, int]
Form = Mapping[str, str | list[str]]


class RefusedError(UserError):
    """One request was refused. Those for other students may still succeed."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_page: str | None

    @property
    def location(self) -> str | None:
        return self.headers.get("Location") if 300 <= self.status < 400 else None

    @property
    def is_throttled(self) -> bool:
        return self.status == 429 or (self.status == 403 and b"Rate Limit Exceeded" in self.body)


class Client:
    def __init__(self, address: str, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(
                f"{TOKEN_VARIABLE} is not set, or holds more than a token. Make one in Canvas "
                "under Account, Settings, New Access Token, and put it in that variable."
            )
        self._address, self._token, self._origin = address, token, _origin(address)
        self._is_local = _is_loopback(self._origin[1])
        self._check_private(address)
        self._session = requests.Session()
        self._session.trust_env = not self._is_local  # a proxy could read plain HTTP
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self._session.headers["User-Agent"] = f"fitgrade/{version('fitgrade')}"

    def close(self) -> None:
        self._session.close()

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
        confirmation = reply.location or (None if reply.body else reply.headers.get("Location"))
        return self.get(urljoin(url, confirmation)) if confirmation else self._json(reply)

    def _follow(self, path: str, leaves_canvas: bool) -> Reply:
        url = urljoin(self._address, path)
        for _ in range(MOST_REDIRECTS + 1):
            if not leaves_canvas and _origin(url) != self._origin:
                raise UserError(
                    f"Canvas points to another address, {self._named(url)}, which is not given the "
                    "token. If that is where Canvas is, mend `canvas_url` in course.toml."
                )
            reply = self._request("GET", url)
            if reply.location is None:
                return reply
            url = urljoin(url, reply.location)
        raise RefusedError("Canvas redirects without end")

    def _request(self, method: str, url: str, signed: bool = True, **body: Any) -> Reply:
        self._check_private(url)
        is_canvas = _origin(url) == self._origin
        for tries, wait in enumerate((*WAITS, None)):
            may_repeat = method == "GET" and tries < _RETRIES_OF_FAULTS
            try:
                reply = self._once(method, url, signed and is_canvas, body)
            except (requests.RequestException, ValueError) as error:  # the latter: a bad Location
                if not may_repeat:
                    raise self._lost(url, _cause(error)) from None
            else:
                if wait is None or not (reply.is_throttled or (may_repeat and reply.status >= 500)):
                    break
                asked = reply.headers.get("Retry-After", "")
                wait = min(float(asked), LONGEST_WAIT) if asked.isdecimal() else wait
            time.sleep(wait or 0)
        return self._accepted(reply, url, is_canvas)

    def _once(self, method: str, url: str, signed: bool, body: Mapping[str, Any]) -> Reply:
        with self._session.request(
            method,
            url,
            auth=self._signature(signed),
            allow_redirects=False,
            stream=True,
            timeout=TIMEOUT_SECONDS,
            **body,
        ) as response:
            content = bytearray()
            for chunk in response.iter_content(2**16):
                content += chunk
                if len(content) > MOST_BYTES:
                    raise RefusedError(f"Canvas sent more than {MOST_BYTES >> 20} MB at once")
            next_page = response.links.get("next", {}).get("url")
            return Reply(response.status_code, response.headers, bytes(content), next_page)

    def _signature(
        self, signed: bool
    ) -> Callable[[requests.PreparedRequest], requests.PreparedRequest]:
        """Always given, since without one requests would send a password from ``.netrc``."""

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if signed:
                request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        return sign

    def _accepted(self, reply: Reply, url: str, is_canvas: bool) -> Reply:
        if reply.is_throttled:
            raise self._lost(url, "it keeps saying that there are too many requests")
        if reply.status >= 500:
            raise self._lost(url, f"it answered {reply.status}")
        if is_canvas and reply.status == 401 and "WWW-Authenticate" in reply.headers:
            raise UserError(
                f"Canvas does not accept the token in {TOKEN_VARIABLE}: it is wrong or has "
                "expired. Make a new one under Account, Settings."
            )
        if reply.status >= 400:
            who = "Canvas" if is_canvas else self._named(url)
            raise RefusedError(f"{who} refused ({reply.status}{self._complaint(reply)})")
        return reply

    def _json(self, reply: Reply) -> Any:
        try:
            return json.loads(reply.body)
        except (ValueError, RecursionError):
            raise UserError(
                f"{self._named(self._address)} does not answer as Canvas's API does. "
                "Check `canvas_url` in course.toml."
            ) from None

    def _complaint(self, reply: Reply) -> str:
        text = reply.body[:2000].decode(errors="replace")
        found = re.search(r'"(?:message|error)": *"([^"]+)"', text)
        return f": {self._redacted(found[1])[:200]}" if found else ""

    def _lost(self, url: str, cause: str) -> UserError:
        return UserError(
            f"Stopped, as {self._named(url)} could not be used: {cause}. Run the command again: "
            "it goes on where it stopped, and repeats nothing."
        )

    def _check_private(self, url: str) -> None:
        scheme, host, _ = _origin(url)
        if scheme != "https" and not (scheme == "http" and self._is_local and _is_loopback(host)):
            raise RefusedError(f"{self._named(url)} is not an https address, so nothing is sent")

    def _named(self, url: str) -> str:
        """Never the whole URL, whose query may itself give access to a file."""
        return self._redacted("{}://{}:{}".format(*_origin(url)).removesuffix(":443"))

    def _redacted(self, text: str) -> str:
        return re.sub(re.escape(self._token), "…", text, flags=re.IGNORECASE)


def _origin(url: str) -> Origin:
    """By the parser that makes the connection, so that the two cannot disagree."""
    try:
        parts = parse_url(url)
    except ValueError:
        return "", "", 0
    scheme = parts.scheme or ""
    return scheme, parts.host or "", parts.port or (443 if scheme == "https" else 80)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _cause(error: Exception) -> str:
    """In our own words, since the library's quote the URL."""
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted (see REQUESTS_CA_BUNDLE)"
    if isinstance(error, requests.Timeout):
        return "it did not answer in time"
    return "the connection failed or was dropped"
