"""fitgrade beside its peers, on the same notebooks in one run: python -m benchmarks.compare"""

import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import click

from benchmarks import peers
from benchmarks.classes import POINTS, RIGHT, SLIP_IN_EVERY_THIRD, SLIPS, hand_in, new_course
from benchmarks.floor import floor
from benchmarks.rush import LINE, MARKS, Server, signed_in
from benchmarks.timing import FITGRADE, JOBS, cost, run, use_two_cores
from generator.bank import SHIPPED
from grader.course.creation import init_course

TURNS = 5
WITH_SLIPS = ", a slip in every third"
TO_MARKS, TO_THE_LINE = "On the site: upload to marks", "On the site: upload to the slip's line"
IMPORTED = "Grade 100, imported"
TARGETS = {
    IMPORTED: 10,
    "Grade 1": 6,
    "Grade 300": 30,
    f"Grade 300{WITH_SLIPS}": 20,
    TO_MARKS: 20,
    TO_THE_LINE: 5,
}
"""How many times as fast as nbgrader."""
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


def row(task: str, ours: Sequence[float], peer: str, theirs: Sequence[float]) -> None:
    """Medians of these seconds, with their ranges."""
    ratio, target = statistics.median(theirs) / statistics.median(ours), ""
    wanted = TARGETS.get(task) or TARGETS.get(task.partition(":")[0])
    if peer == "nbgrader" and wanted:
        target = f"{wanted}×, {'met' if ratio >= wanted else 'missed'}"
    cells = task, _spread(ours), peer, _spread(theirs), f"{ratio:.1f}×", target
    print(f"| {' | '.join(cells)} |", flush=True)


def _spread(seconds: Sequence[float]) -> str:
    extent = f" ({min(seconds):.2f} to {max(seconds):.2f})" if seconds[1:] else ""
    return f"{statistics.median(seconds):.2f} s{extent}"


def grade(root: Path) -> None:
    run(root, FITGRADE, "grade", "hw1", "inbox", "--jobs", str(JOBS))


def agree(root: Path, peer: str, theirs: dict[str, float], slipped: Collection[str]) -> None:
    """Right notebooks must score the same. Slips must cost points, but a peer may charge more."""
    exported = json.loads(run(root, FITGRADE, "export", "hw1", "--to", "json"))
    ours = {student["id"]: student["score"] for student in exported["students"]}
    for key in sorted(ours.keys() | theirs.keys()):
        scores = ours.get(key), theirs.get(key)
        if not all(s is not None and (s < POINTS) == (key in slipped) for s in scores):
            work = "work with a slip" if key in slipped else "right work"
            raise SystemExit(f"For {key}'s {work}, we and {peer} gave {scores} of {POINTS}.")


def compare_grading(
    folder: Path,
    size: int,
    their_turns: int,
    *,
    with_slips: bool = False,
    with_others: bool = False,
) -> None:
    assignment = new_course(folder / "ours", size)
    slips = SLIP_IN_EVERY_THIRD if with_slips else (RIGHT,)
    root, notebooks = assignment.course.root, hand_in(assignment, slips=slips)
    slipped = {path.parent.name for path, slip in zip(notebooks, cycle(slips)) if slip != RIGHT}
    key = peers.Key.of(assignment)
    nbgrader = peers.Nbgrader.of_ours(folder / "nbgrader", notebooks, key)
    copies, task = _copies(root), f"Grade {size}{WITH_SLIPS * with_slips}"
    their_turns = TURNS if size == 1 else their_turns
    ours = in_turns(task, lambda: grade(next(copies)), "nbgrader", nbgrader.grade, their_turns)
    agree(root, "nbgrader", nbgrader.scores(), slipped)
    if with_others:
        otter = peers.Otter(folder / "otter", notebooks, key)
        row(task, ours, "otter-grader", [cost(otter.grade).seconds])
        agree(root, "otter-grader", otter.scores(), slipped)
        bare = partial(peers.execute_with_nbclient, folder / "nbclient", notebooks)
        row(task, ours, "nbclient, executing only", [cost(bare).seconds])
        row(task, ours, "the floor: cells only", [floor(notebooks).cells * size / JOBS])


def compare_imported(folder: Path, master: Path, their_turns: int) -> None:
    """A class of 100 that hands in the solution of one nbgrader notebook."""
    course = new_course(folder / "ours", 100).course
    work = peers.solved_handout(folder / "handout", master)
    root = init_course(folder / "imported").root
    shutil.copy(course.root / "roster.csv", root)
    (root / "assignments" / "hw1.toml").unlink()
    run(root, FITGRADE, "import", master, "--name", "hw1")
    run(root, FITGRADE, "generate", "hw1")
    notebooks = [root / "inbox" / student.id / master.name for student in course.students]
    for path in notebooks:
        path.parent.mkdir(parents=True)
        path.write_text(work, "utf-8")
    nbgrader = peers.Nbgrader(folder / "nbgrader", notebooks, master.parent)
    copies, task = _copies(root), f"{IMPORTED}: {master.stem}"
    in_turns(task, lambda: grade(next(copies)), "nbgrader", nbgrader.grade, their_turns)
    students = json.loads(run(root, FITGRADE, "export", "hw1", "--to", "json"))["students"]
    if (ours := {each["id"]: each["score_so_far"] for each in students}) != (
        theirs := nbgrader.scores()
    ):
        raise SystemExit(f"We gave {set(ours.values())}, and nbgrader {set(theirs.values())}.")


def compare_the_site(folder: Path) -> None:
    """Uploads with a slip to a warm and idle site, beside nbgrader's time for one notebook."""
    assignment = new_course(folder / "ours", 1 + 2 * TURNS)
    notebooks = hand_in(assignment, slips=SLIPS)
    nbgrader = peers.Nbgrader.of_ours(folder / "nbgrader", notebooks[:1], peers.Key.of(assignment))
    with Server(assignment.course.root) as server:
        senders = iter(signed_in(server, [path.read_bytes() for path in notebooks]))
        next(senders).seconds_until(LINE)
        marks, lines, theirs = [], [], []
        for _ in range(TURNS):
            lines.append(next(senders).seconds_until(LINE))
            marks.append(next(senders).seconds_until(MARKS))
            time.sleep(1)  # its search is not to slow nbgrader
            theirs.append(cost(nbgrader.grade).seconds)
    row(TO_MARKS, marks, "nbgrader", theirs)
    row(TO_THE_LINE, lines, "nbgrader", theirs)


def compare_the_rest(folder: Path) -> None:
    assignment = new_course(folder / "ours", 1000)
    root = assignment.course.root
    fresh = _copies(shutil.copytree(root, folder / "fresh"))
    notebooks = hand_in(assignment, slips=(RIGHT, ("fit.rsquared", "12.5"), RIGHT, RIGHT))
    nbgrader = peers.Nbgrader.of_ours(folder / "nbgrader", notebooks[:1], peers.Key.of(assignment))
    shared_copy = "nbgrader, one shared copy", nbgrader.generate
    task = "Generate for 1,000"
    seconds = in_turns(task, lambda: run(next(fresh), FITGRADE, "generate", "hw1"), *shared_copy)
    row(task, seconds, "nbgrader, the same copy again", [cost(nbgrader.generate_again).seconds])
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


def in_turns(
    task: str, ours: Action, peer: str, theirs: Action, their_turns: int = TURNS
) -> list[float]:
    """Print a row and return our times. Taking turns keeps a machine's drift out of the ratio."""
    our_times, their_times = [], []
    for turn in range(TURNS):
        our_times.append(cost(ours).seconds)
        if 0 <= turn - (TURNS - their_turns) // 2 < their_turns:
            their_times.append(cost(theirs).seconds)
    row(task, our_times, peer, their_times)
    return our_times


def _copies(root: Path) -> Iterator[Path]:
    """The course as it is now, several times over, since a second run would skip its work."""
    copies = [shutil.copytree(root, Path(f"{root}-{n}")) for n in range(1, TURNS)]
    return iter([*copies, root])


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(1))
@click.option("--slips", type=click.IntRange(1), help="Also a class of this size with slips.")
@click.option("--others", type=int, help="At this size, also time otter-grader and nbclient.")
@click.option(
    "--imported",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Also this nbgrader source notebook, alone in its folder. It is run unconfined.",
)
@click.option("--site", is_flag=True, help="Also time uploads to the web app.")
@click.option("--rest", is_flag=True, help="Also time generating, re-marking and help.")
@click.option(
    "--their-turns",
    type=click.IntRange(1, TURNS),
    default=1,
    show_default=True,
    help="How often nbgrader grades a class, which takes it minutes.",
)
def main(
    sizes: tuple[int, ...],
    slips: int | None,
    others: int | None,
    imported: tuple[Path, ...],
    site: bool,
    rest: bool,
    their_turns: int,
) -> None:
    """Grade right notebooks in classes of these SIZES (by default 100).

    Feedback and isolation are on.
    """
    peers.install()
    use_two_cores()
    print("| Whole command | fitgrade | Beside | Its time | Ratio | Target |")
    print("|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in sizes or (() if rest or slips or site or imported else (100,)):
            folder = Path(scratch, str(size))
            compare_grading(folder, size, their_turns, with_others=size == others)
        if slips:
            compare_grading(Path(scratch, "slips"), slips, their_turns, with_slips=True)
        for number, master in enumerate(imported):
            compare_imported(Path(scratch, f"imported-{number}"), master, their_turns)
        if site:
            compare_the_site(Path(scratch, "site"))
        if rest:
            compare_the_rest(Path(scratch, "rest"))


if __name__ == "__main__":
    main()
