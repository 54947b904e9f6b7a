"""What fixes the predictions, apart from the parameters that can be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass

from bfit.arrays import Array

Inputs = Mapping[str, float]
"""The fixed inputs by name, in GeV and seconds."""

C_F = 4 / 3
E_UP = 2 / 3
E_DOWN = -1 / 3


@dataclass(frozen=True)
class Variant:
    """Choices among formulas. All but the last are errors of the program behind the thesis."""

    i1_imaginary_part_2012: bool = False
    photon_quark_loop_factor: float = 1.0
    t_perp_factorisable_factor: float = 1.0
    t_par_factorisable_2001: bool = False
    photon_rate_msbar_mass: bool = False
    photon_right_power_correction: float = 0.0
    photon_up_loop_constant: float = 1.0
    kaon_spectator_mass_ratio: bool = False
    s3_factor: float = 1.0
    full_form_factors: bool = False
    """The amplitudes of the theory `current`, with F_L as it is published today."""


@dataclass(frozen=True)
class Theory:
    inputs: Inputs
    variant: Variant
    two_loop_charm: Mapping[str, Array]
    """Monomials of f27, f19 and f29, a row each: four powers, then the real and imaginary coefficient."""
    large_recoil: tuple[float, float]
    """The range of q² in which QCD factorisation is trusted."""
    low_recoil_from: float
    standard_model: Mapping[str, float]
    fittable: frozenset[str]


@dataclass(frozen=True)
class Wilson:
    """The coefficients that stay at their SM values, and their combinations (BFS01, eqs. 5-10)."""

    C1: float
    C2: float
    C3: float
    C4: float
    C5: float
    C6: float
    C8: float

    @classmethod
    def of(cls, inputs: Inputs) -> "Wilson":
        return cls(*(inputs[f"C{i}"] for i in (1, 2, 3, 4, 5, 6, 8)))

    @property
    def C7eff_minus_C7(self) -> float:
        return -self.C3 / 3 - 4 * self.C4 / 9 - 20 * self.C5 / 3 - 80 * self.C6 / 9

    @property
    def C8eff(self) -> float:
        return self.C8 + self.C3 - self.C4 / 6 + 20 * self.C5 - 10 * self.C6 / 3

    @property
    def barred(self) -> tuple[float, float, float, float, float]:
        """C̄2 to C̄6."""
        return (
            self.C2 - self.C1 / 6,
            self.C3 - self.C4 / 6 + 16 * self.C5 - 8 * self.C6 / 3,
            self.C4 / 2 + 8 * self.C6,
            self.C3 - self.C4 / 6 + 4 * self.C5 - 2 * self.C6 / 3,
            self.C4 / 2 + 2 * self.C6,
        )

    @property
    def bottom_loop(self) -> float:
        """Minus twice the coefficient of h(q², m_b) in Y."""
        return 7 * self.C3 + 4 * self.C4 / 3 + 76 * self.C5 + 64 * self.C6 / 3

    @property
    def no_loop(self) -> float:
        """The constant term of Y."""
        return 4 * self.C3 / 3 + 64 * self.C5 / 9 + 64 * self.C6 / 27
