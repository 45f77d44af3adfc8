"""The ways in. Each keeps what students gave it until staff fetch that, and tells the model."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from types import SimpleNamespace
from unittest.mock import patch

from bs4 import BeautifulSoup

from tests.lms import canvas_server
from tests.lms.ci.hosting import git
from tests.lms.classroom import WORKSHEETS, write_rows
from tests.term.whole_term.model import DUE, FULL, REAL, TEAMS, USES_AN_ATTEMPT, Work
from tests.term.whole_term.product import autograde
from tests.term.whole_term.secrecy import check_secrecy


def email(name):
    return f"{name}@school.invalid"


def number(name):
    """The student's in Canvas and in Moodle."""
    return 4711 + list(TEAMS).index(name)


class Route:
    def __init__(self, term, name):
        self.term, self.works = term, []
        self.folder = term.folder / name.replace(" ", "-")
        self.folder.mkdir()

    def hand_in(self, work):
        self.works.append(work)

    def offers(self, work):
        """Not that of a student who left, nor one on a notebook that a restored course lacks."""
        model = self.term.model
        is_known = any(work.handout in each for each in model.handouts.values())
        return is_known and work.sender in model.students

    def latest(self):
        return list(filter(self.offers, {each.sender: each for each in self.works}.values()))

    def take_in(self, work, **how):
        self.term.model.take_in(work, self.term.now, **how)

    def lms_date(self, name):
        return self.term.lms_dates.get(name, DUE) if self.term.model.settings.has_due else None

    def is_late_in_lms(self, work):
        return work.made > (self.lms_date(work.sender) or work.made)

    def grade_zip(self, works_by_name):
        path = self.folder / "submissions.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for name, work in works_by_name.items():
                archive.writestr(zipfile.ZipInfo(name, work.made.timetuple()[:6]), work.content)
        self.term.run("grade", "hw1", path)

    def grade_folder(self, name, works):
        shutil.rmtree(folder := self.folder / name, ignore_errors=True)
        for work in works:
            path = folder / self.term.model.ids[work.sender] / "hw1.ipynb"
            path.parent.mkdir(parents=True)
            path.write_bytes(work.content)
            os.utime(path, (work.made.timestamp(),) * 2)
            self.take_in(work, is_timed=False, place=str(path))
        if works:
            self.term.run("grade", "hw1", folder)


class NewFolder(Route):
    """Each file comes in a folder of its own. Staff take the newest that they have not graded."""

    def fetch(self):
        offered = list(filter(self.offers, self.works))
        new = [each for each in offered if not self.term.model.has(each)]
        for work in new[-1:] or offered[:1]:
            self.grade_folder(f"{work.made:%B-%d-at-%H-%M}", [work])


class SameFolder(Route):
    """A student's new file overwrites their last."""

    def fetch(self):
        self.grade_folder("inbox", self.latest())


class Moodle(Route):
    def worksheet(self):
        """Bora's own date is an extension, and the others' are overrides."""
        model, times = self.term.model, {each.sender: each.made for each in self.latest()}
        dates = {name: at for name, at in self.term.lms_dates.items() if name in model.students}
        header = WORKSHEETS["en"][0].split(";")
        if dates.keys() - {"bora"}:
            header[5:5] = ["Allow submissions from", "Due date", "Cut-off date"]
        rows = [header]
        for name in model.students:
            status = "Submitted for grading" if name in times else "No submission"
            if name == "bora" and name in dates:
                status += f" - Extension granted until: {_moodle_time(dates.pop(name))} -  - "
            cells = {
                "Identifier": f"Participant {number(name)}",
                "Full name": f"{name.title()} Invented",
                "ID number": model.ids[name],
                "Email address": email(name),
                "Status": status,
                "Due date": _moodle_time(dates.get(name, DUE)),
                "Maximum Grade": f"{FULL}.00",
                "Grade can be changed": "Yes",
                "Last modified (submission)": _moodle_time(times[name]) if name in times else "-",
                "Last modified (grade)": "-",
            }
            rows.append([cells.get(title, "") for title in header])
        return write_rows(self.folder / "worksheet.csv", rows)

    def fetch(self):
        self.term.run("roster", self.worksheet(), "--assignment", "hw1")
        self.term.model.learn_dates(self.term.lms_dates)
        files = {}
        for work in self.latest():
            whose = f"{work.sender.title()} Invented_{number(work.sender)}"
            files[f"{whose}_assignsubmission_file/hw1.ipynb"] = work
            self.take_in(work)
        if files:
            self.grade_zip(files)


def _moodle_time(moment):
    return f"{moment:%A}, {moment.day} {moment:%B %Y}, {moment.hour % 12 or 12}:{moment:%M %p}"


class CanvasZip(Route):
    def fetch(self):
        files = {}
        for work in self.latest():
            is_late, upload = self.is_late_in_lms(work), 90210 + self.works.index(work)
            whose = f"invented{work.sender}{'_LATE' * is_late}_{number(work.sender)}"
            files[f"{whose}_{upload}_hw1.ipynb"] = work
            self.take_in(work, is_timed=False, place="Canvas", is_marked_late=is_late)
        if files:
            self.grade_zip(files)


class _CanvasWithOwnDates(canvas_server.Canvas):
    def submission(self, user, include=()):
        shown, due = super().submission(user, include), self.dates[user]
        shown["cached_due_date"] = due and due.isoformat()
        shown["grader_id"] = None if shown["score"] is None else canvas_server.TEACHER
        return shown


class CanvasApi(Route):
    @cached_property
    def canvas(self):
        people = [SimpleNamespace(number=number(name)) for name in TEAMS]
        with patch.object(canvas_server, "Canvas", _CanvasWithOwnDates):
            canvas = self.term.enter_context(canvas_server.serving(people))
        canvas.assignment["points_possible"] = FULL
        return canvas

    def command(self, name):
        """Run `fitgrade canvas NAME`, with Canvas brought up to date."""
        canvas, term = self.canvas, self.term
        canvas.dates = {number(each): self.lms_date(each) for each in TEAMS}
        for person in canvas.people:
            attempts = canvas.records[person.number].attempts
            attempts.clear()
            own = [each for each in self.works if number(each.sender) == person.number]
            for count, work in enumerate(own, start=1):
                if self.offers(work):
                    canvas.hand_in(person, f"{work.made:%F %R}", {"hw1.ipynb": work.content})
                    attempts[-1] |= {"attempt": count, "late": self.is_late_in_lms(work)}
        settings = f'timezone = "{DUE.tzinfo}"\ncanvas_url = "{canvas.url}/courses/55"\n'
        (term.root / "course.toml").write_text(settings, encoding="utf-8")
        with patch.dict(os.environ, CANVAS_TOKEN=canvas_server.TOKEN):
            result = term.attempt("canvas", name, "hw1")
        assert not canvas.violations, canvas.violations
        term.model.learn_dates(term.lms_dates)
        return result

    def fetch(self):
        result = self.command("pull")
        assert result.exit_code == 0, f"`canvas pull` failed: {result.output}"
        self.term.run("grade", "hw1")
        for work in filter(self.offers, self.works):
            self.take_in(work)


class Site(Route):
    def hand_in(self, work):
        super().hand_in(work)
        term = self.term
        response = term.visitor(work.sender).upload(work.content)
        allowed = {303 if is_taken else 409 for is_taken in term.model.site_takes(work)}
        status = response.status_code
        assert status in allowed, f"the site answers {status} to {work.kind} work, not {allowed}"
        if status == 303:
            self.take_in(work)
        else:
            assert BeautifulSoup(response.text, "html.parser").select("[role=alert]"), "no reason"
            check_secrecy(term, work.sender, "the site's refusal", response.text)
            term.reached.add(f"the site refuses {'real' if work.kind in REAL else work.kind} work")
        term.server.grade_uploads()

    def fetch(self):
        """Uploads are in the gradebook already."""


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
        def dated(due):
            return {"due_date": due and due.isoformat(), "total_points": f"{FULL}.0"}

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
                    "score": str(each.results["score"]),
                    "results": each.results,
                }
                for each in earlier
            ],
        }
        (root / "submission_metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
        with redirect_stdout(io.StringIO()):
            autograde(root)
        return json.loads((root / "results/results.json").read_bytes())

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


class Git(Route):
    """A repository gives its notebook as it was at the student's deadline, and as it is now."""

    def fetch(self):
        model = self.term.model
        for name in model.students:
            commits = []
            for work in filter(self.offers, self.works):
                if work.sender == name and not (commits and commits[-1].content == work.content):
                    commits.append(work)
            self._write(self.folder / f"{name}.git", commits)
            on_time = [each for each in commits if not model.days_late(each)]
            for work in on_time[-1:] + commits[-1:]:
                self.take_in(work)
        self.term.run("ci", "pull", "hw1", "--repositories", self.folder / "{username}.git")

    def _write(self, repository, works):
        if not repository.exists():
            git(self.folder, "init", "--bare", "--template=", "--initial-branch=main", repository)
        (repository / "refs/heads/main").unlink(missing_ok=True)
        commit = (
            b"commit refs/heads/main\ncommitter Invented <s@example.invalid> %d +0300\ndata 0\n"
            b"M 644 inline hw1.ipynb\ndata %d\n%b\n"
        )
        if works:
            stream = b"".join(
                commit % (w.made.timestamp(), len(w.content), w.content) for w in works
            )
            command = ["git", "fast-import", "--quiet"]
            subprocess.run(command, cwd=repository, input=stream, check=True)


ROUTES = {
    "site": Site,
    "new folder": NewFolder,
    "same folder": SameFolder,
    "moodle": Moodle,
    "canvas zip": CanvasZip,
    "canvas api": CanvasApi,
    "gradescope": Gradescope,
    "git": Git,
}
