"""The running of α_s and the quark masses, in GeV, and the Wilson coefficients that the loops take."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.theory import Inputs, Theory

# By number of flavours, in the normalisation α_s/(4π).
BETA = {
    5: (23 / 3, 116 / 3, 9769 / 54, 4826.1563287909),
    4: (25 / 3, 154 / 3, 21943 / 54, 8035.1864197901),
    3: (9.0, 64.0, 3863 / 6, 12090.3781308037),
}
GAMMA = {
    5: (4.0, 506 / 9, 474.871245577195, 2824.78623796942),
    4: (4.0, 526 / 9, 636.610576708669, 6989.55101035995),
}
_POWERS_OF_FOUR = 4.0 ** np.arange(1, 5)


def _beta(flavours: int) -> tuple[float, Array]:
    """β0 and the ratios b1, b2, b3."""
    beta = BETA[flavours] / _POWERS_OF_FOUR
    return beta[0], beta[1:] / beta[0]


def _run(mu: Number, mu0: float, alpha0: Number, flavours: int) -> Number:
    """Four loops, through Λ: CKS eqs. 4 and 5."""
    beta0, (b1, b2, b3) = _beta(flavours)
    a = alpha0 / np.pi
    series = 1 / a + b1 * np.log(a * beta0) + (b2 - b1**2) * a + (b3 / 2 - b1 * b2 + b1**3 / 2) * a**2
    L = 2 * np.log(mu / mu0) + series / beta0
    x, ln = 1 / (beta0 * L), np.log(L)
    return np.pi * (
        x
        - b1 * ln * x**2
        + (b1**2 * (ln**2 - ln - 1) + b2) * x**3
        + (b1**3 * (-(ln**3) + 2.5 * ln**2 + 2 * ln - 0.5) - 3 * b1 * b2 * ln + b3 / 2) * x**4
    )


def alpha_s(mu: Number, inputs: Inputs) -> Number:
    """Return α_s at the scale `mu`. It jumps a little at each threshold, as eqs. 4 and 5 are not exact inverses."""
    bottom, charm = inputs["threshold_b"], inputs["threshold_c"]
    five = _run(np.maximum(mu, bottom), inputs["m_Z"], inputs["alpha_s_mZ"], 5)
    four = np.where(mu < bottom, _run(np.clip(mu, charm, bottom), bottom, five, 4), five)
    return np.where(mu < charm, _run(np.minimum(mu, charm), charm, four, 3), four)[()]


def _mass_factor(mu: Number, inputs: Inputs, flavours: int) -> Number:
    """c(μ) of CKS eq. 10."""
    beta0, (b1, b2, b3) = _beta(flavours)
    c0, c1, c2, c3 = GAMMA[flavours] / _POWERS_OF_FOUR / beta0
    d1 = c1 - b1 * c0
    d2 = c2 - b1 * c1 + (b1**2 - b2) * c0
    d3 = c3 - b1 * c2 + (b1**2 - b2) * c1 - (b1**3 - 2 * b1 * b2 + b3) * c0
    a = alpha_s(mu, inputs) / np.pi
    return a**c0 * (1 + d1 * a + (d1**2 + d2) * a**2 / 2 + (d1**3 / 6 + d1 * d2 / 2 + d3 / 3) * a**3)


def _running_mass(mass: Number, mu: Number, inputs: Inputs, flavours: int) -> Number:
    return mass * _mass_factor(mu, inputs, flavours) / _mass_factor(mass, inputs, flavours)


def m_b_msbar(m_b: Number, inputs: Inputs) -> Number:
    """Return m̄_b(μ) from `m_b` = m̄_b(m̄_b)."""
    mu = inputs["mu"]
    return np.where(m_b < mu, _running_mass(m_b, mu, inputs, 5), _running_mass(m_b, mu, inputs, 4))


def m_c_msbar(m_c: Number, inputs: Inputs) -> Number:
    """Return m̄_c(μ) from `m_c` = m̄_c(m̄_c)."""
    return _running_mass(m_c, inputs["mu"], inputs, 4)


def m_b_ps(m_b: Number, mu_f: float, inputs: Inputs) -> Number:
    """Return the potential-subtracted mass at `mu_f` from `m_b` = m̄_b(m̄_b): Beneke, hep-ph/9804241, eq. 25."""
    a, ratio = alpha_s(m_b, inputs) / np.pi, mu_f / m_b
    return m_b * (
        1 + 4 / 3 * a * (1 - ratio) + a**2 * (8.24 - ratio / 3 * (4.78 - 46 / 3 * (np.log(ratio) - 1)))
    )


def m_c_pole(m_c: Number, inputs: Inputs) -> Number:
    """Return the pole mass from `m_c` = m̄_c(m̄_c): m = m̄_c(m) [1 + 4a/3 + 9.28 a² + 94.4 a³] with a = α_s(m)/π."""
    invariant = m_c / _mass_factor(m_c, inputs, 4)
    pole = m_c + 0.33
    for _ in range(60):
        a = alpha_s(pole, inputs) / np.pi
        step = invariant * _mass_factor(pole, inputs, 4) * (1 + 4 / 3 * a + 9.28 * a**2 + 94.4 * a**3) - pole
        # The plain iteration has a slope near -0.7; this damping all but cancels it.
        pole = pole + 0.6 * step
        if np.abs(step).max() < 1e-12:
            break
    return pole


def kappa(m_b: Number, inputs: Inputs) -> Number:
    """Return the correction to the Isgur-Wise relations for this `m_b`: BHD10 eq. 3.8."""
    mu = inputs["mu"]
    return 1 - 2 * alpha_s(mu, inputs) / (3 * np.pi) * np.log(mu / m_b)


@dataclass(frozen=True)
class Wilson:
    """The SM's coefficients inside the loops, and their combinations (BFS01, eqs. 5-10)."""

    C1: float
    C2: float
    C3: float
    C4: float
    C5: float
    C6: float
    C8: float

    @classmethod
    def of(cls, theory: Theory) -> "Wilson":
        """Return those of `theory`."""
        values = {**theory.standard_model, **theory.inputs}
        return cls(*(values[f"C{i}"] for i in (1, 2, 3, 4, 5, 6, 8)))

    @property
    def C7eff_minus_C7(self) -> float:
        """Return the four-quark operators' part of C7eff."""
        return -self.C3 / 3 - 4 * self.C4 / 9 - 20 * self.C5 / 3 - 80 * self.C6 / 9

    @property
    def C8eff(self) -> float:
        """Return C8 with the four-quark operators' part."""
        return self.C8 + self.C3 - self.C4 / 6 + 20 * self.C5 - 10 * self.C6 / 3

    @property
    def barred(self) -> tuple[float, float, float, float, float]:
        """Return C̄2 to C̄6."""
        return (
            self.C2 - self.C1 / 6,
            self.C3 - self.C4 / 6 + 16 * self.C5 - 8 * self.C6 / 3,
            self.C4 / 2 + 8 * self.C6,
            self.C3 - self.C4 / 6 + 4 * self.C5 - 2 * self.C6 / 3,
            self.C4 / 2 + 2 * self.C6,
        )

    @property
    def bottom_loop(self) -> float:
        """Return minus twice the coefficient of h(q², m_b) in Y."""
        return 7 * self.C3 + 4 * self.C4 / 3 + 76 * self.C5 + 64 * self.C6 / 3

    @property
    def no_loop(self) -> float:
        """Return the constant term of Y."""
        return 4 * self.C3 / 3 + 64 * self.C5 / 9 + 64 * self.C6 / 27


GLUON = Wilson(0, 0, 0, 0, 0, 0, C8=1)
"""The loop terms are linear in the coefficients, so with these they give their derivative by C8."""
