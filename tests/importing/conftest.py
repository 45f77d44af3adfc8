import pytest

from tests.importing.masters import Desk
from tests.term.conftest import engines_opened as engines_opened


@pytest.fixture
def desk(tmp_path, warm_engine, engines_opened):
    return Desk(tmp_path, warm_engine)
