import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.execution.jobs import run

SETUP = """
import numpy as np, pandas as pd, matplotlib.pyplot as plt
plt.rcParams["figure.figsize"] = 2, 2
x, y, e = np.array([1., 2, 3]), np.array([2., 1, 4]), np.array([.5, .25, .5])
sample, edges = [1, 1, 2, 3, 3, 3, 3], [.5, 1.5, 2.5, 3.5]
"""
ERRORS = (0.5, 0.25, 0.5)


def drawn(engine, *cells):
    execution = run(engine, SETUP, *cells, plots=True)
    assert [cell.failure for cell in execution.cells if cell.failure] == []
    return execution.cells[1:]


@pytest.mark.parametrize(
    ("call", "style", "errors"),
    [
        ("plt.plot(x, y); plt.axhline(0); plt.axvline(1); plt.axvspan(0, 1)", "line", None),
        ("plt.plot(x, y, 'o'); plt.hlines(0, 0, 3)", "points", None),
        ("plt.scatter(x, y, c=y); plt.colorbar()", "points", None),
        ("plt.errorbar(x, y, e, fmt='o', capsize=2)", "points", ERRORS),
        ("plt.errorbar(x, y, e, fmt='none'); plt.scatter(x, y)", "points", ERRORS),
        ("plt.plot(x, y, '.'); plt.vlines(x, y - e, y + e)", "points", ERRORS),
        ("plt.bar(x, y, yerr=e)", "bars", ERRORS),
        ("plt.hist(sample, edges)", "bars", None),
        ("plt.hist(sample, edges, histtype='step')", "bars", None),
        ("plt.hist(sample, edges, histtype='stepfilled')", "bars", None),
        ("plt.stairs(y, edges)", "bars", None),
        ("plt.stem(x, y)", "bars", None),
        ("plt.step(x, y, where='mid')", "line", None),
        ("plt.loglog(x, y, 's')", "points", None),
        ("pd.DataFrame({'x': x, 'y': y}).plot.scatter('x', 'y', yerr=e)", "points", ERRORS),
        ("pd.Series(y, x).plot()", "line", None),
        ("plt.plot(x, y); plt.savefig('a.png'); plt.close()", "line", None),
        ("plt.plot(x, y); plt.savefig('a.png'); plt.show()", "line", None),
        ("plt.switch_backend('agg'); plt.plot(x, y)", "line", None),
    ],
)
def test_any_call_gives_the_same_points(fork, call, style, errors):
    cell, later = drawn(fork, call, "pass")
    ((series,),) = (axes.series for axes in cell.axes)
    assert (series.style, series.x, series.y) == (style, (1, 2, 3), (2, 1, 4))
    assert series.y_error == errors
    assert not later.axes


@pytest.mark.parametrize("points", ["plt.scatter(x, y)", "plt.plot(x, y, 'o')", "pass"])
def test_error_bars_are_not_given_to_a_line_that_passes_through_them(fork, points):
    source = f"plt.plot(x, y + 0.1); {points}; plt.errorbar(x, y, e, fmt='none')"
    (axes,) = drawn(fork, source)[0].axes
    assert {s.style: s.y_error for s in axes.series} == {"line": None, "points": ERRORS}


def test_an_endless_line_is_read_where_it_crosses_the_axes(fork):
    (axes,) = drawn(fork, "plt.plot([0, 9], [0, 30], 'o'); plt.axline((1, 5), slope=2)")[0].axes
    line = axes.series[1]
    assert line.x[0] < 0 and line.x[1] > 9
    assert line.y == pytest.approx([3 + 2 * x for x in line.x])


def test_labels_and_scales_are_shared_with_neighbours(fork):
    source = """
        figure, (top, bottom) = plt.subplots(2, sharex=True)
        top.plot(x, y); bottom.set(xlabel="speed", xscale="log"); figure.supylabel("force")
        """
    top, _ = drawn(fork, source)[0].axes
    assert (top.x_label, top.y_label, top.x_scale, top.y_scale) == (
        "speed",
        "force",
        "log",
        "linear",
    )


@pytest.mark.parametrize(
    "extra",
    [
        "plt.xlabel('speed'); plt.ylabel('force'); plt.title('Drag')",
        "plt.ylabel('force'); plt.tight_layout()",
        "plt.title('A title that is far wider than the figure and its margins are')",
        "plt.legend(['data'], loc='upper left', bbox_to_anchor=(2, 1))",
    ],
)
def test_the_picture_holds_all_that_a_tight_one_does(fork, extra):
    source = f"""
        plt.plot(x, y * 1e4); {extra}
        import base64, io
        tight = io.BytesIO()
        plt.savefig(tight, dpi=80, bbox_inches="tight")
        print(base64.b64encode(tight.getvalue()).decode())
        """
    reference, shown = drawn(fork, source)[0].outputs

    def inked_size(text):
        grey = np.asarray(Image.open(io.BytesIO(base64.b64decode(text))).convert("L"))
        return np.ptp(np.argwhere(grey < 250), axis=0)

    assert inked_size(shown["data"]["image/png"]) == pytest.approx(
        inked_size(reference["text"]), abs=2
    )
