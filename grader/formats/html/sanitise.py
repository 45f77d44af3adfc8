"""The one gate for HTML that a student can shape. What passes is balanced and inert."""

import re

import nh3

from grader.formats.html import code

MAX_CHARACTERS = 300_000
MAX_TAGS = 8_000
"""MathML aside."""
MAX_RESULT = 500_000

_HTML = """a abbr b blockquote br caption center code col colgroup dd del details div dl dt em
    figcaption figure h1 h2 h3 h4 h5 h6 hr i img ins kbd li ol p pre q s samp small span strong sub
    summary sup table tbody td tfoot th thead tr tt u ul var"""
_MATHML = """math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot
    mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_MATHML_ATTRIBUTES = """accent accentunder columnspan depth display displaystyle form height largeop
    linethickness lspace mathvariant maxsize minsize movablelimits notation rspace scriptlevel
    stretchy symmetric width"""
_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_ANSI = {"ansi-bold", "ansi-underline"} | {
    f"ansi-{colour}{strength}-fg" for colour in _COLOURS for strength in ("", "-intense")
}
# The inline styles that tables and formulae need, as classes of notebook.css.
_STYLE_CLASSES = {
    "text-align:left": "to-left",
    "text-align:center": "to-centre",
    "text-align:right": "to-right",
    "padding-left:0": "tight-left",
    "padding-right:0": "tight-right",
    "padding-left:1em": "wide-left",
    "border-top:0.05emsolidcurrentcolor": "rule-top",
    "border-right:0.05emsolidcurrentcolor": "rule-right",
}
_STYLED_CELL = re.compile(r'<(mtd|td|th) style="([^"<>]*)"')
_TAG = re.compile(rf"<(?!/?(?:{'|'.join(_MATHML.split())})[ />])")
_FORMATTING_TAG = re.compile(
    r"<(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>]", re.IGNORECASE
)


def _attribute(tag: str, name: str, value: str) -> str | None:
    """An attribute's value, or ``None`` to drop it.

    A link must lead away from the page. An image must name an attachment, which ``images`` fills
    in.
    """
    starts = {"href": ("https://", "http://", "mailto:"), "src": ("attachment:",)}.get(name)
    return value if starts is None or value.startswith(starts) else None


_CLEANER = nh3.Cleaner(
    tags={*_HTML.split(), *_MATHML.split()},
    clean_content_tags={"script", "style", "title", "textarea", "annotation", "annotation-xml"},
    attributes={
        "*": set(),
        "a": {"href"},
        "img": {"src", "alt", "width"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()},
    },
    attribute_filter=_attribute,
    url_schemes={"https", "http", "mailto", "attachment"},
    allowed_classes={
        "span": code.CLASSES | _ANSI,
        **{tag: set(_STYLE_CLASSES.values()) for tag in ("mtd", "td", "th")},
    },
)


def sanitise(html: str) -> str | None:
    """Safe HTML, or ``None`` past the limits."""
    if len(html) > MAX_CHARACTERS or _too_tangled(html):
        return None
    clean = _CLEANER.clean(_STYLED_CELL.sub(_style_as_classes, html))
    return clean if len(clean) <= MAX_RESULT else None


def _too_tangled(html: str) -> bool:
    """Whether parsing this HTML could take too much time or memory.

    An HTML parser copies each unclosed ``<b>``, attributes and all, into every later block.
    """
    tags = len(_TAG.findall(html))
    formatting = len(_FORMATTING_TAG.findall(html))
    copies_too_much = formatting * tags > 300_000 or (formatting > 0 and len(html) * tags > 4e7)
    return tags > MAX_TAGS or html.count("<") > 2 * MAX_TAGS or copies_too_much


def _style_as_classes(cell: re.Match[str]) -> str:
    rules = cell[2].replace(" ", "").split(";")
    classes = " ".join(_STYLE_CLASSES[rule] for rule in rules if rule in _STYLE_CLASSES)
    return f'<{cell[1]} class="{classes}"'
