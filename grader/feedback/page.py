"""The feedback page: one offline file for each student."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from markupsafe import Markup

from generator.files import write_whole
from generator.language import translate
from grader.course import Assignment
from grader.feedback.values import VERDICTS, value_text
from grader.formats.html import templates
from grader.marking.model import Assessment, Mark, Notice
from grader.policy import Attempt, Grade, grades
from grader.policy.disclosure import Disclosure, disclosure


@dataclass(frozen=True)
class Feedback:
    """All that a page shows. It holds no flag, and no expected value that is not released."""

    title: str
    addressee: str = ""
    course: str = ""
    language: str = "en"
    score: float | None = None
    max_score: float = 0
    marks: Sequence[Mark] = ()
    notices: Sequence[Notice] = ()
    exercise_titles: Mapping[str, str] = field(default_factory=dict)
    details: Sequence[str] = ()
    """Short facts under the heading: which attempt, and when."""
    comment: str = ""
    shows_expected: bool = False
    cells_html: Sequence[str] = field(default=(), repr=False)

    def with_assessment(self, assessment: Assessment, shows_expected: bool) -> "Feedback":
        marks = [m if shows_expected else replace(m, expected=None) for m in assessment.marks]
        return replace(
            self,
            score=assessment.score,
            max_score=assessment.max_score,
            marks=marks,
            notices=(*self.notices, *assessment.notices),
            shows_expected=shows_expected,
        )


def feedback_for(
    assignment: Assignment,
    grade: Grade,
    attempt: Attempt | None = None,
    disclosed: Disclosure | None = None,
) -> Feedback:
    """On the attempt that counts, unless given another, and by default as far as is released."""
    attempt = attempt or grade.counted
    disclosed = disclosed or disclosure(assignment).to(assignment, grade)
    return _with_notebook(assignment, _outline(assignment, grade, attempt, disclosed), attempt)


def feedback_page(feedback: Feedback) -> str:
    return _render("feedback.html", feedback, body=feedback_body(feedback))


def feedback_body(feedback: Feedback) -> Markup:
    """The page's content, for a site that serves ``feedback.css`` and the shared style sheets."""
    groups = groupby(feedback.marks, key=lambda mark: mark.exercise)
    exercises = [(name, list(marks)) for name, marks in groups]
    parts = {"exercises": exercises, "verdicts": VERDICTS, "value_text": value_text}
    return Markup(_render("feedback_body.html", feedback, **parts))


def feedback_path(assignment: Assignment, student_id: str) -> Path:
    return assignment.course.root / "feedback" / assignment.name / f"{student_id}.html"


def write_feedback(assignment: Assignment, of: Iterable[Grade] | None = None) -> None:
    """Bring the pages up to date, after any change. Those that would not change are left alone."""
    disclosed = disclosure(assignment)
    for grade in grades(assignment) if of is None else of:
        path = feedback_path(assignment, grade.student.id)
        if not (grade.counted or grade.overridden):
            path.unlink(missing_ok=True)  # the work it was about has gone to another student
            continue
        outline = _outline(assignment, grade, grade.counted, disclosed.to(assignment, grade))
        shown = grade.counted and grade.counted.submission.id
        digest = hashlib.sha256(ascii((outline, shown)).encode()).hexdigest()
        seal = f"<!-- {digest} -->\n"
        if not _begins_with(path, seal):
            page = feedback_page(_with_notebook(assignment, outline, grade.counted))
            write_whole(path, seal + page)


def _begins_with(path: Path, seal: str) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(seal)) == seal.encode()
    except FileNotFoundError:
        return False


def _with_notebook(assignment: Assignment, outline: Feedback, attempt: Attempt | None) -> Feedback:
    if not (attempt and outline.marks):
        return outline
    results = assignment.course.gradebook.results
    return replace(outline, cells_html=results.cells_html(attempt.submission.id))


def _outline(
    assignment: Assignment, grade: Grade, attempt: Attempt | None, disclosed: Disclosure
) -> Feedback:
    course, student = assignment.course, grade.student
    language = course.language(student)
    feedback = Feedback(
        title=assignment.title,
        addressee=f"{student.name} ({student.id})" if student.name else student.id,
        course=course.title,
        language=language,
        max_score=grade.max_score,
        exercise_titles={each.id: each.statement(language).title for each in assignment.exercises},
        details=_details(assignment, grade, attempt, language) if attempt else (),
        notices=tuple(_standing(grade, attempt, disclosed, language)),
    )
    if not disclosed.feedback:
        return feedback
    if attempt and attempt.status == "graded":
        feedback = feedback.with_assessment(attempt.assessment, disclosed.solutions)
    if attempt is None or attempt is grade.counted:
        score = grade.score_so_far
    else:
        score = attempt.score if attempt.status == "graded" else None
    return replace(feedback, score=score, comment=grade.comment)


def _details(assignment: Assignment, grade: Grade, attempt: Attempt, language: str) -> list[str]:
    details = []
    if (count := len(grade.attempts)) > 1:
        details.append(
            translate("Attempt %(n)s of %(count)s", language, n=attempt.number, count=count)
        )
    if attempt.submitted_at:
        moment = f"{assignment.course.zoned(attempt.submitted_at):%Y-%m-%d %H:%M %Z}"
        details.append(translate("Handed in %(time)s", language, time=moment))
    return details


def _standing(
    grade: Grade, attempt: Attempt | None, disclosed: Disclosure, language: str
) -> Iterable[Notice]:
    if attempt and attempt.status == "unreadable":
        text = translate("We could not read what you handed in, so it has no mark.", language)
        yield Notice("error", f"{text} {translate(attempt.problem, language)}")
    elif not disclosed.feedback:
        text = translate("Your work was received. Feedback follows when it is released.", language)
        yield Notice("info", text)
    elif attempt and attempt.status != "graded":
        text = translate(
            "Your work was received, but is not marked yet. Nothing is lost.", language
        )
        yield Notice("info", text)
    elif attempt:
        yield from _adjustments(attempt, language)
    last = grade.attempts[-1] if grade.attempts else None
    if last and last.status == "unreadable" and attempt is grade.counted is not last:
        text = translate("Your last attempt could not be read, so an earlier one counts.", language)
        yield Notice("warning", f"{text} {translate(last.problem, language)}")
    if grade.status == "excused":
        yield Notice("info", translate("You are excused from this assignment.", language))
    elif grade.overridden and disclosed.feedback:
        yield Notice("info", translate("The staff set your total by hand.", language))


def _adjustments(attempt: Attempt, language: str) -> Iterable[Notice]:
    if attempt.assessment.waits_for_a_person:
        text = translate(
            "Some answers wait for a person to mark, so this score may rise.", language
        )
        yield Notice("info", text)
    if attempt.submission.corrects:
        deduction = f"{attempt.submission.deduction:g}"
        text = translate(
            "The staff corrected a slip and graded that copy. Points deducted: %(points)s.",
            language,
            points=deduction,
        )
        yield Notice("info", text)
    if attempt.penalty:
        text = translate(
            "Days late: %(days)s. The score is reduced by %(percent)s%%.",
            language,
            days=attempt.days_late,
            percent=f"{100 * attempt.penalty:g}",
        )
        yield Notice("warning", text)
    elif attempt.days_late is None:
        text = translate("This was handed in late. Any penalty is still to be applied.", language)
        yield Notice("warning", text)


def _render(name: str, feedback: Feedback, **parts: object) -> str:
    template = templates(__package__, feedback.language).get_template(name)
    return template.render(feedback=feedback, **parts)
