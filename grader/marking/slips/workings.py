"""How a notebook came to one exercise's numbers, and which of its statements are in doubt."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.marking.edits import Vocabulary
from grader.marking.judging import Judged
from grader.marking.paper import Paper
from grader.marking.slips.program import Statement, Value, behind, with_needs
from grader.marking.typed import Printed

MOST_STATEMENTS = 60
"""That are looked at for one answer: the nearest to it."""
LONGEST_LINE = 300
_MOST_NAMES, _MOST_NUMBERS = 14, 24
_NUMBER = re.compile(r"(?<![\w.^_{])-?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Workings:
    paper: Paper
    judged: Judged
    notebook: Sequence[Statement]
    printed: Mapping[int, str]
    """As in `Capture`."""
    sound: set[Value] = field(default_factory=set)
    """The values that a run has shown to be those of the solution or the handout."""
    sizes: dict[Value, int | None] = field(default_factory=dict)
    """As in `Vocabulary`, once a run has shown them."""
    loose: set[str] = field(default_factory=set)
    """The correct answers that are not quite the right value, and so clear nothing."""
    unpinned: set[Statement] = field(default_factory=set)
    """Those that can be edited with no effect on the correct answers that rest on them."""

    @cached_property
    def sought(self) -> list[str]:
        """The answers for which edits are tried. A few tries would find a count."""
        judged = self.judged
        return [n for n in judged.off if n in judged.numbers and not judged.is_count(n)]

    @cached_property
    def distances(self) -> Mapping[Statement, int]:
        """How many of the student's statements lie between each and the first answer it feeds."""
        found = (enumerate(self.editable(name)) for name in reversed(self.sought))
        return {statement: distance for each in found for distance, statement in each}

    def line(self, cell: int, line: int) -> str:
        return self.paper.code[cell].split("\n")[line - 1].strip()[:LONGEST_LINE]

    @cached_property
    def sources(self) -> Mapping[str, Sequence[Value]]:
        """For each numeric answer, the values behind it. The first is its own."""
        given = self.judged.numbers.items()
        return {name: behind(self.notebook, name, each.cell) for name, each in given}

    @cached_property
    def statements(self) -> list[Statement]:
        """Those to run. A variable that the student set and forgot to use is among them."""
        used = {each.statement for found in self.sources.values() for each in found}
        last, topics = max((each.cell for each in used), default=0), self.paper.sections.topics
        beside = (
            each
            for each in self.notebook
            if topics[each.cell] == self.judged.task.exercise.id and each.cell <= last
            if each.sets and not each.draws
        )
        return with_needs(self.notebook, [*used, *beside])

    @cached_property
    def functions(self) -> frozenset[str]:
        nodes = (each.node for each in self.statements)
        return frozenset(each.name for each in nodes if isinstance(each, ast.FunctionDef))

    def was_shown(self, statement: Statement, until: int) -> bool:
        """Whether it only types in a number, not a given, that a cell up to this one has shown."""
        if not statement.number or abs(statement.number) in map(
            abs, map(float, self.stated_numbers)
        ):
            return False
        return statement.number in Printed(each for at, each in self.printed.items() if at <= until)

    def editable(self, name: str) -> list[Statement]:
        """The student's own statements behind an answer."""
        return self._own(self.sources[name])

    def suspects(self, name: str) -> list[Statement]:
        """Those of them that neither a right answer nor a sound value clears.

        What another wrong answer rests on is looked at for that one.
        """
        own = set(self.sources[name][:1])
        stops = (self._cleared | self.sound | self._wrong) - own
        return self._own(behind(self.notebook, name, self.judged.reading[name].cell, stops))

    def inherits_a_slip(self, name: str) -> bool:
        """Whether it is computed from a wrong answer in a way that follow-through does not see."""
        judged, behind_it = self.judged, self.sources.get(name, ())[1:]
        return any(
            other not in judged.task.exercise.upstream[name]
            or judged.kind(other).name == "function"
            for other in judged.off
            if any(each in behind_it for each in self.sources.get(other, ())[:1])
        )

    @cached_property
    def _wrong(self) -> set[Value]:
        off = (found for name, found in self.sources.items() if name in self.judged.off)
        return {each for found in off for each in found[:1]}

    @property
    def _cleared(self) -> set[Value]:
        """What right answers rest on, and what carried ones do but no wrong one."""
        judged = self.judged
        doubted = {each for name in judged.off for each in self.sources.get(name, ())}
        correct = (name for name in judged.accepted if judged.judgements[name].verdict == "correct")
        # One that is right though it follows from a wrong one is not sensitive enough.
        upstream = judged.task.exercise.upstream
        firm = {name for name in correct if upstream[name].isdisjoint(judged.off)} - self.loose
        return {
            each
            for name in judged.accepted
            for each in self.sources[name]
            if each not in doubted or (name in firm and each.statement not in self.unpinned)
        }

    def _own(self, values: Sequence[Value]) -> list[Statement]:
        """Without imports, retyped results, and what came with the handout."""
        statements = list(dict.fromkeys(each.statement for each in values))[:MOST_STATEMENTS]
        return [
            each
            for each in statements
            if not (each.is_import or each in self._retyped)
            if f"\n{each.source}\n" not in self._handout
        ]

    @cached_property
    def _retyped(self) -> frozenset[Statement]:
        """Those that `by_hand.linked` has given a source, or that repeat an earlier output."""
        typed = (each for each in self.statements if each.number)
        return frozenset(e for e in typed if e.reads or self.was_shown(e, e.cell - 1))

    @cached_property
    def _handout(self) -> str:
        """The exercise's own words and code, in every language, and the student's givens."""
        task = self.judged.task
        bodies = (each.body for each in task.exercise.statements.values())
        return "\n".join([*bodies, json.dumps(task.variant.given)])

    @cached_property
    def stated_numbers(self) -> list[str]:
        found = dict.fromkeys(_NUMBER.findall(self._handout))
        return [e for e in found if len(e) > 1 and not re.match(r"0\d", e)][-_MOST_NUMBERS:]

    def vocabulary(self, statement: Statement) -> Vocabulary:
        earlier = self.statements[: self.statements.index(statement)][::-1]
        bound = (name for each in earlier if not each.is_import for name in sorted(each.binds))
        names = [name for name in dict.fromkeys(bound) if name not in self.functions | {"_"}]
        nearest = [n for at, n in enumerate(names) if at < _MOST_NAMES or n in statement.reads]
        tables = self.judged.task.variant.data.values()
        columns = {name: list(table) for table in tables for name in table}
        known = (Value(each, name) for each in reversed(earlier) for name in each.sets)
        sizes = {each.name: self.sizes[each] for each in known if each in self.sizes}
        parts = [] if isinstance(statement.node, ast.Assign) else list(ast.walk(statement.node))
        inner = statement.changes | {
            getattr(p, "arg", None) or getattr(p, "id", "")
            for p in parts
            if isinstance(p, ast.arg) or isinstance(getattr(p, "ctx", None), ast.Store)
        }
        # A list that is still being filled, or a function's own variable, has no size yet.
        sizes = {name: size for name, size in sizes.items() if name not in inner}
        functions = sorted(self.functions)
        return Vocabulary(nearest, functions, columns, self.stated_numbers, self._words, sizes)

    @cached_property
    def _words(self) -> list[str]:
        nodes = (node for each in self.statements for node in ast.walk(each.node))
        found = (
            getattr(each, "arg" if isinstance(each, ast.keyword) else "value", 0) for each in nodes
        )
        words = (
            each for each in found if isinstance(each, str) and re.fullmatch(r"\w{1,20}", each)
        )
        return list(dict.fromkeys(words))[-_MOST_NUMBERS:]
