"""The cell that writes a student's data files, and reading it back from a submission."""

import ast
import base64
import io
import re
import tokenize
import warnings
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice

from generator.evaluation import Task
from generator.language import translate
from generator.plain import Plain
from generator.stamp import Stamp

_LARGEST_SOURCE = 20_000_000
_ALWAYS_PARSED = 50_000
_MOST_TOKENS = 50_000
"""A syntax tree takes about 1 kB for each. Data stand in strings, and make a few tokens a file."""
MOST_PACKED = 300_000
"""Bytes of other files than tables that a notebook carries. With more, they go beside it."""
_WRITE_OTHERS = """\
import base64 as _base64, pathlib as _pathlib, zlib as _zlib
for _name, (_digest, _packed) in _others.items():
    _path = _pathlib.Path(_name)
    if _path.is_file() and _zlib.crc32(_path.read_bytes()) == _digest:
        continue
    if not _packed:
        print(_name + ": " + {advice!r})
    elif _path.exists() and _name not in {drawn!r}:
        print(_name + ": " + {kept!r})
    else:
        _path.parent.mkdir(parents=True, exist_ok=True)
        _path.write_bytes(_zlib.decompress(_base64.b64decode(_packed)))"""
_WRITE_FILES = """\
for _name, _text in _files.items():
    with open(_name, "w", encoding="utf-8") as _file:
        _file.write(_text)"""


@dataclass(frozen=True)
class CarriedData:
    """What a notebook's data cells hold."""

    files: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, Plain] = field(default_factory=dict)
    """By exercise."""
    others: Mapping[str, Plain] = field(default_factory=dict)
    """The checksum of each file that is no table."""

    def differs_from(self, task: Task) -> bool:
        """Whether it holds other data for this task. Holding none is no difference."""
        if any(
            name in self.files and self.files[name].split() != text.split()
            for name, text in task.variant.files.items()
        ):
            return True
        for name in self.others.keys() & task.variant.binary_files.keys():
            if self.others[name] != checksum(task.variant.binary_files[name].content):
                return True
        given = self.given.get(task.exercise.id)
        return isinstance(given, dict) and any(
            given.get(name, value) != value for name, value in task.variant.given.items()
        )


def data_cell_source(stamp: Stamp, tasks: Sequence[Task], language: str) -> str:
    note = translate("Run this cell first: it writes your data files. Do not change it.", language)
    lines = [f"# {note}", str(stamp), "_files = {"]
    for task in tasks:
        for name, text in task.variant.files.items():
            escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\r", "\\r")
            lines.append(f'    "{name}": """\\\n{escaped}""",')
    lines.append("}")
    if given := {
        task.exercise.id: dict(task.variant.given) for task in tasks if task.variant.given
    }:
        lines.append(f"_given = {given!r}")
    if others := other_files(tasks):
        is_packed = not files_beside(tasks)
        packed = ((n, checksum(e), _packed(e) if is_packed else "") for n, e in others.items())
        lines += ["_others = {", *(f"    {n!r}: ({c}, {text!r})," for n, c, text in packed), "}"]
        advice = translate("Put this file, from your zip, beside the notebook.", language)
        kept = translate(
            "Yours differs from the one handed out, and is left as it is. Grading uses ours. To "
            "get it back, delete yours and run this cell.",
            language,
        )
        drawn = [name for task in tasks for name in task.variant.binary_files]
        lines.append(_WRITE_OTHERS.format(advice=advice, kept=kept, drawn=drawn))
    return "\n".join([*lines, _WRITE_FILES])


def other_files(tasks: Sequence[Task]) -> dict[str, bytes]:
    """All that goes out besides the tables."""
    binary = {n: e.content for task in tasks for n, e in task.variant.binary_files.items()}
    return {n: e for task in tasks for n, e in task.exercise.attachments.items()} | binary


def files_beside(tasks: Sequence[Task]) -> dict[str, bytes]:
    """Those that the notebook cannot write itself."""
    others = other_files(tasks)
    return others if sum(map(len, others.values())) > MOST_PACKED else {}


@lru_cache(maxsize=8)
def checksum(content: bytes) -> int:
    return zlib.crc32(content)


@lru_cache(maxsize=64)
def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


def is_data_cell(source: str) -> bool:
    return "_files.items()" in source and bool(re.search(r"\b_files *= *\{", source))


def is_only_data(source: str) -> bool:
    """Whether it is a data cell with no work merged into its end."""
    return is_data_cell(source) and source.rstrip().endswith("_file.write(_text)")


def after_data(source: str) -> str:
    """The work that was merged into the end of a data cell."""
    return source.partition("_file.write(_text)")[2] if is_data_cell(source) else ""


def with_other_files(source: str, files: Mapping[str, str]) -> str:
    """A cell that, if it is a data cell, writes these tables and nothing else. No line moves."""
    replaced = f"(_files.update({dict(files)!r}) or _files).items()"
    if not is_data_cell(source):
        return source
    return source.replace("_files.items()", replaced, 1).replace("in _others.items()", "in ()", 1)


def carried_data(sources: Iterable[str]) -> CarriedData:
    """Read the data cells among these code cells, without running them. The last one wins."""
    found: dict[str, dict[str, Plain]] = {"_files": {}, "_given": {}, "_others": {}}
    for source in filter(is_data_cell, sources):
        for name, entries in found.items():
            entries.update(_assigned_dict(name, source[:_LARGEST_SOURCE]))
    files = {name: text for name, text in found["_files"].items() if isinstance(text, str)}
    others = {n: e[0] for n, e in found["_others"].items() if isinstance(e, tuple) and e}
    return CarriedData(files, found["_given"], others)


def _assigned_dict(name: str, source: str) -> dict[str, Plain]:
    """The dict literal that ``source`` assigns to ``name``, or an empty dict.

    Only that statement is parsed, since students add magics and slips around it. Formatters move
    its closing brace, so each brace is tried in turn.
    """
    start = re.search(rf"^[ \t]*{name} *= *(?=\{{)", source, re.MULTILINE)
    rest = source[start.end() :] if start else ""
    if len(rest) > _ALWAYS_PARSED and not _is_mostly_text(rest):
        return {}
    # Our own layout first: the data may hold any number of braces.
    ends = chain(islice(re.finditer(r"\n\}", rest), 1), islice(re.finditer(r"\}", rest), 50))
    with warnings.catch_warnings(action="ignore"):
        for end in ends:
            with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
                value = ast.literal_eval(rest[: end.end()])
                return value if isinstance(value, dict) else {}
    return {}


def _is_mostly_text(source: str) -> bool:
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    with suppress(tokenize.TokenError, SyntaxError):
        return next(islice(tokens, _MOST_TOKENS, None), None) is None
    return True
