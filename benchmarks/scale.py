"""fitgrade alone, by class size and by kind of notebook: python -m benchmarks.scale"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks.classes import SHAPES, SLIP_IN_EVERY_THIRD, hand_in, new_course
from benchmarks.compare import grade
from benchmarks.floor import floor
from benchmarks.timing import FITGRADE, Cost, cost, peak_megabytes, run, use_two_cores

COMMANDS = (
    "grade hw1 inbox",
    "regrade hw1 --yes",
    "export hw1 --to csv",
    "export hw1 --to json",
    "report hw1",
    "copies hw1",
    "show hw1 s0001",
    "mark hw1 s0001 z 0.5 --why timing",
    "totals",
    "backup",
)
SMALL, LARGE = 10, 70


def by_size(scratch: Path, sizes: tuple[int, ...]) -> None:
    table: dict[str, list[str]] = {}
    for size in sizes:
        assignment = new_course(scratch / str(size), size)
        root = assignment.course.root
        found = {"`generate hw1`": _seconds(cost(partial(run, root, FITGRADE, "generate", "hw1")))}
        hand_in(assignment, slips=SLIP_IN_EVERY_THIRD)
        costs: list[Cost] = []
        memory = peak_megabytes(lambda: costs.append(cost(partial(grade, root))))  # noqa: B023
        found |= {"First `grade`": _seconds(costs[0]), "Its peak memory": f"{memory:.0f} MB"}
        for command in COMMANDS:
            found[f"`{command}`"] = _seconds(cost(partial(run, root, FITGRADE, *command.split())))
        for name, figure in found.items():
            table.setdefault(name, []).append(figure)
        shutil.rmtree(root)
    print(f"| Students | {' | '.join(map(str, sizes))} |\n|---|{'--:|' * len(sizes)}")
    for name, figures in table.items():
        print(f"| {name} | {' | '.join(figures)} |")


def by_shape(scratch: Path) -> None:
    """CPU for one more submission: the difference between a large and a small class."""
    print("| Notebook | Its cells | A plain `savefig` | All of `grade` |")
    print("|---|--:|--:|--:|")
    for number, shape in enumerate(SHAPES):
        cpu = []
        for size in (SMALL, LARGE):
            assignment = new_course(scratch / f"{number}-{size}", size)
            notebooks = hand_in(assignment, shape)
            cpu.append(cost(partial(grade, assignment.course.root)).cpu_seconds)
        least, each = floor(notebooks), (cpu[1] - cpu[0]) / (LARGE - SMALL)
        figures = (least.cells, least.drawing, each)
        print(f"| {shape} | {' | '.join(f'{1000 * s:.0f} ms' for s in figures)} |", flush=True)


def _seconds(spent: Cost) -> str:
    return f"{spent.seconds:.2f} s"


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(2))
def main(sizes: tuple[int, ...]) -> None:
    """Time each command on classes of these SIZES. With none, time each kind of notebook."""
    use_two_cores()
    with tempfile.TemporaryDirectory() as scratch:
        if sizes:
            by_size(Path(scratch), sizes)
        else:
            by_shape(Path(scratch))


if __name__ == "__main__":
    main()
