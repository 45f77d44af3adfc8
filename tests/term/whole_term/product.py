"""fitgrade, as a user reaches it. No other file of this folder imports its internals."""

import json

from fitgrade.lms.gradescope.autograder import run as run_autograder
from fitgrade.lms.gradescope.container import Folders
from fitgrade.web.address import Address
from fitgrade.web.app import create_app
from fitgrade.web.guards import Rates
from fitgrade.web.lti.scores import score_due
from fitgrade.web.site import Site

URL = "http://localhost"


class Server:
    """`fitgrade serve`, whose workers run only when asked to."""

    def __init__(self, root, engine):
        self._site = Site(root, Address.parse(URL), engine)
        self.app = create_app(self._site)

    def grade_uploads(self):
        for _ in range(10):
            if not self.app.extensions["uploads"].grade_next():
                return
        raise AssertionError("the queue of uploads never empties")

    def forget_rates(self):
        """They are counted by the real clock, on which a term takes seconds."""
        self.app.extensions["rates"] = Rates()

    def score_due_to_lti(self, student_id):
        post = score_due(self._site.assignment("hw1"), student_id).score
        sent = post and json.loads(post)
        return sent and 10 * sent["scoreGiven"] / sent["scoreMaximum"]


def autograde(folder):
    run_autograder(Folders(folder))
