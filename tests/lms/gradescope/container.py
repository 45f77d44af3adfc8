"""Gradescope's container as a temporary folder, and the files that Gradescope writes into it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from dataclasses import dataclass
from pathlib import Path

from generator.cells import notebook_json
from tests.support import filled, released_cells

DUE = "2026-03-14T17:00:00.000000+03:00"
ON_TIME = "2026-03-14T05:59:00.120000-08:00"
LATE = "2026-03-15T06:01:00.000000-08:00"  # a day and a minute


def borrowing_python(folder):
    """A new environment that sees this one's libraries, but not its fitgrade."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = Path(folder).glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")


def private_environment(folder, **more):
    """Whatever a script writes to its home or to temporary files stays in ``folder``."""
    for name in ("home", "tmp"):
        (folder / name).mkdir(exist_ok=True)
    dropped = ("PYTHON", "XDG_", "FITGRADE_", "GIT_CONFIG", "GITHUB_", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return kept | {"HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp"), **more}


def notebook(assignment, student, work, exercise="coin-counts"):
    return notebook_json(filled(released_cells(assignment, student), {exercise: work}))


def user(sid=None, email="nobody@example.invalid", **more):
    return {"id": 1, "name": "Çağrı O'Neil, Jr_2", "email": email, "sid": sid, **more}


def earlier(results, minute=0):
    at = f"2026-03-01T10:{minute:02}:00.000000-08:00"
    return {"submission_time": at, "score": str(results["score"]), "results": results}


@dataclass
class Autograder:
    root: Path
    environment: dict

    @classmethod
    def within(cls, folder, **environment):
        root = folder / "auto grader"
        root.mkdir()
        return cls(root, private_environment(folder, AUTOGRADER_ROOT=str(root), **environment))

    def upload(self, archive):
        shutil.rmtree(self.root / "source", ignore_errors=True)
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(self.root / "source")
        shutil.copy(self.root / "source/run_autograder", self.root)
        (self.root / "run_autograder").chmod(0o755)

    def run(self, *command):
        finished = subprocess.run(
            command,
            cwd=self.root,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=1500,
        )
        assert finished.returncode == 0, finished.stdout
        return finished.stdout

    def set_up(self):
        return self.run("bash", self.root / "source/setup.sh")

    def place(self, files, users, at=ON_TIME, previous=(), due=DUE):
        for folder in ("submission", "results"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
            (self.root / folder).mkdir()
        for name, text in files.items():
            path = self.root / "submission" / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        metadata = {
            "id": 1,
            "created_at": at,
            "assignment": {"due_date": due, "late_due_date": None, "total_points": "5.0"},
            "submission_method": "upload",
            "users": users,
            "previous_submissions": list(previous),
        }
        (self.root / "submission_metadata.json").write_text(json.dumps(metadata), encoding="utf-8")

    def results(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads((self.root / "results/results.json").read_bytes(), parse_constant=refuse)

    def submit(self, *arguments, **options):
        """The results, and what only staff see."""
        self.place(*arguments, **options)
        console = self.run(self.root / "run_autograder")
        return self.results(), console
