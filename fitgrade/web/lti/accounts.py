"""Which student an LMS account is. Once linked, only the LMS's own id for it counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fitgrade.web.lti.members import Member
from generator.errors import UserError
from grader.course import Course
from grader.course.gradebook.access import Person, Tokens
from grader.course.gradebook.database import Database
from grader.course.gradebook.lti.accounts import LmsAccount, LmsAccounts
from grader.course.gradebook.lti.contexts import Context
from grader.roster import Student
from grader.roster.accounts import AccountMatcher
from grader.roster.merging import identifiers

UNKNOWN = "no id of theirs is in roster.csv"


def real_students(course: Course) -> list[Student]:
    """Not the sample roster's, whose ids a real student may happen to have."""
    return [each for each in course.students if not each.email.endswith("@example.invalid")]


def link_known(
    course: Course, context: Context, members: Sequence[Member], *, by_email: bool = False
) -> dict[str, str]:
    """Link each member who is surely one student of the roster. Returns the doubts on the rest."""
    store, matcher = LmsAccounts(course.gradebook.database), AccountMatcher(real_students(course))
    people = {member: member.as_student(with_email=by_email) for member in members}
    matches = {member: matcher.match(person) for member, person in people.items()}
    claims = {m: {*identifiers(people[m]), *(s.key for s in matches[m].candidates)} for m in people}
    uses = Counter(claim for theirs in claims.values() for claim in theirs)
    doubts = {}
    with store.database.transaction():
        settled = {each.subject for each in store.within(context) if each.student or each.role}
        for member in (each for each in members if each.subject not in settled):
            student, doubt = matches[member].student, matches[member].doubt or UNKNOWN
            if member.is_test:
                student, doubt = None, "this is the LMS's test student"
            elif any(uses[claim] > 1 for claim in claims[member]):
                student, doubt = None, "another account in the LMS has the same id"
            elif student and (rival := store.rival(context, member.subject, student.key)):
                doubt, student = f"{student.id} is linked to another account, {rival.label}", None
            record(store, context, member, student, doubt)
            if student is None:
                doubts[member.subject] = doubt
    return doubts


def record(
    store: LmsAccounts,
    context: Context,
    member: Member,
    student: Student | None,
    doubt: str = "",
    *,
    was_listed: bool = True,
) -> None:
    """Store the link or the doubt. An account that is linked, or is a teacher's, stays as it is."""
    with store.database.transaction():
        known = store.of(context, member.subject) or LmsAccount(context.id, member.subject, "")
        if known.student or known.role:
            return
        key, doubt = (student.key, "") if student else (None, doubt)
        store.save(
            replace(known, label=member.label, student=key, doubt=doubt, was_listed=was_listed)
        )


def link_by_hand(database: Database, number: int, student: Student) -> str:
    """It takes the place of the student's other account, if any. Returns the account's label."""
    store = LmsAccounts(database)
    with database.transaction():
        if (account := store.get(number)) is None:
            raise UserError(f"There is no account {number}. `fitgrade lti accounts` lists them.")
        doubt = f"{student.id} was linked to another account"
        for other in store.linked_to(student.key):
            if other.context == account.context:
                store.save(replace(other, student=None, doubt=doubt))
        linked = replace(account, student=student.key, doubt="", was_listed=True)
        store.save(replace(linked, given_role=None, taken_for=None))
        Tokens(database, "sessions").end_all(Person("student", student.key))
        Tokens(database, "sessions").end_all(Person("student", account.student or ""))
        if account.role:
            Tokens(database, "sessions").end_all(Person(account.role, account.label))
    return account.label
