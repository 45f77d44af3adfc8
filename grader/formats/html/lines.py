"""One line of Markdown with maths. It does without nbconvert, which is slow to import."""

import re

from mistune import BlockState, HTMLRenderer, InlineParser, InlineState, create_markdown

from grader.formats.html.maths import render_formula

_FORMULA = r"(?P<dollars>\$\$?)(?P<latex>(?:\\.|[^$\\])+)(?P=dollars)"


class _LineRenderer(HTMLRenderer):
    def formula(self, latex: str, display: bool) -> str:
        return render_formula(latex, display=display)


def _read_formula(_: InlineParser, found: re.Match[str], state: InlineState) -> int:
    attributes = {"display": found["dollars"] == "$$"}
    state.append_token({"type": "formula", "raw": found["latex"], "attrs": attributes})
    return found.end()


_RENDERER = _LineRenderer(escape=True)
_PARSER = create_markdown(renderer=_RENDERER, plugins=["strikethrough", "url"]).inline
_PARSER.register("formula", _FORMULA, _read_formula, before="codespan")


def line_to_html(text: str) -> str:
    """One line of Markdown as HTML that is not yet sanitised.

    Tags show as text, and a leading ``1.`` or ``#`` starts no list or heading.
    """
    state = BlockState()
    return _RENDERER(_PARSER(text, state.env), state)
