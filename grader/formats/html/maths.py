"""LaTeX as MathML, which browsers draw with no script and no download."""

import re
from functools import lru_cache
from html import escape

from math_core import LatexError, LatexToMathML

from grader.limits import optional

MAX_CHARACTERS = 4_000

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True, max_expansions=50)


def render_formula(latex: str, *, display: bool) -> str:
    """MathML, yet to be sanitised, or the source of a formula that cannot be converted.

    Call it only under limits: some formulas keep the converter busy for ever, or crash it.
    """
    mathml = _convert(latex, display) if len(latex) <= MAX_CHARACTERS else None
    if mathml:
        return mathml
    fence = "$$" if display else "$"
    return f"<code>{fence}{escape(latex)}{fence}</code>"


@lru_cache(maxsize=1024)
@optional("formula", instead=lambda *_: None, key=lambda latex, _: latex)
def _convert(latex: str, display: bool) -> str | None:
    # Jupyter numbers no equations, and each formula would start again from (1).
    latex = re.sub(r"(\\(?:begin|end)\{(?:equation|align|gather|multline))\}", r"\1*}", latex)
    try:
        return _CONVERTER.convert_with_local_state(latex, displaystyle=display)
    except LatexError:
        return None
