"""Small nbgrader and otter notebooks, and grading work on what they become."""

import json
from pathlib import Path
from textwrap import dedent

from generator.cells import name_of, notebook_json
from generator.drawing import practice_task
from grader.course import open_course
from tests.kinds.lab import standing
from tests.support import handout, invoke, run_and_assess


def cell(kind, source, outputs=(), **extra):
    ran = (
        {"outputs": list(outputs), "execution_count": 1 if outputs else None}
        if kind == "code"
        else {}
    )
    return {"cell_type": kind, "source": dedent(source).strip("\n"), "metadata": {}} | ran | extra


def marked(name, source, kind="code", **marks):
    return cell(kind, source, metadata={"nbgrader": {"grade_id": name, **marks}})


def solved(name, source):
    return marked(name, source, solution=True)


def graded(name, source, points=1):
    return marked(name, source, grade=True, points=points)


def case(source, shown="", printed=""):
    """An otter test cell, with its saved output."""
    stream = {"output_type": "stream", "name": "stdout", "text": printed}
    result = {"output_type": "execute_result", "data": {"text/plain": shown}}
    return cell("code", source, [stream] * bool(printed) + [result] * bool(shown))


def question(name, solution, *cases, settings=""):
    answer = cell("code", solution) if isinstance(solution, str) else solution
    return [
        cell("raw", f"# BEGIN QUESTION\nname: {name}\n{settings}"),
        cell("markdown", f"Question {name}"),
        *(cell("raw", "# BEGIN SOLUTION"), answer, cell("raw", "# END SOLUTION")),
        *(cell("raw", "# BEGIN TESTS"), *cases, cell("raw", "# END TESTS")),
        cell("raw", "# END QUESTION"),
    ]


def config(text):
    return cell("raw", f"# ASSIGNMENT CONFIG\n{dedent(text)}")


SQUARE = [
    cell("markdown", "# Squares"),
    solved(
        "square", "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
    ),
    graded(
        "test-square",
        "assert square(2) == 4\n### BEGIN HIDDEN TESTS\nassert square(31) == 961\n"
        "### END HIDDEN TESTS",
        points=2,
    ),
]


class Desk:
    """An instructor's old material in `old/`, and a course for it in `new/`."""

    def __init__(self, folder, engine):
        self.old, self.root, self.engine = folder / "old", folder / "new", engine
        self.root.mkdir()

    def write(self, name, content, language="python"):
        if isinstance(content, list):
            metadata = {"kernelspec": {"name": "python3", "language": language}}
            content = json.dumps({"cells": content, "metadata": metadata, "nbformat": 4})
        (self.old / name).parent.mkdir(parents=True, exist_ok=True)
        (self.old / name).write_text(content, encoding="utf-8")

    def run(self, *arguments, code=0):
        result = invoke(self.root, *arguments)
        assert result.exit_code == code, result.output
        return result.output

    def bring(self, name, *options, code=0):
        return self.run("import", self.old / name, *options, code=code)

    def bring_cells(self, cells, code=0):
        self.write("hw.ipynb", cells)
        return self.bring("hw.ipynb", code=code)

    def task(self, exercise="hw"):
        return practice_task(open_course(self.root).bank.load(exercise), "1")

    def cells(self, exercise="hw"):
        return handout([self.task(exercise)])

    def texts(self, exercise="hw"):
        return [each["source"] for each in self.cells(exercise)]

    def files(self, exercise="hw"):
        return set(self.task(exercise).exercise.attachments)

    def marks(self, work, exercise="hw"):
        """For the handout with `work` in its cells, by their names."""
        cells = [e | {"source": work.get(name_of(e), e["source"])} for e in self.cells(exercise)]
        found = run_and_assess(self.engine, [self.task(exercise)], cells)
        return {mark.name: mark for mark in found.marks}

    def handout(self, student, work):
        """The cells of their notebook for `hw`, with `work` in those of its names."""
        cells = json.loads((self.root / f"release/hw/{student}/hw.ipynb").read_bytes())["cells"]
        return [each | {"source": work.get(name_of(each), each["source"])} for each in cells]

    def hand_in(self, student, *options, **notebooks):
        folder = Path(self.root.parent, "inbox", student)
        folder.mkdir(parents=True, exist_ok=True)
        for name, cells in notebooks.items():
            content = cells if isinstance(cells, str) else notebook_json(cells)
            (folder / f"{name}.ipynb").write_text(content, "utf-8")
        return self.run("grade", "hw", folder, *options)

    def grade(self, student):
        return standing(self.root, "hw")[student]

    def earned(self, student):
        self.run("export", "hw", "--to", "json", "-o", path := self.root.parent / "marks.json")
        students = json.loads(path.read_bytes())["students"]
        own = next(each for each in students if each["id"] == student)
        return {each["name"]: each["points"] for each in own["answers"]}

    def points(self, work, exercise="hw"):
        return {name: mark.points for name, mark in self.marks(work, exercise).items()}
