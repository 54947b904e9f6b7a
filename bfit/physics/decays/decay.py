"""Transitions between hadrons, their decays, their spellings and their kinematics."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from unicodedata import normalize

import numpy as np

from bfit.arrays import Number
from bfit.errors import InputError, fold, known_name
from bfit.parsing.schema import Interval, Real, Section
from bfit.physics.theory import Inputs

LEPTONS = {"mumu": "mu", "ee": "e", "tautau": "tau"}
RATIO = "ll"
"""The final state of a ratio of muons to electrons."""


class InclusiveRate(Section):
    """One inclusive rate is unit × (Σ terms) × (1 + relative x) + unit × absolute x, with the parameter x = `error`."""

    final: str
    unit: Real
    terms: dict[str, Real]
    """`1`, `C7` for Re δ7, and `C7 C9` for Re(δ7 δ9*), where δ is the distance from the reference."""
    error: str
    relative: Real = 0.0
    absolute: Real = 0.0
    bin: Interval | None = None


class Inclusive(Section):
    """The quadratic forms of an inclusive decay."""

    reference: dict[str, Real]
    """The coefficients, and α_e, for which the numbers were computed."""
    holds_for: dict[str, tuple[Real, Real]] = {}
    """The parameters that the numbers cannot follow, with the values that they may have."""
    rates: list[InclusiveRate]


@dataclass(frozen=True)
class TransitionKind:
    """What `family: NAME` means in a theory file. The families of its final states share it."""

    name: str
    keys: tuple[str, ...]
    """Those that its entry in `decays` must have."""
    form_factors: tuple[str, ...] = ()
    """The names that a model of form factors must return."""
    nuisance_keys: tuple[str, ...] = ()
    """The keys whose values name nuisance parameters."""
    example: str = "B0->K*"
    """Shows whether its entries' names have a daughter."""
    quarks: tuple[str, ...] = ("s",)
    polarised: bool = False
    """Whether the daughter has a distribution amplitude for each polarisation."""
    resonances: bool = False
    """Whether its formulas read the theory's `resonances`."""


@dataclass(frozen=True)
class Transition:
    """An entry of a theory's `decays`, such as B0->K*, without its models."""

    name: str
    kind: TransitionKind
    finals: tuple[str, ...]
    parent: str | None = None
    daughter: str | None = None
    """These two name the inputs M_… and tau_…."""
    spectator: Literal["u", "d", "s"] | None = None
    decay_constant: str = "f_B"
    """The parent's: an input for the spectator terms, or a parameter for a leptonic decay."""
    mixing: str | None = None
    """The input y. With it, rates are untagged and integrated over time."""
    quark: Literal["s", "d"] = "s"
    """What the b quark turns into."""
    quark_mass_ratio: float = 0.0
    """Its mass over m_b."""
    asymmetry: str | None = None
    """The parameter α of a baryon's own weak decay."""
    inclusive: Inclusive | None = None
    sources: tuple[str, ...] = ()
    """Of its form factors or numbers."""

    @property
    def family(self) -> str:
        """Return the value of `family` in the theory file."""
        return self.kind.name

    @property
    def hadron(self) -> str:
        """Return the daughter without its charge, as it stands in the name."""
        return self.name.partition("->")[2]

    def masses(self, inputs: Inputs) -> tuple[float, float]:
        """Return the parent's and the daughter's mass in GeV from `inputs`, or 0 for one that it lacks."""
        M, m = (inputs[f"M_{name}"] if name else 0.0 for name in (self.parent, self.daughter))
        return M, m

    def end_point(self, inputs: Inputs) -> float:
        """Return the largest q² in GeV², for the masses in `inputs`."""
        M, m = self.masses(inputs)
        return (M - m) ** 2

    def light_cone_input(self, quantity: str, polarisation: str) -> str:
        """Return the name of the input for the daughter's `quantity` and `polarisation`, such as f_K*_perp or f_K."""
        return f"{quantity}_{self.hadron}" + f"_{polarisation}" * self.kind.polarised

    @property
    def inputs(self) -> list[str]:
        """Return the names of the fixed inputs that belong to it."""
        names = [f"M_{self.parent}", f"tau_{self.parent}"] if self.parent else []
        names += [f"M_{self.daughter}"] if self.daughter else []
        names += [f"m_{LEPTONS[final]}" for final in self.finals if final in LEPTONS]
        if self.spectator:
            names += [self.light_cone_input(q, p) for q in ("f", "a1", "a2") for p in ("perp", "par")]
            names.append(self.decay_constant)
        return [*names, *filter(None, [self.mixing])]

    @property
    def parameters(self) -> list[str]:
        """Return the names of the nuisance parameters that belong to it, apart from those of its models."""
        errors = [rate.error for rate in self.inclusive.rates] if self.inclusive else []
        return [*errors, *(getattr(self, key) for key in self.kind.nuisance_keys)]


@dataclass(frozen=True)
class Decay:
    """A decay is a transition with one final state, such as B0->K*mumu."""

    parent: str
    meson: str
    final: str
    family: str
    """A key of registry.FAMILIES."""
    binned: bool = False
    quark: str = "s"
    """What the b quark turns into."""
    spectator: str | None = None
    """The parent's light quark, if it is a meson."""

    def __str__(self) -> str:
        return f"{self.parent}->{self.meson}{self.final}"

    @property
    def transition(self) -> str:
        """Return the name of its transition."""
        return f"{self.parent}->{self.meson}" if self.meson else self.parent

    @property
    def qed_error(self) -> str:
        """Return the name of the optional nuisance parameter for QED corrections to its meson's lepton ratio."""
        return f"qed_{self.meson.replace('*', 'star')}"

    @property
    def lepton(self) -> str:
        """Return the flavour of its charged leptons, or the empty string."""
        return LEPTONS.get(self.final, "")

    def lepton_mass(self, inputs: Inputs) -> float:
        """Return the mass of its charged leptons in GeV from `inputs`, or 0."""
        return inputs[f"m_{self.lepton}"] if self.lepton else 0.0


@dataclass(frozen=True)
class Kinematics:
    """The q² in GeV², and the masses M of the parent and m of the daughter in GeV."""

    q2: Number
    M: float
    m: float

    @property
    def Delta(self) -> float:
        """Return M² − m²."""
        return self.M**2 - self.m**2

    @cached_property
    def sqrt_lambda(self) -> Number:
        """Return √λ(M², m², q²), in the form that stays accurate at the end point."""
        return np.sqrt(((self.M + self.m) ** 2 - self.q2) * ((self.M - self.m) ** 2 - self.q2))

    @property
    def E(self) -> Number:
        """Return the daughter's energy in the parent's rest frame."""
        return (self.M**2 + self.m**2 - self.q2) / (2 * self.M)


def conformal(q2: Number, t_plus: float, t_0: float) -> Number:
    """Return z(`q2`), which vanishes at `t_0` and maps the cut from `t_plus` to the unit circle."""
    here, origin = np.sqrt(t_plus - q2), np.sqrt(t_plus - t_0)
    return (here - origin) / (here + origin)


_SYMBOLS = {
    "→": "->",
    "−": "-",
    "∗": "*",
    "μ": "mu",
    "τ": "tau",
    "ν": "nu",
    "γ": "gamma",
    "φ": "phi",
    "λ": "l",
}
_DROPPED = dict.fromkeys("_^{}$\\\u0304\u0305", "")
_WORDS = {"rightarrow": "->", "to": "->", "lambda": "l", "ell": "l", "star": "*", "ast": "*", "bar": ""}
_WORDS |= {"b0s": "bs", "bs0": "bs", "lb0": "lb", "l0b": "lb", "bd0": "b0", "bd": "b0"}
_HALF_A_KAON = re.compile(r"->k0?(?:short|long|s|l(?!l$|\+|-))0?")


def reduced(text: str) -> str:
    """Return the name `text` of a decay in a form that is the same for Unicode, LaTeX and ASCII spellings."""
    text = fold(normalize("NFKC", text)).translate(str.maketrans(_SYMBOLS | _DROPPED))
    for word, short in _WORDS.items():
        text = text.replace(word, short)
    return text


def find_decay(text: str, spellings: Mapping[str, Collection[str]]) -> str:
    """Return the proper name of the decay that `text` spells, given the reduced `spellings` of each name."""
    short = reduced(text)
    for spelt in (short, _HALF_A_KAON.sub("->k0", short)):
        if found := next((name for name, own in spellings.items() if spelt in own), None):
            if spelt == short:
                return found
            raise InputError(
                f"{text} is not a decay of the theory, but {found} is, with a K⁰. Its rate is twice that to K_S "
                "or to K_L, so multiply a rate or a limit by 2, as `rescale: 2` does"
            )
    return known_name(text, spellings, "decay")
