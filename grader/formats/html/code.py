"""Python, highlighted in one linear pass: Pygments costs several times as much and backtracks."""

import keyword
import re
from functools import lru_cache
from html import escape, unescape

from markupsafe import Markup

from grader.formats.html.text import clip, printable

MAX_LINES = 2_000
"""Longer code is shown without colours."""
_MAX_CACHED = 20_000

_TOKEN = re.compile(
    "|".join(
        [
            r"(?P<comment>#.*)",
            r"""(?P<string>(?:\b[bfruBFRU]{1,2})?(?:"""
            r"""(?P<quotes>"{3}|'{3})(?s:\\.|(?!(?P=quotes)).)*+(?P=quotes)?"""
            r"""|"(?:\\(?s:.)|[^"\n])*+"?|'(?:\\(?s:.)|[^'\n])*+'?))""",
            r"(?P<number>(?<![\w.])\.?\d(?:[eE][-+]\d|[\w.])*+)",
            rf"(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)",
            r"(?P<call>\b\w++(?=\())",
        ]
    )
)
CLASSES = frozenset(f"tok-{kind}" for kind in _TOKEN.groupindex)
_SOURCE = re.compile(r'<pre class="[\w-]+">(?:<code>)?(.*?)(?:</code>)?</pre>', re.DOTALL)


def highlight(source: str, failing_line: int | None = None) -> Markup:
    """A ``<pre>`` of Python, with ``failing_line`` (from 1) marked."""
    return (_cached if len(source) <= _MAX_CACHED else _highlighted)(source, failing_line)


def with_line_marked(html: str, line: int, code: str, anchor: str) -> str | None:
    """A rendered cell with this line of its source (from 1) marked, and given the id ``anchor``.

    ``None`` unless that line begins as ``code`` does: a cut moves the lines of a long cell.
    """
    source = _SOURCE.search(html)
    lines = source[1].split("\n") if source else []
    if not (source and 1 <= line <= len(lines)):
        return None
    text = unescape(re.sub("<[^>]*>", "", lines[line - 1]))
    if not text.strip().startswith(printable(code).strip()[:80]):
        return None
    lines[line - 1] = f'<mark class="nb-slip-line" id="{anchor}">{lines[line - 1]}</mark>'
    return html[: source.start(1)] + "\n".join(lines) + html[source.end(1) :]


def _highlighted(source: str, failing_line: int | None) -> Markup:
    source = source.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    shown = clip(source)
    if failing_line and shown.count("\n") != source.count("\n"):
        failing_line = None  # a cut has moved the lines
    coloured = shown.count("\n") < MAX_LINES
    html = escape(shown, quote=False)
    lines = (_TOKEN.sub(_colour, html) if coloured else html).split("\n")
    if failing_line and 1 <= failing_line <= len(lines):
        lines[failing_line - 1] = f'<mark class="nb-failing-line">{lines[failing_line - 1]}</mark>'
    body = "\n".join(lines)
    return Markup(f'<pre class="code"><code>{body}</code></pre>')


_cached = lru_cache(maxsize=256)(_highlighted)
"""The handout's own cells come back in every notebook."""


def _colour(token: re.Match[str]) -> str:
    """A token in its colour's span, closed at each line break so that any line can be marked."""
    start = f'<span class="tok-{token.lastgroup}">'
    return start + token[0].replace("\n", f"</span>\n{start}") + "</span>"
