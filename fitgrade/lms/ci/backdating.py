"""Work that claims to be on time, but was not there when we looked after the deadline."""

import re

from grader.course import Assignment
from grader.marking.model import Flag
from grader.policy import grades

_PULLED = re.compile(r"[0-9a-f]{12}\.zip")


def flag_backdated(assignment: Assignment) -> None:
    """Students set their commits' dates. It costs nothing by itself: the fault may be ours."""
    gradebook, flags = assignment.course.gradebook, {}
    stored = gradebook.submissions.all(assignment.name)
    pulls = sorted({each.received_at for each in stored if _PULLED.match(each.source)})
    for grade in grades(assignment):
        looked = next((at for at in pulls if grade.due and at > grade.due), None)
        seen: set[str | None] = set()
        for attempt in sorted(grade.attempts, key=lambda each: each.original.id):
            work = attempt.original
            digest = work.files.get(work.notebook or "")
            is_trusted = attempt.days_late == 0 and attempt.submitted_at == work.submitted_at
            is_new = digest not in seen and _PULLED.match(work.source)
            if is_trusted and is_new and looked and work.received_at > looked:
                when = assignment.course.clock(looked)
                detail = f"dated on time, but not found on {when}: see `fitgrade handed-in`"
                flags[work.id] = [Flag("pushed_late", detail)]
            seen.add(digest)
    gradebook.results.replace_evidence(assignment.name, "pushed_late", flags)
