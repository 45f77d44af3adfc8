"""Writing ``solutions/<id>.py``: the checks, the model answers and the worked cells."""

import base64
import keyword
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from grader.authoring.importing.bodies import check_body
from grader.authoring.importing.code import docstring, indented, literal, long_literal
from grader.authoring.importing.model import Master, MasterCell, PeerTest
from grader.authoring.importing.scope import BUILTINS, Scope, names_in

_DECORATORS = ("answer", "before_each_cell", "check", "worked")
_TEMPLATES = Path(__file__).parent / "templates"
_HELPERS = ("_assert_shows", "_assert_prints")


def name_answers(master: Master) -> None:
    """Make each test's and each hand-marked answer's name an identifier that is free."""
    taken = {*Scope(master).names, *BUILTINS, *_DECORATORS, "ax", "fitgrade", "rng"}
    for each in master.graded:
        each.name = _identifier(each.name, taken)


def solution_text(master: Master, grading_files: Mapping[str, bytes]) -> str:
    scope = Scope(master)
    taken = {*scope.names, *(each.name for each in master.graded)}
    parts: list[tuple[str, str]] = []
    if set_up := set_up_code(master, grading_files):
        head = f"def {_identifier('set_up_grading', taken)}():"
        parts.append(("before_each_cell", f"\n{head}\n{indented(set_up)}"))
    for piece in master.pieces:
        at = f"at={literal(piece.name)}"
        if piece.worked is not None:
            head = f"def {_identifier(f'worked_{piece.name}', taken)}():"
            parts.append(("worked", f"({at})\n{head}\n{_returning(piece.worked)}"))
        parts += [("check", _check(test, piece, master, scope)) for test in piece.tests]
        if marked := piece.hand_marked:
            head = f"(points={_number(marked.points)}, manual=True, {at})\ndef {marked.name}():"
            body = f"    {docstring('Marked by hand.')}\n{_returning(marked.model_answer)}"
            parts.append(("answer", f"{head}\n{body}"))
    used = sorted({decorator for decorator, _ in parts})
    # A test that reads the student's `answer` must not be sent ours.
    read = {name for test in master.tests for name in names_in(test.code)}
    prefix = "fitgrade." if read.intersection(used) else ""
    imports = "import fitgrade" if prefix else f"from fitgrade import {', '.join(used)}"
    origin = docstring(f"Imported from the {master.tool} notebook {master.path.name}.")
    helpers = helper_code("\n".join(test.code for test in master.tests))
    blocks = [f"{origin}\n\n{imports}", helpers, *(f"@{prefix}{n}{rest}" for n, rest in parts)]
    return "\n\n\n".join(filter(None, blocks)) + "\n"


def helper_code(tests: str) -> str:
    """The definitions of those of our helpers that these tests call."""
    return "\n\n\n".join(template(name.lstrip("_")) for name in _HELPERS if name in tests)


def template(name: str) -> str:
    return (_TEMPLATES / f"{name}.py.txt").read_text(encoding="utf-8").rstrip("\n")


def set_up_code(master: Master, grading_files: Mapping[str, bytes]) -> str:
    """What runs before each cell when grading: the seed, and files that students do not get."""
    lines = [master.seeding] if master.seeding else []
    if grading_files:
        lines += [template("place_file"), ""]
    for name, content in grading_files.items():
        lines.append(f"_place_file({literal(name)}, {literal(base64.b64encode(content).decode())})")
    return "\n".join(lines)


def _check(test: PeerTest, piece: MasterCell, master: Master, scope: Scope) -> str:
    is_cell, needs = master.tool == "nbgrader", scope.needs(test)
    options = f"points={_number(test.points)}, at={literal(piece.name)}"
    options += ", as_cell=True" if is_cell else ""
    head = f"({options})\ndef {test.name}({', '.join(needs.variables)}):"
    imports = [*needs.imports, ""] if needs.imports else []
    body = "\n".join([docstring(test.feedback), *imports])
    return f"{head}\n{indented(body)}\n{indented(check_body(test, is_cell=is_cell))}"


def _returning(text: str) -> str:
    return f"    return {long_literal(text.strip(chr(10)))}"


def _number(points: float) -> str:
    return repr(int(points) if points == int(points) else points)


def _identifier(wanted: str, taken: set[str]) -> str:
    letters = unicodedata.normalize("NFKC", wanted)
    name = "".join(each if f"a{each}".isidentifier() else "_" for each in letters)
    if not name[:1].isalpha():
        name = f"q_{name}"
    while name in taken or keyword.iskeyword(name):
        name += "_"
    taken.add(name)
    return name
