"""A canvas that draws plain text from outlines which are read once.

Matplotlib has FreeType lay out each label twice and draw it letter by letter, which takes a third
of a figure's time. It still does so for maths, accents and any font but its default.
"""

import functools
import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ft2font
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.font_manager import findfont, get_font
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

_Agg: Any = RendererAgg  # it has no annotations
_PLAIN = re.compile("[!-~\N{MINUS SIGN}](?:[ -~\N{MINUS SIGN}]{0,200}[!-~])?")
_OWN_FONT = re.compile(r"mpl-data.fonts.ttf.DejaVuSans(-\w+)?\.ttf$")
_EM = 2048
"""The size in pixels at which outlines are read."""
# Before Matplotlib 3.10, which a course's environments may have, these were plain numbers.
_NO_HINTING: Any = getattr(ft2font, "LoadFlags", int)(2)
_UNFITTED: Any = getattr(ft2font, "Kerning", int)(1)


class _Letter(NamedTuple):
    vertices: Any
    codes: Any
    advance: float


class _Line(NamedTuple):
    outline: Path
    width: float
    height: float
    descent: float


def _opened(file: str) -> Any:
    font = get_font(file)
    font.clear()
    font.set_size(_EM, 72)
    return font


@functools.cache
def _letter(file: str, character: str) -> _Letter:
    font = _opened(file)
    glyph = font.load_char(ord(character), _NO_HINTING)
    vertices, codes = font.get_path()
    return _Letter(vertices, codes, glyph.linearHoriAdvance / 65536)


@functools.cache
def _kerning(file: str, pair: str) -> float:
    font = _opened(file)
    left, right = (font.get_char_index(ord(each)) for each in pair)
    return float(font.get_kerning(left, right, _UNFITTED)) / 64


@functools.lru_cache(maxsize=1024)
def _line(file: str, text: str) -> _Line:
    parts, pen = [], 0.0
    letters = [_letter(file, character) for character in text]
    for index, letter in enumerate(letters):
        pen += _kerning(file, text[index - 1 : index + 1]) if index else 0
        parts.append(np.add(letter.vertices, (pen, 0)))
        pen += letter.advance
    vertices, codes = np.concatenate(parts), np.concatenate([each.codes for each in letters])
    heights = vertices[codes != Path.CLOSEPOLY, 1]
    return _Line(Path(vertices, codes), pen, float(np.ptp(heights)), -float(heights.min()))


def _plain_line(text: str, properties: Any, is_math: object) -> _Line | None:
    """``None`` for text that Matplotlib is to set, or to warn about."""
    if is_math or not _PLAIN.fullmatch(text) or len(properties.get_family()) != 1:
        return None
    try:
        file = findfont(properties, fallback_to_default=False)
    except ValueError:
        return None
    return _line(file, text) if _OWN_FONT.search(file) else None


class _Renderer(_Agg):  # type: ignore[misc]
    def _scale(self, properties: Any) -> float:
        return float(self.points_to_pixels(properties.get_size_in_points())) / _EM

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        if not (line := _plain_line(s, prop, ismath)):
            return super().get_text_width_height_descent(s, prop, ismath)
        scale = self._scale(prop)
        return line.width * scale, line.height * scale, line.descent * scale

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if not (line := _plain_line(s, prop, ismath)):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        place = Affine2D().scale(self._scale(prop)).rotate_deg(angle).translate(x, self.height - y)
        snap = gc.get_snap()
        gc.set_linewidth(0)
        gc.set_snap(False)  # or letters of straight strokes, such as 1 and 4, would be distorted
        self.draw_path(gc, line.outline, place, gc.get_rgb())
        gc.set_snap(snap)


class LetteringCanvas(FigureCanvasAgg):
    _size: object = None

    def get_renderer(self) -> Any:
        size = (*self.get_width_height(physical=True), self.figure.dpi)
        if size != self._size:
            self.renderer, self._size = _Renderer(*size), size
        return self.renderer
