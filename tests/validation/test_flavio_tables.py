"""flavio's observables and measurements, against flavio itself."""

import numpy as np
import pytest
import yaml
from conftest import ROOT, bfit, config, predicted, reference, write
from pytest import approx

import bfit as package
from bfit.errors import InputError
from bfit.measurements.entries import entry_class
from bfit.measurements.flavio import flavio_entries
from bfit.parsing.document import ORIGIN, Place, as_nodes
from bfit.parsing.schema import validate
from bfit.physics.eft import running
from bfit.physics.flavio import calls
from bfit.physics.flavio.names import flavio_package
from bfit.physics.operators import COEFFICIENTS

pytestmark = pytest.mark.slow
REFERENCE = reference("sectors.yaml")


@pytest.fixture(scope="module")
def flavio():
    return flavio_package()


def wilson(values, scale=4.2, eft="WET", basis="flavio"):
    from wilson import Wilson

    return Wilson(values, scale, eft, basis)


def flat(size):
    return {"uniform": [-size, size]}


def load(parameters, **content):
    return package.load({"theory": "current", "parameters": parameters} | content)


def test_five_sectors_at_random_points_of_the_smeft(flavio):
    names = ["m_W", "Gamma(Z->tautau)", "BR(tau->mumumu)", "BR(K+->pinunu)", "Rtaul(B->Dlnu)"]
    sizes = {"phiD": 1e-8, "phil3_33": 1e-8, "ll_2223": 1e-9, "lq3_3323": 5e-8, "lq1_3312": 1e-11}
    ours = [f"flavio:{name}" for name in names]
    priors = {name: flat(size) for name, size in sizes.items()} | {"lq1_3323": "lq3_3323"}
    analysis = load(priors, smeft={"scale": 2000}, predict=ours)
    points = np.random.default_rng(5).uniform(-1, 1, (20, 5)) * list(sizes.values())
    points = [dict(zip(sizes, row, strict=True)) for row in points]
    exact = np.array(
        [
            [flavio.np_prediction(name, w) for name in names]
            for w in (wilson(p | {"lq1_3323": p["lq3_3323"]}, 2000, "SMEFT", "Warsaw") for p in points)
        ]
    )
    assert (np.abs(analysis.predict(points, ours) - exact).max(axis=0) < 2e-3 * exact.std(axis=0)).all()
    with pytest.raises(InputError, match="ties"):
        analysis.predict({"lq1_3323": 1e-8, "lq3_3323": 0}, ours)
    with pytest.raises(InputError, match="not tabulated in dCL_nu"):
        analysis.predict({"dCL_nu": 1}, ours)


def test_the_errors_and_their_correlation_are_flavios(flavio):
    rows = {
        name: row for name, row in REFERENCE["values"].items() if name.startswith("flavio:") and row["error"]
    }
    analysis = load({}, predict=list(rows))
    draws = analysis.predict(analysis.sample_prior(20_000, 0), list(rows))
    assert draws.mean(axis=0) == approx([row["SM"] for row in rows.values()], rel=2e-3, abs=0)
    assert draws.std(axis=0) == approx([row["error"] for row in rows.values()], rel=0.2, abs=0)
    np.random.seed(0)  # noqa: NPY002
    theirs = flavio.sm_covariance(["Gamma(Z->tautau)", "m_W"], N=1000)
    assert np.corrcoef(draws.T)[1, 2] == approx(theirs[0, 1] / np.sqrt(np.diag(theirs).prod()), abs=0.06)


def test_shifts_other_operators_and_the_smeft_add_up(flavio):
    name = "BR(Bs->tautau)"
    low = {"C10_bstautau": 30 + 5j, "CL_sdnutaunutau": 2}
    parameters = {"dC10_tau": 30, "dC10_tau_im": 5, "CL_sdnutaunutau": 2}
    names = [name, "BR(K+->pinunu)"]
    ours = [f"flavio:{name}" for name in names]
    expected = [flavio.np_prediction(name, wilson(low)) for name in names]
    assert predicted(ours, parameters=parameters) == approx(expected, rel=1e-4, abs=0)
    values = {"C10_bstautau": {"Re": 30, "Im": 5}, "CL_sdnutaunutau": 2}
    write("point.yaml", yaml.safe_dump({"eft": "WET", "basis": "flavio", "scale": 4.2, "values": values}))
    analysis = load({}, wcxf="point.yaml", predict=ours)
    again = package.load(write("again.yaml", yaml.safe_dump(analysis.config.resolved())))
    assert again.predict({}, ours) == approx(expected, rel=1e-4, abs=0)
    standard = analysis.in_standard_model.predictions(analysis.config.predictions, [], np.empty((1, 0)))[0]
    assert standard == approx([flavio.sm_prediction(name) for name in names], rel=1e-6, abs=0)


def test_a_fit_of_the_w_mass_has_the_pull_of_a_gaussian():
    measured = {"observable": "flavio:m_W", "value": 80.40, "error": 0.01}
    fit = {"theory": "current", "smeft": {"scale": 1000}, "parameters": {"phiD": flat(1e-7)}}
    best = package.fit(fit | {"measurements": [measured], "pmc": {"ess": 10_000}}, jobs=2).best_fit
    assert best["pull_sigma"] == approx((80.40 - 80.3551) / np.hypot(0.01, 0.0084), rel=0.03)
    forecast = package.load(fit | {"measurements": [measured | {"asimov": best["point"]}]})
    assert forecast.measurements[0].density.centre == approx([80.40], abs=1e-3)


def test_a_coefficient_that_moves_none_of_them_is_refused():
    with pytest.raises(InputError, match="no measurement depends on dC9"):
        load({"dC9": flat(1)}, measurements=[{"flavio": "m_W Tevatron"}])


def test_the_likelihood_of_every_measurement(flavio):
    rng, kinds = np.random.default_rng(0), set()
    for name, measurement in flavio.Measurement.instances.items():
        parts = [
            d for d, keys in measurement._constraints if any(measurement._parameters[k][1] is d for k in keys)
        ]
        for theirs, data in zip(parts[:5], flavio_entries(name), strict=False):
            ours = validate(entry_class(data), as_nodes(data, ORIGIN), Place(ORIGIN)).density()
            points = (
                ours.centre[:, None]
                + np.abs(rng.normal(0, 0.5, (len(ours.centre), 4))) * ours.errors[1][:, None]
            )
            if np.size(theirs.central_value) == len(points):
                logs = np.ravel([theirs.logpdf(x if len(x) > 1 else x[0]) for x in points.T])
                assert np.ptp(logs + ours.chi2(points) / 2) < 0.06, name
                kinds.add(type(theirs))
    assert len(kinds) >= 9


def test_a_fixed_point_needs_no_quadratic(flavio):
    found = predicted(["flavio:S_psiphi"], parameters={"CVLL_bsbs_im": 2e-11})
    assert found == approx([flavio.np_prediction("S_psiphi", wilson({"CVLL_bsbs": 2e-11j}))], rel=1e-6)


def test_a_prediction_whose_error_would_be_far_too_small_is_refused():
    content = config(parameters={"dC10_tau": 300}, predict=["flavio:BR(Bs->tautau)"])
    assert bfit("predict", content, "--prior").refused("lacks about 0.0001")


def test_a_coefficient_is_not_set_twice():
    write("point.yaml", "{eft: WET, basis: flavio, scale: 4.2, values: {CL_sdnutaunutau: -5}}")
    content = config(wcxf="point.yaml", parameters={"CL_sdnutaunutau": -5}, predict=["flavio:BR(K+->pinunu)"])
    assert bfit("check", content).refused("sets CL_sdnutaunutau too")


def test_a_scan_of_the_smeft_beside_the_wet_has_one_sm():
    scenarios = {"SMEFT": {"lq3_3323": flat(1e-7)}, "WET": {"CVL_bctaunutau": flat(0.3)}}
    fit = {
        "theory": "current",
        "smeft": {"scale": 2000},
        "pmc": {"ess": 3000},
        "scan": {"scenarios": scenarios},
    }
    rows = package.scan(
        fit | {"measurements": [{"set": "charged-2026"}, {"flavio": "m_W Tevatron"}]}, jobs=1
    ).rows
    assert [row["scenario"] for row in rows] == ["SM", "SMEFT", "WET"]
    assert [row["pull_sigma"] for row in rows[1:]] == approx([4.475] * 2, abs=0.02)


def test_a_measurement_with_a_filter():
    entry = {"flavio": "belle 2010 tau->lll", "decays": ["tau->mumumu"]}
    (measurement,) = load({"CVLL_mumutaumu": flat(1e-3)}, measurements=[entry]).measurements
    assert list(map(str, measurement.observables)) == ["flavio:BR(tau->mumumu)"]


def test_its_inputs_have_names_of_their_own(flavio):
    names = calls.input_steps()
    assert len(names) == len(flavio.default_parameters.all_parameters) and max(map(len, names)) <= 64


@pytest.mark.parametrize(
    ("parameters", "observable", "value", "error", "words"),
    [
        ({"CVLL_bsbs_im": flat(7e-11)}, "S_psiphi", 0.05, 0.014, ["no quadratic", "CVLL_bsbs_im ="]),
        ({"CSL_bctaunutau": flat(1)}, "BR(Bc->taunu)", 0.14, 0.005, ["taken from the SM", "0.0018"]),
        ({"CT_bctaunutau": flat(0.2)}, "Rtaul(B->Dlnu)", 0.35, 0.03, ["√2"]),
        ({"C9_bstaumu": flat(9), "CS_bstaumu": flat(1)}, "BR(B+->Ktaumu)", 0, 1e-5, ["wrong sign"]),
        ({}, "<ACP>(B0->K*mumu)[1,6]", 0, 1, ["half"]),
        ({}, "mW", 80, 1, ["did you mean 'm_W'"]),
        ({}, "<BR>(B->Xsmumu)", 1e-6, 1e-7, ["[q2min,q2max]"]),
    ],
)
def test_what_is_refused(parameters, observable, value, error, words):
    measured = {"observable": f"flavio:{observable}", "value": value, "error": error}
    assert bfit("check", config(parameters=parameters, measurements=[measured])).refused(
        "fit.yaml, line", *words
    )


def test_the_point_of_the_smeft(monkeypatch):
    """The reference is matched at tree level, and has α(M_Z) = 1/127.9 in the shifts of operators that carry α."""
    monkeypatch.setitem(running.OPTIONS, "smeft_matching_order", 0)
    values = {"eft": "SMEFT", "basis": "Warsaw", "scale": 2000, "values": REFERENCE["points"]["P3"]}
    rows = {name: row for name, row in REFERENCE["values"].items() if row["P3"]}
    analysis = load({}, wcxf=str(write("point.yaml", yaml.safe_dump(values))), predict=list(rows))
    (rule,), ratio = analysis.config.shift_maps, 127.9 * analysis.central["alpha_e"]
    powers = {name: COEFFICIENTS[name.removesuffix("_im")].power_of_alpha for name in rule.outputs}
    shifts = {name: analysis.central[name] * ratio**power for name, power in powers.items()}
    assert analysis.predict(shifts, rows) == approx([row["P3"] for row in rows.values()], rel=0.01, abs=0)


def test_the_sample_of_the_u1_reaches_the_end_of_its_hyperbola():
    shipped = yaml.safe_load((ROOT / "configs" / "models" / "u1.yaml").read_text(encoding="utf-8"))
    alone = {"scan": None, "figures": None, "parameters": shipped["scan"]["scenarios"]["U1"]}
    result = package.fit({"extends": "models/u1"} | alone, seed=0, jobs=1)
    # No chain of the search gets there. Ten seeds give 0.013 to 0.015.
    assert result.weights @ (result["g_b"] > 1.2) == approx(0.014, abs=0.003)
