"""The Jinja environment that all pages share."""

import math
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from generator.language import translate
from grader.formats.html.markdown import render_inline, render_markdown

STATIC = Path(__file__).parent / "static"
"""Holds ``base.css`` and ``notebook.css``."""


@cache
def templates(package: str, language: str) -> jinja2.Environment:
    """The templates of ``package``, then the shared ones, with ``_()`` speaking ``language``.

    ``_()`` escapes the message and its values; pass a value as ``Markup`` to keep its tags.
    """

    def gettext(text: str, /, **values: object) -> Markup:
        message = escape(translate(text, language))
        return message % values if values else message

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(_=gettext, language=language, stylesheet=stylesheet)
    environment.filters.update(
        markdown=_on_source(render_markdown),
        inline=_on_source(render_inline),
        number=number,
        points=points,
    )
    return environment


@cache
def stylesheet(name: str) -> Markup:
    """One of our style sheets, without comments and indents, for a ``<style>`` element."""
    css = (STATIC / name).read_text(encoding="utf-8")
    return Markup(re.sub(r"/\*.*?\*/|\n\s*", "", css, flags=re.DOTALL))


def number(value: object, figures: int = 6) -> str:
    """A number as Python reads it back, to ``figures`` or to the units, whichever shows more."""
    if not isinstance(value, float):
        return str(value)
    if math.isfinite(value) and 10**figures <= abs(value) < 1e9:
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{figures}g}")


def points(value: float) -> str:
    """Points as text, to two decimals at most: 18.5, 24, 0.33."""
    return f"{round(value, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def _on_source(render: Callable[[str], Markup]) -> Callable[[str], Markup]:
    """``render``, given text that is not escaped: what ``_()`` returns already is."""
    return lambda text: render(text.unescape() if isinstance(text, Markup) else text)
