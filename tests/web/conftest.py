from functools import partial

import pytest

from tests.web.sites import School


@pytest.fixture
def open_school(tmp_path, warm_engine):
    return partial(School.open, tmp_path / "course", warm_engine)


@pytest.fixture
def school(open_school):
    return open_school()
