"""Theory files, names, what an observable depends on, and what it cannot follow."""

import numpy as np
import pytest
from conftest import bfit, config, predicted, reference, write
from matplotlib.mathtext import MathTextParser
from pytest import approx

import bfit as package
from bfit.errors import InputError
from bfit.physics.engine.tape import input_rows
from bfit.physics.engine.terms import WEAK_I
from bfit.physics.observables import DecayObservable, parse_observable, quantities
from bfit.physics.theory_files import load_theory
from bfit.report.labels import observable_label, parameter_label

PINNED = reference("pinned.yaml")
RATE = "BR(B+->Kmumu)[1.1,6]"
CURRENT = load_theory("current").theory()


@pytest.mark.parametrize("theory", PINNED)
def test_pinned_predictions_and_sampled_parameters(theory):
    point, values = PINNED[theory]["point"], PINNED[theory]["values"]
    shifts = {name: {"uniform": [-1, 1]} for name in point if name.startswith("dC")}
    if theory == "current":
        # The resonances move the q² nodes, and with them the last digits.
        text = "extends: current\nresonances: null\nnuisances: {sm_C9: 0, qed_K: 0, qed_Kstar: 0}"
        theory = write("pinned-theory.yaml", text).name
    analysis = package.load(config(theory=theory, parameters=shifts, predict=list(values)))
    assert analysis.names == list(point)
    found = analysis.predict(np.array(list(point.values()), float), list(values))
    assert found == approx(np.array(list(values.values()), float), rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("theory", "names"),
    [
        ("current", ["P1(B0->K*mumu)[1,6]", "S4(Bs->phimumu)[15,19]", "FL(Lb->Lmumu)[15,20]"]),
        ("current", ["taueff(Bs->mumu)", "S(Bs->phigamma)", "BR(B0->K*nunu)", "BR(B->Xsee)[1,6]", RATE]),
        ("thesis-corrected", ["AT2(B0->K*mumu)[1,6]", "P2(B0->K*mumu)[15,19]", "J2c(B0->K*mumu)[15,19]"]),
    ],
)
def test_the_declared_parameters_are_those_that_move_an_observable(theory, names):
    analysis = package.load(config(theory=theory, parameters={"dC7p_im": 0.1, "dC10p_im": 1}, predict=names))
    base, other = analysis.prior_of(analysis.free).sample(2, np.random.default_rng(0))
    points = np.where(np.eye(len(base) + 1, len(base), dtype=bool), other, base)
    observables = [parse_observable(name, analysis.config.theory) for name in names]
    values = analysis.predictions(observables, analysis.free, points)
    for observable, column in zip(observables, values.T, strict=True):
        moving = np.array(analysis.free)[np.abs(column[:-1] / column[-1] - 1) > 1e-12].tolist()
        assert analysis.influential([observable]) == analysis.needed_for(moving), observable


def test_a_kernel_s_fields_are_checked():
    for fields, words in [
        ({}, "needs the field"),
        ({"rate": 1, "rat": 1}, "no field"),
        ({"rate": WEAK_I}, "no part"),
    ]:
        with pytest.raises(TypeError, match=words):
            input_rows("inclusive", fields)


def test_each_kaon_has_its_own_mass():
    names = ["BR(B0->Kmumu)[15,22]", "BR(B+->Kmumu)[15,22]"]
    neutral, charged = predicted(names, parameters={"M_K0": 0.55}) / predicted(names)
    assert neutral < 0.95 and charged == 1


def test_a_theory_file_of_one_s_own():
    write("sub/mine.yaml", "extends: current\ninputs: {tau_B+: 3.276e-12}\nnuisances: {charm_K: 0}\n")
    assert predicted([RATE], theory="sub/mine.yaml") == approx(2 * predicted([RATE]), rel=1e-9)
    names = package.load(config("sub/fit.yaml", theory="mine.yaml", predict=[RATE])).names
    assert "charm_K" not in names and "charm_K_im" in names


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("inputs: {lambda_B_plsu: 0.3}", ["line 2", "did you mean 'lambda_B_plus'"]),
        ("nuisances: {lambda_B_plus: {uniform: [0.3, 0.5]}}", ["unknown nuisance"]),
        ("inputs: {tau_B+: -1}", ["must be positive"]),
        ("inputs: {mu: 4.8}", ["hold at 4.2 GeV"]),
        ("variant: {s3_factr: 1}", ["s3_factor"]),
        ("decays: {B0->pi: {family: scalar, finals: mumu}}", ["B0->pi", "unknown family"]),
        ("decays: {Ds: {family: leptonic, parent: Ds, decay_constant: f_Bs, finals: mumu}}", ["M_Ds"]),
        ("decays: {Bs: {family: leptonic, parent: Bs, finals: gamma}}", ["final state"]),
        ("decays: {Bs: {family: leptonic, parent: Bs, finals: mumu, charm: polynomial}}", ["no use for"]),
        ("decays: {B+->K: null}", ["unknown decay"]),
    ],
)
def test_a_wrong_theory_file_is_refused(text, words):
    write("mine.yaml", f"extends: current\n{text}\n")
    assert bfit("check", config(theory="mine.yaml", predict=[RATE])).refused(*words)


def test_a_changed_scale_is_followed_or_refused():
    assert bfit("check", config(parameters={"mu": 4.8}, predict=[RATE])).refused("does not run them", "C1")
    run = {"mu": 4.8} | {f"C{i}": 0.97 * CURRENT.defaults[f"C{i}"] for i in range(1, 10)}
    assert predicted([RATE], parameters=run) != approx(
        predicted([RATE], parameters=run | {"mu": 4.2}), rel=1e-3
    )
    assert bfit("check", config(parameters=run, predict=["BR(B->Xsgamma)"])).refused("cannot follow mu")
    points = write("points.csv", "mu\n4.8\n")
    assert bfit("evaluate", config(predict=[RATE]), "--points", points).refused("does not run them")


def test_scalars_that_the_baryon_leaves_out():
    def check(limit, *more):
        names = ["BR(Lb->Lmumu)[15,20]", RATE, *more]
        return bfit("check", config(parameters={"dCS_mu": {"uniform": [-limit, limit]}}, predict=names))

    # B → Xsμμ, which has them, changes by 0.32 |C_S|² at high q².
    assert "does not follow dCS_mu; what is left out is up to about 7.7 %" in check(0.5).err
    assert check(2).refused("Lb->Lmumu", "dCS_mu")
    assert check(2, "BR(Bs->mumu)").status == 0


def test_bins_near_the_charm_threshold_get_a_note():
    outcome = bfit("check", config(predict=["P5p(B0->K*mumu)[6,8.68]", RATE]))
    assert (
        outcome.status == 0 and "B0->K*mumu[6,8.68]: above 6 GeV²" in outcome.err and "B+" not in outcome.err
    )


@pytest.mark.parametrize(
    ("typed", "proper"),
    [
        ("BR(B+→K+μμ)[1,6]", "BR(B+->Kmumu)[1,6]"),
        ("P5′(B⁰ → K*⁰ µ⁺µ⁻)[4, 6]", "P5p(B0->K*mumu)[4,6]"),
        ("A_FB(B^0 \\to K^{*0} e^+ e^-)[1,6]", "AFB(B0->K*ee)[1,6]"),
        ("Rφ(B_s→φℓℓ)[1,6]", "Rphi(Bs->phill)[1,6]"),
        ("FL(Λb→Λμμ)[15,20]", "FL(Lb->Lmumu)[15,20]"),
        ("br(B+->K+ nu nubar)", "BR(B+->Knunu)"),
        ("RBR(B0→K*γ/Bs→ϕγ)", "RBR(B0->K*gamma/Bs->phigamma)"),
    ],
)
def test_spellings(typed, proper):
    assert str(parse_observable(typed, CURRENT)) == proper


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("BR(B+->K0mumu)[1,6]", "unknown decay"),
        ("P5p(Bs->phimumu)[1,6]", "untagged"),
        ("BR(B0->K*mumu)[15,22]", "end point"),
        ("BR(B0->K*ee)[0,1]", "starts below"),
        ("BR(B+->Ktautau)[1,6]", "threshold"),
        ("BR(B->Xsmumu)[1.1,6]", "not tabulated"),
    ],
)
def test_names_that_are_refused(name, words):
    with pytest.raises(InputError, match=words):
        parse_observable(name, CURRENT)


def test_labels_can_be_drawn():
    decays = CURRENT.decays.values()
    by_quantity = {q: DecayObservable.of(q, decay) for decay in decays for q in quantities(decay)}
    names = [*map(str, list(by_quantity.values())[::4]), "RBR(B0->K*gamma/Bs->phigamma)"]
    labels = [*map(observable_label, names), *map(parameter_label, list(CURRENT.standard_model)[::19])]
    labels += map(parameter_label, ["ff_phi_A12_1", "ff_Lb_htildeperp_2", "charm_Lb_par0_high_im", "charm_K"])
    assert all(label.startswith("$") for label in labels)
    assert MathTextParser("path").parse(" ".join(labels)).width > 0
    assert parameter_label("x", {"x": "$M_Z$ in %"}) != parameter_label("x") == "x"
