"""Which answers have little to add, once the answers before them are known."""

from collections.abc import Sequence

from generator.errors import UserError
from generator.evaluation import Task
from generator.nodes import Answer
from grader.copying.digits import takes_few_values
from grader.copying.sheets import value_of


def follows_from_earlier(answer: Answer, tasks: Sequence[Task]) -> bool:
    """Whether it hardly varies with the data while the earlier answers are held fixed.

    The solution's graph cannot tell: an F ratio needs the data, but only for their size.
    """
    exercise, first = tasks[0].exercise, tasks[0].solve()
    earlier = [
        each.name for each in exercise.answers if each.name in exercise.upstream[answer.name]
    ]
    try:
        held = {name: first[name] for name in earlier}
        return takes_few_values([value_of(answer, task.solve().supposing(held)) for task in tasks])
    except UserError:
        return True
