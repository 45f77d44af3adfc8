"""The pictures that a statement shows. They are embedded, so that a notebook stands alone."""

import base64
import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

_LINK = re.compile(
    r"""(!\[[^\]\n]*\]\(\s*<?)((?<=<)[^>\n]+|[^\s)]+)|(<img\b[^>]*?\bsrc=["']?)((?<=["'])[^"']+|[^\s>]+)""",
    re.IGNORECASE,
)
_CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_TYPES = {".jpg": "jpeg", ".svg": "svg+xml"} | {f".{e}": e for e in ("png", "jpeg", "gif", "webp")}


def is_picture(name: str) -> bool:
    return Path(name).suffix.lower() in _TYPES


def linked_pictures(text: str) -> list[str]:
    """The links of those that are files of the course, as written."""
    links = (found[2] or found[4] for found in _LINK.finditer(_CODE.sub("", text)))
    return [each for each in dict.fromkeys(links) if not re.match(r"\w\w+:|//|.*\{\{", each)]


def picture_paths(statement: Path, text: str) -> dict[str, Path]:
    """By link, each that is in the exercise's own folder or beside its statement."""
    top, found = statement.parent, {}
    for link in linked_pictures(text):
        for folder in (top, top / statement.name.partition(".")[0]):
            path = Path(os.path.normpath(folder / unquote(link)))
            if (
                is_picture(path.name)
                and path.is_relative_to(os.path.normpath(top))
                and path.is_file()
            ):
                found[link] = path
    return found


def data_address(path: Path) -> str:
    content = base64.b64encode(path.read_bytes()).decode()
    return f"data:image/{_TYPES[path.suffix.lower()]};base64,{content}"


def with_pictures(text: str, addresses: Mapping[str, str]) -> str:
    def embedded(found: re.Match[str]) -> str:
        link = found[2] or found[4]
        return (found[1] or found[3]) + addresses.get(link, link)

    return _LINK.sub(embedded, text) if addresses else text
