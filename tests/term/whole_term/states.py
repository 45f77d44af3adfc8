"""Names for the states in which a rule bites, so that we can count how often a run is in one."""

from tests.term.whole_term.model import DUE, PENDING, REAL


def states(model, now):
    for name in model.students:
        works = model.works_of(name)
        real = [each for each in works if each.kind in REAL]
        fair = [each for each in real if not model.is_after_release(each)]
        late = [each for each in fair if model.penalty(each)]
        excused_by_lms = [w for w in fair if DUE < w.made < model.lms_dates.get(name, DUE)]
        held = bool(real and model.released) and model.has_time(name, now)
        yield from (f"work by {each.route}" for each in real)
        yield from (f"{w.kind} beside real work" for w in works if real and w not in real)
        found = {
            "no real work, but other files": works and not real,
            "the same file again": any(each.is_optional for each in real),
            "a teammate's work": any(each.sender != name for each in real),
            "work on replaced data": any(w.handout != model.handouts[w.sender][-1] for w in real),
            "late work beside earlier work": late and len(fair) > 1,
            "on time by the LMS's date": excused_by_lms and model.settings.per_day,
            "late by an unknown time": any(map(model.is_late_by_unknown_time, fair)),
            "files in doubtful order": model.outcomes(name) == {PENDING}
            and fair
            and not any(map(model.is_late_by_unknown_time, fair)),
            "staff chose an attempt": model.passed_over.intersection(works),
            "work after a release, set aside": fair and fair != real,
            "work after a release, alone": real and not fair,
            "work after a release, since withdrawn": fair != real and not model.released,
            "a release is held back": held,
            "a release is held back from the excused": held and name in model.excused,
            "an exam's score is held back": held and model.settings.exam,
            "solutions are seen": real and model.sees_solutions(name, now),
            "work on two editions": len({model.editions.handed[w.handout] for w in real}) > 1,
            "work waits for a regrade": any(model.editions.waits(w.handout) for w in real),
            "work is marked by an adopted edit": any(
                model.editions.marked_by(w.handout).marking
                != model.editions.handed[w.handout].marking
                for w in real
            ),
            "a renamed student has work": real and model.ids[name].startswith("x"),
        }
        yield from (state for state, holds in found.items() if holds)
