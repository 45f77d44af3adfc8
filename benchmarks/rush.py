"""A deadline rush on `fitgrade serve`, with the server killed midway: python -m benchmarks.rush

It fails unless every acknowledged upload is graded exactly once, and pages answer throughout.
"""

import argparse
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import requests

from fitgrade.demo.classwork import CLASS, worked_notebook
from fitgrade.web.links import last_address, make_link
from fitgrade.web.people import Person
from grader.course import Assignment, open_course
from grader.course.creation import init_course
from grader.course.generation import generate
from grader.policy import grades
from grader.roster import Student, save_roster

PATIENCE = 120
MARKS, LINE = 'class="badge correct"', 'class="slip-written"'
COUNT_RESULTS = """
CREATE TABLE writes (submission INTEGER);
CREATE TRIGGER counted AFTER INSERT ON results
BEGIN INSERT INTO writes VALUES (new.submission); END;
"""


class Server:
    """`fitgrade serve` on a free loopback port, which it keeps across a restart."""

    module = "fitgrade"

    def __init__(self, root: Path) -> None:
        self.root, self.port = root, 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.communicate(timeout=PATIENCE)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def start(self) -> None:
        command = [sys.executable, "-m", self.module, "serve", "--port", str(self.port)]
        self._process = subprocess.Popen(
            command, cwd=self.root, stdout=subprocess.PIPE, encoding="utf-8"
        )
        line = next((each for each in self._process.stdout or () if "/sign-in#" in each), None)
        if line is None:
            raise RuntimeError("The server did not start.")
        self.link = line.split()[-1]
        self.port = urlsplit(self.link).port or 80

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()


class Sender:
    """A student who is signed in, with their work ready."""

    def __init__(self, url: str, link: str, key: str, work: bytes) -> None:
        self.url, self.key, self.work = url, key, work
        self.browser = requests.Session()
        self.browser.trust_env = False
        self.browser.headers["Connection"] = "close"
        form = {"csrf_token": self._csrf(self.get("/sign-in")), "link": link}
        self.csrf = self._csrf(self.browser.post(f"{url}/sign-in", form, timeout=PATIENCE))

    def get(self, path: str) -> requests.Response:
        response = self.browser.get(self.url + path, timeout=PATIENCE)
        response.raise_for_status()
        return response

    def upload(self) -> str:
        """The address of its feedback."""
        response = self.browser.post(
            f"{self.url}/my/hw1/",
            {"csrf_token": self.csrf},
            files={"file": ("hw1.ipynb", self.work)},
            allow_redirects=False,
            timeout=PATIENCE,
        )
        if response.status_code != 303:
            raise RuntimeError(f"An upload was answered with {response.status_code}.")
        return response.headers["Location"]

    def seconds_until(self, text: str) -> float:
        """From an upload until its page has this text, loaded again when a browser would."""
        start, path = time.perf_counter(), self.upload()
        while text not in (page := self.get(path)).text:
            if "Refresh" not in page.headers:
                raise RuntimeError(f"The feedback has no {text}.")
            time.sleep(float(page.headers["Refresh"]))
        return time.perf_counter() - start

    @staticmethod
    def _csrf(page: requests.Response) -> str:
        return str(re.findall(r'name="csrf_token" value="([^"]+)"', page.text)[0])


def signed_in(server: Server, work: Sequence[bytes]) -> list[Sender]:
    """The course's students in order, each with one piece of the work."""
    course = open_course(server.root)
    database = course.gradebook.database
    return [
        Sender(server.url, make_link(database, last_address(database), Person.of(s)), s.key, each)
        for s, each in zip(course.students, work, strict=True)
    ]


@dataclass
class Rush:
    acknowledgements: list[float] = field(default_factory=list)
    """Seconds that each acknowledged request took."""
    pages: list[float] = field(default_factory=list)
    retries: int = 0
    ungraded_at_kill: int = 0
    sent_in: float = 0
    graded_in: float = 0


def rush(server: Server, senders: Sequence[Sender], watcher: Sender, seconds: float) -> Rush:
    """Uploads are spread evenly. As a student would, one who gets no answer tries again."""
    seen, start, done = Rush(), time.perf_counter(), threading.Event()

    def send(index: int) -> None:
        time.sleep(max(0, start + seconds * index / len(senders) - time.perf_counter()))
        for _ in range(2 * PATIENCE):
            with suppress(requests.ConnectionError):
                began = time.perf_counter()
                senders[index].upload()
                return seen.acknowledgements.append(time.perf_counter() - began)
            seen.retries += 1
            time.sleep(0.5)
        raise RuntimeError("The server did not come back.")

    def watch() -> None:
        while not done.wait(0.25):
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                seen.pages.append(watcher.get("/my/hw1/").elapsed.total_seconds())

    with ThreadPoolExecutor(100) as pool:
        watching = pool.submit(watch)
        try:
            sending = pool.map(send, range(len(senders)))
            while len(seen.acknowledgements) < len(senders) // 2:
                if time.perf_counter() - start > seconds + PATIENCE:
                    raise RuntimeError("Uploads are not being acknowledged.")
                time.sleep(0.01)
            server.kill()
            seen.ungraded_at_kill = _ungraded(server.root)
            server.start()
            list(sending)
            seen.sent_in = time.perf_counter() - start
            while _ungraded(server.root) and time.perf_counter() - start < 10 * PATIENCE:
                time.sleep(0.2)
            seen.graded_in = time.perf_counter() - start
        finally:
            done.set()
        watching.result()
    return seen


def run(root: Path, uploads: int, seconds: float) -> list[str]:
    """Prints the figures, and returns what went wrong."""
    students = [Student(f"s{n:04}", f"Invented {n}") for n in range(uploads + 1)]
    save_roster(init_course(root).root / "roster.csv", students)
    assignment = open_course(root).assignment("hw1")
    work = [worked_notebook(each, CLASS[0]).encode() for each in generate(assignment)]
    with closing(sqlite3.connect(assignment.course.gradebook.database.path)) as connection:
        connection.executescript(COUNT_RESULTS)
    with Server(root) as server:
        senders = signed_in(server, work)
        senders[-1].seconds_until(MARKS)  # so that the site is warm
        seen = rush(server, senders[:uploads], senders[-1], seconds)
    print(f"{len(seen.acknowledgements)} uploads acknowledged in {seen.sent_in:.1f} s")
    print(f"Each acknowledgement: {_spread(seen.acknowledgements)}")
    print(f"At the kill {seen.ungraded_at_kill} were ungraded; {seen.retries} tries found it down")
    print(f"All graded after {seen.graded_in:.1f} s")
    print(f"A page meanwhile, {len(seen.pages)} times: {_spread(seen.pages)}")
    return _faults(assignment) + ["No page answered."] * (not seen.pages)


def _faults(assignment: Assignment) -> list[str]:
    faults, sql = [], "SELECT count(*) FROM writes WHERE submission = ?"
    for grade in grades(assignment):
        database = assignment.course.gradebook.database
        writes = [database.one(sql, each.original.id)[0] for each in grade.attempts]
        if writes != [1] or grade.score != grade.max_score:
            faults.append(f"{grade.student.id}: graded {writes} times, with score {grade.score}.")
    return faults


def _ungraded(root: Path) -> int:
    with closing(sqlite3.connect(root / "gradebook.sqlite", PATIENCE)) as connection:
        sql = "SELECT count(*) FROM submissions WHERE id NOT IN (SELECT submission FROM results)"
        return int(connection.execute(sql).fetchone()[0])


def _spread(seconds: Sequence[float]) -> str:
    if not seconds:
        return "none"
    return f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=25, help="over which they are sent")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        faults = run(Path(folder) / "course", options.uploads, options.seconds)
    print("\n".join(faults) or "Every acknowledged upload was graded exactly once, to full marks.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
