"""Telling Moodle's editing teachers from its non-editing ones, who are TAs here.

    Who                    Launch        Member list    Deep Linking
    editing teacher        Instructor    Instructor     may
    non-editing teacher    Instructor    Learner        may not
    student                Learner       Learner        may not

So a launch alone makes nobody an instructor, and the list alone can take a teacher for a student.
"""

import logging
from dataclasses import replace

from fitgrade.lms.http import ServiceError
from fitgrade.web.lti.launches import Launch
from fitgrade.web.lti.members import Member
from fitgrade.web.lti.roster import fetch_members, is_row_of
from fitgrade.web.lti.services import Services
from generator.errors import UserError
from grader.course import Course
from grader.course.gradebook.access import Person, Tokens
from grader.course.gradebook.database import Database
from grader.course.gradebook.lti.accounts import LmsAccount, LmsAccounts, TeacherRole
from grader.course.gradebook.lti.contexts import Context
from grader.roster import load_roster, save_roster

_log = logging.getLogger(__name__)


def may_edit(services: Services, launch: Launch) -> bool | None:
    """Whether Moodle lets the teacher who is launching edit the course. ``None`` if unknown."""
    if launch.is_deep_linking:
        return True
    subject = launch.member.subject
    try:
        members = fetch_members(
            services, launch.platform, launch.members_url, launch.key.context, launch.title
        )
        role = next((each.role for each in members if each.subject == subject), None)
    except ServiceError as error:
        _log.warning("Cannot tell whether %s is an editing teacher. %s", launch.member.label, error)
        return None
    return role == "instructor" if role else None


def note_teacher(
    course: Course, context: Context, launch: Launch, edits: bool | None
) -> LmsAccount:
    """Record a teacher's launch, and undo any link that took them for a student."""
    store, member = LmsAccounts(course.gradebook.database), launch.member
    with store.database.transaction():
        known = store.of(context, member.subject) or LmsAccount(context.id, member.subject, "")
        if known.student and known.shown_role:  # staff have said that this teacher is a student
            return known
        has_deep_linked = launch.is_deep_linking or (known.has_deep_linked and edits is not False)
        teacher = replace(
            known,
            label=member.label,
            student=None,
            doubt="",
            shown_role="instructor" if edits or has_deep_linked else "ta",
            has_deep_linked=has_deep_linked,
            taken_for=known.student or known.taken_for,
        )
        _change(store, known, teacher)
        if known.student and not known.was_listed:
            _set_inactive(course, store, known.student, member)
    return teacher


def give_role(database: Database, number: int, role: TeacherRole | None) -> LmsAccount:
    """Raise or lower a teacher. ``None`` leaves their role to Moodle again."""
    store = LmsAccounts(database)
    with database.transaction():
        known = store.get(number)
        if known is None or known.shown_role is None:
            raise UserError(
                f"Account {number} is not a Moodle teacher's. `fitgrade lti teachers` lists those "
                "who have opened fitgrade from Moodle. In another LMS, change their role there."
            )
        teacher = replace(known, given_role=role, student=None, taken_for=known.student)
        _change(store, known, teacher)
    return teacher


def _change(store: LmsAccounts, old: LmsAccount, new: LmsAccount) -> None:
    """Save the account, and end the sessions that it would no longer be given."""
    store.save(new)
    if old.student:
        Tokens(store.database, "sessions").end_all(Person("student", old.student))
    elif old.role and (old.role, old.label) != (new.role, new.label):
        Tokens(store.database, "sessions").end_all(Person(old.role, old.label))


def _set_inactive(course: Course, store: LmsAccounts, key: str, member: Member) -> None:
    """Retire the row that `lti roster` made, unless anything shows that it is a real student's."""
    if store.has_records(key) or store.linked_to(key):
        return
    path = course.root / "roster.csv"
    try:
        students = load_roster(path)
        if row := next((s for s in students if s.key == key and is_row_of(s, member)), None):
            save_roster(path, [replace(s, active=False) if s is row else s for s in students])
    except (UserError, OSError) as error:  # the status page asks staff to do it
        _log.warning("%s is a teacher, but is still in the roster. %s", member.label, error)
