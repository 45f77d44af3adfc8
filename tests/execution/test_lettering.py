import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from grader.execution.inside.lettering import LetteringCanvas
from grader.execution.inside.rendering import render


def ink(canvas, text, **looks):
    figure = Figure((4, 2), dpi=80)
    # Matplotlib draws this one first, and may leave its font turned.
    figure.text(0, 0, "ş", rotation=90, alpha=0, weight=looks.get("weight"))
    figure.text(0.5, 0.5, text, **{"ha": "center", "size": 14} | looks)
    with rc_context({"text.hinting": "no_hinting"}):
        (drawn := canvas(figure)).draw()
    return 1 - np.asarray(drawn.buffer_rgba())[..., :3].mean(axis=2) / 255


@pytest.mark.parametrize(
    ("text", "looks"),
    [
        ("\N{MINUS SIGN}14.7", {}),
        ("AVATAR To Wave (km/s)", {"ha": "right", "va": "top"}),
        ("Two lines\nof quay_2", {"weight": "bold", "rotation": 35}),
        ("Half seen", {"alpha": 0.5, "color": "r", "style": "italic"}),
    ],
)
def test_plain_text_looks_as_matplotlib_draws_it(text, looks):
    ours, theirs = (ink(each, text, **looks) for each in (LetteringCanvas, FigureCanvasAgg))
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.05)
    # Blurred, since older versions of Matplotlib move text to a whole pixel.
    blurred = (gaussian_filter(each, 3).ravel() for each in (ours, theirs))
    assert np.corrcoef(*blurred)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("text", "looks"),
    [("Işık", {}), (r"$\frac{1}{x}$", {}), ("Serif", {"family": "serif"}), ("a", {"family": "?"})],
)
def test_other_text_is_left_to_matplotlib(text, looks):
    assert (ink(LetteringCanvas, text, **looks) == ink(FigureCanvasAgg, text, **looks)).all()


def test_a_figure_keeps_its_own_canvas():
    figure = Figure((1, 1))
    canvas = FigureCanvasAgg(figure)
    figure.text(0.5, 0.5, "1")
    assert render(figure).startswith(b"\x89PNG")
    assert figure.canvas is canvas
