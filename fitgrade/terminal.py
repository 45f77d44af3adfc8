"""Printing for staff: counts, lists, and text that may hold a student's own."""

import re
import sys
from collections.abc import Sequence

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def say(text: str = "", *, err: bool = False) -> None:
    """Print text that may hold a student's own, which must not steer the terminal."""
    # On Windows, a pipe has a code page, which lacks σ or ş.
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "utf-8"
    text = _CONTROL.sub("?", text)
    if encoding.startswith("cp"):
        text = text.encode(encoding, "replace").decode(encoding)
    click.echo(text, err=err)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some(items: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
