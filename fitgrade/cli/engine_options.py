"""The options of every command that runs notebooks."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import click

Command = TypeVar("Command", bound=Callable[..., object])

_TLS_FILES = {
    "--tls-key": "the private key of your certificate",
    "--tls-cert": "your certificate",
    "--tls-ca-file": "the certificate of the cluster's authority",
}


def engine_options(command: Command) -> Command:
    """Add ``engine``, ``isolation`` and ``jobs``, which are ``open_engine``'s parameters."""
    command = click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 256),
        metavar="N",
        help="How many notebooks run at once.  [default: the cores available]",
    )(command)
    command = click.option(
        "--isolation",
        type=click.Choice(["full", "none"]),
        default="full",
        show_default=True,
        help="With 'none', a notebook can read and change whatever you can.",
    )(command)
    return click.option(
        "--engine",
        type=click.Choice(["fork", "kernel"]),
        help="'fork' is fast; 'kernel' starts a Jupyter kernel for each notebook.  "
        "[default: fork on Linux, kernel elsewhere]",
    )(command)


def cluster_options(command: Command) -> Command:
    """Add ``cluster``, for ``EngineChoice``, to a command that runs a whole class."""

    @functools.wraps(command)
    def with_cluster(cluster: str | None, cluster_wait: float, **given: Any) -> object:
        files = {name: given.pop(name) for name in ("tls_ca_file", "tls_cert", "tls_key")}
        if cluster is None:
            if any(files.values()):
                raise click.UsageError("The TLS options go with --cluster ADDRESS.")
            return command(**given)
        from grader.cluster import Cluster

        return command(cluster=Cluster(cluster, wait=cluster_wait, **files), **given)

    for flag, what in _TLS_FILES.items():
        click.option(
            flag,
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help=f"For --cluster: {what}.  [default: from Dask's configuration]",
        )(with_cluster)
    click.option(
        "--cluster-wait",
        type=click.IntRange(min=0),
        default=30,
        show_default=True,
        metavar="SECONDS",
        help="How long to wait while the cluster has no usable worker.",
    )(with_cluster)
    click.option(
        "--cluster",
        metavar="ADDRESS",
        help="Run the notebooks on the workers of this Dask scheduler, such as tls://HOST:8786. "
        "They are still marked here.",
    )(with_cluster)
    return cast(Command, with_cluster)
