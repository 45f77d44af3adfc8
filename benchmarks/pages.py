"""The CPU time of each page of the site, by the size of the class: python -m benchmarks.pages

The classes are invented, and marked without running a notebook. Each page is timed just after a
grade has changed, as it is while people mark or hand in.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

from werkzeug.test import TestResponse

from fitgrade.web.address import Address
from fitgrade.web.app import create_app
from fitgrade.web.marking import work_ref
from fitgrade.web.site import Site
from grader.execution.model import Engine
from grader.pipeline import EngineChoice

# The tests' helpers have no annotations, so the type checker must not follow them.
simulate = import_module("tests.copying.simulation").simulate
School = import_module("tests.web.sites").School

ANSWER = "rocket-drag.slope"


def page_times(root: Path, engine: Engine, repeats: int) -> dict[str, float]:
    """Each page's median, in seconds."""
    site = Site(root, Address.parse("http://localhost"), engine)
    school = School(site, create_app(site))
    from_the_end = (school.grade(each.key) for each in reversed(school.hw1.students))
    grade = next(each for each in from_the_end if each.counted)
    student, staff = school.student(grade.student.key), school.staff()
    desk = f"/staff/hw1/marking/{ANSWER}/"
    pages = {
        "Student: assignments": (student, "/my/"),
        "Student: one assignment": (student, "/my/hw1/"),
        "Student: notebook": (student, "/my/hw1/notebook"),
        "Student: feedback": (student, "/my/hw1/attempts/1"),
        "Student: practice": (student, "/practice/"),
        "Staff: assignments": (staff, "/staff/"),
        "Staff: overview": (staff, "/staff/hw1/"),
        "Staff: students": (staff, "/staff/hw1/students/"),
        "Staff: one student": (staff, f"/staff/hw1/students/{grade.student.id}/"),
        "Staff: questions": (staff, "/staff/hw1/marking/"),
        "Staff: next to mark": (staff, desk),
        "Staff: marking desk": (staff, desk + work_ref(school.hw1, grade.counted)),
        "Staff: history": (staff, "/staff/hw1/history"),
        "Staff: regrade": (staff, "/staff/hw1/regrade"),
        "Staff: copies": (staff, "/staff/hw1/copies"),
        "Staff: release": (staff, "/staff/hw1/release"),
        "Staff: CSV export": (staff, "/staff/hw1/export"),
    }

    def timed(ask: Callable[[], TestResponse]) -> float:
        school.decisions.comment(grade, f"Seen at {time.time()}")
        start = time.process_time()
        response = ask()
        if response.status_code not in (200, 303):
            raise RuntimeError(f"{response.request.path} gave {response.status}.")
        return time.process_time() - start

    staff.get("/staff/")
    return {
        name: statistics.median(timed(partial(visitor.get, path)) for _ in range(repeats))
        for name, (visitor, path) in pages.items()
    }


def class_of(size: int, folder: Path) -> Path:
    root = folder / f"class-{size}"
    if not root.exists():
        simulate(root, size, copiers=size // 50, seed=1)
    return root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the classes, to use again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        roots = [class_of(size, options.keep or Path(scratch)) for size in options.students]
        with EngineChoice().open(roots, set()) as engine, ThreadPoolExecutor(1) as thread:
            # In a thread, as in the server: no work is then forked off, out of the count.
            columns = list(thread.map(lambda at: page_times(at, engine, options.repeats), roots))
    print(f"{'CPU ms, by students':24}", *(f"{size:7,}" for size in options.students))
    for name in columns[0]:
        print(f"{name:24}", *(f"{1000 * column[name]:7,.0f}" for column in columns))


if __name__ == "__main__":
    main()
