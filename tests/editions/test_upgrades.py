"""A newer fitgrade, with other shipped exercises, changes nothing that was handed out."""

import shutil

import pytest

from generator.bank import SHIPPED
from tests.editions.edits import (
    CUBE,
    CUBE_SOLUTION,
    CUBE_STATEMENT,
    adopt,
    notebook,
    out_of,
    said,
    shipping,
)
from tests.support import COIN, write_exercise

SLIP = COIN + "p_value /= 2\ncoin_biased = p_value < 0.05\n"
COIN_FILES = ("solutions/coin-counts.py", "exercises/coin-counts.md")


@pytest.fixture
def bank(lab, tmp_path):
    """hw1 is handed out with two shipped exercises, worth 10 points, and 001 has 9.5."""
    write_exercise(bank := tmp_path / "bank", "cube", CUBE_SOLUTION, CUBE_STATEMENT)
    for name in COIN_FILES:
        shutil.copy(SHIPPED / name, bank / name)
    with shipping(bank):
        lab.edit('"square"', '"coin-counts", "cube"', "assignments/hw1.toml")
        lab.run("generate", "hw1", "--new-data")
        assert hand_in(lab, "001", SLIP) == (9.5, 10)
        yield bank


def hand_in(lab, student, coin):
    return out_of(lab.hand_in(student, notebook(lab, student, cube=CUBE, **{"coin-counts": coin})))


def replace(bank, old, new):
    for name in COIN_FILES:
        text = (bank / name).read_text(encoding="utf-8")
        (bank / name).write_text(text.replace(old, new), encoding="utf-8")


def rename_an_answer(bank):
    replace(bank, "sigma_heads", "spread")


def add_a_comment(bank):
    replace(bank, "ALPHA = 0.05", "ALPHA = 0.05  # as usual")


def drop_an_exercise(bank):
    for path in list(bank.glob("*/cube.*")):
        path.unlink()


def rename_and_drop(bank):
    rename_an_answer(bank)
    drop_an_exercise(bank)


def outputs(lab):
    for page in list(lab.root.glob("feedback/hw1/*.html")):
        page.unlink()
    lab.run("grade", "hw1")
    adopt(lab)
    commands = [["totals"], ["export", "hw1", "--to", "json"], ["history", "hw1"]]
    pages = {path.name: path.read_bytes() for path in lab.root.glob("feedback/hw1/001*.html")}
    assert len(pages) == 2
    return [lab.run(*each) for each in commands], pages


@pytest.mark.parametrize(
    "upgrade", [rename_an_answer, add_a_comment, drop_an_exercise, rename_and_drop]
)
def test_an_upgrade_changes_nothing(lab, bank, tmp_path, upgrade):
    lab.run("release", "hw1")
    before = outputs(lab)
    lab.run("backup", "-o", tmp_path / "backup.zip")
    upgrade(bank)
    assert outputs(lab) == before
    assert "No mark would change" in said(lab, "regrade", "hw1", "--rerun")

    root = lab.root
    lab.run("restore", tmp_path / "backup.zip", tmp_path / "restored/course")
    lab.root = tmp_path / "restored/course"
    assert outputs(lab) == before

    for folder in (lab.root, root):
        lab.root = folder
        lab.run("release", "hw1", "--undo")
        with (lab.root / "roster.csv").open("a", encoding="utf-8") as file:
            file.write("009,Late Invented,late@example.invalid,blue,yes\n")
        assert "edition 2" not in said(lab, "generate", "hw1")
        assert hand_in(lab, "002", COIN) == hand_in(lab, "009", COIN) == (10, 10)


def test_a_newer_shipped_exercise_is_adopted_only_when_asked_for(lab, bank):
    replace(bank, "@p_value.mistake(credit=0.5)", "@p_value.mistake(credit=0.75)")
    drop_an_exercise(bank)
    assert "ships another version of coin-counts." in said(lab, "editions", "hw1")
    assert "9.5 / 10 → 9.75 / 10" in adopt(lab, "--shipped")
    assert hand_in(lab, "002", SLIP) == (9.75, 10)
    listing = said(lab, "editions", "hw1")
    assert "ships another" not in listing and "was edited" not in listing
    adopt(lab, "--undo")
    assert lab.scores() == [9.5, 9.5, None]


def test_a_shipped_answer_renamed_with_no_word_is_held(lab, bank):
    rename_an_answer(bank)
    assert "`sigma_heads` is gone and `spread` is new" in adopt(lab, "--shipped")
    assert hand_in(lab, "002", COIN) == (10, 10)
