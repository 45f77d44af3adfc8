"""What an instructor does to a `Lab` after the hand-out, and what comes of it."""

import csv
import json
import re
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from generator.cells import notebook_json
from tests.support import filled, released_cells, write_exercise

CUBE_SOLUTION = '''
@given
def edge(rng):
    return int(rng.integers(1000, 9000))

@answer(points=5)
def volume(edge):
    """The volume."""
    return float(edge) ** 3
'''
CUBE_STATEMENT = '# Cube\n\n```python\nedge = {{ edge }}\n```\n\n{{ ask("volume") }}\n'
CUBE = "# Answers: cube\nvolume = edge**3\n"
"""5 points."""


def add_cube(lab):
    write_exercise(lab.root, "cube", CUBE_SOLUTION, CUBE_STATEMENT)
    lab.edit('"square"', '"square", "cube"', "assignments/hw1.toml")


def add_answer(lab, name, source):
    with (lab.root / "solutions/square.py").open("a", encoding="utf-8") as file:
        file.write(source)
    lab.edit("ask(", f'ask("{name}", ', "exercises/square.md")


def configure(lab, line):
    with (lab.root / "assignments/hw1.toml").open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def rename(lab, declared=True, **names):
    """Rename all at once. Any earlier `@formerly` is taken away."""
    for path in (lab.root / "solutions/square.py", lab.root / "exercises/square.md"):
        text = re.sub(r"@formerly.*\n", "", path.read_text(encoding="utf-8"))
        text = re.sub(rf"\b({'|'.join(names)})\b", lambda found: names[found[0]], text)
        for old, new in names.items() if declared else ():
            text = re.sub(rf"(@.*\ndef {new}\()", rf'@formerly("{old}")\n\1', text)
        path.write_text(text, encoding="utf-8")


def notebook(lab, student, **work):
    return notebook_json(filled(released_cells(lab.hw1, student), work)).encode()


def data(lab, name="sides"):
    paths = sorted(lab.root.glob(f"release/hw1/*/{name}.csv"))
    assert paths
    return [path.read_bytes() for path in paths]


def out_of(grade):
    return grade.score, grade.max_score


def marks(grade):
    return {mark.name: (mark.verdict, mark.points) for mark in grade.counted.assessment.marks}


def said(lab, *command, code=0):
    return " ".join(lab.run(*command, code=code).split())


def adopt(lab, *options):
    return said(lab, "regrade", "hw1", "--yes", *options)


def exported(lab):
    text = lab.run("export", "hw1", "--to", "json")
    rows = json.JSONDecoder().raw_decode(text, text.index("{"))[0]["students"]
    return {row["id"]: (row["score"], row["max_score"]) for row in rows}


def totals(lab):
    lab.run("totals", "-o", path := lab.root.parent / "totals.csv")
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    path.unlink()
    return {r["id"]: (float(r["total"]) if r["total"] else None, float(r["out_of"])) for r in rows}


@contextmanager
def shipping(folder):
    """As if fitgrade came with this folder's exercises."""
    editions = "grader.course.editions"
    with ExitStack() as stack:
        for module in ("generator.bank", f"{editions}.drafting", f"{editions}.files"):
            stack.enter_context(patch(f"{module}.SHIPPED", folder))
        yield folder
