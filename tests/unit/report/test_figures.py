"""What the figures draw, read back from their axes; and that they follow the user's matplotlibrc."""

from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from pytest import approx

from bfit.errors import InputError
from bfit.inference.summaries import NO_MARKS
from bfit.report.drawing import Drawing, Layer, Plane
from bfit.report.figures import binned, planes
from bfit.report.series import MeasuredData
from bfit.stats.marginals import MarginalDensity, estimate_density

GRID = np.linspace(-6, 6, 161)
PARABOLA = MarginalDensity([GRID + 1], GRID**2)
BOWL = MarginalDensity([GRID + 1, 2 * GRID], GRID[:, None] ** 2 + GRID**2)
PROFILE = Layer("", {"x": PARABOLA}, {("x", "y"): BOWL}, profile_sigma=5)
MARKS = NO_MARKS | {"standard_model": {"x": 0.0, "y": 0.0}}


def drawn(plane):
    planes.plot_plane(ax := Figure().add_subplot(), plane)
    return ax, {patch.get_label(): patch.get_path() for patch in ax.patches}


def pixels(settings):
    with matplotlib.rc_context(settings):
        png, _ = Drawing(
            "planes.draw_plane", Plane([PROFILE], ["x", "y"], MARKS | {"labels": {"x": "$C_9$ ⁻⁹"}})
        ).render()
    return imread(BytesIO(png))[..., :3]


@pytest.mark.parametrize(
    "settings",
    [
        {"font.family": "serif"},
        {"font.size": 14},
        {"axes.labelcolor": "red"},
        {"mathtext.fontset": "cm"},
        {"xtick.direction": "in"},
        {"axes.prop_cycle": matplotlib.cycler(color=["green"])},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_a_figure_follows_the_settings(settings):
    assert not np.array_equal(pixels({}), pixels(settings))


def test_the_sm_shows_on_a_dark_background():
    dark = {"axes.facecolor": "black", "text.color": "white"}
    with matplotlib.rc_context(dark):
        ax, _ = drawn(Plane([PROFILE], ["x", "y"], MARKS))
    assert [line.get_color() for line in ax.lines if line.get_label() == "SM"] == [(1, 1, 1)]


@pytest.mark.parametrize("names", [["x", "y"], ["y", "x"]])
def test_a_profile_s_contours_have_two_degrees_of_freedom(names):
    _, paths = drawn(Plane([PROFILE], names, MARKS, (), [1, 3]))
    for label, level in ((r"$1\sigma$", 2.296), (r"$3\sigma$", 11.829)):
        x, y = paths[label].vertices.T[:: 1 if names[0] == "x" else -1]
        assert (x - 1) ** 2 + (y / 2) ** 2 == approx(level, rel=0.01)


def test_a_posterior_s_contours_hold_their_probability():
    draws = np.random.default_rng(0).standard_normal((2, 100_000))
    draws[1] += draws[0] ** 2
    layer = Layer("", {}, {("x", "y"): estimate_density(list(draws), np.ones(100_000))})
    _, paths = drawn(Plane([layer], ["x", "y"], MARKS, (), [1, 1.5, 2]))
    shares = [path.contains_points(draws.T[:20_000]).mean() for path in paths.values()]
    assert shares == approx([0.6827, 0.8664, 0.9545], abs=0.012)


def test_a_subset_that_sees_one_parameter_is_a_band_above_the_global_region():
    subset = Layer("part", {"x": PARABOLA}, profile_sigma=3)
    ax, paths = drawn(Plane([PROFILE], ["x", "y"], MARKS, [subset], [1, 2], {"y": (-9, 9)}))
    x, y = paths["part"].vertices.T
    assert (x.min(), x.max()) == approx((0, 2), abs=0.01) and y.min() < -9 and ax.get_ylim() == (-9, 9)
    outline = max(ax.patches, key=lambda patch: patch.zorder)
    assert (
        np.array_equal(outline.get_path().vertices, paths["part"].vertices)
        and outline.get_facecolor()[3] < 0.1
    )


def test_a_limit_is_shaded_where_it_excludes():
    limit = Layer("limit", {"x": PARABOLA}, is_limit=True, profile_sigma=3)
    ax, _ = drawn(Plane([PROFILE], ["x", "y"], MARKS, [limit], [0.5], {"x": (-5, 5), "y": (-5, 5)}))
    ax.figure.savefig(stream := BytesIO(), format="png")
    image = imread(BytesIO(stream.getvalue()))[::-1, :, :3]

    def is_blank(x):
        column, row = ax.transData.transform((x, 4)).astype(int)
        return image[row - 3 : row + 3, column - 3 : column + 3].min() == 1

    assert [is_blank(x) for x in (-1.2, -0.7, 2.7, 3.2)] == [False, True, True, False]


def test_a_contour_beyond_what_was_profiled_is_refused():
    with pytest.raises(InputError, match=r"planes: \[\[x, y\]\], sigma: 4"):
        Plane([Layer("", {}, PROFILE.pairs, profile_sigma=3)], ["x", "y"], MARKS, (), [4])


def test_rates_and_their_bands_are_drawn_per_gev2():
    rows = [
        {
            "name": f"BR(B+->Kmumu){edges}",
            "experiment": name,
            "measured": x,
            "error_minus": 0.1,
            "error_plus": 0.2,
            "limit": None,
        }
        for edges, name, x in (("[1,6]", "Wide", 15.0), ("[1,3]", "A", 1.0), ("[3,6]", "A", 1.0))
    ]
    bands = {row["name"]: {"sm": [6, 12], "fit": [3, 6]} for row in rows}
    binned.plot_data(ax := Figure().add_subplot(), MeasuredData(rows, bands, "lhcb", {}), "BR(B+->Kmumu)")
    points = np.vstack([line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"])
    assert points == approx(np.array([(3.5, 3), (2, 0.5), (4.5, 1 / 3)]))
    boxes = {
        own.get_label(): [path.get_extents().extents.tolist() for path in own.get_paths()]
        for own in ax.collections
    }
    assert boxes["SM, 68 %"] == [[1, 3, 3, 6], [3, 2, 6, 4]] and boxes["fit, 68 %"] == [
        [1, 1.5, 3, 3],
        [3, 1, 6, 2],
    ]
