"""A code cell's outputs as safe HTML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from typing import Any

from grader.formats.html import images
from grader.formats.html.markdown import render_markdown
from grader.formats.html.sanitise import sanitise
from grader.formats.html.startup import warm_up
from grader.formats.html.text import OMITTED, clip, preformatted, printable

MAX_OUTPUTS = 200
"""In one cell, a run of writes to one stream counting as one."""
MAX_CHARACTERS = 8_000_000
"""Of HTML for one cell, images included."""

Output = Mapping[str, Any]

_VISIBLE = re.compile(r"<img[^<>]* src=|(?:^|>)\s*+[^<\s]")


class Allowance:
    """How much more of a notebook may be parsed. It bounds the time that one page can take."""

    def __init__(self, characters: int = 500_000) -> None:
        self._left = characters

    def covers(self, text: str) -> bool:
        size = len(images.lift(text)[0])
        if size > self._left:
            return False
        self._left -= size
        return True


def render_outputs(outputs: Sequence[Output], allowance: Allowance) -> str:
    """The outputs in order. Past the limits the rest is left out, a closing traceback excepted."""
    parts = []
    room = MAX_CHARACTERS
    for count, output in enumerate(_join_streams(outputs)):
        html = _output(output, allowance) if count < MAX_OUTPUTS else None
        if html is None or len(html) > room:
            parts.append(OMITTED)
            if outputs[-1]["output_type"] == "error":
                parts.append(_output(outputs[-1], allowance))
            break
        parts.append(html)
        room -= len(html)
    return "".join(parts)


def plain_outputs(outputs: Sequence[Output]) -> str:
    """Only the outputs' text, with nothing parsed."""
    texts = (
        each.get("text") or each.get("evalue") or each.get("data", {}).get("text/plain", "")
        for each in outputs
    )
    text = "\n".join(each.rstrip("\n") for each in texts if each)
    return preformatted(text) if text else ""


def _join_streams(outputs: Sequence[Output]) -> Iterator[Output]:
    for name, group in groupby(outputs, lambda output: output.get("name")):
        if name is None:
            yield from group
        else:
            text = "".join(output["text"] for output in group)
            yield {"output_type": "stream", "name": name, "text": text}


def _output(output: Output, allowance: Allowance) -> str:
    if output["output_type"] == "stream":
        style = "nb-text nb-stderr" if output["name"] == "stderr" else "nb-text"
        return _terminal(output["text"], style, allowance)
    if output["output_type"] == "error":
        text = "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"
        return _terminal(text, "nb-text nb-traceback", allowance)
    bundle = {kind: data for kind, data in output["data"].items() if isinstance(data, str)}
    plain = bundle.get("text/plain", "")
    if uri := images.data_uri(bundle):
        return f'<img class="nb-figure" alt="{escape(clip(plain, 200))}" src="{uri}">'
    if html := _rich(bundle, allowance):
        return f'<div class="nb-rich">{html}</div>'
    return _terminal(plain, "nb-text", allowance) if plain else OMITTED


def _rich(bundle: Mapping[str, str], allowance: Allowance) -> str | None:
    if (source := bundle.get("text/html")) and allowance.covers(source):
        source, pasted = images.lift(source)
        html = images.attach(sanitise(printable(source)) or "", pasted)
        if _VISIBLE.search(html):  # nothing is left of an output that a script draws
            return html
    source = bundle.get("text/markdown") or bundle.get("text/latex")
    if not source or not allowance.covers(source):
        return None
    if "text/markdown" not in bundle and "$" not in source:
        source = f"$${source}$$"
    return render_markdown(source)


def _terminal(text: str, style: str, allowance: Allowance) -> str:
    """Text as a terminal would leave it."""
    text = clip(text).rstrip("\n")
    if "\r" in text or "\b" in text:
        text = "\n".join(map(_overwrite, text.split("\n")))
    if "\x1b" not in text:
        return f'<pre class="{style}">{escape(text, quote=False)}</pre>'
    warm_up()
    from grader.formats.html.dialect import ansi2html, strip_ansi

    try:
        html = sanitise(ansi2html(text)) if allowance.covers(text) else None
    except IndexError:  # nbconvert's answer to a colour code that is cut short
        html = None
    return preformatted(strip_ansi(text)) if html is None else f'<pre class="{style}">{html}</pre>'


def _overwrite(line: str) -> str:
    """Apply carriage returns and backspaces, as progress bars use them."""
    shown: list[str] = []
    column = 0
    for character in line:
        if character == "\r":
            column = 0
        elif character == "\b":
            column = max(column - 1, 0)
        else:
            shown[column : column + 1] = character
            column += 1
    return "".join(shown)
