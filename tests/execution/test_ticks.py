import contextlib

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from grader.execution.inside.ticks import quick_ticks

LOOKS = [
    "axes.set(xlabel='x', ylabel='y'); axes.grid()",
    "axes.loglog(); axes.grid(which='both')",
    "axes.minorticks_on(); axes.tick_params(direction='in', top=True, labelrotation=30)",
    "axes.set_xticks([1, 5, 9], ['a', '$b^2$', 'c']); axes.get_xticklabels()[1].set_color('r')",
    "axes.twinx().plot([1e9, 2e9]); axes.invert_yaxis(); axes.set_aspect(0.01)",
    "figure.set_layout_engine('constrained'); figure.colorbar(axes.imshow([[1, 2]]))",
    "figure.add_subplot(222, projection='polar'); figure.add_subplot(224, projection='3d')",
    "axes.plot(np.array(['2020-01', '2021-06'], 'M8[D]'), [1, 2]); figure.tight_layout()",
]


def pictures(looks, shortcut):
    """As first drawn, and again after the student has changed it."""
    figure = Figure((3, 2), dpi=60)
    canvas, axes = FigureCanvasAgg(figure), figure.add_subplot()
    axes.plot([1, 4, 9], [2, 30, 500])
    exec(looks, {"figure": figure, "axes": axes, "np": np})
    with shortcut(figure):
        first = canvas.print_to_buffer()
    axes.get_yticklabels()[1].set_fontsize(20)
    return first, canvas.print_to_buffer()


@pytest.mark.parametrize("looks", LOOKS)
def test_every_pixel_is_as_matplotlib_draws_it(looks):
    assert pictures(looks, quick_ticks) == pictures(looks, contextlib.nullcontext)
