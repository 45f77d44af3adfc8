"""Random terms. A failure prints its story, which `test_stories.py` can take as it is.

With `pytest -s`, a run prints how many terms reached each of the states in `states.py`.
"""

import shutil
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.term.whole_term import edit_steps, steps
from tests.term.whole_term.deliveries import DELIVERIES
from tests.term.whole_term.model import POINTS, REAL
from tests.term.whole_term.routes import ROUTES


def any_of(*choices):
    """A choice that is listed twice comes twice as often."""
    return st.sampled_from(choices)


SETTINGS = st.fixed_dictionaries(
    {
        "exam": st.booleans(),
        "counts": any_of("last", "last", "best"),
        "per_day": any_of(0.25, 0.25, 0.25, None, 0),
        "teams": any_of(False, False, True),
        "has_due": any_of(*[True] * 5, False),
        "attempts": any_of(None, None, 2),
    }
)
# Rules bite where one student has several files, so most steps are Ada's.
WHO = any_of(*["ada"] * 6, "bora", "bora", "cem", "dora")
WHAT = any_of(
    *REAL, *REAL, *POINTS, "again", "again", "on the first data", "in a teammate's notebook"
)
BY = any_of("command", "site")
THEN = any_of("regrade", "generate", "")
STEPS = [
    # How often, the step, and its arguments
    (
        14,
        steps.hand_in,
        {
            "who": WHO,
            "what": WHAT,
            "route": any_of(*ROUTES),
            "fetched": any_of(True, True, True, False),
        },
    ),
    (3, steps.fetch, {"route": any_of(*ROUTES)}),
    (4, steps.wait, {"days": any_of(2, 1, 3)}),
    (4, steps.send, {"what": any_of(*DELIVERIES)}),
    (
        3,
        steps.extend,
        {"who": WHO, "days": any_of(3, 1, 6, 0), "by": any_of("command", "site", "lms", "lms")},
    ),
    (
        3,
        steps.release,
        {"what": any_of("solutions", "feedback"), "anyway": st.booleans(), "by": BY},
    ),
    (2, steps.withdraw, {"by": BY}),
    (1, steps.excuse, {"who": WHO, "by": BY}),
    (1, steps.redraw, {"who": WHO}),
    (1, steps.choose, {"who": WHO, "kind": any_of(*REAL)}),
    (1, steps.grade_the_handouts, {}),
    (1, steps.edit_roster, {"how": any_of("join", "leave or return", "reorder"), "who": WHO}),
    (1, steps.change_id, {"who": WHO}),
    (1, steps.back_up, {}),
    (1, steps.restore, {}),
    (2, edit_steps.edit_solution, {"then": THEN}),
    (1, edit_steps.change_points, {"then": THEN}),
    (1, edit_steps.edit_statement, {}),
    (2, edit_steps.add_exercise, {}),
    (1, edit_steps.regrade, {}),
    (2, edit_steps.undo_regrade, {}),
    (1, edit_steps.upgrade, {"how": any_of("renamed", "gone")}),
]


class AnyTerm(RuleBasedStateMachine):
    def __init__(self, open_term, reached):
        super().__init__()
        self.open_term, self.reached, self.term = open_term, reached, None

    @initialize(chosen=SETTINGS)
    def start(self, chosen):
        self.term = self.open_term(**chosen)

    # One rule for all steps, since Hypothesis has no weights for rules.
    @rule(data=st.data(), row=any_of(*(n for n, row in enumerate(STEPS) for _ in range(row[0]))))
    def take_step(self, data, row):
        _, step, arguments = STEPS[row]
        step(self.term, **data.draw(st.fixed_dictionaries(arguments), label=step.__name__))

    def teardown(self):
        if self.term is not None:
            self.term.close()
            shutil.rmtree(self.term.folder)  # a long run would leave hundreds of megabytes
            self.reached.update(self.term.reached, terms=1, steps=len(self.term.story) - 1)


@pytest.mark.parametrize(
    ("terms", "length"), [(6, 20), pytest.param(150, 40, marks=pytest.mark.slow)]
)
def test_every_rule_holds_in_any_order(open_term, terms, length):
    chosen = settings(
        max_examples=terms,
        stateful_step_count=length,
        derandomize=True,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    reached = Counter()
    run_state_machine_as_test(lambda: AnyTerm(open_term, reached), settings=chosen)
    print(*(f"\n{count:5} {state}" for state, count in reached.most_common()))
