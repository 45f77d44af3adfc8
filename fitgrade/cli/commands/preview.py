from pathlib import Path

import click

from fitgrade.cli.completion import assignment_names, exercise_ids
from fitgrade.cli.console import near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import say
from generator.language import LANGUAGES


@cli.command()
@click.argument("exercise_id", metavar="ID", shell_complete=exercise_ids)
@click.option("--seed", metavar="S", help="Which practice variant.  [default: 1]")
@click.option(
    "--assignment",
    "name",
    metavar="NAME",
    shell_complete=assignment_names,
    help="With --student: what they were given.",
)
@click.option("--student", "wanted", metavar="ID", help="Whose variant, in --assignment.")
@click.option(
    "--lang",
    type=click.Choice(LANGUAGES),
    help="The language.  [default: the course's or student's]",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.  [default: ID.preview.html, in a course under reports/]",
)
def preview(
    exercise_id: str,
    seed: str | None,
    name: str | None,
    wanted: str | None,
    lang: str | None,
    output: Path | None,
) -> None:
    """Write a page with one variant's statement, data, expected values and mistakes."""
    if bool(name) != bool(wanted) or (name and seed):
        raise click.UsageError("Give --seed, or else both --assignment and --student.")
    from generator.bank import Bank
    from generator.drawing import practice_task
    from generator.errors import UserError, suggest
    from generator.files import write_whole
    from grader.authoring.vetting.preview import preview_page
    from grader.course import find_course, open_course
    from grader.course.generation import current_tasks
    from grader.roster import find_student

    root, student = find_course(Path.cwd()), None
    if name and wanted:
        assignment = open_assignment(name)
        if exercise_id not in (ids := assignment.settings.exercises):
            raise UserError(
                f"{assignment.path} has no `{exercise_id}`. {suggest(exercise_id, ids)}"
            )
        student = find_student(assignment.students, wanted)
        task = current_tasks(assignment, student)[list(ids).index(exercise_id)]
        whose = f"{assignment.name}, student {student.id}"
    else:
        task, whose = practice_task(Bank(root).load(exercise_id), seed or "1"), f"Seed {seed or 1}"
    language = lang or (open_course(root).language(student) if root else "en")
    output = output or (root / "reports" if root else Path()) / f"{exercise_id}.preview.html"
    write_whole(output, preview_page(task, whose, language))
    say(f"Wrote {near(output)}. It holds the answers, so keep it from students.")
