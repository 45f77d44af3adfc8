"""The part of a job that runs checks in their places, and what came of each."""

from collections.abc import Sequence
from dataclasses import replace

from generator.kinds.check import ENTRY
from generator.kinds.placed_check import PlacedCheck, code_before_each_cell
from generator.plain import Plain
from grader.execution.model import Call, Job, Place
from grader.marking.capture import Capture, call_key
from grader.marking.layout.places import Layout


def with_placed_checks(job: Job, layout: Layout, checks: Sequence[PlacedCheck]) -> Job:
    if not (checks and job.cells):
        return job
    ranked = (
        ((call.after, is_second, layout.index(kind.exercise.id, kind.answer)), call)
        for kind in checks
        for is_second, call in enumerate(_calls(layout, kind))
    )
    calls = (call for _, call in sorted(ranked, key=lambda each: each[0]))
    seeds = {kind.exercise.id: code_before_each_cell(kind.exercise) for kind in checks}
    before = {at: [each] for at in job.cells if (each := seeds.get(layout.exercise_at(at)))}
    left_out = set(layout.tests)
    for at, source, replaced in layout.mended("\n".join(k.program.code for k in checks)):
        before.setdefault(at, []).append(f"exec(get_ipython().transform_cell({source!r}))")
        left_out.update(replaced)
    # The guard imports these first, which would be too soon for a file that is yet to be written.
    code = "\n".join([*seeds.values(), *(e for e in job.cells.values() if "%%writefile" in e)])
    modules = (
        m for k in checks for m in k.program.modules if f"{m.partition('.')[0]}.py" not in code
    )
    return replace(
        job,
        calls=(*job.calls, *calls),
        guarded=tuple(dict.fromkeys((*job.guarded, "builtins", *modules))),
        left_out=frozenset(left_out),
        before={at: "\n".join(each) for at, each in before.items()},
    )


def outcome(layout: Layout, kind: PlacedCheck, capture: Capture) -> tuple[Plain, int] | None:
    """What the check gave at its better moment, and the cell of that work, if it was answered."""
    calls = _calls(layout, kind)
    returns = ((capture.returns.get(call_key(call)), call.after) for call in calls)
    found = [({"returns": list(each)}, after) for each, after in returns if each is not None]
    if not found:
        return None
    plain, after = min(found, key=lambda each: kind.gap(kind.read(each[0]), True))
    work, value = layout.last_work(kind.exercise.id, kind.answer), kind.read(plain)
    if not isinstance(value, str) and value:
        return plain, after if work is None else min(work, after)
    return None if work is None or value == "NotImplementedError" else (plain, min(work, after))


def _calls(layout: Layout, kind: PlacedCheck) -> list[Call]:
    check = kind.answer
    # Two checks may have the same code, and must still be told apart.
    code = f"# {kind.exercise.id}.{check.name}\n{kind.program.code}"
    first = Call(ENTRY, 0, kind.plain_arguments, code, kind.parameters)
    places: tuple[Place, Place] = ("cell", "undone") if check.as_cell else ("copy", "copy")
    moments = layout.moments(kind.exercise.id, check)
    return [
        replace(first, after=at, place=place) for at, place in zip(moments, places, strict=False)
    ]
