"""The staff's page of copy evidence."""

from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from grader.copying.evidence import find_shared, review
from grader.copying.model import TYPED, Finding
from grader.copying.similarity import Excerpt, SimilarPair, similar_code
from grader.course import Assignment
from grader.formats.html import templates
from grader.policy import grades
from grader.roster.model import Student

STYLESHEET = Path(__file__).parent / "templates" / "copies.css"
"""`copies_body` needs it, after ``base.css`` and ``notebook.css``."""


@dataclass(frozen=True)
class Copies:
    findings: list[Finding]
    shared: list[Finding]
    """The same wrong numbers, with no telling who is the source."""
    typed: list[tuple[Student, str]]
    """From the last second run."""
    similar: list[SimilarPair]
    unread: list[str]
    """The ids of those whose code could not be read within the limits."""


def copies(assignment: Assignment) -> Copies:
    """All the evidence, as plain values. The stored flags are brought up to date with it."""
    findings = review(assignment)
    typed = [
        (grade.student, flag.detail)
        for grade in grades(assignment)
        for flag in grade.flags
        if flag.kind == TYPED
    ]
    unread: set[str] = set()
    similar = similar_code(assignment, unread)
    return Copies(findings, find_shared(assignment, findings), typed, similar, sorted(unread))


def copies_body(assignment: Assignment, found: Copies | None = None) -> Markup:
    """The content of ``<main>``, with no inline style or script."""
    return Markup(_render("copies_body.html", assignment, found))


def copies_page(assignment: Assignment, found: Copies | None = None) -> str:
    return _render("copies.html", assignment, found)


def _render(template: str, assignment: Assignment, found: Copies | None) -> str:
    names = {student.id: student.name for student in assignment.course.students}
    page = templates("grader.copying", "en").get_template(template)
    found = found or copies(assignment)
    return page.render(assignment=assignment, found=found, names=names, lines_of=_lines_of)


def _lines_of(excerpt: Excerpt) -> list[tuple[Markup, bool]]:
    """Each highlighted line, and whether it is shared."""
    return [(Markup(line), at in excerpt.marked) for at, line in enumerate(excerpt.lines)]
