"""The rulebook. Every route asks it, and none has a rule of its own.

`Standing.of` answers for one student, one assignment and one moment: what counts, what they may
see, whether they may hand in, and what that would cost. It is worked out afresh each time, from
the stored marks, the journal and today's settings.
"""

from grader.policy.disclosure import Disclosure, released
from grader.policy.grades import grade_of, grades, is_stale
from grader.policy.model import Attempt, Grade
from grader.policy.standing import Standing, standings

__all__ = [
    "Attempt",
    "Disclosure",
    "Grade",
    "Standing",
    "grade_of",
    "grades",
    "is_stale",
    "released",
    "standings",
]
