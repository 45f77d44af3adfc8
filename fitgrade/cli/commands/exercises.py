import json
from pathlib import Path

import click

from fitgrade.cli.group import cli
from fitgrade.terminal import say


@cli.command()
@click.option("--json", "as_json", is_flag=True, help="List them as JSON, with their answers.")
def exercises(as_json: bool) -> None:
    """List the exercises: the shipped ones, and this course's own."""
    from generator.bank import SHIPPED, Bank
    from generator.errors import AuthorError
    from grader.course import find_course

    bank = Bank(find_course(Path.cwd()))
    listed = []
    for exercise_id in bank.ids():
        try:
            exercise = bank.load(exercise_id)
        except AuthorError as error:
            say(f"Left out: {error}", err=True)
            continue
        listed.append(
            {
                "id": exercise.id,
                "title": exercise.statement("en").title,
                "languages": list(exercise.statements),
                "points": exercise.max_score,
                "answers": [answer.name for answer in exercise.answers],
                "origin": "shipped" if exercise.solution.parent.parent == SHIPPED else "course",
            }
        )
    if as_json:
        click.echo(json.dumps(listed, indent=2))
        return
    for each in listed:
        own = "  (this course's)" if each["origin"] == "course" else ""
        say(f"{each['id']:26} {each['points']:>4g} points  {each['title']}{own}")
