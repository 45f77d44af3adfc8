import pytest

from tests.support import ROOT


@pytest.fixture(autouse=True)
def commands_find_the_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
