"""fitgrade beside its peers, on the same notebooks in one run: python -m benchmarks.compare"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from benchmarks import peers
from benchmarks.classes import hand_in, new_course
from benchmarks.floor import floor
from benchmarks.timing import FITGRADE, JOBS, cost, median_seconds, run, use_two_cores
from generator.bank import SHIPPED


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
    repeats = 3 if size <= 20 else 1
    copies = _copies(root, repeats)
    ours = median_seconds(lambda: grade(next(copies)), repeats)
    task = f"Grade {size}"
    row(task, ours, "nbgrader", median_seconds(nbgrader.grade, 3 if size == 1 else 1))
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
    copies = _copies(root, 3)
    generating = median_seconds(lambda: run(next(copies), FITGRADE, "generate", "hw1"))
    notebooks = hand_in(assignment)
    nbgrader = peers.Nbgrader(folder / "nbgrader", notebooks[:1], peers.Key.of(assignment))
    shared_copy = median_seconds(nbgrader.generate)
    row("Generate for 1,000", generating, "nbgrader, one shared copy", shared_copy)

    grade(root)
    solution = (SHIPPED / "solutions" / "coin-counts.py").read_text(encoding="utf-8")
    changed = solution.replace("@answer\ndef z(", "@answer(points=2)\ndef z(")
    (root / "solutions" / "coin-counts.py").write_text(changed, encoding="utf-8")
    regrading = cost(lambda: run(root, FITGRADE, "regrade", "hw1", "--yes")).seconds
    row("Re-mark 1,000, rewriting every page", regrading, "nbgrader, one shared copy", shared_copy)

    for task, argument in {"`--help`": "--help", "A usage error": "--no-such-option"}.items():
        ours, theirs = (
            median_seconds(partial(run, root, program, argument, succeeds=False), 5)
            for program in (FITGRADE, peers.BIN / "nbgrader")
        )
        row(task, ours, "nbgrader", theirs)


def _copies(root: Path, count: int) -> Iterator[Path]:
    """The course as it is now, several times over, since a second run would skip its work."""
    copies = [shutil.copytree(root, Path(f"{root}-{n}")) for n in range(1, count)]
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
