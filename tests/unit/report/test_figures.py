"""Figures follow the user's matplotlibrc."""

from io import BytesIO

import matplotlib
import numpy as np
import pytest
from bfit.report.figures.sheet import Sheet
from matplotlib.image import imread


def drawn(draw, settings):
    """The red channel of a small sheet."""
    with matplotlib.rc_context(settings):
        draw(sheet := Sheet(1.5, 0.5))
        sheet.figure().savefig(stream := BytesIO(), format="png", dpi=100)
    stream.seek(0)
    return imread(stream)[..., 0]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("pull 1.5", {"font.family": "serif"}),
        ("pull 1.5", {"font.sans-serif": "STIXGeneral"}),
        ("pull 1.5", {"font.weight": "bold"}),
        ("pull 1.5", {"font.size": 14}),
        ("pull 1.5", {"text.color": "red"}),
        ("$C_9$", {"mathtext.fontset": "cm"}),
    ],
)
def test_lettering_follows_the_settings(text, settings):
    before, changed, after = (drawn(lambda s: s.text(0.1, 0.25, text), rc) for rc in ({}, settings, {}))
    assert np.array_equal(before, after) and not np.array_equal(before, changed)


def test_a_character_that_the_font_lacks_is_still_drawn():
    fonts = {}, {"font.family": ["no such font", "cmss10"]}
    assert np.array_equal(*(drawn(lambda sheet: sheet.text(0.1, 0.25, "⁻⁹"), rc) for rc in fonts))


def test_lines_show_on_a_dark_background():
    dark = {"figure.facecolor": "black", "axes.edgecolor": "white"}
    assert drawn(lambda sheet: sheet.line([(0, 0.25), (1, 0.25)], linewidth=3), dark).max() == 1
