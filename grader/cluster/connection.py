"""Reaching the scheduler."""

# Dask is only partly annotated.
# mypy: allow-untyped-calls

import asyncio
from contextlib import suppress

from distributed import Client, Security

from generator.errors import UserError
from grader.cluster.model import Cluster
from grader.cluster.packages import versions

CONNECT_SECONDS = 15
SILENCE_SECONDS = 60
"""After so long without an answer, a scheduler or a worker is taken for lost."""


async def connect(cluster: Cluster) -> Client:
    client = Client(
        cluster.url,
        security=_security(cluster),
        timeout=CONNECT_SECONDS,
        asynchronous=True,
        set_as_default=False,
        direct_to_workers=False,
    )
    advice = "Check the address, that the scheduler is running, and that " + (
        "its certificate and yours come from one CA." if cluster.uses_tls else "it has no TLS."
    )
    try:
        await asyncio.wait_for(client, 2 * CONNECT_SECONDS)
        advice = "Install the same fitgrade[cluster] there as here."
        # It unpacks each job, so it needs fitgrade too.
        await asyncio.wait_for(client.run_on_scheduler(versions), SILENCE_SECONDS)
    except Exception as error:
        await disconnect(client)
        raise UserError(
            f"The scheduler at {cluster.url} cannot be used ({cause(error)}). {advice}"
        ) from error
    return client


async def disconnect(client: Client) -> None:
    with suppress(Exception):
        await client.close(timeout=5)


def cause(error: BaseException) -> str:
    """An exception in a few words."""
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or (
        "no answer" if isinstance(error, TimeoutError) else type(error).__name__
    )


def _security(cluster: Cluster) -> Security:
    if not cluster.uses_tls:
        return Security()
    given = {
        "tls_ca_file": cluster.tls_ca_file,
        "tls_client_cert": cluster.tls_cert,
        "tls_client_key": cluster.tls_key,
    }
    security = Security(True, **{name: str(path) for name, path in given.items() if path})
    tls = security.get_tls_config_for_role("client")
    if not (tls["ca_file"] and tls["cert"]):
        raise UserError(
            f"TLS is required for {cluster.url}. Pass --tls-ca-file, --tls-cert and --tls-key, "
            "or set distributed.comm.tls in Dask's configuration."
        )
    try:
        security.get_connection_args("client")
    except OSError as error:
        files = (tls[part] for part in ("ca_file", "cert", "key"))
        named = ", ".join(file for file in files if file and "\n" not in file)
        raise UserError(
            f"The TLS files cannot be loaded: {named} ({cause(error)}). They must be in PEM "
            "form: the CA's certificate, your certificate, and its key."
        ) from error
    return security
