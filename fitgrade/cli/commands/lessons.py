"""`fitgrade lessons`: the shipped lessons, as notebooks."""

from pathlib import Path

import click

from fitgrade.cli.group import cli
from generator.language import LANGUAGES


@cli.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="lessons",
    show_default=True,
    help="The folder to write the notebooks in.",
)
@click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="en",
    show_default=True,
    help="The language of the text and the plots.",
)
def lessons(output: Path, lang: str) -> None:
    """Write the lessons on curve fitting, tests and model comparison as notebooks.

    A notebook that is already in the folder is never overwritten.
    """
    from generator.bank import SHIPPED
    from generator.cells import markdown_to_cells, notebook_json
    from generator.files import write_whole

    wanted = [".md"] if lang == "en" else [f".{lang}", ".md"]
    for source in sorted((SHIPPED / "exercises" / "lessons").glob("*.md")):
        if source.suffixes != wanted:
            continue
        notebook = notebook_json(markdown_to_cells(source.read_text(encoding="utf-8"))).encode()
        target = output / source.with_suffix(".ipynb").name
        if not target.exists():
            write_whole(target, notebook)
            click.echo(f"Wrote {target}")
        elif target.read_bytes() == notebook:
            click.echo(f"{target} is up to date")
        else:
            click.echo(f"Kept {target}, which differs from the lesson. Move it for a fresh copy.")
