"""Names and Roles: an LMS course's students, into ``roster.csv``."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from fitgrade.lms.http import ServiceError
from fitgrade.web.lti.accounts import UNKNOWN, link_known, real_students, record
from fitgrade.web.lti.members import Member
from fitgrade.web.lti.platforms import is_moodle
from fitgrade.web.lti.services import Services
from fitgrade.web.lti.vocabulary import MEMBERS_SCOPE, items, part, text
from grader.course import Course, open_course
from grader.course.gradebook.lti.accounts import LmsAccounts
from grader.course.gradebook.lti.contexts import Context
from grader.course.gradebook.lti.platforms import Platform
from grader.formats.spreadsheets import csv_bytes
from grader.roster import Student, id_key
from grader.roster.ids import name_key
from grader.roster.importing import import_roster
from grader.roster.merging import identifiers
from grader.roster.search import describe

_CONTAINER = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"


def fetch_members(
    services: Services, platform: Platform, url: str, context: str, title: str
) -> Iterator[Member]:
    """Everyone in the LMS course whose id is ``context``, by the list at ``url``."""
    if not url:
        raise ServiceError(
            f"The LMS does not offer the members of {title}. Turn on Names and Roles for the "
            "tool, and open fitgrade from that course once more."
        )
    what = f"the members of {title}"
    for page in services.pages(platform, MEMBERS_SCOPE, url, _CONTAINER, what):
        if text(part(page, "context"), "id") != context:
            raise ServiceError(f"Asked for {what}, the LMS answered about another course.")
        yield from map(Member.listed, items(page, "members"))


def fetch_students(store: LmsAccounts, services: Services, context: Context) -> list[Member]:
    """The active ones, without the test student and those who have launched as teachers."""
    listed = list(
        fetch_members(
            services, context.platform, context.members_url, context.context, context.title
        )
    )
    teachers = {each.subject for each in store.within(context) if each.role}
    students = {m.subject: m for m in listed if m.role == "student" and not m.is_test}
    return [member for subject, member in students.items() if subject and subject not in teachers]


def pull_roster(
    course: Course, services: Services, context: Context, *, by_email: bool
) -> Iterator[str]:
    """Link those whom the roster has, and add those whom it surely lacks. Yields a report."""
    store = LmsAccounts(course.gradebook.database)
    members = fetch_students(store, services, context)
    doubts = link_known(course, context, members, by_email=by_email)
    taken = {each.student for each in store.within(context)}
    free = [each for each in real_students(course) if each.key not in taken]
    new = []
    for member in (each for each in members if doubts.get(each.subject) == UNKNOWN):
        if alike := [student for student in free if _resembles(member, student)]:
            doubt = f"only its name or e-mail is that of {describe(alike)}"
            record(store, context, member, None, doubt)
        else:
            new.append(member)
    if new:
        yield from _add(course, context, new)
    if new and is_moodle(context.platform):
        yield "Moodle lists non-editing teachers as students. Their first launch undoes that."
    links = {each.subject: each.student for each in store.within(context) if each.student}
    subjects = {each.subject for each in members}
    yield f"{context.title}: {len(subjects & set(links))} of {len(members)} students are linked."
    gone = {key for subject, key in links.items() if subject not in subjects}
    if left := [each for each in course.students if each.active and each.key in gone]:
        yield f"No longer students there: {describe(left)}. Set `active` to no in roster.csv."


def is_row_of(student: Student, member: Member) -> bool:
    """Whether this is the row that `pull_roster` would add for the member, and is in no team."""
    ours = (
        name_key(student.name),
        id_key(student.email),
        id_key(student.aliases.get("username", "")),
    )
    theirs = name_key(member.name), id_key(member.email), id_key(member.username)
    has_id = ("id", id_key(_id_for(member))) in identifiers(student)
    return has_id and ours == theirs and not student.team


def _add(course: Course, context: Context, members: Sequence[Member]) -> Iterator[str]:
    """As a class list, so that the same rules hold for ids."""
    rows = [(_id_for(each), each.name, each.email, each.username) for each in members]
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch) / "lms-students.csv"
        export.write_bytes(csv_bytes([("id", "name", "email", "username"), *rows]))
        imported = import_roster(export, course.root / "roster.csv")
    open_course(course.root).students  # noqa: B018 - no account is linked to an id in doubt
    added = {label: each for each in imported.merge.added for label in identifiers(each)}
    store = LmsAccounts(course.gradebook.database)
    with course.gradebook.transaction():
        for member in members:
            if student := added.get(("id", id_key(_id_for(member)))):
                record(store, context, member, student, was_listed=False)
    yield from imported.report()


def _id_for(member: Member) -> str:
    made = f"lti-{hashlib.sha256(member.subject.encode(errors='replace')).hexdigest()[:10]}"
    return member.number or member.username or made


def _resembles(member: Member, student: Student) -> bool:
    same_email = member.email and id_key(member.email) == id_key(student.email)
    return bool(same_email or (member.name and name_key(member.name) == name_key(student.name)))
