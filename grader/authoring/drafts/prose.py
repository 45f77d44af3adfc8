"""The statement of a draft: a notebook's text and pictures, with its prompts made questions."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from generator.pictures import is_picture, linked_pictures, with_pictures
from grader.formats.html.images import data_uri
from grader.formats.notebooks import Cell

_JINJA = re.compile(r"\{(?=[{%#])")
_PROMPT = re.compile(
    r"((type|write|enter|put|insert|space for|replace (this \w* ?)?with) )your [\w ]{1,25}?"
    r"( here\b.{0,40})?|(your )?(answers?|response|explanation|discussion)( goes)? here"
    r"|your (answer|response)|(cevab|yanıt)\w* buraya\b.{0,20}|todo",
    re.IGNORECASE,
)


@dataclass
class Prose:
    cells: Sequence[Cell]
    folder: Path
    pictures: dict[str, Path] = field(default_factory=dict)
    """By name in the exercise's own folder."""
    written: list[str] = field(default_factory=list)
    """The answers that a person marks."""
    notes: list[str] = field(default_factory=list)

    def text(self, asked: Mapping[int, Sequence[str]]) -> str:
        """``asked`` gives the answers that stand in for each code cell."""
        pieces: list[str] = []
        is_open = False
        for at, cell in enumerate(self.cells):
            if cell.kind == "markdown":
                *lines, last = cell.source.strip().split("\n")
                words = re.sub(r"<[^<>]*>", "", last).strip(" *_>#[]().:!")
                # An empty cell that ends a notebook is a stray one.
                is_prompt = bool(_PROMPT.fullmatch(words)) if last else at + 1 < len(self.cells)
                if kept := "\n".join(lines if is_prompt else [*lines, last]):
                    pieces.append(self._shown(kept, cell))
                    is_open = True
                if is_prompt and is_open:
                    self.written.append(f"written_{len(self.written) + 1}")
                    pieces.append(ask(self.written[-1:]))
                    is_open = False
            elif asked.get(at):
                pieces.append(ask(asked[at]))
        return "\n\n".join(pieces)

    def _shown(self, text: str, cell: Cell) -> str:
        links = {f"attachment:{n}": data_uri(each) or "" for n, each in cell.attachments.items()}
        for link in linked_pictures(text):
            path = Path(os.path.normpath(self.folder / unquote(link)))
            if is_picture(link) and os.path.isfile(path):  # noqa: PTH113 (never raises)
                name = path.name
                while self.pictures.setdefault(name, path) != path:
                    name = f"{path.parent.name}_{name}"
                links[link] = quote(name)
            else:
                self.notes.append(f"The picture {link} is not beside the notebook.")
        # A ```python block would become a code cell.
        text = re.sub(r"^```python\b", "```py", with_pictures(text, links), flags=re.MULTILINE)
        return _JINJA.sub('{{ "{" }}', text)


def ask(names: Sequence[str]) -> str:
    return "{{ ask(" + ", ".join(f'"{name}"' for name in names) + ") }}"
