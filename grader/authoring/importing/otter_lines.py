"""Otter's markers within a cell: what students get of its lines, and what the solution is."""

import re

from generator.errors import UserError

_BEGIN = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
_MARKED = re.compile(r"# ?SOLUTION")
_TARGETS = re.compile(r"\s*(?:[\w.]++(?:\[.*?\])?(?:,\s*)?)+\s*=(?!=)")
_DROPPED = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
_MISSPELT = re.compile(r"[^#\s].*#+\s*solution( no prompt)?\s*$", re.IGNORECASE)
_PROMPT = re.compile(
    r"""^[ \t]*("{3}|'{3}) *# BEGIN PROMPT[ \t]*\n.*?# END PROMPT[ \t]*$\n?""", re.S | re.M
)
_SUFFIX = re.compile(r"[ \t]*# ?SOLUTION( NO PROMPT)?[ \t]*$", re.MULTILINE)
_OWN_LINE = re.compile(r"^[ \t]*# (BEGIN|END) SOLUTION( NO PROMPT)?[ \t]*$\n?", re.MULTILINE)
_PLUGIN = re.compile(r"^.*# BEGIN PLUGIN(?s:.*?)# END PLUGIN[ \t]*$\n?", re.MULTILINE)


def has_solution(code: str) -> bool:
    return bool(_SUFFIX.search(code) or _OWN_LINE.search(code))


def without_plugins(text: str) -> str:
    return _PLUGIN.sub("", text)


def without_ignored(text: str, place: str) -> str:
    kept, is_inside = [], False
    for line in text.split("\n"):
        if line.rstrip().endswith("# END IGNORE"):
            if not is_inside:
                raise _unpaired(place, "END IGNORE")
            is_inside = False
        elif re.match(r"\s*#\s*BEGIN\s*IGNORE", line, re.IGNORECASE):
            is_inside = True
        elif not (is_inside or line.rstrip().endswith("# IGNORE")):
            kept.append(line)
    if is_inside:
        raise _unpaired(place, "BEGIN IGNORE")
    return "\n".join(kept)


def for_students(code: str, place: str) -> str:
    """The cell with ``...`` for its solutions."""
    kept, is_inside = [], False
    for line in code.split("\n"):
        if line.rstrip().endswith(_DROPPED):
            continue
        if line.rstrip().endswith("# END SOLUTION"):
            if not is_inside:
                raise _unpaired(place, "END SOLUTION")
            is_inside = False
        elif is_inside:
            continue
        elif begin := _BEGIN.match(line):
            is_inside = True
            kept += [] if begin[2] else [f"{begin[1]}..."]
        elif marked := list(_MARKED.finditer(line)):
            targets = _TARGETS.match(line[: marked[-1].start()])
            indent = line[: len(line) - len(line.lstrip())]
            kept.append(f"{targets[0]} ..." if targets else f"{indent}...")
        elif _MISSPELT.match(line.lstrip()):
            raise UserError(
                f"{place}: `{line.strip()}` would be handed out as it is. End it with "
                "`# SOLUTION`, in capitals, or take the comment out."
            )
        else:
            kept.append(line)
    if is_inside:
        raise _unpaired(place, "BEGIN SOLUTION")
    return "\n".join(kept)


def as_solved(code: str) -> str:
    """The cell without its prompts and markers."""
    return _SUFFIX.sub("", _OWN_LINE.sub("", _PROMPT.sub("", code)))


def with_seed(text: str, variable: str, value: object) -> str:
    """Each line that sets the seed's variable sets it to ``value``."""
    setting = rf"^([ \t]*){re.escape(variable)}[ \t]*=.*"
    return re.sub(setting, lambda line: f"{line[1]}{variable} = {value!r}", text, flags=re.M)


def _unpaired(place: str, marker: str) -> UserError:
    return UserError(
        f"{place}: `# {marker}` has no line to match, so students could get what it should hide. "
        "Mend the delimiters."
    )
