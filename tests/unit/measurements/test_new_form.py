"""A form that bfit does not know, Student's t, through every use of a measurement, against closed forms."""

from dataclasses import dataclass

import numpy as np
import pytest
from conftest import bfit, config
from pytest import approx
from scipy import stats

from bfit import InputError, fit, load
from bfit.measurements.entries import FORMS
from bfit.measurements.gaussians import MeasurementLikelihood, MultivariateGaussian, SplitGaussian
from bfit.measurements.likelihood import JointLikelihood
from bfit.reference_priors.posterior import SignalPosterior, measured

BS, AFB, DOF = "BR(Bs->mumu)", "AFB(B0->K*mumu)[1,6]", 4
VALUE, SCALE = 3e-9, 3e-10
RATE = {"observable": BS, "value": VALUE, "syst": SCALE}
LINEAR = {
    **{"ckm_A": 0.82, "ckm_lambda": 0.225, "ckm_rhobar": 0.16, "ckm_etabar": 0.35},
    **{"x": {"uniform": [0.2, 3]}, "f_Bs": "0.2 * sqrt(x)"},
}
"""With these parameters the rate is proportional to x, and depends on nothing else."""


@dataclass(frozen=True)
class StudentT(MeasurementLikelihood):
    value: float
    scale: float
    dof: float = DOF

    @property
    def centre(self):
        return np.array([self.value])

    @property
    def errors(self):
        return np.full((2, 1), self.scale * np.sqrt(self.dof * np.expm1(1 / (self.dof + 1))))

    @property
    def log_peak(self):
        return stats.t(self.dof, scale=self.scale).logpdf(0)

    def _chi2(self, predictions):
        return (self.dof + 1) * np.log1p(((predictions[0] - self.value) / self.scale) ** 2 / self.dof)

    def offsets(self, n, rng):
        return self.scale * rng.standard_t(self.dof, (1, n))

    def gaussian(self):
        return MultivariateGaussian(self.centre, np.array([[self.scale**2 * self.dof / (self.dof - 2)]]))


class Gumbel(MeasurementLikelihood):
    """A skewed form, which shows whether a change of sign swaps its sides."""

    centre, errors, log_peak = np.zeros(1), np.array([[0.8577], [1.1983]]), -1.0

    def _chi2(self, predictions):
        return 2 * (predictions[0] + np.expm1(-predictions[0]))

    def offsets(self, n, rng):
        return rng.gumbel(size=(1, n))

    def gaussian(self):
        return MultivariateGaussian(self.centre, np.array([[np.pi**2 / 6]]))


@pytest.fixture(autouse=True)
def _student_form(monkeypatch):
    """No shipped form has `value` and `syst` alone, so here they stand for Student's t."""
    monkeypatch.setitem(FORMS, ("value", "syst"), lambda value, syst: StudentT(value, syst.plus))


def linear(*measurements, **content):
    return config(measurements=list(measurements), parameters=LINEAR, **content)


def rate_at_one():
    return load(linear(RATE)).predict({"x": 1.0}, BS).item()


def chi2(x, distribution):
    return 2 * (distribution.logpdf(distribution.median()) - distribution.logpdf(x))


def test_it_enters_the_product_beside_the_compiled_forms():
    x, t = np.random.default_rng(0).normal(0, 5, (2, 50)), stats.t(DOF, 1, 2)
    joint = JointLikelihood([(SplitGaussian(0, 3, 3), [0]), (StudentT(1, 2), [1])])
    assert joint(x) == approx(stats.norm(0, 3).logpdf(x[0]) + t.logpdf(x[1]))
    assert joint.chi2(x) == approx((x[0] / 3) ** 2 + chi2(x[1], t))


def test_a_fit_gives_its_posterior_and_evidence():
    unit = rate_at_one()
    exact = stats.t(DOF, VALUE / unit, SCALE / unit)
    inside = exact.cdf(3) - exact.cdf(0.2)
    result = fit(linear(RATE, prerun={"chains": 16, "scouts": 16}, pmc={"ess": 20_000}), jobs=1)
    assert result.log_evidence == approx(np.log(inside / unit / 2.8), abs=4 * result.log_evidence_error)
    for x in exact.ppf([0.02, 0.3, 0.9, 0.99]):
        below = (exact.cdf(x) - exact.cdf(0.2)) / inside
        error = np.sqrt(below * (1 - below) / result.ess)
        assert result.weights[result["x"] < x].sum() == approx(below, abs=4 * error)


def test_the_best_fit_has_its_chi2_and_pulls():
    other = {"observable": BS, "value": 5e-9, "error": 1e-10}
    quick = {"prerun": {"chains": 16, "scouts": 16}, "pmc": {"ess": 3000}}
    with pytest.warns(UserWarning, match="a poor one"):
        best = fit(linear(RATE, other, **quick), jobs=1).best_fit
    rates = np.linspace(4e-9, 6e-9, 20_001)
    own = chi2(rates, stats.t(DOF, VALUE, SCALE))
    total = own + ((rates - 5e-9) / 1e-10) ** 2
    assert best["chi2"] == approx(total.min(), abs=1e-3)
    assert best["observables"][0]["fit_pull"] == approx(-np.sqrt(own[total.argmin()]), abs=1e-2)


def test_a_forecast_moves_and_narrows_it():
    analysis, x = load(linear(RATE | {"asimov": {"x": 2}, "scale_errors": 0.5})), np.array([1.0, 2.0, 2.1])
    unit = rate_at_one()
    assert analysis.log_likelihood(x[:, None]) == approx(stats.t(DOF, 2 * unit, SCALE / 2).logpdf(x * unit))


def test_a_normalisation_multiplies_its_prediction_and_widens_its_pull():
    analysis, t = (
        load(linear(RATE | {"normalisation": 0.1, "rescale": 2})),
        stats.t(DOF, 2 * VALUE, 2 * SCALE),
    )
    assert analysis.log_likelihood({"x": 1.5, "norm_entry_1": 2}) == approx(t.logpdf(1.8 * rate_at_one()))
    error = 2e-9 / np.sqrt(chi2(4e-9, t))
    assert analysis.measurements[0].pulls(np.array([4e-9]), np.zeros(1)) == approx(
        2e-9 / np.hypot(error, 4e-10)
    )
    included = RATE | {"normalisation": {"error": 0.01, "included": True}}
    assert bfit("check", linear(included)).refused("only in Gaussian errors")


def test_fixed_theory_errors_take_its_gaussian():
    variance = SCALE**2 * DOF / (DOF - 2)
    gaussian = {"observable": BS, "value": VALUE, "error": variance**0.5}
    ours, theirs = (
        load(config(measurements=[entry], parameters={"dC10": {"uniform": [-2, 2]}}, theory_errors="fixed"))
        for entry in (RATE, gaussian)
    )
    assert ours.log_likelihood({"dC10": -1}) == approx(theirs.log_likelihood({"dC10": -1}))


def test_either_sign_convention_gives_one_likelihood():
    lhcb, theory = (
        load(config(measurements=[{"observable": AFB, "value": value, "syst": 0.05, "convention": name}]))
        for value, name in ((-0.1, "lhcb"), (0.1, "theory"))
    )
    points = lhcb.sample_prior(5, 0)
    assert lhcb.log_likelihood(points) == approx(theory.log_likelihood(points))


def test_a_change_of_sign_and_unit_mirrors_a_skewed_form():
    density, exact = Gumbel().moved(np.array([1.0])).scaled(np.array([-3.0])), stats.gumbel_l(-3, 3)
    x = np.linspace(-20, 3, 9)
    assert JointLikelihood([(density, [0])])(x[None]) == approx(exact.logpdf(x))
    assert density.chi2(density.centre + density.errors.T * [-1, 1]) == approx([1, 1], abs=1e-3)
    assert density.pulls(x[:1]) == approx(np.sqrt(density.chi2(x[:1])))
    assert stats.kstest(density.offsets(3000, np.random.default_rng(0))[0] - 3, exact.cdf).pvalue > 0.01
    assert (density.gaussian().values[0], density.gaussian().sigma[0]) == approx((-3, exact.std()))


def test_its_fingerprint_has_its_class_and_every_number():
    forms = [StudentT(1, 2, 3), StudentT(1, 2, 4), StudentT(1, 2, 3).widened(2), SplitGaussian(1, 2, 3, True)]
    assert len({repr(form.numbers()) for form in forms}) == len(forms)


def test_a_reference_posterior_takes_it_unless_its_tail_would_be_cut():
    posterior = SignalPosterior.of(*measured([StudentT(3, 0.5)]))
    r, t = np.linspace(0, 30, 300_001), stats.t(DOF, 3, 0.5)
    assert posterior.mean == approx(np.average(r**2, weights=t.pdf(r**2)), rel=1e-4)
    with pytest.raises(InputError, match="tail is too long"):
        SignalPosterior.of(*measured([StudentT(0, 1, 0.3)]))


def test_a_form_that_would_be_misread_is_refused():
    class Summed(Gumbel):
        def _chi2(self, predictions):
            return np.square(predictions).sum()

    with pytest.raises(ValueError, match="reshape"):
        JointLikelihood([(Summed(), [0])])(np.zeros((1, 3)))
    with pytest.raises(TypeError, match="must derive from MeasurementLikelihood"):
        type("Truncated", (SplitGaussian,), {})
    assert bfit("check", linear(RATE | {"confidence": 0.9})).refused("value and syst", "or table")
