"""LaTeX as MathML, which browsers draw with no script and no download."""

import re
import unicodedata
from functools import lru_cache
from html import escape

from math_core import LatexError, LatexToMathML

MAX_CHARACTERS = 4_000
MAX_NESTERS = 250
"""Commands, groups and scripts in a formula. The converter recurses on them in native code,
where running out of stack ends the process."""
MAX_BRACKETS = 8
"""Opening brackets, apart from ``\\left(`` and plain pairs such as ``(x_i - 1)``. The converter's
time doubles with each one that is left open."""

_NESTER = re.compile(r"\\[a-zA-Z]+\{?|[{^_]")
_HARMLESS_BRACKET = re.compile(
    r"(?<!\\)\\left(?:[(\[]|\\\{)"
    r"|\((?:[-+=,./ 0-9a-zA-Z]|[_^](?:[0-9a-zA-Z]|\{[-+,/0-9a-zA-Z]+\})"
    r"|\\(?:alpha|beta|chi|lambda|mu|nu|omega|pi|sigma|tau|theta)(?![a-zA-Z])|\\(?:bar|hat)\{[a-z]\})*+\)"
)
# The names of opening brackets start with an l: \langle, \lfloor and many more.
_NAMED_BRACKET = re.compile(
    r"\\\{|\\(?!(?:left|leq?|ln|log|lim|lambda|ldots)(?![a-zA-Z]))(?:l|ulcorner|Lbr|Lpar|mathopen)"
)
# A macro would multiply both the size and the depth.
_DEFINITION = re.compile(r"\\(?:[a-z]*command|[gex]?def|let)(?![a-zA-Z])")
_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True, max_expansions=50)


def render_formula(latex: str, *, display: bool) -> str:
    """MathML, yet to be sanitised, or the source of a formula that cannot be converted."""
    mathml = _convert(latex, display) if len(latex) <= MAX_CHARACTERS else None
    if mathml:
        return mathml
    fence = "$$" if display else "$"
    return f"<code>{fence}{escape(latex)}{fence}</code>"


@lru_cache(maxsize=1024)
def _convert(latex: str, display: bool) -> str | None:
    if len(_NESTER.findall(latex)) > MAX_NESTERS or _DEFINITION.search(latex):
        return None
    if _brackets(latex) > MAX_BRACKETS:
        return None
    # Jupyter numbers no equations, and each formula would start again from (1).
    latex = re.sub(r"(\\(?:begin|end)\{(?:equation|align|gather|multline))\}", r"\1*}", latex)
    try:
        return _CONVERTER.convert_with_local_state(latex, displaystyle=display)
    except LatexError:
        return None


def _brackets(latex: str) -> int:
    rest = _HARMLESS_BRACKET.sub(" ", latex)
    signs = sum(sign != "{" and unicodedata.category(sign) in ("Ps", "Pi") for sign in rest)
    return signs + sum(map(rest.count, "⌜⌞⎰")) + len(_NAMED_BRACKET.findall(rest))
