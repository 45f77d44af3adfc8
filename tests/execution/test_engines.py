import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from grader.execution import engine as engine_module
from grader.execution import imported_modules, open_engine
from grader.execution.model import Call, EngineError
from tests.execution.jobs import final, printed, run, stops

HABITS = (
    "x = 1\nprint('out')\nx + 1",
    "_ + 1, __name__",
    "x;",
    "import sys\nprint('err', file=sys.stderr)",
    "!echo shell {x}\nlines = !echo a\nlines",
    "%%writefile own.py\nvalue = 5",
    "import own\n%env A=1\nx = own.value",
    "%%capture caught\nprint('hidden')\nx = 6",
    "caught.stdout",
    "%%bash\necho from bash",
    "from IPython.display import *\ndisplay(HTML('<b>a</b>'), Math('x^2'), JSON({'a': [1]}))",
    "print('gone')\nclear_output(wait=True)\nprint('kept')\nclear_output(wait=True)",
    "handle = display('old', display_id=True)\nhandle.update('new')",
    "import asyncio\nx = await asyncio.sleep(0, 7)\nx",
    "import warnings\nwarnings.warn('careful')",
    "import threading\nt = threading.Thread(target=print, args=['thread'])\nt.start(); t.join()",
    "import multiprocessing as mp\ndef square(n): return n * n\n"
    "with mp.get_context('fork').Pool(2) as pool: x = pool.map(square, [1, 2])",
    "import ctypes, time\nctypes.CDLL(None).write(1, b'from C\\n', 7); time.sleep(0.5)",
    "import matplotlib.pyplot as plt\nplt.plot([1, 2], 'o')\nplt.xlabel('a')\n1 / 0",
    "len?",
    "breakpoint()\nx = 'after'",
    "%reset -f\nimport sys\ndef square(n): return 0",
    "import absent\nx = open('C:/lab/DATA.txt').read()",
    "x = (",
    "input()",
    "sys.exit(1)",
    "x = 8\nfor _ in range(10**10): pass",
    "%autosave 60\nshell = get_ipython()\nstr(type(shell)), hasattr(shell, 'kernel')",
    "'IPKernelApp' in shell.config, 'ipykernel' in sys.modules, 'google.colab' in sys.modules",
    "import pandas as pd\nprint(pd.DataFrame([range(1000, 1030)]))",
    "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0.01, 9))",
    "x = await task",
    "import decimal\ndecimal.setcontext(decimal.Context(prec=3))",
    "decimal.Decimal(1) / 3",
    "handle = display('early', display_id=True)",
    "handle.update('late')",
    "%store x\n%store",
    "%load_ext absent_too\nimport absent as a\na.b()\nx = 10\nx",
    "[name for name in sys.modules if name.split('.')[0] in ('grader', 'generator', 'fitgrade')]",
)


def comparable(cell):
    outputs = []
    for output in cell.outputs:
        if output["output_type"] == "stream":
            # A warning names the cell's file, which the two name differently.
            output = {**output, "text": re.sub(r"\S+(?=:\d+: )", "", output["text"])}
            if outputs and outputs[-1].get("name") == output["name"]:
                output["text"] = outputs.pop()["text"] + output["text"]
        outputs.append(output)
    return outputs, cell.values, cell.axes, cell.failure, cell.repairs


def test_fork_behaves_as_a_real_kernel(fork):
    options = {
        "names": "x",
        "files": {"data.txt": b"data"},
        "calls": (Call("square", 16, ((3,),)),),
        "plots": True,
        "cell_seconds": 1.5,
    }
    with open_engine("kernel", isolation="none", preload=["matplotlib"]) as kernel:
        real, ours = (run(engine, *HABITS, **options) for engine in (kernel, fork))
    for source, expected, cell in zip(HABITS, real.cells, ours.cells, strict=True):
        assert comparable(cell) == comparable(expected), source
    expected = ["error", "error", "input", "exit", "timeout"]
    assert [stop for stop in stops(real) if stop] == expected
    assert ours.cells[-5].outputs[0]["data"] == {"text/plain": "'late'"}
    assert real.faults == ours.faults == ()
    assert (real.returns, real.missing_packages) == (ours.returns, ours.missing_packages)
    assert real.returns == ((9,),)


def test_the_kernel_engine_works_without_fork_and_survives_a_crash(monkeypatch):
    monkeypatch.setattr(engine_module, "can_fork", lambda: False)
    with open_engine(isolation="none") as engine:
        execution = run(engine, "a = 1", "import os; os._exit(3)", "b = a + 1", names="a b")
    assert (stops(execution), final(execution)) == ([None, "exit", None], {"a": 1, "b": 2})


def test_a_students_file_shadows_a_preloaded_package_in_a_confined_kernel(fork, tmp_path):
    (tmp_path / "secret").write_text("secret")
    execution = run(
        fork,
        "import lmfit\na = lmfit.own",
        f"open({str(tmp_path / 'secret')!r})",
        names="a",
        files={"lmfit.py": b"own = 1"},
    )
    assert (stops(execution), final(execution)) == ([None, "error"], {"a": 1})


def test_a_students_files_may_have_our_names(fork):
    files = {"grader.py": b"own = 1", "generator/__init__.py": b"own = 2"}
    source = "import grader, generator\na = grader.own, generator.own"
    assert final(run(fork, source, names="a", files=files)) == {"a": [1, 2]}


def test_what_classmates_import_changes_nothing(fork, bare):
    source = "import matplotlib\na = matplotlib.pyplot.__name__"
    for engine in (fork, bare):
        execution = run(engine, source, names="a", cell_seconds=0.2)
        assert final(execution) == {"a": "matplotlib.pyplot"}


def test_nothing_carries_over(fork):
    run(fork, "import math, os\nmath.pi = 3\nleft = 1\nos.environ['LEFT'] = '1'\nopen('left', 'w')")
    source = """
        import math, os, stat
        def is_socket(descriptor):
            try: return stat.S_ISSOCK(os.fstat(descriptor).st_mode)
            except OSError: return False
        a = [math.pi > 3, "left" in globals(), os.listdir(), sum(map(is_socket, range(200)))]
        b = [name for name in ("LEFT", "PYTEST_VERSION") if name in os.environ], len(In), len(Out)
        """
    # One socket leads to the grader, and the event loop has a pair of its own.
    assert final(run(fork, source, names="a b")) == {"a": [True, False, [], 3], "b": [[], 2, 0]}


def test_threads_get_their_own_results(bare):
    with ThreadPoolExecutor(4) as pool:
        executions = pool.map(lambda n: run(bare, f"print({n})"), range(12))
    assert [printed(each.cells[0]) for each in executions] == [f"{n}\n" for n in range(12)]


def notebook_process(engine):
    """Waits for the process in which a notebook has started `sleep`."""
    for _ in range(3000):
        for process in psutil.Process(engine.installations.get(None).starter.process.pid).children(
            recursive=True
        ):
            if process.name() == "sleep":
                return process
        time.sleep(0.02)
    raise AssertionError("no notebook started")


def test_a_dead_warm_parent_is_replaced_and_closing_stops_running_jobs(fork):
    sleeping = "import subprocess\nsubprocess.run(['sleep', '{}'])\na = 1"
    with ThreadPoolExecutor(1) as pool:
        with open_engine("fork") as engine:
            interrupted = pool.submit(run, engine, sleeping.format(1), names="a")
            notebook_process(engine)
            os.kill(engine.installations.get(None).starter.process.pid, signal.SIGKILL)
            assert final(interrupted.result()) == {"a": 1}
            abandoned = pool.submit(run, engine, sleeping.format(50))
            left = notebook_process(engine)
        with pytest.raises(EngineError):
            abandoned.result()
    assert not left.is_running()


def test_imported_modules_are_dotted_and_safe():
    cells = [
        "import numpy as np, os; import statsmodels.api as sm\nfrom scipy import (stats,\n odr)",
        "import scipy as sp\nsp.optimize.curve_fit\nfrom astropy.io import fits  # import pandas",
        "import antigravity, grader, helpers, numpy.f2py.__main__, sklearn.experimental.x(",
    ]
    assert imported_modules(cells) == {
        *("numpy", "statsmodels", "statsmodels.api", "astropy", "astropy.io.fits", "sklearn"),
        *("scipy", "scipy.stats", "scipy.odr", "scipy.optimize"),
    }


def test_importing_the_package_is_cheap():
    code = "import sys, grader.execution; print({'numpy', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
