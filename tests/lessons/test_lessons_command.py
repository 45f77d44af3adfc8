"""`fitgrade lessons`."""

import nbformat
import pytest
from click.testing import CliRunner

from fitgrade.cli.commands.lessons import lessons


def run(*arguments):
    result = CliRunner().invoke(lessons, [str(argument) for argument in arguments])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("language", "first", "title"),
    [
        ("en", "1a-linear-fits.ipynb", "# Curve fitting I:"),
        ("TR", "1a-linear-fits.tr.ipynb", "# Eğri uyumlama I:"),
    ],
)
def test_valid_notebooks_are_written_in_the_language_asked_for(tmp_path, language, first, title):
    run("-o", tmp_path / "new" / "folder", "--lang", language)
    paths = sorted((tmp_path / "new" / "folder").iterdir())
    notebooks = [nbformat.read(path, as_version=4) for path in paths]
    for notebook in notebooks:
        nbformat.validate(notebook)
    assert (len(paths), paths[0].name) == (5, first)
    assert notebooks[0].cells[0].source.startswith(title)


def test_a_changed_notebook_is_kept_and_a_missing_one_is_written_again(tmp_path):
    run("-o", tmp_path)
    changed, missing, untouched, *_ = sorted(tmp_path.iterdir())
    changed.write_bytes(b"my notes \xff")
    original = missing.read_bytes()
    missing.unlink()

    output = run("-o", tmp_path)

    assert changed.read_bytes() == b"my notes \xff"
    assert missing.read_bytes() == original
    assert f"Kept {changed}" in output
    assert f"{untouched} is up to date" in output
