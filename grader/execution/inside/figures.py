"""Keeps Matplotlib inline, and notes what each figure shows when it is shown or saved."""

import base64
import contextlib
import functools
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from IPython.display import display

from .faults import reporting
from .hooks import note, when_imported
from .wire import MAX_DATA_BYTES, Message

INLINE = "module://matplotlib_inline.backend_inline"
_HEADLESS = {"inline", INLINE, "agg", "pdf", "svg", "ps", "pgf", "cairo", "template"}
_WIDGETS = ("ipympl", "module://ipympl.backend_nbagg", "nbagg", "notebook", "widget")
_MAX_AXES = 200


class Plots:
    """The axes of the running cell."""

    def __init__(self) -> None:
        self.wanted = False
        self._seen: list[tuple[Any, Message]] = []
        self._reported: weakref.WeakKeyDictionary[Any, Message] = weakref.WeakKeyDictionary()

    def look_at(self, figure: Any, *, only_changes: bool = False) -> None:
        if not self.wanted:
            return
        with reporting("plot"):
            from .drawn import read_axes

            for axes in (inner for outer in figure.axes for inner in (outer, *outer.child_axes)):
                with reporting("plot"):
                    drawn = _read(read_axes, axes, figure.draw_without_rendering)
                    if drawn and not (only_changes and self._reported.get(axes) == drawn):
                        self._reported[axes] = drawn
                        self._keep(axes, drawn)

    def look_at_plotly(self, figure: Any) -> None:
        if not self.wanted:
            return
        with reporting("plot"):
            from plotly.graph_objects import Figure

            from .drawn_by_plotly import read_figure

            def built() -> Any:
                return Figure(figure) if isinstance(figure, dict) else figure

            for index, drawn in enumerate(_read(lambda _: read_figure(built()), None, built) or ()):
                # Showing a figure may pass it through several of the functions that look.
                if all(drawn != old for _, old in self._seen):
                    self._keep((id(figure), index), drawn)

    def _keep(self, axes: Any, drawn: Message) -> None:
        # Axes that were saved and then added to count once; cleared and used again, twice.
        self._seen = [
            (other, old)
            for other, old in self._seen[:_MAX_AXES]
            if other != axes or any(series not in drawn["series"] for series in old["series"])
        ]
        self._seen.append((axes, drawn))

    def finish(self) -> list[Message]:
        with reporting("plot"):
            for figure in _open_figures() if self.wanted else ():
                self.look_at(figure, only_changes=True)
        seen, self._seen = self._seen, []
        kept, room = [], MAX_DATA_BYTES
        for _, drawn in seen:
            size = sum(25 * len(series["x"]) * (len(series) - 1) for series in drawn["series"])
            if size <= room:
                room -= size
                kept.append(drawn)
        return kept


plots = Plots()


def _read(read: Callable[[Any], Any], drawing: Any, draw: Callable[[], object]) -> Any:
    """What ``read`` finds in a drawing. If the library cannot ``draw`` it either, there is none."""
    import numpy as np

    # The notebook may have turned warnings into errors.
    with np.errstate(all="ignore"), _no_warnings():
        try:
            return read(drawing)
        except Exception:
            try:
                draw()
            except Exception:
                return None
            raise


@contextlib.contextmanager
def _no_warnings() -> Iterator[None]:
    """Unlike ``catch_warnings``, this does not make Python repeat the warnings that it gave."""
    filters, warnings.filters = warnings.filters, [("ignore", None, Warning, None, 0)]
    try:
        yield
    finally:
        warnings.filters = filters


def _open_figures() -> list[Any]:
    if "matplotlib.pyplot" not in sys.modules:
        return []
    from matplotlib._pylab_helpers import Gcf

    return [manager.canvas.figure for manager in Gcf.get_all_fig_managers()]


def _as_png(figure: Any) -> str | None:
    from .rendering import render

    if not figure.axes and not figure.lines:
        return None
    plots.look_at(figure)
    return base64.b64encode(render(figure)).decode("ascii")


def _show_as_png(shell: Any, *formats: object, **options: object) -> None:
    from matplotlib.figure import Figure

    shell.display_formatter.formatters["image/png"].for_type(Figure, _as_png)


def _patch_ipython(pylabtools: Any) -> None:
    pylabtools.select_figure_formats = _show_as_png
    # Matplotlib 3.8 imports this table of window toolkits, which IPython has since dropped.
    vars(pylabtools).setdefault("backend2gui", {})


class _LiveFigures:
    """Figures that stay open from cell to cell, as under ``%matplotlib widget``.

    Each is shown at the end of every cell that changes it.
    """

    def __init__(self) -> None:
        self.is_on = False

    def switch(self, is_on: bool) -> None:
        if is_on or self.is_on:
            import matplotlib
            from matplotlib_inline.backend_inline import set_matplotlib_close

            set_matplotlib_close(not is_on)  # type: ignore[no-untyped-call]
            matplotlib.interactive(not is_on)
        self.is_on = is_on

    def show_changed(self) -> None:
        for figure in _open_figures() if self.is_on else ():
            if figure.stale:
                try:
                    display(figure)  # type: ignore[no-untyped-call]
                finally:
                    figure.stale = False


_live = _LiveFigures()


def _headless(choose: Callable[..., Any], instead: str = INLINE) -> Callable[..., Any]:
    @functools.wraps(choose)
    def choose_headless(backend: Any = None, *args: Any, **options: Any) -> Any:
        if backend is not None and (not isinstance(backend, str) or backend.lower() in _HEADLESS):
            result = choose(backend, *args, **options)
            if instead != INLINE:
                _live.switch(False)
            return result
        note("backend", backend or "auto")
        result = choose(instead, *args, **options)
        # Without the magic, `show` waits until a window has been closed.
        _live.switch(instead != INLINE or str(backend).lower() in _WIDGETS)
        return result

    return choose_headless


@reporting("plot")
def _patch_figure(module: Any) -> None:
    save = module.Figure.savefig

    @functools.wraps(save)
    def savefig(figure: Any, *args: Any, **options: Any) -> Any:
        plots.look_at(figure)
        return save(figure, *args, **options)

    module.Figure.savefig = savefig


def _patch_pyplot(pyplot: Any) -> None:
    pyplot.switch_backend = _headless(pyplot.switch_backend)
    show = pyplot.show

    @functools.wraps(show)
    def show_or_refresh(*args: Any, **options: Any) -> Any:
        return _live.show_changed() if _live.is_on else show(*args, **options)

    pyplot.show = show_or_refresh
    # These wait for a click that never comes.
    pyplot.Figure.ginput = lambda *args, **options: []
    pyplot.Figure.waitforbuttonpress = lambda *args, **options: None


@reporting("plot")
def _patch_plotly(module: Any) -> None:
    def looking(real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def look_and_call(fig: Any, *args: Any, **options: Any) -> Any:
            plots.look_at_plotly(fig)
            return real(fig, *args, **options)

        return look_and_call

    show = module.show

    @functools.wraps(show)
    def show_inline(fig: Any, renderer: Any = None, *args: Any, **options: Any) -> Any:
        chosen = renderer or module.renderers.default
        # Another renderer may wait for a browser.
        if not any(word in str(chosen) for word in ("mimetype", "notebook", "colab", "vscode")):
            note("backend", str(chosen))
            renderer = "plotly_mimetype"
        return show(fig, renderer, *args, **options)

    module.show = show_inline
    for name in ("show", "to_html", "write_html", "write_image"):
        setattr(module, name, looking(getattr(module, name)))


def _without_tex(matplotlib: Any) -> None:
    """Keep ``text.usetex`` off.

    LaTeX may be on the student's machine, but a mark must not depend on its being on ours.
    """
    validators = matplotlib.RcParams.validate
    is_on = validators["text.usetex"]

    def switched_off(value: object) -> bool:
        if is_on(value):
            note("style", "text.usetex")
        return False

    validators["text.usetex"] = switched_off


def _skip_unknown_styles(module: Any) -> None:
    use = module.use

    @functools.wraps(use)
    def use_if_known(style: Any) -> None:
        try:
            use(style)
        except OSError:
            note("style", str(style))

    module.use = use_if_known


def install(shell: Any) -> None:
    shell.enable_matplotlib = _headless(shell.enable_matplotlib, "inline")
    shell.events.register("post_execute", _live.show_changed)
    when_imported("IPython.core.pylabtools", _patch_ipython)
    when_imported("matplotlib", lambda module: setattr(module, "use", _headless(module.use)))
    when_imported("matplotlib", _without_tex)
    when_imported("matplotlib", lambda module: module.rc("text", hinting="no_hinting"))  # faster
    when_imported("matplotlib.style", _skip_unknown_styles)
    when_imported("matplotlib.figure", _patch_figure)
    when_imported("matplotlib.pyplot", _patch_pyplot)
    when_imported("plotly.io", _patch_plotly)
