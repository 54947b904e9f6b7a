"""The theory `current`, its shifts and ties, and the traps in other people's conventions."""

import numpy as np
import pytest
import yaml
from conftest import bfit, reference, write
from pytest import approx
from scipy import stats

import bfit as package

FLAVIO = reference("flavio.yaml")
RUNNING = 0.973
"""Of C7 from 4.8 GeV, where flavio's points are defined, to 4.2 GeV."""
POINTS = [
    {},
    {"C9_bsmumu": -1},
    {"C9_bsmumu": -0.5, "C10_bsmumu": 0.5},
    {
        "C9_bsmumu": {"Re": -0.8, "Im": 0.6},
        "C7p_bs": {"Re": 0.05, "Im": 0.04},
        "C9p_bsmumu": 0.5,
        "C10p_bsmumu": -0.3,
    },
]
ANGLES = "(B0->K*mumu)[4,6]"


def config(name="fit.yaml", **content):
    return write(name, yaml.safe_dump({"theory": "current", **content}, sort_keys=False))


def predicted(observables, **content):
    table = bfit("evaluate", config(predict=list(observables), **content)).table
    return np.array([table[name][0] for name in observables])


def log_likelihood(*measurements, **content):
    return bfit("evaluate", config(measurements=list(measurements), **content)).table["log_likelihood"][0]


def wcxf(values, **changes):
    content = {"eft": "WET", "basis": "flavio", "scale": 4.8, "values": values} | changes
    return write("point.yaml", yaml.safe_dump(content)).name


@pytest.mark.parametrize("point", range(4))
def test_agreement_with_flavio(point):
    ours = predicted(FLAVIO, wcxf=wcxf(POINTS[point]))
    for value, (name, (error, *theirs)) in zip(ours, FLAVIO.items(), strict=True):
        floor = 0.01 * abs(theirs[point]) if name.startswith(("BR", "RK")) else 0.01
        assert value == approx(theirs[point], abs=max(float(error) / 3, floor)), name


def test_values_of_an_independent_implementation():
    expected = {
        "BR(B+->Kmumu)[1.1,6]": 1.72435e-7,
        "BR(B0->K*mumu)[1.1,6]": 2.29399e-7,
        f"P5p{ANGLES}": -0.75977,
        "BR(B0->K*gamma)": 4.15627e-5,
    }
    assert predicted(expected) == approx(list(expected.values()), rel=3e-4)


def test_the_shipped_fit_has_59_correlated_nuisances():
    analysis = package.load("current/c9")
    assert len(analysis.names) == 1 + 59
    points = analysis.sample_prior(20_000, seed=0)
    columns = [k for k, name in enumerate(analysis.names) if name.startswith("ff_")]
    block = points[:, columns]
    assert np.abs(np.corrcoef(block.T) - np.eye(len(columns))).max() > 0.9
    # Within a Gaussian block, ln prior falls by half of a χ².
    moved = np.tile(points[0], (len(points), 1))
    moved[:, columns] = block
    assert np.var(analysis.log_prior(moved)) == approx(len(columns) / 2, rel=0.05)


def test_a_config_s_own_correlation():
    write("model.py", "def f(x):\n    return 0 * x[:, 0]\n")
    text = (
        "likelihood: model.py:f\nparameters:\n  a: {gaussian: {mean: 1, sigma: 2}}\n"
        "  b: {gaussian: {mean: 0, sigma: 1}}\ncorrelations: [{parameters: [a, b], matrix: 0.8}]"
    )
    analysis = package.load(write("fit.yaml", text))
    points = analysis.sample_prior(5, seed=0)
    assert analysis.log_prior(points) == approx(
        stats.multivariate_normal([1, 0], [[4, 1.6], [1.6, 1]]).logpdf(points)
    )
    assert bfit("check", write("fit.yaml", text.replace("0.8", "1.2"))).refused("positive definite")


def test_shifts_add_to_the_standard_model_and_flavours_to_both():
    names = ["BR(B+->Kmumu)[1.1,6]", "BR(B+->Kee)[1.1,6]", "RK(B+->Kll)[1.1,6]"]
    standard, both = predicted(names), predicted(names, parameters={"dC9": -1})
    muons = predicted(names, parameters={"dC9_mu": -1})
    assert predicted(names, parameters={"C9": 3.113891}) == approx(both, rel=1e-9)
    assert muons == approx([both[0], standard[1], both[0] / standard[1]], rel=1e-9)
    assert (both[2], muons[2]) == (approx(1, abs=0.005), approx(0.79, abs=0.01))


def test_a_tie_follows_its_parameter():
    data = {"measurements": [{"set": "current"}]}
    flat = {"uniform": [-2, 2]}
    tied = package.load(config(parameters={"dC9": flat, "dC10": "-dC9"}, **data))
    free = package.load(config("free.yaml", parameters={"dC9": flat, "dC10": flat}, **data))
    points = tied.sample_prior(9, seed=0)
    assert free.names[:2] == ["dC9", "dC10"] and "dC10" not in tied.names
    assert tied.log_likelihood(points) == approx(free.log_likelihood(np.insert(points, 1, -points[:, 0], 1)))
    assert bfit("check", config(parameters={"dC9": "dC10", "dC10": "-dC9"}, **data)).refused("tie")


def test_four_signs_differ_between_lhcb_and_theory():
    names = [quantity + ANGLES for quantity in ("S4", "AFB", "S7", "S9", "S3", "S5", "S8", "FL")]
    shifts = {"dC9p_im": 1, "dC9p": 1}
    lhcb, theory = (predicted(names, convention=c, parameters=shifts) for c in ("lhcb", "theory"))
    assert lhcb / theory == approx([-1] * 4 + [1] * 4)


def test_a_rate_per_gev2_is_the_same_measurement():
    rate = {"observable": "BR(B+->Kmumu)[2,6]"}
    whole, density = rate | {"value": 1e-7, "error": 8e-9}, rate | {"value": 2.5e-8, "error": 2e-9}
    assert log_likelihood(density | {"per_GeV2": True}) == approx(log_likelihood(whole))


def test_the_published_form_of_fl():
    assert predicted(["FL(B0->K*mumu)[0.1,0.98]"]) == approx([0.294], abs=0.001)


def test_c7_is_not_c7_effective():
    name = ["BR(B0->K*gamma)"]
    assert predicted(name, parameters={"C7": -0.323817}) == approx(predicted(name))
    assert predicted(name, parameters={"C7": -0.2915}) / predicted(name) < 0.9


@pytest.mark.parametrize("edges", ["[6,8]", "[4,7]"])
def test_bins_near_the_charm_threshold_are_refused(edges):
    assert bfit("check", config(predict=[f"P5p(B0->K*mumu){edges}"])).refused("charm", "6")


def test_overlapping_bins_of_one_analysis_are_refused():
    again = {"observable": "FL(B0->K*mumu)[1.1,6]", "value": 0.7, "error": 0.03, "experiment": "LHCb"}
    twice = config(measurements=[{"set": "current"}, again | {"source": "arXiv:2003.04831"}])
    assert bfit("check", twice).refused("overlap")
    assert bfit("check", config(measurements=[{"set": "current"}, again | {"experiment": "CMS"}])).status == 0


def test_wcxf_is_converted_to_our_scale():
    names = ["BR(B->Xsgamma)", f"P5p{ANGLES}"]
    expected = predicted(names, parameters={"dC7": 0.1 * RUNNING, "dC9_mu": -1})
    assert predicted(names, wcxf=wcxf({"C7_bs": 0.1, "C9_bsmumu": -1})) == approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "word"),
    [({"scale": 160}, "run the coefficients"), ({"basis": "JMS"}, "flavio"), ({"values": {"CS_bsmumu": 1}}, "no such")],
)  # fmt: skip
def test_wcxf_is_refused_where_it_cannot_be_converted(changes, word):
    name = wcxf(**{"values": {}} | changes)
    assert bfit("check", config(predict=["BR(Bs->mumu)"], wcxf=name)).refused("point.yaml", word)


def test_the_best_fit_goes_out_as_wcxf_and_comes_back():
    data = [{"observable": "BR(B->Xsgamma)", "value": 3e-4, "error": 1e-6}]
    fit = config(parameters={"dC7": {"uniform": [-0.1, 0.1]}}, measurements=data, pmc={"final_samples": 5000})
    for stage in ("prerun", "cluster", "pmc"):
        bfit(stage, fit)
    best = bfit("gof", fit, "--json").json["modes"][0]["point"]["dC7"]
    assert bfit("export", "runs/fit", "-f", "wcxf", "-o", "best").out.strip() == "best.wcxf.yaml"
    name = ["BR(B->Xsgamma)"]
    assert predicted(name, wcxf="best.wcxf.yaml") == approx(predicted(name, parameters={"dC7": best}))
    assert predicted(name, wcxf="best.wcxf.yaml") == approx([3e-4], rel=0.005)


def test_a_hepdata_table_equals_the_same_numbers_typed():
    def column(name, cells):
        return {"header": {"name": name}, "values": cells}

    def cell(value, stat):
        return {"value": value, "errors": [{"symerror": stat, "label": "stat"}, {"symerror": "5%"}]}

    table = {
        "independent_variables": [column("$q^2$", [{"low": 4, "high": 6}, {"low": 6, "high": 8}])],
        "dependent_variables": [
            column("$F_L$", [cell(0.6, 0.04), cell(0.5, 0.1)]),
            column("$A_{FB}$", [cell(0.08, 0.003), cell(0.1, 0.1)]),
        ],
    }
    pairs = [("$F_L$", "$F_L$", 1), ("$A_{FB}$", "$F_L$", 0.4), ("$A_{FB}$", "$A_{FB}$", 1)]
    first, second, rho = ([{"value": value} for value in values] for values in zip(*pairs, strict=True))
    matrix = {
        "independent_variables": [column("row", first), column("column", second)],
        "dependent_variables": [column("correlation", rho)],
    }
    write("table.yaml", yaml.safe_dump(table))
    write("matrix.yaml", yaml.safe_dump(matrix))
    entry = {
        "hepdata": "table.yaml",
        "observables": {"$F_L$": "FL(B0->K*mumu)", "$A_{FB}$": "AFB(B0->K*mumu)"},
        "convention": "lhcb",
    }
    typed = {
        "observables": [f"FL{ANGLES}", f"AFB{ANGLES}"],
        "values": [0.6, 0.08],
        "errors": [0.05, 0.005],
        "correlation": 0.4,
        "convention": "lhcb",
    }
    chosen = entry | {"bins": [[4, 6]], "correlation": "matrix.yaml"}
    assert log_likelihood(chosen) == approx(log_likelihood(typed))
    assert bfit("check", config(measurements=[entry])).refused("charm")
