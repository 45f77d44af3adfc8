"""An author's view of one variant: the statement, the working, and how each route is marked."""

from collections.abc import Iterator
from dataclasses import dataclass

from generator.evaluation import Task
from generator.nodes import Method, Mistake, Step
from grader.authoring.vetting.cases import Case
from grader.authoring.vetting.filling import handout
from grader.authoring.vetting.students import by_method, by_mistake
from grader.feedback.notebook import render_cells
from grader.feedback.worked.working import shown, work_through
from grader.formats.html import highlight, templates


@dataclass(frozen=True)
class Route:
    """A mistake or another method, and what a student who takes it would get."""

    name: str
    is_mistake: bool
    text: str
    values: list[tuple[str, str]]
    marks: list[tuple[str, str, float]]
    """The answer, its verdict and its share of the points. Empty where it does not apply."""


def preview_page(task: Task, whose: str, language: str) -> str:
    """The preview as HTML. What students read is in ``language``; the rest is in English."""
    case = Case(whose, task)
    routes = {step.name: list(_routes(case, step, language)) for step in task.exercise.steps}
    # The data cell, the heading and the closing cells are the same in every handout.
    cells = render_cells(handout(task, language), ())[2:-2]
    template = templates("grader.feedback.worked", "en").get_template("preview.html")
    return template.render(
        exercise=task.exercise,
        whose=whose,
        cells=cells,
        working=work_through(task, language),
        hidden=[pair for name in task.variant.hidden for pair in shown(name, case.truth[name])],
        expected={
            step.name: shown(step.name, case.truth[step.name]) for step in task.exercise.steps
        },
        routes={name: found for name, found in routes.items() if found},
        highlight=highlight,
    )


def _routes(case: Case, step: Step, language: str) -> Iterator[Route]:
    routes: list[Mistake | Method] = [*step.methods, *step.mistakes]
    for route in routes:
        if isinstance(route, Mistake):
            judgements = by_mistake(case, step, route)
        else:
            judgements = by_method(case, step, route)
        yield Route(
            route.name,
            isinstance(route, Mistake),
            case.exercise.text(route, language),
            shown(step.name, case.truth.call(route)),
            [(name, each.verdict, each.credit or 0) for name, each in judgements.items()],
        )
