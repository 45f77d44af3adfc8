"""Fixtures of the tests of the LMS routes."""

from contextlib import nullcontext

import pytest

from grader.pipeline import EngineChoice


@pytest.fixture
def engine(warm_engine, monkeypatch):
    """`fitgrade grade` uses the tests' one engine, and starts none of its own."""
    monkeypatch.setattr(EngineChoice, "open", lambda *_: nullcontext(warm_engine))
