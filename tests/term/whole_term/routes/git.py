"""Students' repositories, through `fitgrade ci pull`."""

import subprocess

from tests.lms.ci.hosting import git
from tests.term.whole_term.routes.base import Route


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
