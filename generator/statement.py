"""An exercise's text in one language: Markdown with Jinja, and translations at its head."""

import re
import tomllib
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from generator.cells import markdown_to_cells, name_of
from generator.errors import AuthorError
from generator.pictures import data_address, picture_paths

if TYPE_CHECKING:
    from jinja2 import Template

_FRONT_MATTER = re.compile(
    r"\A\s*\+\+\+[^\S\n]*\n(.*?)^ *\+\+\+[^\S\n]*\n", re.DOTALL | re.MULTILINE
)
_ADVICE = ". A statement can use the data, the givens and ask(). In LaTeX, write `{ {` for `{{`."
_TITLE = re.compile(r"^# +(.+?)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    path: Path
    title: str
    body: str
    texts: Mapping[str, str]
    """What replaces each function's docstring in this language."""
    pictures: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By its link, each picture as a ``data:`` address."""

    def render(self, context: Mapping[str, object]) -> str:
        try:
            return self._template.render(context)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
            line = getattr(error, "lineno", None) or (lines[-1] if lines else 1)
            advice = "" if isinstance(error, AuthorError) else _ADVICE
            raise AuthorError(f"{self.path}, line {line}: {error}{advice}") from error

    @cached_property
    def cell_names(self) -> set[str]:
        return set(map(name_of, markdown_to_cells(self.body))) - {""}

    @cached_property
    def _template(self) -> "Template":
        from jinja2 import StrictUndefined, Template

        template: Template = Template(self.body, undefined=StrictUndefined)
        return template


def read_statement(path: Path) -> Statement:
    try:
        text = path.read_text(encoding="utf-8-sig")
        front = _FRONT_MATTER.match(text)
        texts = tomllib.loads(front[1]) if front else {}
    except UnicodeDecodeError:
        raise AuthorError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise AuthorError(f"{path}: between the +++ lines, {error}. Mend that line.") from None
    # Blank lines stand in for the front matter, so that errors give the file's line numbers.
    body = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    if stray := re.search(r"^ *\+\+\+ *$", body, re.MULTILINE):
        # Handed out as text, the translations would give away every named mistake.
        line = body.count("\n", 0, stray.start()) + 1
        raise AuthorError(
            f"{path}, line {line}: this +++ is out of place. Translations stand at the very top, "
            "between two +++ lines."
        )
    title = _TITLE.search(body)
    if not title:
        raise AuthorError(f"{path} has no title. Begin it with a line such as `# My exercise`.")
    texts = {name: " ".join(str(each).split()) for name, each in texts.items()}
    pictures = {link: data_address(each) for link, each in picture_paths(path, body).items()}
    return Statement(path, title[1], body, texts, pictures)
