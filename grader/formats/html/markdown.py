"""Markdown with maths as safe HTML. Past the limits, the text shows as it was typed."""

import re
from collections.abc import Mapping
from functools import lru_cache

from markupsafe import Markup, escape

from grader.formats.html import images
from grader.formats.html.lines import line_to_html
from grader.formats.html.sanitise import sanitise
from grader.formats.html.startup import warm_up
from grader.formats.html.text import clip, preformatted, printable
from grader.limits import OverLimitError, limited

MAX_CHARACTERS = 30_000
"""Pasted images aside."""
MAX_OPENERS = 1_000
"""Of links, tags, emphasis and environments in one block: each may cost a search to its end."""
_MAX_CACHED = 3_000

_OPENER = re.compile(r"[\[<]|[*~`]+|\b_+|\\begin|\\\\\(")
# A blank line before a line that cannot continue a list, a quotation or a definition.
_BREAK = re.compile(r"\n\n(?=[^\W\d]|[#$|]|\*\*)")
# What can reach across a blank line: HTML, fences, link definitions, definition lists, LaTeX.
_FAR_REACHING = re.compile(r"<[a-zA-Z/!?]|```|~~~|\]:|\n:|\\begin|\\\\\[|\\\$")


def render_markdown(text: str, attachments: Mapping[str, images.Bundle] | None = None) -> Markup:
    """Markdown as Jupyter reads it."""
    try:
        return limited("cell", _document, text, attachments or {})
    except OverLimitError:
        return Markup(preformatted(text))


def render_inline(text: str) -> Markup:
    """One line, with no ``<p>``: emphasis, `code`, $maths$ and links. HTML shows as text."""
    return _limited_line(text) if len(text) <= _MAX_CACHED else escape(clip(text))


def _document(text: str, attachments: Mapping[str, images.Bundle]) -> Markup:
    text, pasted = images.lift(text)
    if len(text) > MAX_CHARACTERS:
        return Markup(preformatted(text))
    html = "".join(
        _cached_block(block) if len(block) <= _MAX_CACHED else _block(block)
        for block in _split(printable(text))
    )
    return Markup(images.attach(html, {**attachments, **pasted}))


def _split(text: str) -> list[str]:
    """Split Markdown into blocks that render the same apart as together.

    Most blocks repeat from student to student.
    """
    blocks = _BREAK.split(text)
    if _FAR_REACHING.search(text) or any(block.count("$$") % 2 for block in blocks):
        return [text]
    return [f"{block}\n\n" for block in blocks]


def _block(text: str) -> str:
    warm_up()
    from grader.formats.html.dialect import blocks_to_html

    if len(_OPENER.findall(text)) > MAX_OPENERS:
        return preformatted(text)
    try:
        html = sanitise(blocks_to_html(text))
    except Exception:  # deep nesting, or a parser's fault: the text is still worth showing
        html = None
    return preformatted(text) if html is None else html


_cached_block = lru_cache(maxsize=1024)(_block)


@lru_cache(maxsize=1024)
def _limited_line(text: str) -> Markup:
    try:
        return limited("cell", _line, text)
    except OverLimitError:
        return escape(printable(text))


def _line(text: str) -> Markup:
    text = " ".join(printable(text).split())
    try:
        html = sanitise(line_to_html(text))
    except RecursionError:
        html = None
    return escape(text) if html is None else Markup(images.attach(html, {}))
