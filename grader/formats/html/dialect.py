"""Jupyter's Markdown and terminal colours, by nbconvert. Call ``warm_up`` before importing this."""

from collections.abc import Callable
from typing import Any

from nbconvert.filters import ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from grader.formats.html.code import highlight
from grader.formats.html.maths import render_formula

ansi2html: Callable[[str], str] = ansi.ansi2html
strip_ansi: Callable[[str], str] = ansi.strip_ansi


class _BlockRenderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return render_formula(body, display=True)

    def inline_math(self, body: str) -> str:
        return render_formula(body, display=False)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def block_code(self, code: str, info: str | None = None) -> str:
        if (info or "").strip().lower() in ("python", "python3", "py", "ipython", "ipython3"):
            return highlight(code)
        return super().block_code(code)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        # Attachments keep their names until the sanitiser has run.
        return super(IPythonRenderer, self).image(text, url, title)

    def task_list_item(self, text: str, checked: bool = False, **_: Any) -> str:
        return f"<li>{'☑' if checked else '☐'} {text}</li>"


_BLOCKS = MarkdownWithMath(_BlockRenderer(escape=False, exclude_anchor_links=True))


def blocks_to_html(text: str) -> str:
    """Markdown as HTML that is not yet sanitised."""
    return _BLOCKS.render(text)
