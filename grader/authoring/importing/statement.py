"""Writing ``exercises/<id>.md``: the cells as students get them."""

import re

from generator.handout import literal
from grader.authoring.importing.model import Master, MasterCell

_SEPARATOR = "<!-- cell -->"
_JINJA = re.compile(r"\{[{%#].*")
_TITLE = re.compile(r"# +\S")


def statement_text(master: Master) -> str:
    pieces = [each for each in master.pieces if each.is_code or each.name or each.text.strip()]
    first = pieces[0]
    heading = first.text.strip("\n").partition("\n")[0]
    if not (_is_plain(first) and _TITLE.match(heading) and not _JINJA.search(heading)):
        title = literal(master.path.stem.replace("_", " ")).replace("{", "&#123;")
        pieces.insert(0, MasterCell(False, f"# {title}"))
    blocks = []
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if before and _is_plain(before) and _is_plain(piece):
            blocks.append(_SEPARATOR)
        blocks.append(_block(piece))
    return "\n\n".join(blocks) + "\n"


def _is_plain(piece: MasterCell) -> bool:
    """Whether it can stand in the statement as ordinary Markdown."""
    return not (piece.is_code or piece.name or "```" in piece.text or "<!-- cell" in piece.text)


def _block(piece: MasterCell) -> str:
    text = "\n".join(map(_protected, piece.text.strip("\n").split("\n")))
    if _is_plain(piece):
        return text
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3 if piece.is_code else 4, longest + 1)
    words = ["python"] if piece.is_code else ["markdown"]
    if piece.name:
        words += [f"cell={piece.name}", *(["locked"] if piece.is_locked else [])]
    elif not piece.is_code:
        words.append("cell")
    return "\n".join([fence + " ".join(words), *([text] if text else []), fence])


def _protected(line: str) -> str:
    """A line that Jinja, and the search for translations, leave as it is."""
    if line.strip() == "+++":
        return f"{{% raw %}}{line}{{% endraw %}}"
    if "endraw" in line:
        return line.replace("{", '{{ "{" }}')
    return _JINJA.sub(lambda rest: f"{{% raw %}}{rest[0]}{{% endraw %}}", line)
