"""``results.json``: all that a student sees. Staff read the console output instead."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from fitgrade.lms.gradescope.metadata import Earlier
from generator.language import translatable, translate
from generator.plain import Plain
from grader.course.gradebook.facts import Guess
from grader.feedback import Feedback
from grader.feedback.values import VERDICTS, value_text
from grader.marking.model import Mark

UNFINISHED = translatable(
    "NOT MARKED. The grader did not finish, so this is no judgement of your work. Please tell "
    "the course staff."
)
_LONGEST_VALUE = 600


@dataclass(frozen=True)
class Tally:
    """Where a student stood before this submission."""

    used: int = 0
    score: float | None = None
    out_of: float | None = None
    """What totals are scaled to, whichever edition a notebook is."""
    guesses: tuple[Guess, ...] = ()
    """The choices whose marks they could see, oldest first."""


def tally(earlier: Sequence[Earlier], keeps_best: bool, out_of: float | None = None) -> Tally:
    """Each of our results carries the count and the score so far, for the next to read."""
    used, score = 0, None
    for each in earlier:
        if each.used is not None:
            used, score = each.used, each.score if each.used else None
            out_of = out_of or each.out_of
            if score and out_of and each.out_of:  # the points may have changed since
                score = round(score * out_of / each.out_of, 4)
        elif each.score:
            used += 1
            score = max(each.score, score or 0) if keeps_best else each.score
        elif each.score is None:
            used += 1  # it is still being graded
    guesses = dict.fromkeys(guess for each in earlier for guess in each.guesses)
    return Tally(used, score, out_of, tuple(guesses))


@dataclass(frozen=True)
class Results:
    language: str
    before: Tally
    visibility: str
    allowed: int | None = None
    due: datetime | None = None
    guesses: Sequence[Guess] = ()
    """This submission's own, if its marks are shown."""

    def unmarked(self, reason: str, *, is_refused: bool = False) -> Plain:
        """Gradescope counts the latest submission, so an earlier score is carried to it."""
        lines = [reason]
        if self.before.score is None:
            lines.append(translate("The 0 shown is a placeholder, not a mark.", self.language))
        else:
            lines.append(self._earlier_counts())
        lines += self._attempts(self.before.used)
        is_superseded = is_refused and self.before.score is not None
        name = translate("Not marked", self.language)
        tests = [{"name": name, "status": "failed", "output": reason}]
        return self._results(self.before.score or 0, lines, tests, self.before.used, is_superseded)

    def marked(self, feedback: Feedback, may_lower: bool) -> Plain:
        """The tests carry the points before any late penalty, and only the total has it."""
        language, earned = self.language, feedback.score or 0
        out_of = self.before.out_of or feedback.max_score
        own = round(earned * out_of / feedback.max_score, 4) if feedback.max_score else earned
        score = own if may_lower else max(own, self.before.score or 0)
        lines = [notice.text for notice in feedback.notices]
        total = f"{earned:g} / {feedback.max_score:g}"
        lines.insert(0, translate("Score: %(score)s", language, score=total))
        if score > own:
            lines.append(self._earlier_counts())
        tests = [_test(mark, feedback) for mark in feedback.marks]
        if self.visibility != "visible":
            # The text above the tests has no visibility of its own.
            tests.insert(0, {"name": feedback.title, "output": "\n\n".join(lines)})
            lines = [
                translate("Your work was received. Feedback follows when it is released.", language)
            ]
        used = self.before.used + 1
        return self._results(score, [*lines, *self._attempts(used)], tests, used, score > own)

    def _earlier_counts(self) -> str:
        return translate(
            "The score of an earlier attempt counts. Its feedback is in your submission history.",
            self.language,
        )

    def _attempts(self, used: int) -> list[str]:
        if self.allowed is None:
            return []
        values = {"used": min(used, self.allowed), "allowed": self.allowed}
        return [
            translate("You have used %(used)s of %(allowed)s attempts.", self.language, **values)
        ]

    def _results(
        self, score: float, lines: list[str], tests: Plain, used: int, is_superseded: bool
    ) -> Plain:
        notes = {
            "used": used,
            "guessed_before": [each.model_dump() for each in self.before.guesses],
            "guessed": [each.model_dump() for each in self.guesses],
            "out_of": self.before.out_of,
            "due": self.due and self.due.isoformat(),
            "earlier_counts": is_superseded,
        }
        return {
            "score": score,
            "output": "\n\n".join(lines),
            "output_format": "text",
            "test_output_format": "text",
            "test_name_format": "text",
            "visibility": self.visibility,
            "stdout_visibility": "hidden",
            "tests": tests,
            "extra_data": {"fitgrade": notes},
        }


def results_json(results: Plain) -> bytes:
    return json.dumps(results, allow_nan=False, ensure_ascii=False).encode(errors="replace")


def _test(mark: Mark, feedback: Feedback) -> Plain:
    language = feedback.language
    name = f"{feedback.exercise_titles.get(mark.exercise, mark.exercise)}: {mark.name}"
    lines = [
        translate(VERDICTS[mark.verdict], language),
        mark.diagnosis,
        *feedback.slip_lines(mark),
    ]
    if mark.submitted is not None:
        given = value_text(mark.submitted)
        given = given if mark.kind == "text" else given[:_LONGEST_VALUE]
        lines.append(translate("You gave: %(value)s", language, value=given))
    if feedback.shows_expected and mark.expected is not None:
        lines.append(f"{translate('Expected', language)}: {value_text(mark.expected)}")
    points: Plain = {"score": mark.points, "max_score": mark.max_points}
    if mark.points is None:
        points = {}
        text = translate(
            "The staff mark this answer. Its points (up to %(points)s) are not in this score yet.",
            language,
            points=f"{mark.max_points:g}",
        )
        lines.insert(1, text)
    return {"name": name, "output": "\n".join(filter(None, lines)), **points}
