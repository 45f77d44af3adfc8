"""fitgrade beside its peers, on the same notebooks in one run: python -m benchmarks.compare"""

import json
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from benchmarks import peers
from benchmarks.classes import hand_in, new_course
from benchmarks.floor import floor
from benchmarks.timing import FITGRADE, JOBS, cost, run, use_two_cores
from generator.bank import SHIPPED

TURNS = 5
NEW_MISTAKE = """
@r2.mistake(credit={share})
def fixed_value():
    "A slip that a quarter of the class made."
    return 12.5
"""
NEW_POINTS = """
@answer(points=1 + {share})
def power_b(power_law):
    "The exponent."
    return power_law[1]
"""
EDITS = {"a quarter of the scores change": NEW_MISTAKE, "all scores change": NEW_POINTS}
Action = Callable[[], object]


def row(task: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {task} | {ours:.2f} s | {peer} | {theirs:.2f} s | {theirs / ours:.1f}× |", flush=True)


def grade(root: Path) -> None:
    run(root, FITGRADE, "grade", "hw1", "inbox", "--jobs", str(JOBS))


def agree(root: Path, peer: str, theirs: dict[str, float]) -> None:
    exported = json.loads(run(root, FITGRADE, "export", "hw1", "--to", "json"))
    ours = {student["id"]: student["score"] for student in exported["students"]}
    if ours != theirs:
        odd = {
            key: (score, theirs.get(key)) for key, score in ours.items() if score != theirs.get(key)
        }
        raise SystemExit(f"The scores differ from {peer}'s: {odd}")


def compare_grading(folder: Path, size: int, with_others: bool) -> None:
    assignment = new_course(folder / "ours", size)
    root, notebooks = assignment.course.root, hand_in(assignment)
    key = peers.Key.of(assignment)
    nbgrader = peers.Nbgrader(folder / "nbgrader", notebooks, key)
    copies, task = _copies(root), f"Grade {size}"
    # nbgrader takes minutes over a class, which evens out the drift by itself.
    their_turns = TURNS if size == 1 else 1
    ours = in_turns(task, lambda: grade(next(copies)), "nbgrader", nbgrader.grade, their_turns)
    agree(root, "nbgrader", nbgrader.scores())
    if with_others:
        otter = peers.Otter(folder / "otter", notebooks, key)
        row(task, ours, "otter-grader", cost(otter.grade).seconds)
        agree(root, "otter-grader", otter.scores())
        bare = partial(peers.execute_with_nbclient, folder / "nbclient", notebooks)
        row(task, ours, "nbclient, executing only", cost(bare).seconds)
        row(task, ours, "the floor: cells only", floor(notebooks).cells * size / JOBS)


def compare_the_rest(folder: Path) -> None:
    assignment = new_course(folder / "ours", 1000)
    root = assignment.course.root
    fresh = _copies(shutil.copytree(root, folder / "fresh"))
    notebooks = hand_in(assignment)
    nbgrader = peers.Nbgrader(folder / "nbgrader", notebooks[:1], peers.Key.of(assignment))
    shared_copy = "nbgrader, one shared copy", nbgrader.generate
    task = "Generate for 1,000"
    seconds = in_turns(task, lambda: run(next(fresh), FITGRADE, "generate", "hw1"), *shared_copy)
    row(task, seconds, "nbgrader, the same copy again", cost(nbgrader.generate_again).seconds)
    grade(root)
    for task, edit in EDITS.items():
        edits = (edit.format(share=(turn + 1) / (TURNS + 1)) for turn in range(TURNS))
        in_turns(f"Re-mark 1,000: {task}", partial(regrade, root, edits), *shared_copy)
    for task, argument in {"`--help`": "--help", "A usage error": "--no-such-option"}.items():
        ours, theirs = (
            partial(run, root, program, argument, succeeds=False)
            for program in (FITGRADE, peers.BIN / "nbgrader")
        )
        in_turns(task, ours, "nbgrader", theirs)


def regrade(root: Path, edits: Iterator[str]) -> None:
    solution = (SHIPPED / "solutions" / "rocket-drag.py").read_text(encoding="utf-8")
    (root / "solutions" / "rocket-drag.py").write_text(solution + next(edits), encoding="utf-8")
    said = run(root, FITGRADE, "regrade", "hw1", "--yes")
    if "ran 0 again" not in said or "would gain" not in said:
        raise SystemExit(f"That was no re-marking:\n{said}")


def in_turns(task: str, ours: Action, peer: str, theirs: Action, their_turns: int = TURNS) -> float:
    """Medians. Taking turns keeps a machine whose speed drifts from favouring either."""
    our_times, their_times = [], []
    for turn in range(TURNS):
        our_times.append(cost(ours).seconds)
        if 2 * abs(turn - TURNS // 2) < their_turns:
            their_times.append(cost(theirs).seconds)
    row(task, statistics.median(our_times), peer, statistics.median(their_times))
    return statistics.median(our_times)


def _copies(root: Path) -> Iterator[Path]:
    """The course as it is now, several times over, since a second run would skip its work."""
    copies = [shutil.copytree(root, Path(f"{root}-{n}")) for n in range(1, TURNS)]
    return iter([*copies, root])


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(1))
@click.option("--others", type=int, help="At this size, also time otter-grader and nbclient.")
@click.option("--rest", is_flag=True, help="Also time generating, re-marking and help.")
def main(sizes: tuple[int, ...], others: int | None, rest: bool) -> None:
    """Grade classes of these SIZES (by default 100), with feedback and isolation."""
    peers.install()
    use_two_cores()
    print("| Whole command | fitgrade | Beside | Its time | Ratio |\n|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in sizes or (() if rest else (100,)):
            compare_grading(Path(scratch, str(size)), size, with_others=size == others)
        if rest:
            compare_the_rest(Path(scratch, "rest"))


if __name__ == "__main__":
    main()
