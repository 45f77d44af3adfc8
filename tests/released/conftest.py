import pytest

from tests.released.stored import WAYS, unpack
from tests.term.conftest import engines_opened as engines_opened


@pytest.fixture(params=WAYS)
def root(request, tmp_path, engines_opened):
    return unpack(request.param, tmp_path)
