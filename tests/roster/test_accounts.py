"""Which student an outside account is. The people are invented."""

import pytest

from grader.roster import Student
from grader.roster.accounts import AccountMatcher

ADA = Student("007", "Ada Invented", "home@x.invalid", aliases={"username": "ada"})
BORA = Student("008", "Bora Invented", "home@x.invalid")
CAN = Student("009", "Can Uydurma", "can@x.invalid")


@pytest.mark.parametrize(
    ("account", "official", "student", "doubt"),
    [
        (Student("ADA"), False, ADA, ""),
        (Student("", "Ada Invented"), False, None, ""),
        (Student("008", email="home@x.invalid"), True, BORA, ""),
        (Student("", "Ada Invented", "home@x.invalid"), False, None, "several students"),
        (Student("007", email="can@x.invalid"), False, None, "several students"),
        (Student("1", email="can@x.invalid"), False, CAN, ""),
        (Student("1", email="can@x.invalid"), True, None, "has the id 1"),
        (Student("007", aliases={"username": "new"}), True, None, "username new, not ada"),
        (Student("009", "New Name"), True, None, "has the name New Name"),
        (Student("009", "New Name", "can@x.invalid"), True, CAN, ""),
        (Student("009", "New Name", "can@x.invalid"), False, None, "has the name New Name"),
    ],
)
def test_one_student_or_the_doubt(account, official, student, doubt):
    match = AccountMatcher([ADA, BORA, CAN]).match(account, official=official)
    assert match.student == student
    assert doubt in match.doubt and bool(doubt) == bool(match.doubt)
