"""An otter question's test cases: their points, and their code as plain assertions."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from generator.errors import UserError
from grader.authoring.importing.code import indented, literal, parsed, surrounded
from grader.authoring.importing.model import Master, PeerTest
from grader.authoring.importing.otter_blocks import OtterQuestion
from grader.authoring.importing.scope import assigned_in
from grader.authoring.importing.sources import SourceCell, mapping, points_of, yaml_settings

_CONFIG = re.compile(
    r"""[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*\n?""",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_HIDDEN = re.compile(r"[ \t]*#.*\bhidden\b.*\n?", re.IGNORECASE)
_KEYS = {"hidden", "points", "success_message", "failure_message", "name"}
_PUBLIC_FAILED = "A public test failed. Run the question's check to see why."
_ONE_FAILED = "This question's points need all of its tests to pass, and one failed."
_HIDDEN_FAILED = "A hidden test failed. Try more cases of your own."
_MESSAGES_WAIT = "A hidden test's failure message is shown only in the worked solution."


@dataclass(frozen=True)
class OtterCase:
    code: str
    is_hidden: bool
    points: float | None
    success_message: str
    failure_message: str
    also_reads: tuple[str, ...]


def read_case(cell: SourceCell, master: Master, *, is_ok_format: bool) -> OtterCase:
    place, code = f"{master.path}, cell {cell.number}", cell.text.lstrip("\n")
    settings: dict[str, Any] = {}
    if marker := _HIDDEN.match(code):
        code, settings = code[marker.end() :], {"hidden": True}
    if config := _CONFIG.match(code):
        code, settings = code[config.end() :], settings | yaml_settings(config[1], place)
    if unknown := sorted(settings.keys() - _KEYS):
        master.notes.append(f"Cell {cell.number}: unknown test settings: {', '.join(unknown)}.")
    if cell.kind != "code" or not (tree := parsed(code := code.strip("\n"))):
        raise UserError(f"{place}: a test must be a code cell of plain Python. Mend it.")
    if is_ok_format:
        code, reads = _against_saved_output(code, tree, cell, master), tuple[str, ...]()
    else:
        code, reads = _calling_its_function(code, tree, place)
    if settings.get("hidden") and (message := str(settings.get("failure_message") or "")):
        code = f"# If it fails: {' '.join(message.split())}\n{code}"
        master.notes += [] if _MESSAGES_WAIT in master.notes else [_MESSAGES_WAIT]
    points = settings.get("points")
    return OtterCase(
        code,
        bool(settings.get("hidden")),
        None if points is None else points_of(points, place),
        str(settings.get("success_message") or ""),
        str(settings.get("failure_message") or ""),
        reads,
    )


def peer_tests(question: OtterQuestion, cases: Sequence[OtterCase]) -> list[PeerTest]:
    points = case_points(question, cases)
    if not question.settings.get("all_or_nothing"):
        return [
            PeerTest(f"{question.name}_{n}", share, case.code, _feedback(case), case.also_reads)
            for n, (case, share) in enumerate(zip(cases, points, strict=True), 1)
        ]
    codes = [case.code for case in cases]
    if any(map(assigned_in, codes[:-1])):  # no case may see what an earlier one has set
        codes[1:] = [f"globals().update(_as_before)\n{code}" for code in codes[1:]]
        codes.insert(0, "_as_before = globals().copy()")
    messages = {_feedback(case) for case in cases}
    feedback = messages.pop() if len(messages) == 1 else _ONE_FAILED
    reads = tuple(dict.fromkeys(name for case in cases for name in case.also_reads))
    return [PeerTest(question.name, round(sum(points), 9), "\n\n".join(codes), feedback, reads)]


def case_points(question: OtterQuestion, cases: Sequence[OtterCase]) -> list[float]:
    """Cases with no points of their own share what is left of the question's."""
    total, own = question.settings.get("points"), [case.points for case in cases]
    if isinstance(total, dict):
        total = points_of(total.get("each", 1), question.place) * len(cases)
    if isinstance(total, list):
        if len(total) != len(cases):
            raise UserError(
                f"{question.place}: `points` lists {len(total)} values for {len(cases)} tests. "
                "Give one for each."
            )
        own, total = [None if e is None else points_of(e, question.place) for e in total], None
    spent = sum(each or 0 for each in own)
    left = float(not spent) if total is None else points_of(total, question.place) - spent
    if left < -1e-9:
        raise UserError(
            f"{question.place}: its tests have {spent:g} points, and the question only {total}. "
            "Change one of the two."
        )
    return [max(left, 0) / own.count(None) if each is None else each for each in own]


def _feedback(case: OtterCase) -> str:
    return _HIDDEN_FAILED if case.is_hidden else case.failure_message.strip() or _PUBLIC_FAILED


def _against_saved_output(code: str, tree: ast.Module, cell: SourceCell, master: Master) -> str:
    streams = (each for each in cell.outputs if each.get("name") == "stdout")
    printed = "".join("".join(each.get("text", "")) for each in streams)
    results = (each for each in cell.outputs if each.get("output_type") == "execute_result")
    shown = "".join(mapping(next(results, {}).get("data")).get("text/plain", ""))
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr) and not code.rstrip().endswith(";"):
        if not (shown or printed) and isinstance(last.value, ast.Compare | ast.BoolOp):
            shown = "True"
            master.notes.append(f"Cell {cell.number} has no saved output. It must now give True.")
        is_bare = isinstance(last.value, ast.Tuple | ast.NamedExpr)
        opening, closing = ("(", ")") if is_bare else ("", "")
        edit = (last, f"_assert_shows({opening}", f"{closing}, {literal(shown)})")
        code = surrounded(code, [edit])
    if not (printed.strip() and tree.body):
        return code
    # If the test does the printing, more lines are the student's own, and no part of the answer.
    prints = any(isinstance(each, ast.Name) and each.id == "print" for each in ast.walk(tree))
    option = ", among_others=True" if prints else ""
    return f"with _assert_prints({literal(printed)}{option}):\n{indented(code)}"


def _calling_its_function(code: str, tree: ast.Module, place: str) -> tuple[str, tuple[str, ...]]:
    if not (0 < len(tree.body) <= 2 and isinstance(function := tree.body[0], ast.FunctionDef)):
        raise UserError(
            f"{place}: with `ok_format: false`, a test is one function, and at most a call of it. "
            "Mend the cell."
        )
    names = [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]
    values = ("globals()" if name == "env" else f'globals().get("{name}")' for name in names)
    passed = ", ".join(f"{name}={value}" for name, value in zip(names, values, strict=True))
    definition = "\n".join(code.split("\n")[: function.end_lineno])
    reads = tuple(name for name in names if name != "env")
    return f"{definition}\n\n{function.name}({passed})", reads
