"""What every HTML page is made of: code, outputs, Markdown, templates and style sheets."""

from grader.formats.html.code import highlight
from grader.formats.html.environment import STATIC, templates
from grader.formats.html.markdown import render_inline, render_markdown
from grader.formats.html.startup import warm_up

__all__ = [
    "STATIC",
    "highlight",
    "render_inline",
    "render_markdown",
    "templates",
    "warm_up",
]
