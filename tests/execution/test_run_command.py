import nbformat
from click.testing import CliRunner
from nbformat import v4

from fitgrade.cli.commands.run import run


def save(path, *sources):
    path.parent.mkdir(exist_ok=True)
    cells = [v4.new_markdown_cell("Başlık"), *map(v4.new_code_cell, sources)]
    nbformat.write(v4.new_notebook(cells=cells), path)
    return str(path)


def test_notebooks_are_written_with_their_outputs(fork, tmp_path):
    good = save(tmp_path / "a.ipynb", "open('data/x.txt').read()", "\n\n1 / 0", "", "print('ş')")
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "x.txt").write_text("5")
    (tmp_path / "b.ipynb").write_text("<html></html>")
    result = CliRunner().invoke(run, [str(tmp_path / "b.ipynb"), good, "-o", str(tmp_path / "out")])
    assert result.exit_code == 1
    assert "b.ipynb: The file is a web page" in result.output
    assert "cell 3, line 3: ZeroDivisionError: division by zero" in result.output
    written = nbformat.read(tmp_path / "out" / "a.ipynb", 4)
    nbformat.validate(written)
    assert written.cells[0].source == "Başlık"
    assert written.cells[1].outputs[0].data == {"text/plain": "'5'"}
    assert written.cells[4].outputs[0].text == "ş\n"


def test_nothing_is_overwritten(tmp_path):
    first, second = save(tmp_path / "a" / "x.ipynb", "1"), save(tmp_path / "b" / "x.ipynb", "2")
    before = (tmp_path / "a" / "x.ipynb").read_bytes()
    in_place = CliRunner().invoke(run, [first, "-o", str(tmp_path / "a")])
    namesakes = CliRunner().invoke(run, [first, second, "-o", str(tmp_path / "out")])
    assert "would be overwritten" in str(in_place.exception)
    assert "would both be written" in str(namesakes.exception)
    assert (tmp_path / "a" / "x.ipynb").read_bytes() == before
    assert not (tmp_path / "out").exists()
