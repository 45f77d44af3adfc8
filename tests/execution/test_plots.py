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
    assert execution.faults == ()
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


@pytest.mark.parametrize("backend", ["%matplotlib widget", "%matplotlib qt"])
def test_a_live_figure_stays_open_from_cell_to_cell(fork, backend):
    cells = f"{backend}\nplt.plot(x, y); plt.show()", "plt.xlabel('speed');", "pass"
    first, second, idle, _, inline = drawn(
        fork, *cells, "plt.close()\n%matplotlib inline\nplt.plot(x)", "plt.xlabel('a');"
    )
    assert [(len(axes.series), axes.x_label) for axes in second.axes] == [(1, "speed")]
    assert [len(cell.outputs) for cell in (first, second, idle)] == [1, 1, 0]
    assert [axes.series for axes in inline.axes] == [()]


def test_unusual_figures_are_no_fault(fork):
    calls = (
        "plt.bar([], []); plt.hist([]); plt.errorbar([], [], []); plt.fill([], [])",
        "plt.bar(['a', 'b'], [1, 2]); plt.boxplot([x, y]); plt.violinplot([x, y])",
        "plt.errorbar(x, y, e, e, uplims=True, errorevery=2); plt.bar(x, y)[0].remove()",
        "plt.errorbar(x, [1, np.nan, 2], [1, 1, np.nan], fmt='none'); plt.stairs([], [1])",
        "plt.plot(np.array(['2020', '2021'], 'M8[D]'), [1, None]); plt.gca().secondary_xaxis(1)",
        "plt.pie(x); plt.contourf([x, y]); plt.quiver(x, y); plt.table([['a']]); plt.eventplot(x)",
        "plt.hexbin(x, y); plt.fill_between(x, y); plt.streamplot(x, x, np.eye(3), np.eye(3))",
        "plt.figure().subfigures(1, 2)[0].add_subplot(projection='polar').bar(x, y)",
        "plt.gca().inset_axes([0, 0, .5, .5]).loglog(x, -y); plt.axline((0, 0), (0, 1))",
        "plt.gca().indicate_inset([0, 0, 1, 1]); plt.arrow(0, 0, 1, 1); plt.scatter([], [])",
        "plt.plot(x)[0].set_ydata([1, 2])",
        "import warnings; warnings.simplefilter('error'); np.seterr(all='raise')\n"
        "plt.vlines([1, 2], [np.inf, 0], [np.inf, 1])",
    )
    cells = (f"plt.close('all')\nplt.switch_backend('agg')\n{call}" for call in calls)
    execution = run(fork, SETUP, *cells, plots=True)
    assert execution.faults == ()
    assert sum(bool(cell.axes) for cell in execution.cells) >= len(calls) - 1


@pytest.mark.parametrize(
    "call",
    [
        "px.scatter(x=x, y=y, error_y=e, log_x=True, labels={'x': 'speed'})",
        "go.Figure(go.Scatter(x=list(x), y=y, error_y={'array': e}, mode='markers'))"
        ".update_xaxes(title='speed', type='log').show(renderer='browser')",
    ],
)
def test_a_plotly_figure_is_read(fork, call):
    pytest.importorskip("plotly")
    (axes,) = drawn(fork, f"import plotly.express as px, plotly.graph_objects as go\n{call}")[
        0
    ].axes
    (series,) = axes.series
    assert (series.x, series.y, series.y_error) == ((1, 2, 3), (2, 1, 4), ERRORS)
    assert (series.style, axes.x_label, axes.x_scale) == ("points", "speed", "log")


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
