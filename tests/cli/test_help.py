import subprocess
import sys

import click
import pytest

from fitgrade.cli import commands, load_commands
from fitgrade.cli.contents import COMMANDS
from tests.docs.reference import every_command
from tests.support import ROOT, invoke


def test_the_table_names_every_command_and_its_module():
    defined = {
        name: each.callback.__module__.removeprefix(f"{commands.__name__}.")
        for name, each in load_commands().commands.items()
    }
    assert defined == {name: module for name, (module, _) in COMMANDS.items()}
    files = {path.stem for path in (ROOT / "fitgrade/cli/commands").glob("[!_]*.py")}
    assert files == set(defined.values())


def test_each_summary_is_whole_on_one_line(tmp_path):
    lines = [" ".join(line.split()) for line in invoke(tmp_path, "--help").output.splitlines()]
    assert all(f"{name} {summary}" in lines for name, (_, summary) in COMMANDS.items())


def test_every_command_and_option_says_what_it_is_for():
    for name, command in every_command():
        assert command.help, name
        for option in (each for each in command.params if isinstance(each, click.Option)):
            assert (option.help or "").partition("[default")[0].strip(), (name, option.name)


def test_a_misspelt_command_gets_a_suggestion(tmp_path):
    result = invoke(tmp_path, "grde", "hw1")
    assert result.exit_code == 2
    assert "Did you mean `grade`" in result.output


@pytest.mark.parametrize(
    ("arguments", "modules"), [("--help", []), ("grde", []), ("grade", ["grade"])]
)
def test_help_and_usage_errors_import_next_to_nothing(arguments, modules):
    script = (
        "import atexit, sys; from fitgrade.cli import main;"
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    done = subprocess.run([sys.executable, "-c", script, arguments], capture_output=True, text=True)
    loaded = done.stdout.splitlines()[-1].split()
    assert not {"grader", "generator", "numpy", "pydantic", "rich"} & set(loaded)
    assert [m.split(".")[-1] for m in loaded if m.startswith(f"{commands.__name__}.")] == modules
