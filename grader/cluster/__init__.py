"""Running notebooks on Dask workers. docs/cluster.md says what travels, and who is refused."""

from contextlib import AbstractContextManager
from importlib.util import find_spec

from generator.errors import UserError
from grader.cluster.model import Cluster, Order
from grader.execution.model import Engine

__all__ = ["Cluster", "Order", "open_cluster"]


def open_cluster(
    cluster: Cluster, order: Order, jobs: int | None = None
) -> AbstractContextManager[Engine]:
    """An engine with at least one usable worker. Losing the cluster raises ``UserError`` here."""
    if find_spec("distributed") is None:
        raise UserError(
            "--cluster needs Dask, which is not installed. Run `pip install '.[cluster]'` in your "
            "clone of fitgrade, here and on the cluster."
        )
    from grader.cluster.engine import cluster_engine

    return cluster_engine(cluster, order, jobs)
