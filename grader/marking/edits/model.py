"""An edit, and the place in the code for which edits are made."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from grader.marking.merged import assigned_in

SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.ListComp)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.DictComp, ast.GeneratorExp)
_BINDING = (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Starred)


class Edit(NamedTuple):
    start: int
    """In bytes of UTF-8, as Python's syntax trees count."""
    end: int
    text: str
    line: int
    kind: str
    """A key of `grader.marking.slips.hints.HINTS`."""
    rarity: float
    """From about 1, for the commonest slips, to about 9."""

    def applied(self, source: str) -> str:
        text = source.encode()
        return (text[: self.start] + self.text.encode() + text[self.end :]).decode()


@dataclass(frozen=True)
class Vocabulary:
    """What an edit may bring into the code."""

    names: Sequence[str] = ()
    """Variables, the likeliest first."""
    functions: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column's name, the others in its table."""
    numbers: Sequence[str] = ()
    """Those in the statement."""
    words: Sequence[str] = ()
    """The notebook's short strings, which may be keys."""
    sizes: Mapping[str, int | None] = field(default_factory=dict)
    """Where a run has shown it: 0 for a number, an array's length, or ``None`` for all else."""

    @cached_property
    def terms(self) -> list[tuple[str, bool]]:
        """The variables that a formula may lack, each with whether it may be an array.

        There are very many such edits, so there are none until sizes are known.
        """
        sizes = ((name, self.sizes.get(name, 1)) for name in self.names if self.sizes)
        return [(name, size > 0) for name, size in sizes if size is not None]

    def may_replace(self, name: str, other: str) -> bool:
        return name not in self.sizes or self.sizes.get(other, self.sizes[name]) == self.sizes[name]


@dataclass(frozen=True)
class Spot:
    """A node of a syntax tree, with its surroundings."""

    node: Any
    outer: "Spot | None"
    source: bytes
    line_starts: Sequence[int]
    vocabulary: Vocabulary

    @classmethod
    def of(cls, source: str, module: ast.Module, vocabulary: Vocabulary) -> "Spot":
        text = source.encode()
        starts = list(accumulate(map(len, text.splitlines(keepends=True)), initial=0))
        return cls(module, None, text, starts, vocabulary)

    def inside(self, node: ast.AST) -> "Spot":
        vocabulary = self.vocabulary
        if isinstance(node, _SCOPES):
            arguments = (each.arg for each in ast.walk(node) if isinstance(each, ast.arg))
            names = (*arguments, *sorted(assigned_in(node)), *vocabulary.names)
            vocabulary = replace(vocabulary, names=tuple(dict.fromkeys(names)))
        elif isinstance(node, ast.For | ast.While | ast.If):
            names = (*sorted(assigned_in(node)), *vocabulary.names)
            vocabulary = replace(vocabulary, names=tuple(dict.fromkeys(names)))
        return Spot(node, self, self.source, self.line_starts, vocabulary)

    @property
    def parent(self) -> Any:
        return self.outer and self.outer.node

    def start(self, node: Any) -> int:
        return int(self.line_starts[node.lineno - 1] + node.col_offset)

    def end(self, node: Any) -> int:
        return int(self.line_starts[node.end_lineno - 1] + node.end_col_offset)

    def text(self, node: Any) -> str:
        return self.source[self.start(node) : self.end(node)].decode()

    def operand(self, node: Any) -> str:
        """The node's text, in brackets unless any operator can stand beside it."""
        return self.text(node) if isinstance(node, _ATOMS) else f"({self.text(node)})"

    def is_in_brackets(self, node: Any) -> bool:
        start, end = self.start(node), self.end(node)
        return self.source[start - 1 : start] + self.source[end : end + 1] == b"()"

    def becomes(self, text: str, kind: str, rarity: float, node: Any = None) -> Edit:
        """The edit that puts ``text`` in place of this node, or of another."""
        node = node or self.node
        return Edit(self.start(node), self.end(node), text, node.lineno, kind, rarity)

    def becomes_formula(self, text: str, kind: str, rarity: float) -> Edit:
        """As `becomes`, with the brackets that a formula needs here."""
        start, end, parent = self.start(self.node), self.end(self.node), self.parent
        is_bound = isinstance(parent, _BINDING) or (
            isinstance(parent, ast.Subscript) and parent.value is self.node
        )
        needs_brackets = (is_bound or "\n" in text) and not self.is_in_brackets(self.node)
        text = f"({text})" if needs_brackets else text
        return Edit(start, end, text, self.node.lineno, kind, rarity)

    def swapped(self, one: Any, other: Any, kind: str, rarity: float) -> Edit:
        between = self.source[self.end(one) : self.start(other)].decode()
        text = self.text(other) + between + self.text(one)
        return Edit(self.start(one), self.end(other), text, one.lineno, kind, rarity)


def called(node: Any) -> str:
    """The last part of the name that a call calls, or "" for what is no such call."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def is_number(node: Any) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)
