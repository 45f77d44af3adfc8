"""One request to a platform: private, bounded in time and size, and never redirected."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import requests
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from fitgrade.web.address import LOOPBACK
from generator.errors import UserError

TIMEOUT_SECONDS = (5.0, 15.0)
"""To connect, and between two packets."""
MOST_SECONDS = 60
MOST_BYTES = 16 * 2**20
_USER_AGENT = f"fitgrade/{version('fitgrade')}"


class ServiceError(UserError):
    """A platform did not do what it was asked."""


class UnavailableError(ServiceError):
    """Nothing else would get through to it just now, either."""


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    next_page: str | None
    retry_after: int

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def complaint(self) -> str:
        said = " ".join(self.body[:1000].decode(errors="replace").split())[:200]
        return f"{self.status} {said}".strip()

    def json(self, what: str) -> Any:
        if not self.is_ok:
            raise ServiceError(f"The LMS refused to give {what}: {self.complaint}")
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ServiceError(f"The LMS gave something other than JSON for {what}.") from None


def origin(url: str) -> str | None:
    """``https://host:port``, or ``None`` unless it is https or on this machine."""
    try:
        parts = parse_url(url)  # the parser that connects, so that the two cannot disagree
    except ValueError:
        return None
    is_private = parts.scheme == "https" or (parts.scheme == "http" and _is_local(url))
    if not is_private or not parts.host or parts.auth:
        return None
    return f"{parts.scheme}://{parts.host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def call(
    method: str,
    url: str,
    headers: Mapping[str, str] = {},
    data: Mapping[str, str] | bytes | None = None,
    token: str | None = None,
) -> Answer:
    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Always given, or requests would put a password from ``.netrc`` in the token's place."""
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        return request

    if (host := origin(url)) is None:
        raise ServiceError("The LMS gave an address that is not https, so nothing was sent.")
    try:
        with requests.Session() as session:
            session.trust_env = not _is_local(url)  # a proxy could read plain HTTP
            session.headers.update({"User-Agent": _USER_AGENT, **headers})
            with session.request(
                method,
                url,
                data=data,
                auth=sign,
                allow_redirects=False,
                stream=True,
                timeout=TIMEOUT_SECONDS,
            ) as response:
                return _read(response, host)
    except requests.exceptions.SSLError:
        raise UnavailableError(
            f"The certificate of {host} is not trusted. See REQUESTS_CA_BUNDLE."
        ) from None
    except (requests.RequestException, HTTPError):
        raise UnavailableError(f"{host} did not answer.") from None


def _read(response: requests.Response, host: str) -> Answer:
    body, deadline = bytearray(), time.monotonic() + MOST_SECONDS
    while chunk := response.raw.read1(2**16, decode_content=True):
        body += chunk
        if len(body) > MOST_BYTES or time.monotonic() > deadline:
            raise UnavailableError(
                f"{host} sent over {MOST_BYTES >> 20} MB, or took over {MOST_SECONDS} s."
            )
    wait = response.headers.get("Retry-After", "")[:6]
    next_page = response.links.get("next", {}).get("url")
    return Answer(
        response.status_code, bytes(body), next_page, int(wait) if wait.isdecimal() else 0
    )


def _is_local(url: str) -> bool:
    return (parse_url(url).host or "").strip("[]") in LOOPBACK
