"""Keeps Matplotlib and Plotly inline, and passes what they show or save to ``plots``."""

import base64
import functools
from collections.abc import Callable
from typing import Any

from IPython.display import display

from .faults import reporting
from .hooks import note, when_imported
from .plots import open_figures, plots

INLINE = "module://matplotlib_inline.backend_inline"
_HEADLESS = {"inline", INLINE, "agg", "pdf", "svg", "ps", "pgf", "cairo", "template"}
_WIDGETS = ("ipympl", "module://ipympl.backend_nbagg", "nbagg", "notebook", "widget")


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
        for figure in open_figures() if self.is_on else ():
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


class _Tex:
    """Once LaTeX has been asked for, a label that only LaTeX can set is drawn as it was typed."""

    def __init__(self) -> None:
        self._is_wanted = False

    def turn_down(self) -> None:
        self._is_wanted = True
        note("style", "text.usetex")

    def patch_text(self, module: Any) -> None:
        set_usetex, prepare = module.Text.set_usetex, module.Text._preprocess_math

        @functools.wraps(set_usetex)
        def keep_off(text: Any, usetex: object) -> None:
            if usetex:
                self.turn_down()
            set_usetex(text, False)

        def plain_unless_known(text: Any, line: str) -> tuple[str, object]:
            line, is_math = prepare(text, line)
            if is_math and self._is_wanted:
                from matplotlib.mathtext import MathTextParser

                try:
                    MathTextParser("path").parse(line)
                except ValueError:
                    is_math = False
            return line, is_math

        module.Text.set_usetex, module.Text._preprocess_math = keep_off, plain_unless_known


_tex = _Tex()


def _without_tex(matplotlib: Any) -> None:
    """Keep ``text.usetex`` off.

    LaTeX may be on the student's machine, but a mark must not depend on its being on ours.
    """
    validators = matplotlib.RcParams.validate
    is_on = validators["text.usetex"]

    def switched_off(value: object) -> bool:
        if is_on(value):
            _tex.turn_down()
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
    when_imported("matplotlib.text", _tex.patch_text)
    when_imported("matplotlib.style", _skip_unknown_styles)
    when_imported("matplotlib.figure", _patch_figure)
    when_imported("matplotlib.pyplot", _patch_pyplot)
    when_imported("plotly.io", _patch_plotly)
