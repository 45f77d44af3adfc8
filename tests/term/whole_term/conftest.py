from itertools import count

import pytest

from tests.term.whole_term.model import Settings
from tests.term.whole_term.term import Term


@pytest.fixture
def open_term(tmp_path, warm_engine, engines_opened, monkeypatch):
    """Each call starts a term in a folder of its own. The caller closes it."""
    monkeypatch.setenv("FITGRADE_USER", "prof")
    numbers = count()

    def open_term(**settings):
        (folder := tmp_path / f"term-{next(numbers)}").mkdir()
        return Term(folder, warm_engine, Settings(**settings))

    return open_term
