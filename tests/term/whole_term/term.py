"""One term: the course's folder and site, the clock, the LMSs around them, and the model."""

from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property

import time_machine

from tests.editions.edits import shipping
from tests.lms.classroom import write_rows
from tests.support import invoke, make_course, write_exercise
from tests.term.whole_term.model import DAY, DUE, TEAMS, Model, Settings
from tests.term.whole_term.notebooks import SOLUTION, STATEMENT
from tests.term.whole_term.product import URL, Server
from tests.term.whole_term.routes import ROUTES
from tests.term.whole_term.routes.base import email, number
from tests.web.sites import Visitor

START = DUE - 2 * DAY + timedelta(minutes=2)
TICK = timedelta(minutes=5)
"""So nothing happens within a minute of a deadline, where the site allows for slow uploads."""


class Term(ExitStack):
    def __init__(self, folder, engine, settings):
        super().__init__()
        self.folder, self.engine, self.root = folder, engine, folder / "course"
        self.now = START
        self._clock = self.enter_context(time_machine.travel(START))
        self.model = Model(settings, ids={"ada": "001", "bora": "002", "cem": "007"})
        self.routes = {name: route(self, name) for name, route in ROUTES.items()}
        self.lms_dates = {}
        """Students' own dates in the LMS, whether or not the course has learnt of them."""
        self.backup = None
        self.links, self.visitors = [], {}
        chosen = (f"{k}={v!r}" for k, v in vars(settings).items() if v != getattr(Settings, k))
        self.story, self.reached = [f"term = start({', '.join(chosen)})"], set()
        try:
            self._set_up(settings)
        except BaseException:
            self.close()  # or later tests would run by this term's clock
            raise

    def _set_up(self, settings):
        make_course(self.root)
        (self.root / "assignments/hw1.toml").write_text(_settings_file(settings), encoding="utf-8")
        write_exercise(self.root, "square", SOLUTION, STATEMENT)
        (self.root / "course.toml").write_text(f'timezone = "{DUE.tzinfo}"\n', encoding="utf-8")
        self.shipped = self.enter_context(shipping(self.folder / "shipped"))
        self.write_roster()
        self.run("generate", "hw1")
        self.note_handouts()

    def tick(self, time=TICK):
        self.now += time
        self._clock.move_to(self.now)
        self.server.forget_rates()

    def attempt(self, *command):
        return invoke(self.root, *command)

    def run(self, *command):
        result = self.attempt(*command)
        assert result.exit_code == 0, f"`{command[0]}` failed: {result.output}"
        return result.stdout

    def write_roster(self, order=list):
        rows = [
            [
                *(student_id, f"{name.title()} Invented", email(name), TEAMS[name], name),
                *(number(name), number(name), "no" if name in self.model.left else "yes"),
            ]
            for name, student_id in self.model.ids.items()
        ]
        header = ["id", "name", "email", "team", "username", "canvas_id", "moodle:hw1", "active"]
        write_rows(self.root / "roster.csv", [header, *order(rows)])

    def note_handouts(self):
        for name in self.model.students:
            path = self.root / "release/hw1" / self.model.ids[name] / "hw1.ipynb"
            known = self.model.handouts.setdefault(name, [])
            if path.read_bytes() not in known:
                known.append(path.read_bytes())
            self.model.editions.hand_out(known[-1])

    @cached_property
    def server(self):
        return Server(self.root, self.engine)

    def visitor(self, name="staff"):
        """A browser that is signed in. A session lasts two weeks, so each week has its own."""
        key = name, self.model.ids.get(name), (self.now - START).days // 7
        if key not in self.visitors:
            who = ["--instructor", "Grace"] if name == "staff" else [self.model.ids[name]]
            printed = self.run("links", *who, "--url", URL)
            self.links.append(printed[printed.index(URL) :].strip())
            self.visitors[key] = Visitor(self.server.app, self.links[-1])
        return self.visitors[key]

    def move_to(self, root):
        """Go on in another copy of the course, served at the same address."""
        self.root, self.links, self.visitors = root, [], {}
        del self.server


def _settings_file(settings):
    lines = [
        'exercises = ["square"]',
        f'counts = "{settings.counts}"',
        settings.exam and "exam = true",
        settings.teams and "teams = true",
        settings.has_due and f'due = "{DUE:%Y-%m-%d %H:%M}"',
        settings.per_day is not None and f"late = {{ per_day = {settings.per_day} }}",
        settings.attempts and f"attempts = {settings.attempts}",
    ]
    return "\n".join(filter(None, lines))
