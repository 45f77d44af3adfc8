"""`python -m tests.docs.reference` rewrites the generated part of docs/reference.md."""

import json
import re
from inspect import cleandoc

import click
from pydantic import BaseModel

from fitgrade.cli import load_commands
from fitgrade.cli.contents import SECTIONS
from fitgrade.cli.engine_options import cluster_options, engine_options
from grader.course.settings import AssignmentSettings, CourseSettings
from tests.support import ROOT

PAGE = ROOT / "docs/reference.md"
MARKER = "<!-- The rest is written by `python -m tests.docs.reference`. -->\n"
SHARED = {
    title: click.command()(add(lambda: None))
    for title, add in (("Engine options", engine_options), ("Cluster options", cluster_options))
}


def every_command(group=None, prefix=""):
    for name, command in (group or load_commands()).commands.items():
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from every_command(command, f"{prefix}{name} ")


def current_page():
    blocks = ["## course.toml", _settings_table(CourseSettings)]
    blocks += ["## assignments/NAME.toml", _settings_table(AssignmentSettings), "## Commands"]
    commands = dict(every_command())
    for title, section in SECTIONS.items():
        blocks.append(f"### {title}")
        for word in section:
            for name in (each for each in commands if each.split()[0] == word):
                blocks += _command(name, commands[name])
    for title, command in SHARED.items():
        blocks += [f"### {title}", _options_table(_options(command))]
    by_hand = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return f"{by_hand}{MARKER}\n" + "\n\n".join(blocks) + "\n"


def _settings_table(model):
    return _table(("Setting", "Default", "Meaning"), _settings(model))


def _settings(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _settings(type(field.default), f"{name}.")
            continue
        default = "" if field.default in (None, "", (), {}) else field.default
        if field.is_required():
            default = "Required"
        elif default != "":
            default = f"`{json.dumps(default)}`"
        yield f"`{prefix}{name}`", default, field.description


def _command(name, command):
    pieces = command.collect_usage_pieces(click.Context(command))[1:]
    yield f"#### {' '.join(['fitgrade', name, *pieces])}"
    for paragraph in cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):
            yield f"```\n{cleandoc(paragraph[1:])}\n```"
        else:
            yield " ".join(paragraph.split())
    options, links = _options(command), []
    for title, shared in SHARED.items():
        if _options(shared).items() <= options.items():
            options = {key: text for key, text in options.items() if key not in _options(shared)}
            links.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
    if options:
        yield _options_table(options)
    if links:
        yield f"It takes the {' and the '.join(links)}."


def _options(command):
    context = click.Context(command)
    options = (each for each in command.params if isinstance(each, click.Option))
    return dict(filter(None, (each.get_help_record(context) for each in options)))


def _options_table(options):
    return _table(("Option", "Meaning"), ((f"`{flag}`", text) for flag, text in options.items()))


def _table(header, rows):
    lines = [" | ".join(re.sub(" +", " ", c).replace("|", r"\|") for c in row) for row in rows]
    rule = "|---" * len(header) + "|"
    return "\n".join([f"| {' | '.join(header)} |", rule, *(f"| {line} |" for line in lines)])


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
