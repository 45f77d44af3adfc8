"""Where people reach the site, which behind a proxy is not where it listens."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from generator.errors import UserError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    """With its port, unless that is the usual one."""

    @classmethod
    def parse(cls, url: str) -> "Address":
        problem = UserError(
            f"{url!r} is not a site's address. Give one such as https://grades.example.edu, with "
            "no path: each course needs a host name of its own."
        )
        try:
            parts = urlsplit(url.strip().lower())
            usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
        except (ValueError, KeyError):
            raise problem from None
        extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
        if extras or not parts.hostname or not parts.netloc.isascii():
            raise problem
        return cls(parts.scheme, parts.netloc.rpartition(":")[0] if usual else parts.netloc)

    @property
    def url(self) -> str:
        """With no slash at its end."""
        return f"{self.scheme}://{self.host}"

    @property
    def is_secure(self) -> bool:
        return self.scheme == "https"

    @property
    def is_local(self) -> bool:
        return _name(self.host) in LOOPBACK


def behind(address: Address, application: WSGIApplication) -> WSGIApplication:
    """Refuse other hosts, and have every request seem to be for ``address``.

    So ``url_for(..., _external=True)`` is right behind any proxy, and no header is trusted.
    """

    def checked(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if _name(environ.get("HTTP_HOST", "")) not in (_name(address.host), *LOOPBACK):
            start_response("400 Bad Request", [("Content-Type", "text/plain; charset=utf-8")])
            return [b"This site has another address. See `fitgrade serve --url`.\n"]
        environ.update({"HTTP_HOST": address.host, "wsgi.url_scheme": address.scheme})
        return application(environ, start_response)

    return checked


def _name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
