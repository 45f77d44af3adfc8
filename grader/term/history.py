"""The journal, in words."""

from dataclasses import dataclass
from datetime import datetime

from grader.course import Assignment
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
    course = assignment.course
    entries = course.gradebook.journal.entries(assignment.name)
    if student:
        handout = course.gradebook.handouts.current(assignment.name, student.key)
        team = course.gradebook.handouts.sharing(assignment.name, handout.owner) if handout else []
        entries = [each for each in entries if each.student in (EVERYONE, student.key, *team)]
    ids = {key: each.id for key, each in course.students_by_key.items()}
    return [
        Event(course.zoned(e.at), e.who, ids.get(e.student, e.student), _what(e), e.why)
        for e in entries
    ]


def _what(entry: Entry) -> str:
    subject, value = entry.subject, entry.value
    match entry.kind:
        case "mark" if value["points"] is None:
            return f"{subject}: mark withdrawn"
        case "mark":
            was = "" if value.get("before") is None else f"{value['before']:g} → "
            return f"{subject}: {was}{value['points']:g} of {value['max_points']:g}"
        case "release":
            return f"{subject} {'released' if value else 'withdrawn'}"
        case kind if value is None:
            return f"{kind.replace('_', ' ')} withdrawn" + (f" ({subject})" if subject else "")
        case "total":
            return f"total set to {value:g}"
        case "comment":
            return f"comment{f' on {subject}' if subject else ''}: {value}"
        case "extension":
            return f"extension until {_time(value)}"
        case "excusal":
            return "excused"
        case "handed_in":
            return f"submission {subject} handed in {_time(value)}"
        case "lms_time":
            return f"the LMS says handed in {_time(value)}"
        case "redraw":
            opens = f", opens {_time(value['opens'])}" if value["opens"] else ""
            return f"{subject or 'new data'} (draw {value['draw']}){opens}"
        case "regrade":
            name = "regrade undone" if subject else "regrade"
            if entry.student == EVERYONE:
                return f"{name}; students changed: {value['students']}"
            return "; ".join([f"{name}: {value['before']} → {value['after']}", *value["answers"]])
        case "correction":
            return f"submission {subject} corrected, deducting {value['deduction']:g}"
        case "assignment":
            return f"given submission {subject} ({value})"
        case kind:
            return f"{kind} {subject}: {value}"


def _time(text: str) -> str:
    return datetime.fromisoformat(text).isoformat(" ", "minutes")
