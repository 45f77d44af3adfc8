"""A student's feedback as a few lines of text, for an LMS's comment box."""

import html
import re
from collections.abc import Sequence

from generator.language import translate
from grader.feedback import feedback_for
from grader.feedback.values import VERDICTS
from grader.formats.html.environment import points
from grader.policy import Standing

_START, _END = "[fitgrade]", "[/fitgrade]"
_OURS = re.compile(f"{re.escape(_START)}.*?{re.escape(_END)}", re.DOTALL)
_LOOKS_LIKE_OURS = re.compile(r"\[(?=/?fitgrade)")
_MARKUP = re.compile(r"[!-$&*+\-<-@\[-`{-~]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def comment_lines(standing: Standing) -> list[str]:
    """What the feedback page says, without the notebook or the answers that are simply right."""
    feedback = feedback_for(standing)
    language, lines = feedback.language, []
    if feedback.score is not None and standing.grade.status != "excused":
        score, most = points(feedback.score), points(feedback.max_score)
        lines.append(translate("Score: %(score)s of %(most)s", language, score=score, most=most))
    lines += [*feedback.details, *(notice.text for notice in feedback.notices)]
    for mark in feedback.marks:
        if mark.points != mark.max_points or mark.diagnosis or mark.comment or mark.slip:
            title = feedback.exercise_titles.get(mark.exercise, mark.exercise)
            earned = "–" if mark.points is None else points(mark.points)
            verdict = translate(VERDICTS[mark.verdict], language)
            head = f"{title}, {mark.name}: {verdict} ({earned}/{points(mark.max_points)})."
            lines.append(" ".join(filter(None, [head, mark.diagnosis, mark.comment])))
            lines += feedback.slip_lines(mark)
    text = _LOOKS_LIKE_OURS.sub("(", "\n".join([*lines, feedback.comment]))
    return [_UNPRINTABLE.sub("?", line) for line in text.splitlines() if line.strip()]


def as_markdown(line: str) -> str:
    """Text that Markdown leaves as it is, addresses included."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", line)


def html_comment(lines: Sequence[str], existing: str) -> str:
    """Our part of a comment is replaced. What a teacher wrote around it stays."""
    ours = "<br>".join([_START, *(html.escape(line, quote=False) for line in lines), _END])
    if _OURS.search(existing):
        return _OURS.sub(lambda _: ours, existing, count=1)
    return f"{existing}<p>{ours}</p>"
