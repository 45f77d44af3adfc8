"""What every page says can be typed, and where it points exists."""

import re
import shlex
import tomllib
from functools import cache
from urllib.parse import unquote, urlsplit

import click
import pytest

from fitgrade.cli import load_commands
from grader.course.settings import AssignmentSettings, CourseSettings
from tests.docs import reference
from tests.docs.manual import PAGES, SHELLS, blocks, shell_commands, tokens
from tests.support import ROOT

PLACEHOLDER = re.compile(r"[A-Z]+|.*[…|].*")


def check_command(words, whole):
    """Raises click's error. A mention in a sentence need not be `whole`."""
    command = load_commands()
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        _, command, words = command.resolve_command(click.Context(command), words)
    context = click.Context(command)
    parser = command.make_parser(context)
    try:
        given, extra, _ = parser.parse_args(list(words))
    except click.BadOptionUsage:  # an option named without its value
        if whole:
            raise
        return
    if extra:
        raise click.UsageError(f"Too many words: {extra}")
    for parameter in command.params:
        value = given.get(parameter.name)
        if isinstance(value, str):
            if not (isinstance(parameter.type, click.Path) or PLACEHOLDER.fullmatch(value)):
                parameter.type.convert(value, parameter, context)
        elif whole and parameter.required and not parameter.envvar and not _is_given(value):
            raise click.MissingParameter(param=parameter)


def _is_given(value):
    return isinstance(value, list | tuple) and bool(value)


def command_lines(page):
    for kind, text in blocks(page):
        for words in shell_commands(text) if kind in SHELLS else ():
            names = [word.rpartition("/")[2] for word in words]
            if "fitgrade" in names and not {"pip", "useradd", "cd"} & set(names):
                yield words[names.index("fitgrade") + 1 :], True
    for token in tokens(page):
        if token.type == "code_inline" and token.content.startswith("fitgrade "):
            yield shlex.split(token.content)[1:], False


@pytest.mark.parametrize("page", PAGES)
def test_command_lines_parse(page):
    for words, whole in command_lines(page):
        try:
            check_command([word.strip("[]") for word in words], whole)
        except click.UsageError as error:
            pytest.fail(f"fitgrade {' '.join(words)}: {error.format_message()}")


@pytest.mark.parametrize(
    "line",
    ["grde hw1", "grade hw1 --job 2", "export hw1 --to ods", "report", "report a b", "ci pul hw1"],
)
def test_a_wrong_command_line_is_caught(line):
    with pytest.raises(click.UsageError):
        check_command(line.split(), whole=True)


@cache
def anchors(page):
    found = list(tokens(page))
    titles = [found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for token in tokens(page):
        address = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
        if any(address) and not address.scheme:
            target = (ROOT / page).parent / unquote(address.path) if address.path else ROOT / page
            yield target.resolve(), unquote(address.fragment)


@pytest.mark.parametrize("page", PAGES)
def test_links_and_images_resolve(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != ROOT / page}
    assert [page for page in PAGES[1:] if ROOT / page not in linked] == []


@pytest.mark.parametrize("page", PAGES)
def test_settings_are_valid(page):
    for text in (text for kind, text in blocks(page) if kind == "toml" and "+++" not in text):
        settings = tomllib.loads(text)
        if settings.keys() <= CourseSettings.model_fields.keys():
            CourseSettings.model_validate(settings)
        else:
            AssignmentSettings.model_validate({"exercises": ["coin-counts"]} | settings)


def test_the_reference_is_current():
    is_current = reference.PAGE.read_text(encoding="utf-8") == reference.current_page()
    assert is_current, "Run `python -m tests.docs.reference`."
