"""NIST's certified values, and the digits that other libraries reach on the same sets."""

import pytest

from tests.stats import nist

pytestmark = pytest.mark.skipif(not nist.FOLDER.is_dir(), reason="../shared/data/nist is absent")


def assert_ours_lead(scores, at_least):
    ours = scores.pop(nist.OURS)
    for rival, theirs in {"required": at_least, **scores}.items():
        assert all(a >= b for a, b in zip(ours, theirs, strict=True)), (ours, rival, theirs)


def test_every_set_is_read():
    tested = [name for kind in nist.MOST_DIGITS for name in nist.names(kind)]
    assert sorted(tested) == sorted(path.stem for path in nist.FOLDER.rglob("*.dat"))
    assert nist.names("nonlinear") == sorted(nist.MODELS)


@pytest.mark.parametrize("name", nist.names("linear"))
def test_linear(name):
    assert_ours_lead(nist.linear(name), (14, 14, 14))


@pytest.mark.parametrize("name", nist.names("anova"))
def test_anova(name):
    assert_ours_lead(nist.anova(name), (14,))


@pytest.mark.parametrize("start", [1, 2])
@pytest.mark.parametrize("name", nist.names("nonlinear"))
def test_nonlinear(name, start):
    scores = nist.nonlinear(name, start)
    if name != "Lanczos1":
        assert_ours_lead(scores, (6, 6, 9))
        return
    # Its residuals are 1e-13, so past two digits its errors are the rounding of the model itself.
    assert min(scores[nist.OURS][1:]) >= 2
    assert_ours_lead({library: score[:1] for library, score in scores.items()}, (10,))


@pytest.mark.parametrize(
    ("found", "certified", "expected"),
    [
        ([1.0002, 2.0], [1.0, 2.0], 3),
        ([2000.0], [2000.0], 14),
        ([3e-9], [0.0], 8),
        ([-1.0], [1.0], 0),
        ([float("nan"), 1.0], [1.0, 1.0], 0),
    ],
)
def test_digits_are_those_of_the_worst_value_rounded_down(found, certified, expected):
    assert nist.digits(found, certified, 14) == expected
