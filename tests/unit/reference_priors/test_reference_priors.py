"""Reference posteriors and look-alike priors (Pierini, Prosper, Sekmen and Spiropulu)."""

from itertools import product

import h5py
import numpy as np
import pytest
from conftest import bfit, dataset, sample, write
from pytest import approx
from scipy import stats

import bfit as package

LEVELS = [0.16, 0.5, 0.84, 0.95]
RADIUS = "import numpy as np\n\ndef signal(x):\n    return np.sqrt((x**2).sum(axis=1))\n"
QUICK = "prerun: {chains: 32, scouts: 64}\npmc: {final_samples: 40000, step_samples: 8000}\n"


def quantiles(section):
    summary = bfit("reference", write("fit.yaml", f"reference: {section}"), "--json").json
    return [summary["quantiles"][str(level)] for level in LEVELS]


def lookalike(d=2, observable="model.py:signal", observed=3, size=20, code=RADIUS, more=""):
    write("model.py", code)
    names = [f"x{k}" for k in range(d)]
    return write(
        "fit.yaml",
        "parameters:\n"
        + "".join(f"  {name}: {{uniform: [{-size}, {size}]}}\n" for name in names)
        + f"reference:\n  counting: {{observed: {observed}}}\n"
        + f"  lookalike: {{parameters: [{', '.join(names)}], observable: {observable}{more}}}\n{QUICK}",
    )


@pytest.mark.parametrize(
    ("observed", "expected"), [(3, [0.5395, 1.7411, 3.7397, 5.4729]), (0, [0.1430, 0.5785, 1.5717, 2.6186])]
)
def test_a_count_over_a_background(observed, expected):
    section = f"{{counting: {{observed: {observed}, sideband: 10, scale: 5}}}}"
    assert quantiles(section) == approx(expected, rel=1e-3)


@pytest.mark.parametrize("observed", [0, 7, 10**6])
def test_a_count_without_background_is_a_gamma(observed):
    expected = stats.gamma(observed + 0.5).ppf(LEVELS)
    assert quantiles(f"{{counting: {{observed: {observed}}}}}") == approx(expected, rel=1e-4)


def test_a_million_events_over_a_background_are_gaussian():
    found = quantiles("{counting: {observed: 1000000, sideband: 2000000, scale: 4}}")
    assert found == approx(stats.norm(5e5, np.sqrt(1e6 + 2e6 / 16)).ppf(LEVELS), abs=10)


def test_a_measured_rate():
    r = np.linspace(0, 4, 400_001)
    cdf = np.cumsum(stats.norm.pdf(r**2, 1, 0.8))
    expected = np.interp(LEVELS, cdf / cdf[-1], r) ** 2
    assert quantiles("{measured: {value: 1e-9, error: 0.8e-9}}") == approx(1e-9 * expected, rel=1e-3)


def test_the_surface_of_circles_grows_with_their_radius():
    analysis = package.load(lookalike())
    radii = np.linspace(0.7, 10, 30)
    density = np.exp(analysis.log_prior(np.column_stack([0.6 * radii, 0.8 * radii])))
    assert stats.gamma(3.5).pdf(radii) / density == approx(2 * np.pi * radii, rel=0.01)


@pytest.mark.parametrize("d", [2, 3, 5])
def test_the_two_conditions(d):
    analysis = package.load(lookalike(d))
    points = analysis.sample_prior(60_000, seed=1)
    radii = np.linalg.norm(points, axis=1)
    assert stats.kstest(radii, stats.gamma(3.5).cdf).statistic < 0.01
    # Look-alikes are equally probable: in the density, and in where the draws fall on their sphere.
    on_axis = np.column_stack([radii, np.zeros((len(radii), d - 1))])[radii < 20]
    assert analysis.log_prior(points[radii < 20]) == approx(analysis.log_prior(on_axis), abs=1e-6)
    assert stats.kstest((points[:, 0] / radii) ** 2, stats.beta(0.5, (d - 1) / 2).cdf).statistic < 0.01


@pytest.mark.slow
def test_the_run_samples_the_prior_itself():
    summary = sample(lookalike()).json
    assert summary["log_evidence"] == approx(0, abs=0.01)
    radii = np.linalg.norm(dataset("runs/fit/pmc.h5", "samples"), axis=1)
    assert np.average(radii, weights=np.exp(dataset("runs/fit/pmc.h5", "log_weights"))) == approx(
        3.5, abs=0.06
    )
    with h5py.File("runs/fit/pmc.h5") as file:
        rows = np.flatnonzero(file["log_weights"][:500] > -np.inf)
        assert file["log_prior"][rows] == approx(package.load("fit.yaml").log_prior(file["samples"][rows]))
        assert not file["log_likelihood"][rows].any()


@pytest.mark.slow
def test_further_data_update_it():
    config = lookalike(code=RADIUS + "\ndef data(x):\n    return -signal(x)\n")
    write(config, config.read_text() + "likelihood: model.py:data\n")
    assert sample(config).json["log_evidence"] == approx(-3.5 * np.log(2), abs=0.015)


def test_the_constant_surface_term_favours_large_circles():
    points = package.load(lookalike(more=", surface: constant")).sample_prior(30_000, seed=0)
    assert stats.kstest(np.linalg.norm(points, axis=1), stats.gamma(4.5).cdf).statistic < 0.015


@pytest.mark.slow
def test_a_domain_that_reaches_too_little():
    outcome = bfit("reference", lookalike(size=4), "--json")
    assert outcome.json["lookalike"]["reachable"] == approx(stats.gamma(3.5).cdf(4 * np.sqrt(2)), abs=0.01)
    assert "cannot reach" in outcome.err
    assert bfit("reference", lookalike(observed=500)).refused("widen the ranges")


@pytest.mark.slow
def test_a_domain_that_misses_most_is_refused_unless_that_is_meant():
    assert bfit("reference", lookalike(size=1.5)).refused("widen the ranges", "truncate: true")
    outcome = bfit("reference", lookalike(size=1.5, more=", truncate: true"), "--json")
    assert outcome.json["lookalike"]["reachable"] == approx(stats.gamma(3.5).cdf(1.5 * np.sqrt(2)), abs=0.01)


def grid(value=lambda x, y: 20 + (x + y) / 2):
    return [f"{x},{y},{value(x, y)}" for x, y in product([-20, 0, 20], repeat=2)]


def test_a_table_is_the_function_that_it_tabulates():
    write("yield.csv", "\n".join(["\ufeffYields at 7 TeV", "X0; x1 ;s", "", *grid()]).replace(",", ";"))
    tabulated = package.load(lookalike(observable="yield.csv"))
    direct = package.load(lookalike(code="def signal(x):\n    return 20 + x.sum(axis=1) / 2\n"))
    points = direct.sample_prior(20, seed=0)
    assert tabulated.log_prior(points) == approx(direct.log_prior(points), abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (grid()[1:], ["holes", "x0 = -20"]),
        (grid(lambda x, y: 3), ["constant"]),
        (grid(lambda x, y: x or "nan"), ["line 5", "finite"]),
    ],
)
def test_bad_tables(rows, words):
    write("yield.csv", "\n".join(["x0,x1,s", *rows]))
    assert bfit("reference", lookalike(observable="yield.csv")).refused(*words)


@pytest.mark.parametrize("observed", [-1, 2.5])
def test_bad_counts(observed):
    assert bfit("reference", lookalike(observed=observed)).refused("observed", "whole number")


def test_a_yield_that_is_nan():
    code = "import numpy as np\n\ndef signal(x):\n    return np.where(x[:, 0] > 0, x[:, 0], np.nan)\n"
    assert bfit("reference", lookalike(code=code)).refused("NaN", "x0 = -")


@pytest.mark.slow
def test_a_built_in_observable_is_drawn_from_the_lookalike_prior():
    analysis = package.load("reference/bs-mumu")
    points = np.tile([analysis.central[name] for name in analysis.names], (20_000, 1))
    points[:, analysis.names.index("C10")] = analysis.sample_prior(20_000, seed=0)[
        :, analysis.names.index("C10")
    ]
    expected = bfit("reference", "reference/bs-mumu", "--json").json["quantiles"]
    found = np.quantile(analysis.predict(points, "BR(Bs->mumu)"), [0.5, 0.84])
    assert found == approx([expected["0.5"], expected["0.84"]], rel=0.04)
