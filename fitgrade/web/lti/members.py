"""Who someone is in an LMS course, by a launch or by the course's list."""

import re
from dataclasses import dataclass

from fitgrade.web.lti.vocabulary import CLAIM, Json, items, line, part, text
from fitgrade.web.people import Role
from grader.roster import Student

_COURSE_ROLE = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership(?:/(\w+))?#)?(\w+)"
)
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


@dataclass(frozen=True)
class Member:
    subject: str
    role: Role | None
    is_test: bool
    name: str
    email: str
    number: str
    """Their id at the school."""
    username: str
    canvas_id: str = ""

    @classmethod
    def launching(cls, claims: Json) -> "Member":
        roles = items(claims, f"{CLAIM}roles")
        return cls(
            subject=text(claims, "sub"),
            role=role_of(roles),
            is_test=_TEST_USER in roles,
            name=_name(claims),
            email=line(claims, "email"),
            number=line(part(claims, f"{CLAIM}lis"), "person_sourcedid"),
            username=line(part(claims, f"{CLAIM}ext"), "user_username"),
            canvas_id=line(part(claims, f"{CLAIM}custom"), "canvas_user_id"),
        )

    @classmethod
    def listed(cls, entry: Json) -> "Member":
        roles = items(entry, "roles")
        return cls(
            subject=text(entry, "user_id"),
            role=role_of(roles) if text(entry, "status") in ("", "Active") else None,
            is_test=_TEST_USER in roles,
            name=_name(entry),
            email=line(entry, "email"),
            number=line(entry, "lis_person_sourcedid"),
            username=line(entry, "ext_user_username"),
        )

    def as_student(self, *, with_email: bool) -> Student:
        """For matching. An e-mail is often its owner's to change, so it counts only if asked."""
        aliases = {"username": self.username, "canvas_id": self.canvas_id}
        return Student(self.number, self.name, self.email if with_email else "", aliases=aliases)

    @property
    def label(self) -> str:
        """Differs between namesakes."""
        known_as = self.username or self.number or self.email or self.subject[:12]
        return f"{self.name} ({known_as})" if self.name else known_as


def role_of(roles: list[object]) -> Role | None:
    """Only roles in the course count, not those at the school. Of several, the least holds.

    Canvas calls a TA an Instructor as well. Moodle's roles need a second look: see `teachers`.
    """
    found = (_COURSE_ROLE.fullmatch(each) for each in roles if isinstance(each, str))
    named = {(match[1] or match[2], match[2]) for match in found if match}
    main = {role for role, _ in named}
    if "Learner" in main:
        return "student"
    if any(
        role in ("Instructor", detail) and detail.startswith(("TeachingAssistant", "Grader"))
        for role, detail in named
    ):
        return "ta"
    return "instructor" if "Instructor" in main else None


def _name(entry: Json) -> str:
    return (
        line(entry, "name") or f"{line(entry, 'given_name')} {line(entry, 'family_name')}".strip()
    )
