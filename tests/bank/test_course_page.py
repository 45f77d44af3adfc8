import re

from generator.bank import Bank
from tests.support import ROOT

PAGE = (ROOT / "docs" / "course.md").read_text(encoding="utf-8")
ROWS = [line.split("|")[1:-1] for line in PAGE.splitlines() if re.match(r"\| \d\.\d+ ", line)]


def named(cell):
    return re.findall(r"`([^`]+)`", cell)


def test_every_section_has_a_row_with_an_exercise():
    sections = [f"1.{n}" for n in range(1, 13)] + [f"2.{n}" for n in range(1, 18)]
    assert [section.strip() for section, _, exercises, _ in ROWS if named(exercises)] == sections


def test_the_table_names_every_exercise_and_only_real_ones():
    assert (
        sorted({name for _, _, exercises, _ in ROWS for name in named(exercises)}) == Bank().ids()
    )


def test_each_section_is_in_the_lesson_named():
    for section, _, _, lesson in ROWS:
        [name] = named(lesson)
        text = (ROOT / "exercises" / "lessons" / f"{name}.md").read_text(encoding="utf-8")
        assert f"\n## {section.strip()} " in text
