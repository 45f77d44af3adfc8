"""Renaming answers and data after the hand-out."""

import pytest

from generator.bank import Bank
from generator.drawing import practice_task
from generator.evaluation import Task
from generator.kinds import kind_of
from generator.renaming import renamed
from tests.bank.student import work_for, worked
from tests.editions.edits import (
    add_answer,
    adopt,
    configure,
    data,
    marks,
    out_of,
    rename,
    said,
    totals,
)
from tests.support import run_and_assess
from tests.term.lab import READ, RIGHT, SLIP

CHAIN = '''
@answer(points=2)
def cost(area):
    """At 3 a unit."""
    return 3 * area

@rim.method
def three_and_a_gate(side, rim):
    """You left a gate."""
    return rim - side / 2
'''
RENAMINGS = {
    "answers": [{"area": "surface", "rim": "perimeter"}],
    "data": [{"sides": "edges"}],
    "twice": [{"area": "surface", "sides": "edges"}, {"surface": "size", "edges": "lengths"}],
    "and back": [{"area": "surface", "sides": "edges"}, {"surface": "area", "edges": "sides"}],
    "a swap": [{"area": "rim", "rim": "area"}],
    "a swap, then another": [{"area": "rim", "rim": "area"}, {"cost": "price"}],
    "a shift": [{"area": "surface", "rim": "area"}],
}


def translated(code, steps):
    for names in steps:
        for old in names:
            code = code.replace(old, f"<{old.upper()}>")
        for old, new in names.items():
            code = code.replace(f"<{old.upper()}>", new)
    return code


@pytest.mark.parametrize("steps", RENAMINGS.values(), ids=RENAMINGS)
def test_every_kind_of_mark_and_everyones_numbers_survive(lab, steps):
    add_answer(lab, "cost", CHAIN)
    lab.run("generate", "hw1", "--new-data")
    work = READ + "area = a ** 3\nrim = 3.5 * a\ncost = 3 * area\n"
    slip, numbers = SLIP + "cost = 1\n", data(lab)
    first = lab.hand_in("001", work)
    assert [verdict for verdict, _ in marks(first).values()][1:] == ["correct", "carried"]
    lab.hand_in("002", slip)
    lab.run("mark", "hw1", "002", "area", "1.5")
    before, unsent = marks(lab.grade("002")), [lab.notebook("007", slip)]

    for done, names in enumerate(steps, start=1):
        rename(lab, **names)
        lab.run("generate", "hw1")
        assert "No mark would change" in (output := adopt(lab)) and "Stays" not in output
        assert data(lab, translated("sides", steps[:done])) == numbers
        unsent.append(lab.notebook("007", translated(slip, steps[:done])))
    assert "No mark would change" in adopt(lab, "--rerun")
    assert (marks(lab.grade("001")), marks(lab.grade("002"))) == (marks(first), before)
    assert "A square has four" in lab.page("002") and "left a gate" in lab.page("001")
    assert [out_of(lab.hand_in("007", each)) for each in unsent] == [(8, 12)] * len(unsent)

    lab.edit("credit=0.5", "credit=0.25")
    adopt(lab)
    assert totals(lab) == {"001": (6, 12), "002": (2.5, 12), "007": (7, 12)}


def test_data_renamed_with_no_word_are_not_drawn_again(lab):
    old, numbers = lab.notebook("001", RIGHT), data(lab)
    rename(lab, declared=False, sides="edges")
    refusal = said(lab, "generate", "hw1", code=1)
    assert '@formerly("sides")' in refusal and "--new-data" in refusal
    assert data(lab) == numbers and not list(lab.root.rglob("edges.csv"))
    assert "Stays as it was in edition 1" in adopt(lab)
    assert out_of(lab.hand_in("001", old)) == (10, 10)


def test_an_answer_renamed_with_no_word_is_held_until_it_is_declared(lab):
    lab.hand_in("001", SLIP)
    rename(lab, declared=False, rim="perimeter")
    lab.edit("credit=0.5", "credit=0.25")
    lab.run("generate", "hw1")
    lab.hand_in("002", SLIP.replace("rim", "perimeter"))
    assert '`rim` is gone and `perimeter` is new. If it was renamed, write @formerly("rim")' in (
        adopt(lab)
    )
    assert lab.scores() == [8, 7, None]
    lab.edit("@answer(points=4)", '@formerly("rim")\n@answer(points=4)')
    assert "Stays" not in adopt(lab)
    assert lab.scores() == [7, 7, None]


@pytest.mark.parametrize(
    ("names", "freed"), [({"area": "surface"}, "area"), ({"area": "size", "rim": "area"}, "rim")]
)
def test_a_new_answer_that_takes_a_freed_name_is_not_charged(lab, names, freed):
    before = marks(lab.hand_in("001", SLIP))
    rename(lab, **names)
    add_answer(lab, freed, f'\n@answer\ndef {freed}(side):\n    """Half."""\n    return side / 2\n')
    lab.run("generate", "hw1")
    adopt(lab, "--rerun")
    assert marks(lab.grade("001")) == before
    assert lab.hw1.max_score == 11


@pytest.mark.parametrize("is_swap", [True, False])
def test_data_may_not_take_the_name_of_other_data_in_a_new_handout(lab, is_swap):
    other = '\n@data\ndef {}(rng):\n    return {{"a": [rng.uniform(60, 90)]}}\n'
    if is_swap:
        lab.edit("\n@step", other.format("spare") + "\n@step")
        lab.run("generate", "hw1")
    lab.hand_in("001", RIGHT)
    numbers = data(lab)
    rename(lab, sides="spare", **{"spare": "sides"} if is_swap else {})
    if not is_swap:
        lab.edit("\n@step", other.format("sides") + "\n@step")
    assert "were handed out under the name" in said(lab, "generate", "hw1", code=1)
    assert data(lab) == numbers
    if not is_swap:
        lab.edit("def side(spare)", "def side(sides)")
        lab.edit('spare["a"]', 'sides["a"]')
    assert ("Stays as it was" in adopt(lab)) != is_swap
    assert out_of(lab.grade("001")) == (10, 10)


def test_a_swap_that_is_taken_back_leaves_every_edition_right(lab):
    files = [lab.root / "solutions/square.py", lab.root / "exercises/square.md"]
    texts = [path.read_bytes() for path in files]
    lab.hand_in("001", SLIP)
    rename(lab, area="rim", rim="area")
    lab.run("generate", "hw1")
    lab.hand_in("002", translated(SLIP, RENAMINGS["a swap"]))
    for path, text in zip(files, texts, strict=True):
        path.write_bytes(text)
    adopt(lab)
    assert lab.scores() == [8, 8, None]


def test_renaming_does_not_bring_back_a_dropped_answer(lab):
    configure(lab, 'drop = ["square.rim"]')
    adopt(lab)
    rename(lab, rim="perimeter")
    assert "`square.rim` is now `square.perimeter`" in said(lab, "generate", "hw1", code=1)


def test_a_late_joiner_and_a_redraw_after_a_renaming(mixed):
    lab = mixed
    with (lab.root / "roster.csv").open("a", encoding="utf-8") as file:
        file.write("009,Late Invented,late@example.invalid,blue,yes\n")
    assert "In need of a new handout: 009." in said(lab, "editions", "hw1")
    lab.run("generate", "hw1", "--student", "009")
    lab.run("redraw", "hw1", "007")
    work = translated(RIGHT, [{"rim": "perimeter", "sides": "edges"}])
    assert out_of(lab.hand_in("009", work)) == (10, 15)
    on_old_data = lab.hand_in("007", lab.old["007"]).attempts[-1]
    assert (on_old_data.score, on_old_data.assessment.max_score) == (8, 10)
    assert "superseded_data" in [flag.kind for flag in on_old_data.assessment.flags]
    assert out_of(lab.hand_in("007", work)) == (10, 15)


@pytest.mark.parametrize("exercise_id", Bank().ids())
def test_a_shipped_solution_marks_alike_under_other_names(warm_engine, exercise_id):
    """These have every kind of answer and tolerance."""
    task = practice_task(Bank().load(exercise_id), "1")
    names = {
        part.name: f"{part.name}_new" for part in (*task.exercise.answers, *task.exercise.draws)
    }
    there = renamed(task.exercise, names)
    solved = Task(there, task.variant.also_as({new: old for old, new in names.items()})).solve()
    for answer in task.exercise.answers:
        kinds = kind_of(answer, task.solve()), kind_of(there.parts[names[answer.name]], solved)
        assert kinds[0].rule("en") == kinds[1].rule("en").replace("_new", "")
    back = Task(renamed(there, {new: old for old, new in names.items()}), task.variant)
    marks = run_and_assess(warm_engine, [back], worked(task, work_for(exercise_id))).marks
    assert marks and {mark.verdict for mark in marks} <= {"correct", "manual"}
