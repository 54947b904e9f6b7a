"""Short labels as outlines, each set once in a process. matplotlib's Text sets each anew, for each file format."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

FONT = FontProperties(family="DejaVu Sans")
"""It comes with matplotlib, and has the Greek letters and the superscripts."""
ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


@cache
def _piece(text: str) -> tuple[Path, float]:
    """The outline of a character or of a formula, and its width, at a size of one."""
    text = "$" if text == r"\$" else text
    is_formula = len(text) > 1
    vertices, codes = text_to_path.get_text_path(FONT, text, is_formula)
    path = Path(np.reshape(vertices, (-1, 2)) / text_to_path.FONT_SCALE, codes)
    if is_formula:
        return path, float(np.asarray(path.vertices)[:, 0].max(initial=0)) + 0.04
    font = get_font(findfont(FONT))
    font.set_size(1, 7200)
    return path, font.load_char(ord(text)).linearHoriAdvance / 65536 / 100


@cache
def _outline(text: str) -> tuple[Path, float]:
    paths, width = [], 0.0
    for path, advance in map(_piece, re.findall(r"\\\$|\$[^$]+\$|.", text)):
        paths.append(Path(np.add(path.vertices, (width, 0)), path.codes))
        width += advance
    return Path.make_compound_path(*paths), width


class Lettering(Artist):
    """For labels as matplotlib takes them: a user's must have been through `figure_text`."""

    zorder = 3

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[tuple[str, float, str, float], list[tuple[float, float]]] = defaultdict(list)

    def add(self, x: float, y: float, text: str, size: float, ha: str, angle: float) -> None:
        self._places[text, size, ha, angle].append((x, y))

    def draw(self, renderer: RendererBase) -> None:
        context, pixels = renderer.new_gc(), np.asarray(renderer.points_to_pixels(1.0)).item()
        context.set_linewidth(0)
        context.set_snap(False)
        for (text, size, ha, angle), places in self._places.items():
            path, width = _outline(text)
            shape = Affine2D().translate(-ALIGNMENTS[ha] * width, 0).scale(size * pixels).rotate_deg(angle)
            renderer.draw_markers(context, path, shape, Path(places), self.get_transform(), (0, 0, 0))
        context.restore()
