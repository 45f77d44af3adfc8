"""Gradescope's autograder, run in this process, and its export."""

import io
import json
import shutil
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime

from tests.term.whole_term.model import FULL, REAL, TEAMS, USES_AN_ATTEMPT, Work
from tests.term.whole_term.product import autograde
from tests.term.whole_term.routes.base import Route, email
from tests.term.whole_term.secrecy import check_secrecy


@dataclass(frozen=True)
class _Graded:
    """A submission on Gradescope."""

    work: Work
    members: list
    due: datetime | None
    results: dict
    is_marked: bool
    counts: bool


class Gradescope(Route):
    """A team hands in as a group. Staff upload a new autograder after every change."""

    def __init__(self, term, name):
        super().__init__(term, name)
        self.graded = []

    def hand_in(self, work):
        super().hand_in(work)
        model = deepcopy(self.term.model)
        members = [each for each in model.team(work.sender) if each in model.students]
        dates = {each: self.lms_date(each) for each in members if self.lms_date(each)}
        model.learn_dates(dates)
        earlier = [each for each in self.graded if each.work.sender in model.team(work.sender)]
        results = self._autograde(work, members, earlier)

        used = {each.work.content for each in earlier if each.is_marked}
        before = earlier[-1].results["score"] if used else 0
        is_fair = work.kind in USES_AN_ATTEMPT and not model.is_after_release(work)
        is_fair = is_fair and not model.is_on_withdrawn_data(work)
        is_marked = is_fair and work.content not in used
        if is_marked and len(used) >= model.settings.most_attempts:
            is_marked = False
            self.term.reached.add("no attempt is left on Gradescope")
        has_real = any(each.counts for each in earlier)
        counts = is_marked and work.kind in REAL and (not has_real or model.displaces(work, before))
        allowed = {model.score(work) if counts else before}
        if is_fair and work.content in used:  # an extension since then may lift its penalty
            allowed.add(max(before, model.score(work)))
        score = results["score"]
        assert score in allowed, f"Gradescope gives {score} after {work.kind} work, not {allowed}"
        if has_real and not counts:
            self.term.reached.add("Gradescope carries a score")

        is_visible = results["visibility"] == "visible"
        shown = f"{score} / {FULL} {json.dumps(results['tests'])}" if is_visible else ""
        check_secrecy(self.term, work.sender, "Gradescope", f"{results['output']} {shown}", model)
        assert is_visible or model.settings.exam, "Gradescope hides a score that is not withheld"
        due = max(dates.values(), default=None)
        self.graded.append(_Graded(work, members, due, results, is_marked, counts))

    def _autograde(self, work, members, earlier):
        """Scores are kept out of `FULL`."""
        scale = 1 + self.term.model.editions.files.has_triangle

        def as_given(results):
            return results["score"] * results["extra_data"]["fitgrade"]["out_of"] / FULL

        def dated(due):
            return {"due_date": due and due.isoformat(), "total_points": f"{FULL * scale}.0"}

        root, archive = self.folder / f"run-{len(self.graded)}", self.folder / "autograder.zip"
        self.term.run("gradescope", "hw1", "-o", archive)
        shutil.unpack_archive(archive, root / "source")
        for name in ("submission", "results"):
            (root / name).mkdir()
        (root / "submission/hw1.ipynb").write_bytes(work.content)
        metadata = {
            "created_at": work.made.isoformat(),
            "assignment": dated(self.lms_date("the class")),
            "users": [self._account(n) | {"assignment": dated(self.lms_date(n))} for n in members],
            "previous_submissions": [
                {
                    "submission_time": each.work.made.isoformat(),
                    "score": str(as_given(each.results)),
                    "results": each.results | {"score": as_given(each.results)},
                }
                for each in earlier
            ],
        }
        (root / "submission_metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
        with redirect_stdout(io.StringIO()):
            autograde(root)
        results = json.loads((root / "results/results.json").read_bytes())
        return results | {"score": round(results["score"] / scale, 4)}

    def _account(self, name):
        return {"name": f"{name.title()} Invented", "email": email(name), "sid": None}

    def _active(self):
        """Each team's last, unless that is real work which lost: staff then activate the other."""
        active = {}
        for each in self.graded:
            team = TEAMS[each.work.sender] if self.term.model.settings.teams else each.work.sender
            counted = active.get(team, (None, None))[1]
            counted = each if each.counts else counted
            active[team] = (counted or each) if each.work.kind in REAL else each, counted
        return [pair for pair in active.values() if self.offers(pair[0].work)]

    def fetch(self):
        shutil.rmtree(export := self.folder / "export", ignore_errors=True)
        index = {}
        for each, counted in self._active():
            work, name = each.work, f"submission_{self.graded.index(each)}"
            (export / name).mkdir(parents=True)
            (export / name / "hw1.ipynb").write_bytes(work.content)
            members = [member for member in each.members if member in self.term.model.students]
            index[name] = {
                ":submitters": [{":name": member, ":email": email(member)} for member in members],
                ":created_at": work.made.isoformat(),
                ":score": each.results["score"],
                ":results": each.results,
            }
            self.term.model.learn_dates(dict.fromkeys(members, each.due) if each.due else {})
            if counted and counted is not each:  # the work that earned its score is not here
                self.take_in(replace(work, kind="unreadable"), is_optional=False)
            else:
                self.take_in(work)
        if index:
            (export / "submission_metadata.yml").write_text(json.dumps(index), encoding="utf-8")
            self.term.run("gradescope-import", "hw1", export)
