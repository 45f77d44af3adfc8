"""Private sign-in links."""

from collections.abc import Sequence
from datetime import timedelta

from fitgrade.web.address import Address
from generator.errors import UserError
from grader.course import Course
from grader.course.gradebook.access import Person, Tokens
from grader.course.gradebook.database import Database
from grader.course.gradebook.site_url import store_site_url, stored_site_url
from grader.formats.spreadsheets import Value
from grader.roster import Student


def make_link(
    database: Database, address: Address, person: Person, lifetime: timedelta | None = None
) -> str:
    """A new link. The person's earlier ones still hold."""
    return f"{address.url}/sign-in#{Tokens(database, 'links').issue(person, lifetime)}"


def link_rows(course: Course, address: Address, students: Sequence[Student]) -> list[list[Value]]:
    """A table for a mail merge."""
    rows: list[list[Value]] = [["id", "name", "email", "language", "link"]]
    for student in students:
        link = make_link(course.gradebook.database, address, Person.of(student))
        rows.append([student.id, student.name, student.email, course.language(student), link])
    return rows


def remember_address(database: Database, address: Address) -> None:
    store_site_url(database, address.url)


def last_address(database: Database) -> Address:
    if url := stored_site_url(database):
        return Address.parse(url)
    raise UserError("The site has no address yet. Start `fitgrade serve` first, or give --url.")
