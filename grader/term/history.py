"""The journal, in words."""

from dataclasses import dataclass
from datetime import datetime

from grader.course import Assignment, Course
from grader.course.gradebook import facts
from grader.course.gradebook.journal import EVERYONE, Entry
from grader.roster.model import Student


@dataclass(frozen=True)
class Event:
    at: datetime
    """In the course's time zone."""
    who: str
    student: str
    """An id, or "" for the whole assignment."""
    what: str
    why: str


def history(assignment: Assignment, student: Student | None = None) -> list[Event]:
    """Oldest first. A student's includes their team's and the whole assignment's."""
    course, name = assignment.course, assignment.name
    about = [EVERYONE, *course.gradebook.handouts.team(name, student.key)] if student else []
    ids = {key: each.id for key, each in course.students_by_key.items()}
    return [
        Event(course.zoned(e.at), e.who, ids.get(e.student, e.student), _what(course, e), e.why)
        for e in course.gradebook.journal.entries(name, *about)
    ]


def _what(course: Course, entry: Entry[facts.Fact]) -> str:
    match entry.fact:
        case facts.Marked(answer=answer, points=None):
            return f"{answer}: mark withdrawn"
        case facts.Marked() as fact:
            was = "" if fact.before is None else f"{fact.before:g} → "
            return f"{fact.answer}: {was}{fact.points:g} of {fact.max_points:g}"
        case facts.Total(score=score):
            return "total withdrawn" if score is None else f"total set to {score:g}"
        case facts.Comment(answer=answer, text=text):
            return f"comment{answer and f' on {answer}'}{f': {text}' if text else ' withdrawn'}"
        case facts.Extension(until=until):
            return f"extension until {course.clock(until)}" if until else "extension withdrawn"
        case facts.LmsDeadline(until=until):
            return f"deadline in the LMS: {course.clock(until) if until else 'no later than ours'}"
        case facts.Excusal(excused=excused):
            return "excused" if excused else "excusal withdrawn"
        case facts.HandedIn(submission=number, moment=moment):
            told = f"handed in {course.clock(moment)}" if moment else "has its own time again"
            return f"submission {number} {told}"
        case facts.LmsTime(moment=moment):
            return f"the LMS says handed in {course.clock(moment)}"
        case facts.LmsGuess(guess=guess):
            return f"{guess.answer}: the LMS showed its mark for {guess.choice}"
        case facts.Chosen(submission=number):
            return f"submission {number} chosen to count" if number else "choice withdrawn"
        case facts.SetAside(submission=number, is_aside=is_aside):
            return f"submission {number} {'set aside' if is_aside else 'no longer set aside'}"
        case facts.Settled(cause=cause, submission=number, is_settled=is_settled):
            return f"submission {number} {'settled' if is_settled else 'held again'} ({cause})"
        case facts.Granted(count=count):
            return f"attempts granted: {count}"
        case facts.Release(what=what, is_out=is_out):
            return f"{what} {'released' if is_out else 'withdrawn'}"
        case facts.Redraw(purpose=purpose, draw=draw, opens=opens):
            opening = f", opens {course.clock(opens)}" if opens else ""
            return f"{purpose or 'new data'} (draw {draw}){opening}"
        case facts.Regrade() as fact:
            name = "regrade undone" if fact.way else "regrade"
            if entry.student == EVERYONE:
                verb = "declined for earlier notebooks" if fact.is_declined else "adopted"
                edition = f"; edition {fact.edition} {verb}" if fact.edition else ""
                return f"{name}{edition}; students changed: {fact.students}"
            return "; ".join([f"{name}: {fact.before} → {fact.after}", *fact.answers])
        case facts.Correction(original=number, submission=None):
            return f"correction of submission {number} withdrawn"
        case facts.Correction(original=number, deduction=deduction):
            return f"submission {number} corrected, deducting {deduction:g}"
        case facts.Assigned(submission=number, source=source):
            return f"given submission {number} ({source})"
        case facts.Renamed(former_id=former):
            return f"renamed from {former}"
        case facts.Moved(team=team):
            return f"moved to the team {team}" if team else "left their team"
    raise AssertionError(entry.fact.kind)
