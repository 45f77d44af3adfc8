"""Which student an LMS account is. Once linked, only the LMS's own id for it counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from fitgrade.web.lti.contexts import Context
from fitgrade.web.lti.members import Member
from generator.errors import UserError
from grader.course import Course
from grader.course.gradebook.database import Database
from grader.formats.spreadsheets import words
from grader.roster import Student, id_key
from grader.roster.merging import identifiers
from grader.roster.search import describe

UNKNOWN = "no id of theirs is in roster.csv"
TEST_STUDENT = "this is the LMS's test student"


def linked(database: Database, context: Context) -> dict[str, str]:
    """Students' keys, by the LMS's id."""
    sql = "SELECT subject, student FROM lti_accounts WHERE context = ? AND student IS NOT NULL"
    return dict(database.execute(sql, context.id).fetchall())


def real_students(course: Course) -> list[Student]:
    """Not the sample roster's, whose ids a real student may happen to have."""
    return [each for each in course.students if not each.email.endswith("@example.invalid")]


def link_known(
    course: Course, context: Context, members: Sequence[Member], *, by_email: bool = False
) -> dict[str, str]:
    """Link each member who is surely one student of the roster. Returns the doubts on the rest."""
    database, doubts = course.gradebook.database, {}
    owners = defaultdict(list)
    for student in real_students(course):
        for label in identifiers(student):
            owners[label].append(student)
    labels = {
        member.subject: member.ids
        | ({("email", id_key(member.email))} if by_email and member.email else set())
        for member in members
    }
    found = {
        subject: list({s.key: s for label in theirs for s in owners[label]}.values())
        for subject, theirs in labels.items()
    }
    uses = Counter(label for theirs in labels.values() for label in theirs)
    claims = Counter(student.key for students in found.values() for student in students)
    with database.transaction():
        settled = linked(database, context)
        for member in (each for each in members if each.subject not in settled):
            students = found[member.subject]
            is_shared = any(uses[label] > 1 for label in labels[member.subject]) or any(
                claims[student.key] > 1 for student in students
            )
            if doubt := _doubt(database, context, member, students, is_shared):
                doubts[member.subject] = doubt
            record(database, context, member, None if doubt else students[0], doubt)
    return doubts


def record(
    database: Database, context: Context, member: Member, student: Student | None, doubt: str = ""
) -> None:
    """A link that was made meanwhile stands."""
    database.execute(
        "INSERT INTO lti_accounts VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT (context, subject) DO "
        "UPDATE SET label = excluded.label, student = excluded.student, doubt = excluded.doubt "
        "WHERE student IS NULL",
        *(context.id, member.subject, member.label, student and student.key, doubt),
    )


def link_by_hand(database: Database, number: int, student: Student) -> str:
    """It takes the place of the student's other account, if any. Returns the account's label."""
    with database.transaction():
        account = database.one("SELECT * FROM lti_accounts WHERE id = ?", number)
        if account is None:
            raise UserError(f"There is no account {number}. `fitgrade lti accounts` lists them.")
        database.execute(
            "UPDATE lti_accounts SET student = NULL, doubt = ? WHERE context = ? AND student = ?",
            *(f"{student.id} was linked to another account", account["context"], student.key),
        )
        sql = "UPDATE lti_accounts SET student = ?, doubt = '' WHERE id = ?"
        database.execute(sql, student.key, number)
        sql = "DELETE FROM sessions WHERE role = 'student' AND subject IN (?, ?)"
        database.execute(sql, student.key, account["student"])
    return str(account["label"])


def _doubt(
    database: Database, context: Context, member: Member, students: list[Student], is_shared: bool
) -> str:
    if member.is_test:
        return TEST_STUDENT
    if is_shared:
        return "another account in the LMS has the same id"
    if len(students) != 1:
        return f"its ids are of different students: {describe(students)}" if students else UNKNOWN
    (student,) = students
    if student.name and member.name and not set(words(student.name)) & set(words(member.name)):
        return f"its id is that of {describe(students)}, but its name is not"
    rival = database.one(
        "SELECT label FROM lti_accounts a JOIN lti_contexts c ON c.id = a.context "
        "WHERE platform = ? AND student = ? AND subject != ?",
        *(context.platform.id, student.key, member.subject),
    )
    return f"{student.id} is linked to another account, {rival[0]}" if rival else ""
