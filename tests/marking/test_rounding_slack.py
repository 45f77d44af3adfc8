"""How much of an answer the rounding of an earlier, wrong one may explain: 5 %.

The student reports a wrong ``total`` of 105, which stands for anything from 104.5 to 105.5. So
``rest = total - part`` may be 0.5 from ``105 - part``, and that is a share ``0.5 / (105 - part)``.
"""

import pytest

from generator.drawing import practice_task
from tests.support import filled, handout, run_and_assess, verdicts, write_exercise

SOLUTION = """
@given
def n(rng):
    return 100

@answer
def total(n):
    return n + 83.25

@answer
def rest(total):
    return total - %s
"""


@pytest.mark.parametrize(
    ("part", "rest", "verdict"),
    [
        pytest.param(55, 50.4, "carried", id="0.5 is 1.0% of 50"),
        pytest.param(94, 11.4, "carried", id="0.5 is 4.5% of 11"),
        pytest.param(94, 10.6, "carried", id="likewise below"),
        pytest.param(116, -10.6, "carried", id="likewise for a negative answer"),
        pytest.param(94, 11.6, "wrong", id="0.6 is more than rounding explains"),
        pytest.param(96, 9.4, "wrong", id="0.5 is 5.6% of 9"),
        pytest.param(104, 1.4, "wrong", id="0.5 is 50% of 1"),
        pytest.param(104, 1, "carried", id="what follows exactly needs no slack"),
    ],
)
def test_rounding_explains_at_most_a_twentieth(warm_engine, tmp_path, part, rest, verdict):
    statement = '# Rest\n\n{{ n }}\n\n{{ ask("total", "rest") }}'
    task = practice_task(write_exercise(tmp_path, "rest", SOLUTION % part, statement), "1")
    cells = filled(handout([task]), {"rest": f"total = 210 / 2; rest = {4 * rest} / 4"})
    marked = verdicts(run_and_assess(warm_engine, [task], cells))
    assert marked == {"total": "wrong", "rest": verdict}
