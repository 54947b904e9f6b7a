"""Correlated priors with a member fixed, and form factors of one's own."""

import numpy as np
import pytest
from conftest import standard_model, write
from pytest import approx

from bfit import InputError, load
from bfit.physics.decays.decay import Kinematics
from bfit.physics.observables import parse_observable, sources
from bfit.physics.theory_files import load_theory

RATE = "BR(B+->Kmumu)[15,22]"
BASE = {"theory": "current", "predict": [RATE]}


def moments(analysis, names):
    """The mean and the covariance of the prior, read off the map from a standard normal."""
    d = len(analysis.names)
    points = analysis.prior.from_normal(np.vstack([np.zeros(d), np.eye(d)]))[
        :, [analysis.names.index(n) for n in names]
    ]
    return points[0], (points[1:] - points[0]).T @ (points[1:] - points[0])


def given_first(mean, covariance, value):
    precision = np.linalg.inv(covariance)
    rest = np.linalg.inv(precision[1:, 1:])
    return mean[1:] - rest @ precision[1:, 0] * (value - mean[0]), rest


def same(found, expected):
    assert found[0] == approx(expected[0], rel=1e-7) and found[1] == approx(expected[1], rel=1e-6, abs=1e-14)


@pytest.mark.parametrize("wider", [{}, {"scale_priors": {"ff_f[pT]*": 2}}])
def test_fixing_a_member_conditions_the_others(wider):
    free = load(BASE | wider)
    names = [name for name in free.names if name.startswith("ff_")]
    expected = given_first(*moments(free, names), 0.35)
    fixed = load(BASE | wider | {"parameters": {"ff_fplus_0": 0.35}})
    same(moments(fixed, names[1:]), expected)
    same(moments(load(fixed.config.resolved()), names[1:]), expected)
    write("mine.yaml", "extends: current\nnuisances: {ff_fplus_0: 0.35}")
    same(moments(load(BASE | wider | {"theory": "mine.yaml"}), names[1:]), expected)
    apart = load(BASE | wider | {"parameters": {"ff_fplus_0": {"value": 0.35, "correlated": False}}})
    same(moments(apart, names[1:]), moments(free, names[1:]))


def test_a_fixed_member_can_leave_a_set_of_the_config():
    joint = {"parameters": ["dC9", "dC10"], "means": [0, 0], "covariance": [[1], [0.6, 1]]}
    for entry, expected in (({"value": 1}, (0.6, 0.64)), ({"value": 1, "correlated": False}, (0, 1))):
        analysis = load(BASE | {"correlations": [joint], "parameters": {"dC9": entry}})
        same(moments(analysis, ["dC10"]), np.array(expected))


OWN = """
theory: current
measurements: [{observable: "BR(B+->Kmumu)[15,22]", value: 1e-7, error: 1e-8}]
parameters:
  dC9: {gaussian: {mean: -1, sigma: 0.5}}
  charm_K_high: {gaussian: {mean: 0, sigma: 0.2}}
  charm_K_high_im: {gaussian: {mean: 0, sigma: 0.3}}
correlations: [{parameters: [dC9, charm_K_high, charm_K_high_im], matrix: [[1], [0.5, 1], [-0.2, 0.4, 1]]}]
"""


def test_a_set_of_one_s_own_is_conditioned_under_extends_and_in_the_sm():
    free, names = load(write("own.yaml", OWN)), ["dC9", "charm_K_high", "charm_K_high_im"]
    expected = given_first(*moments(free, names), 0)
    same(moments(load({"extends": "own.yaml", "parameters": {"dC9": 0}}), names[1:]), expected)
    same(moments(standard_model(free), names[1:]), expected)
    assert load({"extends": "own.yaml", "theory_errors": "fixed"}).names == names


@pytest.mark.parametrize("form", ["correlated: false", "the whole set", "covariance"])
def test_form_factors_with_their_own_covariance(form):
    names = [name for name in load(BASE).names if name.startswith("ff_")][::-1]
    means, sigma = np.linspace(0.1, 0.8, 8), np.linspace(0.01, 0.08, 8)
    matrix = 0.6 ** np.abs(np.subtract.outer(range(8), range(8)))
    covariance = matrix * np.outer(sigma, sigma)
    content = {"correlations": [{"parameters": names, "means": means, "covariance": covariance}]}
    if form != "covariance":
        apart = {"correlated": False} if form == "correlated: false" else {}
        priors = {
            n: {"gaussian": {"mean": m, "sigma": s}} | apart
            for n, m, s in zip(names, means, sigma, strict=True)
        }
        content = {"parameters": priors, "correlations": [{"parameters": names, "matrix": matrix}]}
    analysis = load(BASE | content)
    same(moments(analysis, names), (means, covariance))
    same(moments(load(analysis.config.resolved()), names), (means, covariance))


def test_a_part_of_the_theory_s_set_must_leave_it_first():
    with pytest.raises(InputError, match="list all of that set"):
        load(BASE | {"correlations": [{"parameters": ["ff_fplus_0", "ff_fplus_1"], "matrix": 0.1}]})


@pytest.mark.parametrize(
    ("name", "decay", "expected"),
    [
        ("current-ff2023", "B0->K*", [1.2377, 1.2190, 0.4713, 0.3412, 1.0750, 0.5097, 0.9879]),
        ("current-ff2023-phi", "Bs->phi", [1.2099, 1.3066, 0.5222, 0.3605, 0.9828, 0.5197, 0.9771]),
    ],
)
def test_the_form_factors_of_2023_are_those_of_eos(name, decay, expected):
    """EOS 1.0.21, at 16 GeV²."""
    theory = load_theory(name).theory()
    k = Kinematics(16.0, *theory.transitions[decay].masses(theory.inputs))
    found = theory.form_factors[decay].values(k, theory.inputs, theory.defaults.get)
    assert list(found.values()) == approx(expected, rel=1e-3)
    assert "arXiv:2305.06301" in dict(sources([parse_observable(f"BR({decay}gamma)", theory)], theory))
