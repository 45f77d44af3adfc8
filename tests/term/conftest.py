from contextlib import nullcontext

import pytest

from grader.pipeline import EngineChoice
from tests.term.lab import Lab


@pytest.fixture
def engines_opened(warm_engine, monkeypatch):
    """Commands get the shared engine. The list grows each time that one asks for an engine."""
    opened = []

    def open_shared(*_):
        opened.append(warm_engine)
        return nullcontext(warm_engine)

    monkeypatch.setattr(EngineChoice, "open", open_shared)
    return opened


@pytest.fixture
def make_lab(tmp_path, warm_engine, engines_opened, monkeypatch):
    monkeypatch.setenv("FITGRADE_USER", "prof")
    return lambda settings="", essay=False: Lab(tmp_path / "course", warm_engine, settings, essay)


@pytest.fixture
def lab(make_lab):
    return make_lab()
