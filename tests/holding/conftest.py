import pytest

from grader.execution.building import Wanted, build
from grader.term.environments import READY
from tests.term.conftest import engines_opened, lab, make_lab  # noqa: F401


@pytest.fixture(scope="session")
def _cache(tmp_path_factory, worker_id):
    """One for all of a run's workers, since each build takes a while."""
    base = tmp_path_factory.getbasetemp()
    return (base if worker_id == "master" else base.parent) / "cache"


@pytest.fixture(autouse=True)
def own_cache(_cache, monkeypatch):
    monkeypatch.setattr("grader.execution.environment.cache_folder", lambda: _cache)


@pytest.fixture
def previous():
    """NumPy 2.0 and pandas 2.2, which no course has until a test adds them."""
    return build("previous", Wanted((READY / "previous.txt",)))
