"""Finding the people who use the site."""

from grader.course import Course
from grader.course.gradebook.access import Person, Role, Tokens, with_access
from grader.roster import Student, find_student, id_key

__all__ = ["Person", "Role", "find_people", "without_link"]


def without_link(course: Course) -> list[Student]:
    holders = Tokens(course.gradebook.database, "links").holders()
    return [each for each in course.students if each.active and Person.of(each) not in holders]


def find_people(course: Course, text: str) -> list[Person]:
    """One of the staff by their name, in each role that they hold; or else a student."""
    key = id_key(text)
    staff = [p for p in with_access(course.gradebook.database) if p.is_staff]
    named = [each for each in staff if id_key(each.subject) == key]
    if key in course.students_by_key or not named:
        named.append(Person.of(find_student(course.students, text)))
    return named
