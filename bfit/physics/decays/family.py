"""What a family of decays consists of, and the parts that many families share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from types import SimpleNamespace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.decays.decay import Kinematics, Transition, TransitionKind
from bfit.physics.engine.terms import Fields, Term
from bfit.physics.theory import Range, Theory, Variant

if TYPE_CHECKING:
    from bfit.physics.decays.spectra import Spectrum
    from bfit.physics.engine.nodes import Nodes
    from bfit.physics.loops.qcd import Wilson

Integrals = SimpleNamespace
"""Some integrals. It has an attribute for each output of the kernel, and the theory's `variant`.

They are in units of a branching ratio.
"""

ANY: Range = (-inf, inf)
POSITIVE: Range = (0, inf)
FRACTION: Range = (0, 1)
ASYMMETRY: Range = (-1, 1)


class FinalState(NamedTuple):
    """The LaTeX label of a final state such as mumu, and the other ways to type it."""

    label: str
    spellings: tuple[str, ...] = ()


LIGHT_PAIRS = {"mumu": FinalState(r"\mu\mu", ("mu+mu-", "mu-mu+")), "ee": FinalState("ee", ("e+e-", "e-e+"))}
LEPTON_PAIRS = LIGHT_PAIRS | {"tautau": FinalState(r"\tau\tau", ("tau+tau-", "tau-tau+"))}
RATIO_STATE = FinalState(r"\ell\ell", ("l+l-", "l-l+"))
GAMMA = {"gamma": FinalState(r"\gamma")}
LABELS = {"BR": r"\mathcal{B}", "ACP": r"A_\mathrm{CP}", "AFB": r"A_\mathrm{FB}", "FL": "F_L"}
"""Those of the quantities that many families have."""

Limits = Mapping[str, float]
"""For patterns of names in WCxf's basis flavio, the size at which such a coefficient moves a rate by about 1 %."""


def radiative_limits(quark: str, final: str) -> Limits:
    """Return the limits of b → `quark` γ. Four-quark operators count by their mixing over one unit of ln μ."""
    return {
        f"C7p?_b{quark}": 0.002,
        f"C8p?_b{quark}": 0.01,
        f"CV[LR][LR]t?_b{quark}(uu|dd|ss|cc|bb)": 0.015,
        f"CT[LR][LR]t?_b{quark}(cc|bb)": 0.0005,
        f"C[ST][LR][LR]t?_b{quark}(uu|dd|ss|cc|bb)": 0.01,
    }


def semileptonic_limits(quark: str, final: str) -> Limits:
    """Return the limits of b → `quark` with the lepton pair `final`."""
    leptons = {f"C(9|10)p?_b{quark}{final}": 0.04, f"C[SP]p?_b{quark}{final}": 0.01}
    return {**radiative_limits(quark, final), **leptons}


class _Recorder:
    """Stands in for an argument of a formula, to learn which components it reads."""

    def __init__(self) -> None:
        self.variant, self.read = Variant(), dict[str, None]()

    def __getattr__(self, component: str) -> Array:
        self.read[component] = None
        return np.full(1, np.nan)


@dataclass(frozen=True)
class Formula:
    """A formula computes one observable from the integrals of a decay over a bin."""

    value: Callable[..., Array]
    """Takes the CP average, and after it the integral that `partner` names."""
    range: Range = ASYMMETRY
    """Of its values, for light leptons."""
    partner: Literal["cp_odd", "electrons", "other"] | None = None
    flips: bool = False
    """Whether LHCb's sign is opposite to theory's (Gratrex, Hopfer, Zwicky, 1506.03970)."""
    extensive: bool = False
    """Whether it is a rate, which grows with the bin, or else a ratio."""
    neutral: bool = False
    """Whether only a parent that mixes has it."""
    time_dependent: bool = False
    """Whether it sees the phase of the parent's mixing."""

    def reads(self) -> list[list[str]]:
        """Return the names of the components that it reads, for each of its arguments."""
        recorders = [_Recorder() for _ in range(2 if self.partner else 1)]
        self.value(*recorders)
        return [list(recorder.read) for recorder in recorders]


BR = Formula(lambda j: j.rate, FRACTION, extensive=True)
ACP = Formula(lambda j, odd: odd.rate / j.rate, partner="cp_odd")
LEPTON_RATIO = Formula(lambda muons, electrons: muons.rate / electrons.rate, POSITIVE, "electrons")
RATE_RATIO = Formula(lambda j, other: j.rate / other.rate, POSITIVE, "other")


@dataclass(frozen=True)
class Local:
    """One amplitude is proportional to (C9 ± C9′ ∓ …) v + (C7 ± C7′) t + y. The parity is the first sign."""

    v: Number
    t: Number
    parity: int


@dataclass(frozen=True)
class KernelCall:
    """The kernel that computes a decay, and its inputs."""

    kernel: str
    fields: Fields
    normalisation: Number
    """The factor of the outputs that is the same for all points, at each node."""
    scale: Term
    """The factor that is the same for all nodes."""


@dataclass(frozen=True)
class LoopGrid:
    """Loop functions are tabulated on this grid. q², m_b and m_c lie along three axes; q² is 0.0 for the photon."""

    theory: Theory
    transition: Transition
    low_recoil: bool
    q2: Number
    m_b: Array
    m_c: Array
    wilson: "Wilson"


Loops = Mapping[str, tuple[Number, float]]
"""By name, the values and the smallest Chebyshev coefficient to keep."""


@dataclass(frozen=True)
class Family:
    """A family's decays share their formulas and their kernel. It answers all that bfit asks about them."""

    kind: TransitionKind
    """Its name in a theory file, the keys that an entry needs, and the names of its form factors."""
    finals: Mapping[str, FinalState]
    """Its final states, with their spellings and labels."""
    formulas: Mapping[str, Formula]
    """Its observables, by quantity."""
    spectrum: "Spectrum"
    """Its valid bins."""
    call: Callable[["Nodes"], KernelCall]
    """A function that gives the kernel's inputs by name. A field that is missing or unknown stops the start-up."""
    sources: tuple[str, ...]
    """The papers to cite."""
    loops: Callable[[LoopGrid], Loops] | None = None
    """A function that gives the loop functions to tabulate on a grid."""
    local: Callable[[Kinematics, Mapping[str, Number], Number], dict[str, Local]] | None = None
    """A function that gives v and t of each amplitude, from the kinematics, the form factors and m_b."""
    unread: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For some outputs of the kernel, the fields of its input on which they do not depend."""
    sums: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The outputs that are linear in others, with their factors. The check for double counting needs them."""
    suppressed: tuple[str, ...] = ()
    """The outputs that vanish with the lepton's mass, and so add nothing to a sum."""
    untagged: bool = False
    """Whether it serves the entries that have the key `mixing`."""
    limits: Callable[[str, str], Limits] = semileptonic_limits
    """A function from the quark and the final state to the operators that move it, whether or not a theory has
    them, each with the size up to which it can be neglected."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The LaTeX of the quantities that are more than a letter with an index."""
    photon_pole: Mapping[float, float] = field(default_factory=dict)
    """How much larger the QED error of its lepton ratio is in a bin that starts below these q²."""
    low_q2_note: str = ""
    """What users must be told of its bins below the charmonia."""
    scalars: Literal["included", "omitted", "bounded"] = "included"
    """Whether it omits the scalar operators that its theory has, or is sensitive enough to hold them near zero."""
