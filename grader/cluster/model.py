"""Which cluster to use, and what each of its workers is asked for. Nothing here needs Dask."""

import ipaddress
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from generator.errors import UserError
from grader.execution.model import EngineName

_USUAL_PORT = 8786


@dataclass(frozen=True)
class Cluster:
    """A Dask scheduler. TLS files that are left out come from Dask's own configuration."""

    address: str
    tls_ca_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    wait: float = 30
    """For how many seconds there may be no usable worker."""

    def __post_init__(self) -> None:
        if not is_private(self.url):
            raise UserError(
                f"{self.address} is not on loopback, so TLS is required: anyone on the network "
                "could read the notebooks and change their results. Start the cluster with TLS, "
                "and pass its tls:// address with --tls-ca-file, --tls-cert and --tls-key."
            )
        if self._has_tls_files and not self.uses_tls:
            raise UserError(f"{self.address} would not use the TLS files. Begin it with tls://.")

    @property
    def url(self) -> str:
        """The address in full. It is put together anew, so that Dask reads what was checked."""
        try:
            parts = urlsplit(self.address if "://" in self.address else f"//{self.address}")
            host, port = parts.hostname, parts.port or _USUAL_PORT
            if not host or parts.scheme not in ("", "tcp", "tls") or parts.path.strip("/"):
                raise ValueError
        except ValueError:
            raise UserError(
                f"{self.address!r} is not a scheduler's address. Write it as tls://HOST:PORT, "
                "or as tcp://127.0.0.1:PORT on this machine."
            ) from None
        scheme = parts.scheme or ("tls" if self._has_tls_files or not _is_loopback(host) else "tcp")
        return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"

    @property
    def uses_tls(self) -> bool:
        return self.url.startswith("tls://")

    @property
    def _has_tls_files(self) -> bool:
        return any((self.tls_ca_file, self.tls_cert, self.tls_key))


@dataclass(frozen=True)
class Order:
    """The engine that each worker keeps for one command."""

    engine: EngineName | None = None
    hidden: tuple[str, ...] = ()
    """The instructor's folders, in case a worker shares their file system."""
    preload: tuple[str, ...] = ()
    lease_seconds: float = 120
    """A worker closes the engine if it hears nothing for so long, as when the command is killed."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def is_private(url: str) -> bool:
    """Whether what is sent there is encrypted or stays on one machine. No name is looked up."""
    parts = urlsplit(url)
    return parts.scheme == "tls" or _is_loopback(parts.hostname or "")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
