"""Mixing, charged currents and lepton-flavour violation against flavio, and against symmetries."""

import warnings

import numpy as np
import pytest
import yaml
from conftest import bfit, config, predicted, reference, write
from pytest import approx
from scipy.stats import norm

import bfit as package
from bfit.physics.eft import running
from bfit.physics.operators import run_shifts

REFERENCE = reference("sectors.yaml")
VALUES = {name: row for name, row in REFERENCE["values"].items() if not name.startswith("flavio:")}
UNEQUAL = [name for name, row in VALUES.items() if row["SM"] == 0]


def wcxf(values, scale=4.2, eft="WET", basis="flavio"):
    return str(
        write("point.yaml", yaml.safe_dump({"eft": eft, "basis": basis, "scale": scale, "values": values}))
    )


@pytest.fixture(scope="module")
def theory():
    return package.load({"theory": "current"})


@pytest.mark.parametrize("point", ["SM", "P1", "P2"])
def test_the_points_of_the_wet(point):
    names = [name for name, row in VALUES.items() if point in row]
    found = predicted(names, **({"wcxf": wcxf(REFERENCE["points"][point])} if point != "SM" else {}))
    for name, value in zip(names, found, strict=True):
        # flavio leaves m_s out of the scalar terms.
        assert value == approx(
            VALUES[name][point], rel=0.08 if point == "P2" and name in UNEQUAL else 0.02, abs=0
        ), name


def test_without_the_strange_mass_the_scalar_terms_are_flavios():
    names = [name for name in UNEQUAL if "Bs->tau" not in name and "Bs->mu" not in name]
    found = predicted(names, wcxf=wcxf(REFERENCE["points"]["P2"]), parameters={"m_s": 1e-9})
    assert found == approx([VALUES[name]["P2"] for name in names], rel=0.02, abs=0)


def test_the_errors_in_the_sm():
    names = [name for name in VALUES if name not in UNEQUAL]
    analysis = package.load({"theory": "current", "predict": names})
    errors = analysis.predict(analysis.sample_prior(20_000, 1), names).std(axis=0)
    assert errors == approx([VALUES[name]["error"] for name in names], rel=0.2, abs=0)


def test_only_the_difference_of_the_phases_of_mixing_and_decay_shows(theory):
    names = ["BR(Bs->mumu)", "ADG(Bs->mumu)", "taueff(Bs->mumu)"]
    scalars, phase = {"dCS_mu": 0.01 + 0.02j, "dCP_mu": -0.01}, np.exp(0.4j)
    C10, box = theory.config.standard_model["C10"], -7.2765e-11 + 2.636e-12j

    def at(values):
        point = {name: np.real(x) for name, x in values.items()}
        return theory.predict(point | {f"{name}_im": np.imag(x) for name, x in values.items()}, names)

    turned = {name: x * phase for name, x in scalars.items()} | {"dC10": C10 * (phase - 1)}
    assert at(turned | {"CVLL_bsbs": box * (phase**2 - 1)}) == approx(at(scalars), rel=2e-3)
    assert at(turned) != approx(at(scalars), rel=0.1)


@pytest.mark.parametrize("name", ["ADG(Bs->mumu)", "ADG(Bs->phigamma)", "S(Bs->phigamma)", "S(B0->K*gamma)"])
def test_a_phase_in_mixing_is_the_opposite_one_in_the_decay(theory, name):
    """With C7 and C7′ far above the four-quark loops, which a phase of theirs would leave behind."""
    phase, meson = np.exp(0.35j), "bdbd" if "B0" in name else "bsbs"
    decay = {"C7": 300, "C7p": 150 + 160j, "C10": -4, "dCS_mu": 0.02j}
    mass = "DeltaM(B0)" if "B0" in name else "DeltaM(Bs)"
    # |M12|² is a paraboloid with its zero at minus the SM's coefficient.
    step = 1e-11
    centre, right, left, up, down = (
        theory.predict(
            {f"CVLL_{meson}": [0, step, -step, 0, 0], f"CVLL_{meson}_im": [0, 0, 0, step, -step]}, mass
        )[:, 0]
        ** 2
    )
    box = step * (right - left + 1j * (up - down)) / (2 * (right + left - 2 * centre))

    def at(values):
        values = {key.replace("C7", "dC7").replace("C10", "dC10"): x for key, x in values.items()}
        point = {key: np.real(x) for key, x in values.items()} | {"C7": 0, "C10": 0}
        return theory.predict(point | {f"{key}_im": np.imag(x) for key, x in values.items()}, name)[0]

    in_mixing = at(decay | {f"CVLL_{meson}": box * (phase**2 - 1)})
    assert in_mixing == approx(at({key: x / phase for key, x in decay.items()}), abs=2e-3)
    assert abs(in_mixing - at(decay)) > 0.05


def test_the_phase_reaches_a_decay_under_any_name():
    entry = "{family: leptonic, parent: Bs, decay_constant: f_Bs, mixing: y_s, finals: mumu}"
    own = str(write("own.yaml", f"extends: current\ndecays: {{Bstrange: {entry}}}"))
    names, point = ["ADG(Bstrange->mumu)", "ADG(Bs->mumu)"], wcxf({"CVLL_bsbs": {"Im": 7.3e-11}})
    outcome = bfit("evaluate", config(theory=own, predict=names, wcxf=point))
    assert [outcome.table[name][0] for name in names] == approx([0.72, 0.72], abs=0.01)
    assert "no effect" not in outcome.err


def test_no_error_of_the_sm_enters_an_amplitude_that_it_lacks():
    names = ["BR(B+->Ke-mu+)", "BR(B+->Kmu-e+)", "BR(B0->K*tau-mu+)"]
    fit = {"theory": "current", "parameters": {"C9_bsemu": 0.01, "C9_bsmue_im": 0.01, "C9_bstaumu": 0.01}}
    analysis = package.load(fit | {"predict": names})
    draws = analysis.predict(analysis.sample_prior(4000, 0), names)
    assert draws.std(axis=0) / draws.mean(axis=0) == approx([0.04, 0.04, 0.08], rel=0.25)


def test_the_unit_rates_with_unequal_leptons(theory):
    """10⁹ BR for τ⁺μ⁻ in the decay of the b quark, from traces of Dirac matrices."""
    expected = {
        "BR(B+->Ktau-mu+)": [11.17, 11.61, 249.0, 266.8, -54.7, 67.2, 22.33],
        "BR(B0->K*tau-mu+)": [20.57, 19.15, 71.2, 78.9, -21.4, 27.4, -27.64],
        "BR(Bs->phitaumu)": [21.40, 20.03, 81.1, 90.1, -24.8, 31.8, -30.58],
        "BR(Bs->taumu)": [9.52, 12.45, 2727, 2808, -322, 374, -19.05],
    }

    def rate(*operators):
        return 1e9 * theory.predict({f"{name}_bstaumu": 1 for name in operators}, list(expected))

    squares = [rate(name) for name in ("C9", "C10", "CS", "CP")]
    mixed = [rate(a, b) - rate(a) - rate(b) for a, b in (("C9", "CS"), ("C10", "CP"), ("C9", "C9p"))]
    assert np.transpose(squares + mixed) == approx(np.array(list(expected.values())), rel=0.02)


def test_other_neutrinos_add_to_both_sides_of_the_ratios(theory):
    names, eta = ["RD(B->Dlnu)", "RD*(B->D*lnu)", "FL(B0->D*taunu)", "BR(Bc->taunu)"], 1.0071
    standard = theory.predict({}, names)
    assert theory.predict({"CVL_bctaunue": eta / 2}, names) / standard == approx([1.25, 1.25, 1, 1.25])
    light = {"CVL_bcmunumu": eta / 10, "CVL_bcenutau_im": eta / 5}
    assert theory.predict(light, names) / standard == approx([1 / 1.125, 1 / 1.125, 1, 1])


def test_the_sm_values_of_the_ratios_can_be_replaced():
    priors = {"RD_SM": {"gaussian": {"mean": 0.296, "sigma": 0.004}}, "RDstar_SM": 0.254}
    assert predicted(["RD*(B->D*lnu)"], parameters=priors) == approx([0.254])


def test_the_total_rates_with_taus_are_flavios():
    totals = predicted(["BR(B+->Ktautau)", "BR(B0->K*tautau)"], parameters={"dC9_tau": 1000})
    assert totals == approx([3.116e-3, 7.591e-3], rel=0.02)


def test_the_charges_of_unequal_leptons():
    assert bfit("check", config(predict=["BR(B+->Ktaumu)"])).refused("needs the charges")
    assert bfit("check", config(predict=["BR(Bs->tau-mu+)"])).refused("sum of both charges")
    table = bfit("evaluate", config(predict=["BR(B+→K+μ+τ-)"], parameters={"C9_bstaumu": 1})).table
    assert table["BR(B+->Ktau-mu+)"] == approx(11.17e-9, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["CVLL_bsbs", "CVLR_bsbs", "CSLR_bsbs", "CSLL_bdbd", "CTRR_bsbs", "CSL_bctaunutau", "CT_butaunumu"],
)
def test_the_running_near_our_scale_is_wilsons(theory, name):
    size = 1e-12 if name[-4:] in ("bsbs", "bdbd") else 0.1
    constants = tuple((key, theory.central[key]) for key in running.CONSTANTS)
    ours, theirs = (
        run_shifts({name: size}, 5, theory.central),
        running.match_and_run({name: size}, 5, "WET", "flavio", constants),
    )
    for key, value in ours.items():
        start = size * (key == name)
        assert value - start == approx(theirs.get(key, 0) - start, rel=0.1, abs=size * 1e-4), key


@pytest.mark.parametrize("others", [{}, {"CVLR_bsbs_im": 4e-12}])
def test_the_thin_sheet_against_an_integral_over_the_bag_parameter(others):
    fit = {
        "theory": "current",
        "parameters": {"CVLL_bsbs": {"uniform": [-3e-11, 3e-11]}} | others,
        "measurements": [{"set": "mixing-2026", "observables": ["DeltaM(Bs)"]}],
        "pmc": {"ess": 20_000},
    }
    analysis, result = package.load(fit), package.fit(fit, jobs=1)
    # ΔMs as a function of B1 is solved for, at draws of all else from the prior.
    points, column = analysis.sample_prior(200_000, 0), analysis.names.index("bag_Bs_1")
    for _ in range(4):
        value = analysis.predict(points, "DeltaM(Bs)")[:, 0]
        slope = (
            analysis.predict(points + 1e-4 * np.eye(points.shape[1])[column], "DeltaM(Bs)")[:, 0] - value
        ) / 1e-4
        points[:, column] += (17.766 - value) / slope
    weights = norm.pdf(points[:, column], 0.826, 0.029) / slope
    assert result.log_evidence == approx(np.log(weights.mean()), abs=0.02)
    for name in ("CVLL_bsbs", "bag_Bs_1"):
        k = analysis.names.index(name)
        mean, sigma = np.average(points[:, k], weights=weights), np.cov(points[:, k], aweights=weights) ** 0.5
        assert np.average(result.samples[:, k], weights=result.weights) == approx(mean, abs=0.03 * sigma)
        assert np.cov(result.samples[:, k], aweights=result.weights) ** 0.5 == approx(sigma, rel=0.03)
    assert result.ess > 0.8 * len(result.samples)


def test_the_shear_can_be_undone_and_keeps_the_prior():
    target = package.load({"theory": "current", "measurements": [{"set": "mixing-2026"}]}).target
    u = target.draw_from_prior(20_000, np.random.default_rng(0))
    assert target.coordinates(target.parameters(u)) == approx(u, abs=1e-6)
    assert np.cov(target.shear.pulls(target.parameters(u))) == approx(np.eye(2), abs=0.03)
    assert np.ptp(target.log_prior_of(u) - target.log_prior(target.parameters(u))) < 1e-5


@pytest.mark.parametrize(
    ("tie", "data", "named"),
    [
        ({"CVLL_bsbs": "3e-11 * dC10"}, [], "mixing-2026"),
        ({"CVLL_bsbs": "3e-13 * dC10"}, [], None),
        ({"CVLL_bsbs": "3e-11 * dC10"}, [{"set": "mixing-2026"}], None),
        ({"CVL_bctaunutau": "-0.1 * dC10"}, [], "charged-2026"),
        ({"CVL_bctaunutau": "0.05 * dC10"}, [], None),
        ({"C9_bsemu": 3}, [], "lfv-2026"),
        ({"CVL_butaunutau": "2 * dC10"}, [], "charged-2026"),
    ],
)
def test_a_fit_that_contradicts_a_set_which_it_leaves_out_is_told(tie, data, named):
    measured = [{"observable": "BR(Bs->mumu)", "value": 2.1e-9, "error": 2e-10}, *data]
    fit = {"theory": "current", "parameters": {"dC10": {"uniform": [-2, 2]}} | tie, "measurements": measured}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = [
            text
            for text in package.fit(fit | {"pmc": {"ess": 5000}}, jobs=1).warnings
            if "leaves out" in text
        ]
    assert [text.split()[-1] for text in found] == [named] * bool(named)


def test_the_ratios_alone_give_the_published_pull():
    """χ² of the SM is 20.39 with flavio's SM values, and 17.26 with HFLAV's, which are uncorrelated."""
    fit = {"theory": "current", "measurements": [{"set": "charged-2026"}], "pmc": {"ess": 5000}}
    hflav = {"RD_SM": (0.296, 0.004), "RDstar_SM": (0.254, 0.005)}
    priors = {n: {"gaussian": {"mean": x, "sigma": s}, "correlated": False} for n, (x, s) in hflav.items()}
    for own, chi2, pull in (({}, 20.39, 4.47), (priors, 17.26, 4.04)):
        best = package.fit(
            fit | {"parameters": own | {"CVL_bctaunutau": {"uniform": [-0.3, 0.3]}}}, jobs=1
        ).best_fit
        assert (best["chi2"] + best["delta_chi2"], best["pull_sigma"]) == approx((chi2, pull), rel=3e-3)
