"""Private sign-in links."""

from collections.abc import Sequence
from datetime import timedelta

from fitgrade.web.address import Address
from fitgrade.web.people import Person, Tokens
from generator.errors import UserError
from grader.course import Course
from grader.course.gradebook.database import Database
from grader.formats.spreadsheets import Value
from grader.roster import Student, find_student, id_key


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


def without_link(course: Course) -> list[Student]:
    holders = Tokens(course.gradebook.database, "links").holders()
    return [each for each in course.students if each.active and Person.of(each) not in holders]


def with_access(database: Database) -> set[Person]:
    return Tokens(database, "links").holders() | Tokens(database, "sessions").holders()


def find_people(course: Course, text: str) -> list[Person]:
    """One of the staff by their name, in each role that they hold; or else a student."""
    key = id_key(text)
    staff = [p for p in with_access(course.gradebook.database) if p.is_staff]
    named = [each for each in staff if id_key(each.subject) == key]
    if key in course.students_by_key or not named:
        named.append(Person.of(find_student(course.students, text)))
    return named


def remember_address(database: Database, address: Address) -> None:
    database.execute("INSERT OR REPLACE INTO site VALUES (1, ?)", address.url)


def last_address(database: Database) -> Address:
    if row := database.one("SELECT url FROM site"):
        return Address.parse(row[0])
    raise UserError("The site has no address yet. Start `fitgrade serve` first, or give --url.")
