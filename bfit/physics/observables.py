"""Every observable, as a formula in binned, CP-averaged quantities, and the names by which users call them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Literal

import numpy as np
from numpy import sqrt

from bfit.arrays import Array
from bfit.errors import InputError, fold, known_name
from bfit.physics.decays import DECAYS, Decay, Family
from bfit.physics.theory import Theory

Convention = Literal["lhcb", "theory"]

ANGULAR = ("1s", "1c", "2s", "2c", "3", "4", "5", "6s", "7", "8", "9")
COMPONENTS: dict[Family, tuple[str, ...]] = {
    "K*ll": ("rate", *(f"J{i}" for i in ANGULAR)),
    "Kll": ("rate", "flat"),
    "K*gamma": ("rate", "interference"),
    "ll": ("rate",),
    "Xsgamma": ("rate",),
}
"""What the kernels integrate, in their order, in units of a branching ratio."""


@dataclass(frozen=True)
class Integral:
    """The components of a decay, integrated over a bin: (X + X̄)/2, or (X − X̄)/2 if `cp_odd`."""

    decay: Decay
    bin: tuple[float, float] | None
    cp_odd: bool = False


Binned = SimpleNamespace
"""Some integrals of one family. It has an attribute for each component, and the theory's `variant`."""


@dataclass(frozen=True)
class Formula:
    value: Callable[..., Array]
    """Takes the CP average, and after it the integral that `partner` names."""
    partner: Literal["cp_odd", "electrons"] | None = None
    flips: bool = False
    """Whether LHCb's sign is opposite to theory's (Gratrex, Hopfer, Zwicky, 1506.03970)."""


def _per_angular_coefficient(i: str) -> dict[str, Formula]:
    J, flips = f"J{i}", i in ("4", "6s", "7", "9")
    return {
        J: Formula(lambda j: getattr(j, J), flips=flips),
        f"S{i}": Formula(lambda j: getattr(j, J) / j.rate, flips=flips),
        f"A{i}": Formula(lambda j, odd: getattr(odd, J) / j.rate, "cp_odd", flips),
    }


def _FL(j: Binned) -> Array:
    # The two forms differ by the lepton mass, which matters below 1 GeV².
    return -j.J2c / j.rate if j.variant.full_form_factors else (3 * j.J1c - j.J2c) / (4 * j.rate)


def _P_prime(J: str, flips: bool = False) -> Formula:
    return Formula(lambda j: getattr(j, J) / (2 * sqrt(-j.J2s * j.J2c)), flips=flips)


def _AT5(j: Binned) -> Array:
    # The radicand is never negative but for rounding.
    return sqrt(np.maximum(16 * j.J2s**2 - j.J6s**2 - 4 * (j.J3**2 + j.J9**2), 0)) / (8 * j.J2s)


_BR = Formula(lambda j: j.rate)
_ACP = Formula(lambda j, odd: odd.rate / j.rate, "cp_odd")
_LEPTON_RATIO = Formula(lambda muons, electrons: muons.rate / electrons.rate, "electrons")

# Thesis eqs. 6.7 and 6.15-6.28; Bobeth, Hiller, Piranishvili, 0709.4174, for B → K.
FORMULAS: dict[Family, dict[str, Formula]] = {
    "K*ll": {
        "BR": _BR,
        "AFB": Formula(lambda j: 0.75 * j.J6s / j.rate, flips=True),
        "FL": Formula(_FL),
        "ACP": _ACP,
        "AT2": Formula(lambda j: j.J3 / (2 * j.J2s)),
        "AT3": Formula(lambda j: sqrt((4 * j.J4**2 + j.J7**2) / (-2 * j.J2c * (2 * j.J2s + j.J3)))),
        "AT4": Formula(lambda j: sqrt((j.J5**2 + 4 * j.J8**2) / (4 * j.J4**2 + j.J7**2))),
        "AT5": Formula(_AT5),
        "ATre": Formula(lambda j: j.J6s / (4 * j.J2s), flips=True),
        "ATim": Formula(lambda j: j.J9 / (2 * j.J2s), flips=True),
        "HT1": Formula(lambda j: sqrt(2) * j.J4 / sqrt(-j.J2c * (2 * j.J2s - j.J3)), flips=True),
        "HT2": Formula(lambda j: j.J5 / sqrt(-2 * j.J2c * (2 * j.J2s + j.J3))),
        "HT3": Formula(lambda j: j.J6s / (2 * sqrt(4 * j.J2s**2 - j.J3**2)), flips=True),
        "P1": Formula(lambda j: j.J3 / (2 * j.J2s)),
        "P2": Formula(lambda j: j.J6s / (8 * j.J2s), flips=True),
        "P3": Formula(lambda j: -j.J9 / (4 * j.J2s), flips=True),
        "P4p": _P_prime("J4", flips=True),
        "P5p": _P_prime("J5"),
        "P6p": _P_prime("J7", flips=True),
        "P8p": _P_prime("J8"),
        **{name: formula for i in ANGULAR for name, formula in _per_angular_coefficient(i).items()},
        "S3": Formula(lambda j: j.variant.s3_factor * j.J3 / j.rate),
        # Only scalar operators, which we lack, would give these a value.
        **dict.fromkeys(("J6c", "S6c", "A6c"), Formula(lambda j: 0 * j.rate)),
        "RK*": _LEPTON_RATIO,
    },
    "Kll": {
        "BR": _BR,
        "FH": Formula(lambda j: j.flat / j.rate),
        "AFB": Formula(lambda j: 0 * j.rate),
        "ACP": _ACP,
        "RK": _LEPTON_RATIO,
    },
    "K*gamma": {
        "BR": _BR,
        "S": Formula(lambda j: j.interference / j.rate),
        "C": Formula(lambda j, odd: -odd.rate / j.rate, "cp_odd"),
        "ACP": _ACP,
    },
    "ll": {"BR": _BR},
    "Xsgamma": {"BR": _BR},
}


def quantities(decay: Decay) -> list[str]:
    """The observables of a decay. A charged B does not mix, and ratios of leptons go with "ll"."""
    return [
        name
        for name, formula in FORMULAS[decay.family].items()
        if (name, decay.parent) != ("S", "B+") and (formula.partner == "electrons") == (decay.final == "ll")
    ]


@dataclass(frozen=True)
class Observable:
    quantity: str
    decay: Decay
    bin: tuple[float, float] | None = None
    sign: int = 1
    """Relative to the theory convention."""

    def __str__(self) -> str:
        return f"{self.quantity}({self.decay})" + ("[{:.12g},{:.12g}]".format(*self.bin) if self.bin else "")

    @property
    def formula(self) -> Formula:
        return FORMULAS[self.decay.family][self.quantity]

    @property
    def integrals(self) -> tuple[Integral, ...]:
        """The arguments of the formula."""
        average = Integral(self.decay, self.bin)
        if self.formula.partner == "cp_odd":
            return average, replace(average, cp_odd=True)
        if self.formula.partner == "electrons":
            return tuple(Integral(replace(self.decay, final=pair), self.bin) for pair in ("mumu", "ee"))
        return (average,)

    def in_convention(self, convention: Convention) -> "Observable":
        return replace(self, sign=-1 if convention == "lhcb" and self.formula.flips else 1)


_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = re.compile(rf"([^()]+)\(([^()]+)\)(?:\[({_NUMBER}),({_NUMBER})\])?")


def parse_observable(name: str, theory: Theory) -> Observable:
    """Read a name such as AFB(B0->K*mumu)[1,6], and refuse a bin in which the theory does not hold."""
    match = _NAME.fullmatch("".join(name.split()))
    if not match:
        raise InputError(
            f"cannot read the observable '{name}'; write it like AFB(B0->K*mumu)[1,6] or BR(Bs->mumu)"
        )
    decay = DECAYS[known_name(match[2], DECAYS, "decay")]
    if decay.family == "Xsgamma" and not theory.variant.full_form_factors:
        raise InputError(f"{decay} needs the theory `current`")
    if fold(match[1]).startswith("rk") != (decay.final == "ll"):
        raise InputError(
            f"{name}: the lepton ratios are RK(B+->Kll) and RK*(B0->K*ll); all else names mumu or ee"
        )
    quantity = known_name(match[1].replace("'", "p"), quantities(decay), f"{decay} observable")
    if not decay.binned:
        if match[3]:
            raise InputError(f"{name}: {decay} has no q² bins")
        return Observable(quantity, decay)
    if not match[3]:
        raise InputError(f"{name} needs a q² bin in GeV², as in {quantity}({decay})[1,6]")
    low, high = float(match[3]), float(match[4])
    if problem := _bin_problem(low, high, decay, theory):
        raise InputError(f"{name}: {problem}")
    return Observable(quantity, decay, (low, high))


def valid_bins(decay: Decay, theory: Theory) -> str:
    end = np.floor(decay.end_point(theory.inputs) * 1e3) / 1e3
    return "[{:g}, {:g}] or [{:g}, {:g}] GeV²".format(*theory.large_recoil, theory.low_recoil_from, end)


def _bin_problem(low: float, high: float, decay: Decay, theory: Theory) -> str | None:
    (first, last), resume = theory.large_recoil, theory.low_recoil_from
    end = decay.end_point(theory.inputs)
    valid = f"bins must lie within {valid_bins(decay, theory)}"
    if low >= high:
        return "the bin's lower edge must be below its upper edge"
    if low < first:
        return f"the bin starts below the theory's range; {valid}"
    if high > end:
        return f"the bin ends beyond the kinematic end point; {valid}"
    if high > last and low < resume:
        return (
            f"the bin reaches into the charmonium region: above {last:g} GeV² the charm threshold is too near "
            f"for QCD factorisation, and the resonances follow; {valid}"
        )
    return None
