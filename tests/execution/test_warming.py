import sys

import psutil
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from grader.course.generation import generate
from grader.execution import open_engine, warm_parent
from grader.execution.inside.shell import _skip_tokenising_plain_python
from grader.execution.installations import head_start
from grader.formats.notebooks import read_notebook
from grader.pipeline.engines import _imports
from tests.execution.jobs import final, run, stops
from tests.support import make_course

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a warm parent")


def warm_parents():
    children = (each for each in psutil.Process().children() if each.status() != "zombie")
    return {each.pid for each in children if "warm_parent" in " ".join(each.cmdline())}


@linux_only
def test_an_engine_takes_over_the_parent_that_was_started_early():
    before = warm_parents()
    with head_start(None):
        (early,) = warm_parents() - before
        with open_engine(jobs=1, preload=["numpy"]) as engine:
            assert warm_parents() - before == {early}
            execution = run(engine, "import sys\nloaded = 'numpy' in sys.modules", names="loaded")
    assert final(execution) == {"loaded": True}


@linux_only
def test_an_early_parent_that_is_not_needed_is_ended():
    before = warm_parents()
    with head_start(None):
        assert warm_parents() > before
    assert warm_parents() == before


def test_formulae_after_a_long_run_leave_the_notebooks_files_open(fork):
    """A font that the warm parent kept would, once dropped, close another file's descriptor."""
    for _ in range(warm_parent._LONG_RUN + 1):
        run(fork, "pass")
    cell = """
        import gc, os, matplotlib.pyplot as plt
        from matplotlib.mathtext import MathTextParser
        files = [os.open(os.devnull, os.O_RDONLY) for _ in range(60)]
        for power in range(60):
            MathTextParser("path").parse(f"$x^{{{power}}}$")
        plt.loglog([1, 100], [1, 100])
        plt.show()
        gc.collect()
        still_open = all(os.path.samestat(os.fstat(each), os.stat(os.devnull)) for each in files)
    """
    execution = run(fork, cell, names="still_open")
    assert (stops(execution), final(execution)) == ([None], {"still_open": True})
    assert "image/png" in execution.cells[0].outputs[0]["data"]


@pytest.mark.parametrize(
    "cell",
    ["len?", "len??  ", "?len", " np.*load*?", "x = 1\nx? # why", "x?\\\n", "p = 'a?b'", "x # so?"],
)
def test_question_marks_mean_what_they_do_in_ipython(cell):
    _skip_tokenising_plain_python(quick := TransformerManager())
    assert quick.transform_cell(cell) == TransformerManager().transform_cell(cell)


def test_a_handouts_last_cell_has_nothing_preloaded(tmp_path):
    (path,) = generate(make_course(tmp_path / "course", ids=["001"]))
    assert "from astropy" in path.read_text(encoding="utf-8")
    assert _imports(read_notebook(path.read_bytes())) == {"numpy"}
