"""What every HTML page is made of: notebook cells, Markdown, templates and style sheets."""

from grader.pages.cells import render_cells
from grader.pages.code import highlight
from grader.pages.environment import STATIC, templates
from grader.pages.markdown import render_inline, render_markdown
from grader.pages.startup import warm_up

__all__ = [
    "STATIC",
    "highlight",
    "render_cells",
    "render_inline",
    "render_markdown",
    "templates",
    "warm_up",
]
