"""The polynomial model gives each amplitude complex nuisance terms: linear in q² at low q², constant at high q².

After Altmannshofer, Straub, 1411.3161, with the widths of flavio 2.7. CP conjugation leaves them alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import ClassVar

from bfit.arrays import Number
from bfit.errors import InputError, listed
from bfit.physics.decays.decay import Decay, Transition
from bfit.physics.engine.nodes import Nodes
from bfit.physics.models import CharmModel, ModelParameter, complex_parameter, gaussian
from bfit.physics.theory import Range, Theory

SUFFIXES = {"h": "", "g": "_slope", "c": "_high"}
WIDTHS = {
    "vector": {"minus": (0.015, 0.01, 0.3), "plus": (0.004, 0.005, 0.3), "0": (0.12, 0.05, 0.3)},
    "pseudoscalar": {"": (0.08, 0.03, 0.2)},
    "baryon": {
        "perp1": (0.03, 0.02, 0.3),
        "par1": (0.03, 0.02, 0.3),
        "perp0": (0.1, 0.05, 0.3),
        "par0": (0.1, 0.05, 0.3),
    },
}
"""Of h, g and c, by family and amplitude."""
KSTAR = "K*"
_SYMBOLS = {"minus": "-", "plus": "+", "perp1": r"\perp 1", "par1": r"\parallel 1", "perp0": r"\perp 0"}
_SYMBOLS |= {
    "par0": r"\parallel 0",
    "perp": r"\perp",
    "par": r"\parallel",
    "phi": r"\phi",
    "Lb": r"\Lambda_b",
}


def _owner(transition: Transition) -> str:
    """What stands in the names of its parameters. Isospin partners share them."""
    if transition.family == "baryon":
        return str(transition.parent)
    return "" if transition.hadron == KSTAR else transition.hadron


def _name(owner: str, amplitude: str, letter: str) -> str:
    return "_".join(filter(None, ["charm", owner, amplitude])) + SUFFIXES[letter]


class Polynomial(CharmModel):
    """The default model of the charm loop, on which the other shipped ones build."""

    @dataclass(frozen=True)
    class Options:
        """The keys that may stand beside `model: polynomial`."""

        correlation: float = 0.9
        """Of each term of another vector meson with that of the K*."""

        def __post_init__(self) -> None:
            if not 0 <= self.correlation <= 1:
                raise InputError("the correlation must lie between 0 and 1")

    families = tuple(WIDTHS)
    sources: ClassVar[tuple[str, ...]] = ("arXiv:1411.3161",)

    @property
    def parameters(self) -> list[ModelParameter]:
        """Return the parameters of the terms h, g and c."""
        return self.declare("hgc")

    def declare(self, letters: str) -> list[ModelParameter]:
        """Return the parameters of those of the terms h, g and c that are among `letters`."""
        families = {_owner(transition): transition.family for transition in self.transitions}
        if "vector" in families.values():
            families = {"": "vector"} | families
        return [
            parameter
            for letter in letters
            for owner, family in families.items()
            for amplitude, widths in WIDTHS[family].items()
            for parameter in _declare(owner, family, amplitude, letter, widths["hgc".index(letter)])
        ]

    def _term(self, at: Nodes, amplitude: str) -> Number:
        def own(owner: str) -> Number:
            if at.low_recoil:
                return at.p.complex(_name(owner, amplitude, "c"))
            h, g = (at.p.complex(_name(owner, amplitude, letter)) for letter in "hg")
            return h + at.q2 * g

        owner, rho = _owner(at.transition), self.options.correlation
        if at.transition.family == "vector" and owner:
            return rho * own("") + sqrt(1 - rho**2) * own(owner)
        return own(owner)

    def terms(self, at: Nodes) -> dict[str, Number]:
        """Return the y of each amplitude at the nodes `at`."""
        local, family = at.local, at.transition.family
        if family == "pseudoscalar":
            return {"zero": self._term(at, "") * local["zero"].v}
        if family == "baryon":
            return {X: self._term(at, X) * (f.v if at.low_recoil else f.t) for X, f in local.items()}
        minus, plus, zero = (self._term(at, helicity) for helicity in WIDTHS["vector"])
        perp, par = local["perp"], local["par"]
        # The helicity terms η_∓ enter as (η_− ± η_+)/2.
        even, odd = (minus + plus) / 2, (minus - plus) / 2
        if at.low_recoil:
            y = {"perp": even * perp.v + odd * par.v, "par": odd * perp.v + even * par.v}
            return y | {"zero": zero * local["zero"].v}
        both = perp.t + par.t
        y = {"perp": even * both, "par": odd * both}
        return y if at.photon else y | {"zero": zero * local["zero"].t}

    def notes(self, bins: Sequence[tuple[Decay, Range | None]], theory: Theory) -> list[str]:
        """Return a warning if any of `bins` ends above the q² up to which `theory` is trusted."""
        near = bins_above(theory.trusted_up_to, bins, theory)
        return [
            f"{near}: above {theory.trusted_up_to:g} GeV² the charm threshold is near. The charm loop has no J/ψ "
            f"pole here, and the priors of the model {self.name} were not made for this region"
        ] * bool(near)


def bins_above(q2: float, bins: Sequence[tuple[Decay, Range | None]], theory: Theory) -> str:
    """Return, as text, those of `bins` below the charmonia that end above `q2`."""
    return listed(
        [f"{decay}[{b[0]:g},{b[1]:g}]" for decay, b in bins if b and q2 < b[1] < theory.low_recoil_from]
    )


def amplitudes(transitions: Sequence[Transition]) -> dict[tuple[str, str], tuple[str, str]]:
    """Return how each meson and amplitude of `transitions`, such as (K*, perp), stands in names and labels."""
    found = {}
    for t in transitions:
        name, symbol = t.hadron.replace("*", "star"), _SYMBOLS.get(t.hadron, t.hadron.replace("*", "^*"))
        if t.family == "pseudoscalar":
            found[t.hadron, "zero"] = name, symbol
        for X, word in {"perp": "perp", "par": "par", "zero": "0"}.items() if t.family == "vector" else ():
            found[t.hadron, X] = f"{name}_{word}", f"{symbol},{_SYMBOLS.get(word, word)}"
    return found


def _declare(owner: str, family: str, amplitude: str, letter: str, width: float) -> list[ModelParameter]:
    lower, upper = (_SYMBOLS.get(part, part) for part in (amplitude or owner, amplitude and owner))
    like = "C9" if letter == "c" or family == "pseudoscalar" else "C7p" if amplitude == "plus" else "C7"
    region = {"h": "at low q2", "g": "per GeV^2 at low q2", "c": "at high q2"}[letter]
    part = f", the part that {owner} does not share with K*" if family == "vector" and owner else ""
    return complex_parameter(
        _name(owner, amplitude, letter),
        gaussian(width),
        f"{letter}_{{{lower}}}" + (f"^{{{upper}}}" if upper else ""),
        f"charm loop {region}, like a shift of {like}{part}",
        "flavio 2.7",
    )


MODEL = Polynomial
