"""Canvas's API, on the loopback stand-in."""

import os
from functools import cached_property
from types import SimpleNamespace
from unittest.mock import patch

from tests.lms import canvas_server
from tests.term.whole_term.model import DUE, FULL, TEAMS
from tests.term.whole_term.routes.base import Route, number


class _CanvasWithOwnDates(canvas_server.Canvas):
    """Its dates are the term's, which may have none."""

    def submission(self, user, include=()):
        shown, due = super().submission(user, include), self.dates[user]
        shown["cached_due_date"] = due and due.isoformat()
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
