"""Images as ``data:`` URIs. They are large, so they go round Markdown and the sanitiser.

Inside ``<img>``, even an SVG can run no script and load nothing.
"""

import base64
import re
import string
from collections.abc import Mapping
from html import unescape
from urllib.parse import unquote

from grader.formats.html.text import OMITTED

MAX_CHARACTERS = 6_000_000
"""Of encoded images in one cell."""
SVG = "image/svg+xml"
TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", SVG)

Bundle = Mapping[str, object]
"""One thing in several media types, as notebooks hold it."""

_BASE64 = (string.ascii_letters + string.digits + "+/=").encode("ascii")
_PASTED = re.compile(rf"data:({'|'.join(map(re.escape, TYPES))});base64,([A-Za-z0-9+/=]+)")
_NAMED = re.compile(r'<img(?= )([^<>]*?) src="attachment:([^"<>]*)"([^<>]*)>')


def data_uri(bundle: Bundle) -> str | None:
    """The first image in ``bundle``, unless it is too large or is not base64."""
    for kind in TYPES:
        data = bundle.get(kind)
        if not isinstance(data, str) or not 0 < len(data) <= MAX_CHARACTERS:
            continue
        if kind == SVG and "<" in data:
            data = base64.b64encode(data.encode("utf-8", "replace")).decode("ascii")
        data = data.replace("\n", "").replace("\r", "")
        if data.isascii() and not data.encode("ascii").translate(None, _BASE64):
            return f"data:{kind};base64,{data}"
    return None


def lift(text: str) -> tuple[str, dict[str, Bundle]]:
    """Turn images pasted into the text, as Colab saves them, into attachments."""
    lifted: dict[str, Bundle] = {}

    def name(image: re.Match[str]) -> str:
        key = f"pasted-image-{len(lifted)}"
        lifted[key] = {image[1]: image[2]}
        return f"attachment:{key}"

    return _PASTED.sub(name, text), lifted


def attach(html: str, attachments: Mapping[str, Bundle]) -> str:
    """Fill in the images that sanitised ``html`` names."""
    uris = {name: data_uri(bundle) for name, bundle in attachments.items()}
    room = MAX_CHARACTERS

    def fill(image: re.Match[str]) -> str:
        nonlocal room
        name = unescape(image[2])
        uri = uris.get(name) or uris.get(unquote(name))
        if uri is None:
            return f"<img{image[1]}{image[3]}>"
        room -= len(uri)
        return f'<img{image[1]} src="{uri}"{image[3]}>' if room >= 0 else OMITTED

    return _NAMED.sub(fill, html)
