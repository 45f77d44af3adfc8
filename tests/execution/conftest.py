import sys

import pytest

from grader.execution import open_engine

STACK = ("matplotlib.pyplot", "scipy.stats", "pandas", "lmfit", "astropy.table", "astropy.io.ascii")


@pytest.fixture(scope="session")
def fork():
    if sys.platform != "linux":
        pytest.skip("the fork engine needs Linux")
    with open_engine("fork", jobs=2, preload=STACK) as engine:
        yield engine


@pytest.fixture(scope="session")
def bare(fork):
    """The same engine with nothing preloaded."""
    with open_engine("fork", jobs=2) as engine:
        yield engine
