import pytest

from benchmarks.rush import run


@pytest.mark.parametrize(
    ("uploads", "seconds"), [(6, 0.3), pytest.param(300, 25, marks=pytest.mark.slow)]
)
def test_a_kill_loses_and_repeats_nothing(tmp_path, uploads, seconds):
    assert run(tmp_path / "course", uploads, seconds) == []
