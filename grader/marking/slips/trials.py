"""The statements behind one exercise's answers, and jobs that run them with one of them edited."""

import ast
import base64
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from generator.evaluation import Task
from generator.kinds.function import Function
from generator.plain import Plain
from grader.execution.model import Call, Execution, Job
from grader.marking.edits import Edit, Vocabulary, edits_of
from grader.marking.evidence import Mend
from grader.marking.judging import Judged
from grader.marking.paper import Paper
from grader.marking.slips.program import Statement, behind, with_needs

MOST_STATEMENTS = 60
"""That are edited for one answer: the nearest to it."""
MOST_NAMES = 14
SECONDS = 10
"""For one job. It only ends a search of code that is slow to run."""
_CLEARED_RARITY = 2.5
"""Added to an edit of a statement on which a right answer rests."""
_LONGEST_LINE = 300
_NUMBER = re.compile(r"(?<![\w.^_{])\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Trial:
    statement: Statement
    edit: Edit
    rarity: float

    def mend(self, paper: Paper, answers: Sequence[str]) -> Mend:
        statement, edit = self.statement, self.edit
        line = statement.first_line + edit.line - 1
        code = line_of(paper, statement.cell, line)
        before, after = statement.source, edit.applied(statement.source)
        changed = before.encode()[: edit.start].count(b"\n")
        old, new = (text.split("\n")[changed].strip() for text in (before, after))
        mended = code.replace(old, new, 1) if old and old in code else new
        return Mend(tuple(answers), statement.cell, line, code, edit.kind, mended[:_LONGEST_LINE])


def line_of(paper: Paper, cell: int, line: int) -> str:
    return paper.code[cell].split("\n")[line - 1].strip()[:_LONGEST_LINE]


@dataclass(frozen=True)
class Workings:
    """How a notebook came to one exercise's numbers."""

    paper: Paper
    judged: Judged
    notebook: Sequence[Statement]

    @cached_property
    def sources(self) -> Mapping[str, Mapping[Statement, set[str]]]:
        """For each numeric answer, the statements behind it."""
        given = self.judged.numbers.items()
        return {name: behind(self.notebook, name, each.cell) for name, each in given}

    @cached_property
    def statements(self) -> list[Statement]:
        """Those to run. A variable that the student set and forgot to use is among them."""
        used = {each for found in self.sources.values() for each in found}
        last, topics = max((each.cell for each in used), default=0), self.paper.sections.topics
        beside = (
            each
            for each in self.notebook
            if topics[each.cell] == self.judged.task.exercise.id and each.cell <= last
            if not each.draws
        )
        return with_needs(self.notebook, [*used, *beside])

    def suspects(self, name: str, cleared_by: Collection[str]) -> list[Statement]:
        """The student's statements behind an answer, but for what these others also rest on."""

        def is_cleared(statement: Statement, taken: set[str]) -> bool:
            used = (self.sources[other].get(statement, ()) for other in cleared_by)
            return taken <= set[str]().union(*used)

        found = list(self.sources[name].items())[:MOST_STATEMENTS]
        return [s for s, taken in found if not (self._is_ours(s) or is_cleared(s, taken))]

    def trials(self, names: Collection[str]) -> list[Trial]:
        """Edits of the statements behind these answers, the likeliest first."""
        doubted = {each for name in names for each in self.suspects(name, self.judged.accepted)}
        every = dict.fromkeys(each for name in names for each in self.suspects(name, ()))
        trials = [
            Trial(statement, edit, edit.rarity + _CLEARED_RARITY * (statement not in doubted))
            for statement in every
            for edit in edits_of(statement.source, self._vocabulary(statement))
        ]
        return sorted(trials, key=lambda each: each.rarity)

    def job(self, first: Job, task: Task, trials: Sequence[Trial]) -> Job:
        """One that runs the statements on the task's data, as they are and then in each trial."""
        plan = base64.b64encode(json.dumps(list(self._plan())).encode()).decode()
        places = {statement: index for index, statement in enumerate(self.statements)}
        edits = (
            (places[each.statement], each.edit.applied(each.statement.source)) for each in trials
        )
        files = {name: text.encode() for name, text in task.variant.files.items()}
        seconds = min(SECONDS, first.limits.notebook_seconds)
        return Job(
            cells={0: f"trial = __fitgrade__.trials({plan!r})"},
            files={**first.files, **files},
            calls=(Call("trial", 0, ((), *edits)),),
            limits=replace(first.limits, notebook_seconds=seconds),
            cell_files={0: tuple(files)},
            seed=first.random_seed,
        )

    def results(self, run: Execution) -> list[Mapping[str, Plain]]:
        """The answers that each call of a `job` reached, in the form in which they are marked."""

        def answers(result: Plain) -> dict[str, Plain]:
            table = result.get("table", {}) if isinstance(result, dict) else {}
            return {
                name: {"returns": plain} if name in self._calls and plain else plain
                for name, plain in table.items()
                if name in self.sources
            }

        return list(map(answers, run.returns[0] or ()))

    def _plan(self) -> Iterator[Plain]:
        followed = {
            statement
            for name, found in self.sources.items()
            if self.judged.judgements[name].verdict != "carried"
            for statement in found
        }
        last = {name: next(iter(found), None) for name, found in self.sources.items()}
        for each in self.statements:
            answers = {name: self._calls.get(name) for name in last if last[name] is each}
            names = map(sorted, (each.reads, each.sets, each.changes))
            yield [each.source, *names, answers, each in followed]

    @cached_property
    def _calls(self) -> Mapping[str, Plain]:
        kinds = self.judged.kinds.items()
        return {a.name: kind.plain_arguments for a, kind in kinds if isinstance(kind, Function)}

    @cached_property
    def statement_text(self) -> str:
        """The exercise's own words and code, in every language, with the student's givens."""
        task = self.judged.task
        bodies = (each.body for each in task.exercise.statements.values())
        return "\n".join([*bodies, json.dumps(task.variant.given)])

    def _is_ours(self, statement: Statement) -> bool:
        """Whether it came with the handout, or is an import."""
        return statement.is_import or f"\n{statement.source}\n" in self.statement_text

    @cached_property
    def numbers(self) -> list[str]:
        """Those that the statement gives."""
        found = dict.fromkeys(_NUMBER.findall(self.statement_text))
        return [each for each in found if len(each) > 1 and not re.match(r"0\d", each)][-24:]

    def _vocabulary(self, statement: Statement) -> Vocabulary:
        earlier = self.statements[: self.statements.index(statement)][::-1]
        defined = [each.node.name for each in earlier if isinstance(each.node, ast.FunctionDef)]
        names = dict.fromkeys(
            name
            for each in earlier
            if not (each.is_import or isinstance(each.node, ast.FunctionDef))
            for name in sorted(each.binds)
            if name != "_"
        )
        used = [name for name in names if name in statement.reads]
        nearest = [name for name in names if name in used or name in list(names)[:MOST_NAMES]]
        tables = self.judged.task.variant.data.values()
        columns = {name: list(table) for table in tables for name in table}
        return Vocabulary(nearest, defined, columns, self.numbers)
