"""The feedback page: one offline file for each student."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from markupsafe import Markup

from generator.language import translate
from grader.course import Assignment
from grader.feedback.slips import ShownSlip, cell_numbers, shown_slips, with_slips_marked
from grader.feedback.values import VERDICTS, value_text
from grader.formats.html import templates
from grader.marking.model import Assessment, Mark, Notice
from grader.policy import Attempt, Disclosure, Grade, Standing
from grader.policy.holding import NOT_FINAL
from grader.policy.setting_aside import REASONS


@dataclass(frozen=True)
class Feedback:
    """All that a page shows: no flag, and no expected value or mended line before release."""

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

    @cached_property
    def slips(self) -> Mapping[str, ShownSlip]:
        """By the key of the first answer that each spoils."""
        return shown_slips(self.marks, cell_numbers(self.cells_html), self.language)

    def slip_lines(self, mark: Mark) -> list[str]:
        """What a page says of a slip under this answer, as plain text."""
        return self.slips[mark.key].lines(self.language) if mark.key in self.slips else []

    def with_assessment(self, assessment: Assessment, shows_expected: bool) -> "Feedback":
        marks = [m if shows_expected else _before_release(m) for m in assessment.marks]
        return replace(
            self,
            score=assessment.score,
            max_score=assessment.max_score,
            marks=marks,
            notices=(*self.notices, *assessment.notices),
            shows_expected=shows_expected,
        )


def _before_release(mark: Mark) -> Mark:
    return replace(mark, expected=None, slip=mark.slip and replace(mark.slip, mended=""))


def feedback_for(
    standing: Standing, attempt: Attempt | None = None, disclosed: Disclosure | None = None
) -> Feedback:
    """On the attempt that counts, unless given another, and by default as far as is released."""
    attempt = attempt or (standing.grade if disclosed else standing.shown_grade).counted
    return with_notebook(standing, outline(standing, attempt, disclosed), attempt)


def feedback_page(feedback: Feedback) -> str:
    return _render("feedback.html", feedback, body=feedback_body(feedback))


def feedback_body(feedback: Feedback) -> Markup:
    """The page's content, for a site that serves ``feedback.css`` and the shared style sheets."""
    groups = groupby(feedback.marks, key=lambda mark: mark.exercise)
    exercises = [(name, list(marks)) for name, marks in groups]
    parts = {"exercises": exercises, "verdicts": VERDICTS, "value_text": value_text}
    cells, targets = with_slips_marked(feedback.cells_html, feedback.marks)
    return Markup(_render("feedback_body.html", feedback, cells=cells, targets=targets, **parts))


def with_notebook(standing: Standing, feedback: Feedback, attempt: Attempt | None) -> Feedback:
    """The feedback with the executed notebook, if its marks are shown."""
    if not (attempt and feedback.marks):
        return feedback
    results = standing.assignment.course.gradebook.results
    return replace(feedback, cells_html=results.cells_html(attempt.submission.id))


def outline(
    standing: Standing, attempt: Attempt | None, disclosed: Disclosure | None = None
) -> Feedback:
    """The feedback without the notebook. Only staff's pages give their own ``disclosed``."""
    assignment, student, is_for_staff = standing.assignment, standing.student, disclosed is not None
    grade = standing.grade if is_for_staff else standing.shown_grade
    disclosed, language = disclosed or standing.disclosed, assignment.course.language(student)
    attempt = attempt and grade.attempts[attempt.number - 1]
    feedback = Feedback(
        title=assignment.title,
        addressee=student.addressee,
        course=assignment.course.title,
        language=language,
        max_score=grade.max_score,
        exercise_titles=_titles(assignment, attempt, language),
        details=_details(assignment, grade, attempt, language) if attempt else (),
        notices=tuple(_notices(grade, attempt, disclosed, language)),
    )
    # Marks for a file that uses no attempt would let a student try values without limit.
    if not disclosed.feedback or (
        attempt and attempt.set_aside == "not_theirs" and not is_for_staff
    ):
        return feedback
    if attempt and attempt.status == "graded":
        feedback = feedback.with_assessment(attempt.assessment, disclosed.solutions)
    if attempt is None or attempt is grade.counted:
        score = grade.score_so_far
    else:
        score = attempt.score if attempt.status == "graded" else None
    return replace(feedback, score=score, comment=grade.comment)


def why_set_aside(attempt: Attempt, language: str) -> str:
    """A sentence for the student, or "" for an attempt that is not set aside."""
    if attempt.set_aside is None:
        return ""
    reason = translate(REASONS[attempt.set_aside], language)
    return translate(
        "Attempt %(n)s does not count: it %(reason)s.", language, n=attempt.number, reason=reason
    )


def _titles(assignment: Assignment, attempt: Attempt | None, language: str) -> dict[str, str]:
    is_marked = attempt and attempt.graded
    return assignment.editions.titles(attempt.edition, language) if attempt and is_marked else {}


def _details(assignment: Assignment, grade: Grade, attempt: Attempt, language: str) -> list[str]:
    details = []
    if (count := len(grade.attempts)) > 1:
        details.append(
            translate("Attempt %(n)s of %(count)s", language, n=attempt.number, count=count)
        )
    if attempt.submitted_at:
        moment = assignment.course.clock(attempt.submitted_at)
        details.append(translate("Handed in %(time)s", language, time=moment))
    return details


def _notices(
    grade: Grade, attempt: Attempt | None, disclosed: Disclosure, language: str
) -> Iterable[Notice]:
    if attempt and attempt.status == "unreadable":
        text = translate("We could not read what you handed in, so it has no mark.", language)
        yield Notice("error", f"{text} {translate(attempt.problem, language)}")
    elif attempt and attempt.set_aside:
        yield Notice("warning", why_set_aside(attempt, language))
    elif not disclosed.feedback:
        text = translate("Your work was received. Feedback follows when it is released.", language)
        yield Notice("info", text)
    elif attempt and attempt.status != "graded":
        text = translate(
            "Your work was received, but is not marked yet. Nothing is lost.", language
        )
        yield Notice("info", text)
    if attempt and attempt.status == "graded" and disclosed.feedback:
        if attempt.holds and grade.is_provisional and not attempt.set_aside:
            yield Notice("warning", translate(NOT_FINAL, language))
        yield from _adjustments(attempt, language)
    if attempt and attempt is grade.counted:
        yield from _on_other_attempts(grade, attempt, disclosed, language)
    if grade.status == "excused":
        yield Notice("info", translate("You are excused from this assignment.", language))
    elif grade.overridden and disclosed.feedback:
        yield Notice("info", translate("The staff set your total by hand.", language))


def _on_other_attempts(
    grade: Grade, counted: Attempt, disclosed: Disclosure, language: str
) -> Iterable[Notice]:
    last = grade.attempts[-1]
    if last.status == "unreadable" and last is not counted:
        text = translate("Your last attempt could not be read, so an earlier one counts.", language)
        yield Notice("warning", f"{text} {translate(last.problem, language)}")
    elif last.set_aside:
        yield Notice("warning", why_set_aside(last, language))
    is_explained = counted.assessment.waits_for_a_person or counted.days_late is None
    if disclosed.feedback and grade.status == "held" and not counted.holds:
        yield Notice("warning", translate(NOT_FINAL, language))
    elif disclosed.feedback and grade.status == "pending" and not (is_explained or counted.holds):
        text = translate(
            "This is not final: the staff have yet to look at your attempts.", language
        )
        yield Notice("info", text)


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
