"""nbgrader, otter-grader and bare nbclient, in an environment of their own."""

import csv
import json
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks.timing import JOBS, in_parallel, run
from grader.course import Assignment
from grader.course.generation import current_tasks

ENVIRONMENT = Path(__file__).parent / ".peers"
BIN = ENVIRONMENT / "bin"
SAME_AS_OURS = ("numpy", "scipy", "matplotlib", "lmfit", "pandas", "statsmodels", "ipython")

CHECKS = """\
import json, math

def passes(name, namespace):
    expected = json.load(open("expected.json"))[open("rocket.csv").read()][name]
    return name in namespace and math.isclose(namespace[name], expected, rel_tol=1e-3)
"""
HIDDEN_TESTS = """
### BEGIN HIDDEN TESTS
from checks import passes
sum(passes(name, globals()) for name in {names})
### END HIDDEN TESTS"""
OTTER_TEST = """
@test_case(points=1, hidden=True)
def test_{name}(env):
    from checks import passes
    assert passes("{name}", env)
"""
NBCLIENT = """\
import sys, pathlib, nbclient, nbformat
for path in map(pathlib.Path, sys.argv[1:]):
    nbclient.execute(nbformat.read(path, 4), cwd=path.parent)
"""


def install() -> None:
    if not (BIN / "otter").exists():
        print("Installing nbgrader and otter-grader from PyPI …", file=sys.stderr)
        run(Path(), sys.executable, "-m", "venv", ENVIRONMENT)
        pinned = [f"{name}=={version(name)}" for name in SAME_AS_OURS]
        run(Path(), BIN / "pip", "install", "nbgrader==0.9.*", "otter-grader", *pinned)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"


@dataclass(frozen=True)
class Key:
    """What a peer needs to mark each student on their own data: values found by the data."""

    expected: dict[str, dict[str, float]]

    @classmethod
    def of(cls, assignment: Assignment) -> "Key":
        expected = {}
        for student in assignment.students:
            tasks = current_tasks(assignment, student)
            expected[tasks[0].variant.files["rocket.csv"]] = {
                answer.name: float(truth[answer.name])
                for truth in (task.solve() for task in tasks)
                for answer in truth.exercise.answers
            }
        return cls(expected)

    @property
    def names(self) -> list[str]:
        return list(next(iter(self.expected.values())))

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / "expected.json").write_text(json.dumps(self.expected), encoding="utf-8")
        (folder / "checks.py").write_text(CHECKS, encoding="utf-8")


class Nbgrader:
    """It grades serially, so each core gets a course of its own with a share of the class."""

    @classmethod
    def of_ours(cls, root: Path, notebooks: Sequence[Path], key: Key) -> "Nbgrader":
        """With one hidden test of all the answers in our own notebook."""
        master = json.loads(notebooks[0].read_bytes())
        master["cells"][-1]["source"] += HIDDEN_TESTS.format(names=key.names)
        key.write(root / "source")
        (root / "source" / "hw1.ipynb").write_text(json.dumps(master), "utf-8")
        return cls(root, notebooks, root / "source")

    def __init__(self, root: Path, notebooks: Sequence[Path], source: Path) -> None:
        shares = [share for job in range(JOBS) if (share := notebooks[job::JOBS])]
        self.courses = [root / str(job) for job in range(len(shares))]
        for course, share in zip(self.courses, shares, strict=True):
            shutil.copytree(source, course / "source" / "hw1")
            (course / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'bench'")
            for notebook in share:
                shutil.copytree(
                    notebook.parent, course / "submitted" / notebook.parent.name / "hw1"
                )
            self.generate(course)

    def generate(self, course: Path | None = None) -> None:
        """In a course with no gradebook yet, as fitgrade is timed."""
        (course or self.courses[0]).joinpath("gradebook.db").unlink(missing_ok=True)
        self.generate_again(course)

    def generate_again(self, course: Path | None = None) -> None:
        run(course or self.courses[0], BIN / "nbgrader", "generate_assignment", "hw1", "--force")

    def grade(self) -> None:
        def one(course: Path) -> None:
            try:
                run(course, BIN / "nbgrader", "autograde", "hw1", "--force")
            except SystemExit:  # two kernels that start together can race for a port
                print("nbgrader failed on a notebook, and was run again for it.", file=sys.stderr)
                run(course, BIN / "nbgrader", "autograde", "hw1")
            run(course, BIN / "nbgrader", "generate_feedback", "hw1", "--force")

        in_parallel([partial(one, course) for course in self.courses])

    def scores(self) -> dict[str, float]:
        scores: dict[str, float] = {}
        for course in self.courses:
            run(course, BIN / "nbgrader", "export")
            rows = csv.DictReader((course / "grades.csv").read_text("utf-8").splitlines())
            scores |= {row["student_id"]: float(row["score"]) for row in rows}
        return scores


def solved_handout(root: Path, master: Path) -> str:
    """What nbgrader hands out for this notebook, with the solution in its answer cells."""
    shutil.copytree(master.parent, root / "source" / "hw1")
    (root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'bench'")
    run(root, BIN / "nbgrader", "generate_assignment", "hw1")
    handout = json.loads((root / "release" / "hw1" / master.name).read_bytes())
    for cell, own in zip(handout["cells"], json.loads(master.read_bytes())["cells"], strict=True):
        if own["metadata"].get("nbgrader", {}).get("solution"):
            cell["source"] = own["source"]
    return json.dumps(handout)


class Otter:
    """`otter run`, which needs no Docker, two at a time. It writes no feedback page."""

    def __init__(self, root: Path, notebooks: Sequence[Path], key: Key) -> None:
        self.root, self.notebooks = root, notebooks
        key.write(root)
        head = "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'all'\n"
        (root / "tests").mkdir()
        tests = "".join(OTTER_TEST.format(name=name) for name in key.names)
        (root / "tests" / "all.py").write_text(head + tests, encoding="utf-8")
        run(root, BIN / "otter", "generate", "checks.py", "expected.json")

    def grade(self) -> None:
        def one(notebook: Path) -> None:
            output = self.root / notebook.parent.name
            output.mkdir(exist_ok=True)
            run(self.root, BIN / "otter", "run", notebook, "--no-logo", "-o", output)

        in_parallel([partial(one, notebook) for notebook in self.notebooks])

    def scores(self) -> dict[str, float]:
        results = {
            p.parent.name: json.loads(p.read_bytes()) for p in self.root.glob("*/results.json")
        }
        return {key: sum(t.get("score", 0) for t in each["tests"]) for key, each in results.items()}


def execute_with_nbclient(root: Path, notebooks: Sequence[Path]) -> None:
    """No marking and no feedback."""
    copies = [
        shutil.copytree(each.parent, root / each.parent.name) / each.name for each in notebooks
    ]
    command = (BIN / "python", "-c", NBCLIENT)
    in_parallel([partial(run, root, *command, *copies[job::JOBS]) for job in range(JOBS)])
