"""Keeps Matplotlib inline, and notes what each figure shows when it is shown or saved."""

import base64
import contextlib
import functools
import sys
import weakref
from collections.abc import Callable
from typing import Any

from .hooks import note, when_imported
from .wire import MAX_DATA_BYTES, Message

INLINE = "module://matplotlib_inline.backend_inline"
_HEADLESS = {"inline", INLINE, "agg", "pdf", "svg", "ps", "pgf", "cairo", "template"}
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
        from .drawn import read_axes

        for axes in (inner for outer in figure.axes for inner in (outer, *outer.child_axes)):
            # Axes that cannot be read are no reason to fail the student's cell.
            with contextlib.suppress(Exception):
                drawn = read_axes(axes)
                if drawn and not (only_changes and self._reported.get(axes) == drawn):
                    self._keep(axes, drawn)

    def _keep(self, axes: Any, drawn: Message) -> None:
        self._reported[axes] = drawn
        # Axes that were saved and then added to count once; cleared and used again, twice.
        self._seen = [
            (other, old)
            for other, old in self._seen[:_MAX_AXES]
            if other is not axes or any(series not in drawn["series"] for series in old["series"])
        ]
        self._seen.append((axes, drawn))

    def finish(self) -> list[Message]:
        if helpers := sys.modules.get("matplotlib._pylab_helpers"):
            for manager in helpers.Gcf.get_all_fig_managers():
                self.look_at(manager.canvas.figure, only_changes=True)
        seen, self._seen = self._seen, []
        kept, room = [], MAX_DATA_BYTES
        for _, drawn in seen:
            size = sum(25 * len(series["x"]) * (len(series) - 1) for series in drawn["series"])
            if size <= room:
                room -= size
                kept.append(drawn)
        return kept


plots = Plots()


def _as_png(figure: Any) -> str | None:
    from .rendering import render

    if not figure.axes and not figure.lines:
        return None
    plots.look_at(figure)
    return base64.b64encode(render(figure)).decode("ascii")


def _show_as_png(shell: Any, *formats: object, **options: object) -> None:
    from matplotlib.figure import Figure

    shell.display_formatter.formatters["image/png"].for_type(Figure, _as_png)


def _headless(choose: Callable[..., Any], instead: str = INLINE) -> Callable[..., Any]:
    @functools.wraps(choose)
    def choose_headless(backend: Any = None, *args: Any, **options: Any) -> Any:
        if backend is None or (isinstance(backend, str) and backend.lower() not in _HEADLESS):
            note("backend", backend or "auto")
            backend = instead
        return choose(backend, *args, **options)

    return choose_headless


def _patch_figure(module: Any) -> None:
    save = module.Figure.savefig

    @functools.wraps(save)
    def savefig(figure: Any, *args: Any, **options: Any) -> Any:
        plots.look_at(figure)
        return save(figure, *args, **options)

    module.Figure.savefig = savefig


def _patch_pyplot(pyplot: Any) -> None:
    pyplot.switch_backend = _headless(pyplot.switch_backend)
    # These wait for a click that never comes.
    pyplot.Figure.ginput = lambda *args, **options: []
    pyplot.Figure.waitforbuttonpress = lambda *args, **options: None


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
    when_imported(
        "IPython.core.pylabtools",
        lambda module: setattr(module, "select_figure_formats", _show_as_png),
    )
    when_imported("matplotlib", lambda module: setattr(module, "use", _headless(module.use)))
    when_imported("matplotlib", _without_tex)
    when_imported("matplotlib", lambda module: module.rc("text", hinting="no_hinting"))  # faster
    when_imported("matplotlib.style", _skip_unknown_styles)
    when_imported("matplotlib.figure", _patch_figure)
    when_imported("matplotlib.pyplot", _patch_pyplot)
