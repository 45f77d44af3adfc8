"""Taking a student's name, id and e-mail out of their work, for blind marking."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape, unescape

from grader.formats.spreadsheets import fold, words
from grader.limits import OverLimitError, limited
from grader.roster.model import Student

HIDDEN = "▒▒▒"

_TAG = re.compile(r'(<(?:[^>"]|"[^"]*")*>)')
_ATTRIBUTE = re.compile(r'\s([\w-]+)="[^"]*"')
_WORD = re.compile(r"[^\W\d_]+")


class Mask:
    def __init__(self, students: Iterable[Student]) -> None:
        self._words: set[str] = set()
        patterns: list[str] = []
        for student in students:
            parts = words(student.name)
            self._words |= {part for part in (*parts, "".join(parts)) if len(part) > 1}
            patterns += _phrases(student)
        self._phrases = re.compile("|".join(patterns), re.IGNORECASE)

    def text(self, text: str) -> str:
        return _WORD.sub(self._word, self._phrases.sub(HIDDEN, text))

    def work(self, text: str, cells: Sequence[str]) -> tuple[str, list[str]]:
        """A student's answer and their rendered cells, masked under limits; past those, hidden."""
        try:
            return limited("page", self._work, text, cells)
        except OverLimitError:
            return HIDDEN, []

    def _work(self, text: str, cells: Sequence[str]) -> tuple[str, list[str]]:
        return self.text(text), list(map(self.html, cells))

    def html(self, fragment: str) -> str:
        """For sanitised HTML. Links and images lose the words that their tags hold."""
        parts = _TAG.split(fragment)
        parts[::2] = [escape(self.text(unescape(each)), quote=False) for each in parts[::2]]
        parts[1::2] = [_ATTRIBUTE.sub(_without_words, each) for each in parts[1::2]]
        return "".join(parts)

    def _word(self, found: re.Match[str]) -> str:
        word, text = found[0], found.string
        around = text[max(0, found.start() - 1) : found.end() + 1]
        # Can and Will are names, while can and will, outside a path, are words.
        looks_like_a_name = word[0].isupper() or len(word) > 4 or re.search(r"[\\/_@]", around)
        return HIDDEN if looks_like_a_name and fold(word) in self._words else word


def _phrases(student: Student) -> Iterator[str]:
    own = re.escape(student.id)
    if student.name:
        yield rf"{re.escape(student.name)} \({own}\)"  # as the notebook's heading has it
    for each in (student.name, student.email, student.aliases.get("username", "")):
        if len(each) > 2:
            yield rf"(?<!\w){re.escape(each)}(?!\w)"
    # A short id such as 12 is more often a number in the work.
    is_plain_number = re.fullmatch(r"[1-9]\d{0,3}", student.id)
    label = r"(?:(?<=student )|(?<=id: )|(?<=no: ))" if is_plain_number else ""
    yield rf"{label}(?<![^\W_])(?<!\d[.,]){own}(?![^\W_]|[.,]\d)"


def _without_words(attribute: re.Match[str]) -> str:
    return "" if attribute[1] in ("href", "alt") else attribute[0]
