"""Requests to an LMS: private, bounded in time and size, and never redirected."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http.cookiejar import DefaultCookiePolicy
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any
from urllib.parse import urljoin

import requests
from urllib3.exceptions import HTTPError, ReadTimeoutError
from urllib3.util import parse_url

from generator.errors import UserError


class ServiceError(UserError):
    """One request failed. Others may still succeed."""


class UnavailableError(ServiceError):
    """Nothing else would get through to that host just now, either."""


@dataclass(frozen=True)
class HttpLimits:
    connect_seconds: float = 5
    silent_seconds: float = 15
    total_seconds: float = 60
    megabytes: int = 16


LIMITS = HttpLimits()


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes
    excerpt: str
    """The start of the body, on one line and without the token."""
    location: str | None
    next_page: str | None

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> int:
        """In seconds, or 0 if it does not say."""
        asked = self.headers.get("Retry-After", "")[:6]
        return int(asked) if asked.isdecimal() else 0

    @property
    def complaint(self) -> str:
        return f"{self.status} {self.excerpt[:200]}".strip()

    def json(self, what: str) -> Any:
        if not self.is_ok:
            raise ServiceError(f"The LMS refused to give {what}: {self.complaint}")
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ServiceError(f"The LMS gave something other than JSON for {what}.") from None


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Never a redirect. Even with ``allow_redirects=False``, requests would read one whole."""


class HttpClient:
    """The token goes to the origin of ``home``, and nowhere else. No cookie is kept."""

    def __init__(self, home: str, token: str = "", limits: HttpLimits = LIMITS) -> None:
        self._home, self._token, self._limits = home, token, limits
        self._session = _Session()
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self._session.headers["User-Agent"] = f"fitgrade/{version('fitgrade')}"

    def close(self) -> None:
        self._session.close()

    def is_home(self, url: str) -> bool:
        return origin(url) == origin(self._home)

    def named(self, url: str) -> str:
        """For a message. Never the whole URL, whose query may itself give access to a file."""
        return self._redacted(_server(url).removesuffix(":443"))

    def request(self, method: str, url: str, signed: bool = True, **parts: Any) -> HttpResponse:
        """``parts`` are ``headers``, ``data`` and ``files``, as requests takes them."""

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            """Always given, since without it requests would send a password from ``.netrc``."""
            if signed and self._token and self.is_home(url):
                request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        if origin(url) is None or (_server(url).startswith("http:") and not _is_local(self._home)):
            raise ServiceError(f"{self.named(url)} is not an https address, so nothing is sent")
        self._session.trust_env = not _is_local(url)  # a proxy could read plain HTTP
        timeout = self._limits.connect_seconds, self._limits.silent_seconds
        deadline = time.monotonic() + self._limits.total_seconds
        try:
            with self._session.request(
                method, url, auth=sign, stream=True, timeout=timeout, **parts
            ) as response:
                return self._read(url, response, deadline)
        # The causes are in our own words, since the library's quote the URL.
        except requests.exceptions.SSLError:
            cause = "its certificate is not trusted (see REQUESTS_CA_BUNDLE)"
        except (requests.Timeout, ReadTimeoutError):
            cause = "it did not answer in time"
        except (requests.RequestException, HTTPError, ValueError):  # the last: a bad Location
            cause = "the connection failed or was dropped"
        raise UnavailableError(f"{self.named(url)} could not be used: {cause}")

    def _read(self, url: str, response: requests.Response, deadline: float) -> HttpResponse:
        body, most = bytearray(), self._limits.megabytes
        while chunk := response.raw.read1(2**16, decode_content=True):
            body += chunk
            if len(body) > most * 2**20:
                raise ServiceError(f"{self.named(url)} sent more than {most} MB at once")
            if time.monotonic() > deadline:
                raise requests.Timeout
        start = self._redacted(body[: 2**16].decode(errors="replace"))[:2000]
        links = response.headers.get("Location"), response.links.get("next", {}).get("url")
        location, next_page = (urljoin(url, each) if each else None for each in links)
        status, excerpt = response.status_code, " ".join(start.split())
        return HttpResponse(status, response.headers, bytes(body), excerpt, location, next_page)

    def _redacted(self, text: str) -> str:
        return re.sub(re.escape(self._token), "…", text, flags=re.I) if self._token else text


def request_once(method: str, url: str, token: str = "", **parts: Any) -> HttpResponse:
    """One request on a connection of its own, so any thread may call it."""
    with closing(HttpClient(url, token, LIMITS)) as client:
        return client.request(method, url, **parts)


def origin(url: str) -> str | None:
    """``https://host:port``. ``None`` if it has a password, or is neither https nor local."""
    server = _server(url)
    is_private = server.startswith("https:") or (server.startswith("http:") and _is_local(url))
    return server if is_private and not parse_url(url).auth else None


def _server(url: str) -> str:
    """Scheme, host and port, by the parser that connects, so that the two cannot disagree."""
    try:
        parts = parse_url(url)
    except ValueError:
        return "an unreadable URL"
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{parts.host}:{port}" if parts.scheme and parts.host else "a bare path"


def _is_local(url: str) -> bool:
    host = _server(url).partition("://")[2].rpartition(":")[0]
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
