"""Mistakes that a solution could name, written from its own code and never from a student's."""

import ast
import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from generator.evaluation import Evaluation
from generator.exercise import Exercise
from generator.nodes import Answer, Draw, Function, Step
from grader.marking.edits import Vocabulary, edits_of
from grader.report.model import Pattern
from grader.report.patterns import formula

MOST_EDITS = 500


@dataclass(frozen=True)
class Candidate:
    """Its names are those of the solution's source. An earlier handout may have others."""

    mistake_in: str
    """The name of an answer or a step."""
    parameters: str
    body: str
    """Indented."""
    kind: str = ""
    """That of the edit which made it."""

    def step(self, exercise: Exercise) -> Step:
        return next(each for each in exercise.steps if each.written_name == self.mistake_in)

    def function(self, exercise: Exercise) -> Function:
        """As it would be at the end of the solution's file."""
        names = dict(_globals(exercise))
        exec(f"{self._imports(exercise)}def candidate({self.parameters}):\n{self.body}", names)
        function: Function = names["candidate"]
        return function

    def text(self, exercise: Exercise, name: str, diagnosis: str) -> str:
        """What is to be pasted there."""
        head = f"@{self.mistake_in}.mistake\ndef {name}({self.parameters}):"
        return f'{self._imports(exercise)}{head}\n    """{diagnosis}"""\n{self.body}\n'

    def _imports(self, exercise: Exercise) -> str:
        is_lacking = "np." in self.body and "np" not in _globals(exercise)
        return "import numpy as np\n\n\n" if is_lacking else ""


def candidates(
    truth: Evaluation, answer: Answer, kind: str, patterns: Iterable[Pattern]
) -> list[Candidate]:
    """Edits of the solution, those of this kind and the most typical first; then the patterns."""
    exercise, name = truth.exercise, answer.written_name
    tables = [truth[each.name] for each in exercise.draws if _is_used_table(exercise, each, answer)]
    vocabulary = Vocabulary(columns={column: list(table) for table in tables for column in table})
    edits = [
        (step, source, edit)
        for step, source in _sources(exercise, answer)
        for edit in edits_of(source, vocabulary)
        if edit.line > 1
    ]
    edits.sort(key=lambda each: (each[2].kind != kind, each[2].rarity))
    found = []
    for step, source, edit in edits[:MOST_EDITS]:
        head, _, body = edit.applied(source).partition("\n")
        parameters = head.removeprefix("def f(").removesuffix("):")
        found.append(Candidate(step, parameters, body, edit.kind))
    for pattern in patterns:
        other = exercise.parts.get(str(pattern.amount)) if pattern.relation == "swap" else None
        value = other.written_name if other else name
        if expression := formula(pattern, value):
            found.append(Candidate(name, value, f"    return {expression}"))
    return found


def skeleton(answer: Answer) -> Candidate:
    """One that applies to nobody until its body is written."""
    body = "    return None  # To be written: what the mistake gives."
    return Candidate(answer.written_name, answer.written_name, body)


def names_in_use(exercise: Exercise) -> set[str]:
    routes = (each.name for step in exercise.steps for each in (*step.mistakes, *step.methods))
    return {*routes, *_globals(exercise)}


def _is_used_table(exercise: Exercise, draw: Draw, answer: Answer) -> bool:
    return draw.role == "data" and draw.name in exercise.upstream[answer.name]


def _sources(exercise: Exercise, answer: Answer) -> Iterator[tuple[str, str]]:
    """Functions to edit: one that returns the right value, the answer's own, and its steps'."""
    written = {n.name: n for n in ast.parse(exercise.source).body if isinstance(n, ast.FunctionDef)}
    before = (each for each in exercise.steps[::-1] if each.name in exercise.upstream[answer.name])
    name = answer.written_name
    yield name, f"def f({name}):\n    return {name}"
    for step in (answer, *(each for each in before if not isinstance(each, Answer))):
        if node := written.get(step.written_name):
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            node.body = node.body[1:] if ast.get_docstring(node) else node.body
            node.name, node.decorator_list, node.returns = "f", [], None
            yield step.written_name, ast.unparse(node)


def _globals(exercise: Exercise) -> Mapping[str, Any]:
    names: Mapping[str, Any] = inspect.unwrap(exercise.answers[0].function).__globals__
    return names
