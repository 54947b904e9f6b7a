"""Observables, and the names by which users call them. Their formulas are in the families' modules."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal
from zlib import crc32

import numpy as np

from bfit.errors import InputError, find_name, fold, known_name
from bfit.physics.decays.decay import RATIO, Decay, find_decay
from bfit.physics.decays.family import ANY, RATE_RATIO, Binned, Family, Formula
from bfit.physics.models import CharmModel
from bfit.physics.registry import FAMILIES
from bfit.physics.theory import Range, Theory, Variant

Convention = Literal["lhcb", "theory"]

RBR = "RBR"
"""The ratio of the branching ratios of two decays."""
PHOTON_POLE = {0.1: 2.8, 1.0: 1.4}
"""How much larger the error of a vector meson's lepton ratio is in a bin that starts below these q².

Bordone, Isidori and Pattori, 1605.07633, give 0.028 from 0.045 GeV², 0.014 from 0.1 GeV² and 0.01 from 1.1 GeV².
"""
_OWN_DECAY = Decay("charm", "", "loop", "own")
_OWN_FORMULA = Formula(lambda: NotImplemented, ANY)


@dataclass(frozen=True)
class Integral:
    """The components of a decay, integrated over a bin: (X + X̄)/2, or (X − X̄)/2 if `cp_odd`."""

    decay: Decay
    bin: Range | None
    cp_odd: bool = False


def quantities(decay: Decay) -> list[str]:
    """The observables of a decay. A charged B does not mix, and ratios of leptons go with "ll"."""
    if decay.final == RATIO:
        return [f"R{decay.meson}"]
    return [
        name
        for name, formula in FAMILIES[decay.family].formulas.items()
        if not (formula.neutral and decay.parent.endswith("+")) and formula.partner != "electrons"
    ]


@dataclass(frozen=True)
class Observable:
    quantity: str
    decay: Decay
    bin: Range | None = None
    """As it was published, which may reach past the end point."""
    sign: int = 1
    """Relative to the theory convention."""
    other: Decay | None = None
    """The denominator of RBR."""

    def __str__(self) -> str:
        if self.own:
            return self.quantity
        edges = "[{:.12g},{:.12g}]".format(*self.bin) if self.bin else ""
        return f"{self.quantity}({self.decay}{f'/{self.other}' if self.other else ''}){edges}"

    @property
    def own(self) -> bool:
        """Whether it belongs to a charm model, and not to a decay. Its `quantity` is then its whole name."""
        return self.decay == _OWN_DECAY

    def model_in(self, theory: Theory) -> CharmModel:
        return next(model for model in theory.charm_models if model.observable(self.quantity))

    @property
    def formula(self) -> Formula:
        if self.own or self.other:
            return _OWN_FORMULA if self.own else RATE_RATIO
        return FAMILIES[self.decay.family].formulas["R" if self.decay.final == RATIO else self.quantity]

    @property
    def range(self) -> Range:
        """Of the values that it can take, with its sign."""
        low, high = ANY if self.decay.lepton == "tau" and not self.formula.extensive else self.formula.range
        return (low, high) if self.sign > 0 else (-high, -low)

    @property
    def integrals(self) -> tuple[Integral, ...]:
        """The arguments of the formula."""
        average = Integral(self.decay, self.bin)
        if self.other:
            return average, Integral(self.other, self.bin)
        if self.formula.partner == "cp_odd":
            return average, replace(average, cp_odd=True)
        if self.formula.partner == "electrons":
            return tuple(Integral(replace(self.decay, final=pair), self.bin) for pair in ("mumu", "ee"))
        return () if self.own else (average,)

    def relative_errors(self, theory: Theory) -> dict[str, float]:
        """The nuisance parameters x that multiply it by 1 + size × x, with their sizes."""
        if self.decay.final != RATIO or not self.bin or self.decay.qed_error not in theory.defaults:
            return {}
        sizes = [] if "pseudoscalar" in self.decay.family else PHOTON_POLE.items()
        return {self.decay.qed_error: next((size for start, size in sizes if self.bin[0] < start), 1.0)}

    def in_convention(self, convention: Convention) -> "Observable":
        return replace(self, sign=-1 if convention == "lhcb" and self.formula.flips else 1)


_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = re.compile(rf"([^()]+)\(([^()]+)\)(?:\[({_NUMBER}),({_NUMBER})\])?")


def parse_decay(text: str, theory: Theory) -> Decay:
    try:
        return find_decay(text, theory.decays)
    except InputError as error:
        if theory.charm:
            raise
        raise InputError(f"{error} Decays that the thesis lacks need the theory `current`") from None


def _quantity(text: str, decay: Decay, name: str) -> str:
    known, text = quantities(decay), text.replace("′", "'").replace("φ", "phi")
    if found := find_name(text, known) or find_name(text.replace("_", ""), known):
        return found
    if fold(text).startswith(("rk", "rphi")) != (decay.final == RATIO):
        raise InputError(
            f"{name}: the lepton ratios are RK(B+->Kll), RK*(B0->K*ll) and the like; all else names its leptons"
        )
    if decay.family == "untagged_vector" and find_name(text, FAMILIES["vector"].formulas):
        raise InputError(f"{name} needs a tag, and {decay} is untagged; it has {', '.join(known)}")
    return known_name(text, known, f"{decay} observable")


def parse_name(name: str, theory: Theory) -> Observable:
    """Read a name such as AFB(B0->K*mumu)[1,6], whether or not the theory holds in its bin."""
    text = "".join(name.split())
    for model in theory.charm_models:
        if own := model.observable(text):
            return Observable(own, _OWN_DECAY)
    if not (match := _NAME.fullmatch(text)):
        raise InputError(
            f"cannot read the observable '{name}'; write it like AFB(B0->K*mumu)[1,6] or BR(Bs->mumu)"
        )
    if fold(match[1]) == fold(RBR):
        decays = [parse_decay(part, theory) for part in match[2].split("/")] if "/" in match[2] else []
        if len(decays) != 2 or match[3] or any(decay.binned for decay in decays):
            raise InputError(
                f"{name}: {RBR} takes two decays without bins, as in RBR(B0->K*gamma/Bs->phigamma)"
            )
        return Observable(RBR, decays[0], other=decays[1])
    decay = parse_decay(match[2], theory)
    quantity = _quantity(match[1], decay, name)
    if not match[3]:
        if decay.binned:
            raise InputError(f"{name} needs a q² bin in GeV², as in {quantity}({decay})[1,6]")
        return Observable(quantity, decay)
    if not FAMILIES[decay.family].spectrum.takes_bin:
        raise InputError(f"{name}: {decay} has no q² bins")
    low, high = float(match[3]), float(match[4])
    if low >= high:
        raise InputError(f"{name}: the bin's lower edge must be below its upper edge")
    return Observable(quantity, decay, (low, high))


def valid_bins(decay: Decay, theory: Theory) -> str:
    """Empty if it has none."""
    return FAMILIES[decay.family].spectrum.valid(decay, theory)


def bin_problem(observable: Observable, theory: Theory) -> str | None:
    """Why the theory does not hold in the observable's bin."""
    decay, edges = observable.decay, observable.bin
    problem = edges and FAMILIES[decay.family].spectrum.problem(decay, theory, edges)
    return f"{problem}; bins must lie within {valid_bins(decay, theory)}" if problem else None


def parse_observable(name: str, theory: Theory) -> Observable:
    """Read a name, and refuse a bin in which the theory does not hold."""
    observable = parse_name(name, theory)
    if problem := bin_problem(observable, theory):
        raise InputError(f"{name}: {problem}")
    return observable


def _integrals(observables: Iterable[Observable]) -> list[Integral]:
    return list(dict.fromkeys(replace(i, cp_odd=False) for o in observables for i in o.integrals))


def notes(observables: Iterable[Observable], theory: Theory) -> list[str]:
    """What a user should know about the theory of these observables."""
    observables = list(observables)
    with_loops = [i for i in _integrals(observables) if FAMILIES[i.decay.family].loops]
    found = []
    low_q2 = [i.decay for i in with_loops if i.bin and i.bin[0] < theory.low_recoil_from]
    if baryons := dict.fromkeys(str(decay) for decay in low_q2 if decay.family == "baryon"):
        found.append(
            f"{', '.join(baryons)} at low q²: the lattice form factors are extrapolated far, and the spectator "
            "terms and the lepton mass are left out"
        )
    for model in theory.charm_models:
        bins = [(i.decay, i.bin) for i in with_loops if theory.charm.get(i.decay.transition) is model]
        if bins or any(o.own and o.model_in(theory) is model for o in observables):
            found += model.notes(bins, theory)
    return found


def sources(observables: Iterable[Observable], theory: Theory) -> list[tuple[str, str]]:
    """The papers behind these predictions, each with what it is used for."""
    uses: dict[str, dict[str, None]] = {}
    for decay in dict.fromkeys(integral.decay for integral in _integrals(observables)):
        family, name = FAMILIES[decay.family], decay.transition
        charm = theory.charm[name].sources if family.loops and name in theory.charm else ()
        kinds = {"formulas": family.sources, "inputs": theory.transitions[name].sources, "charm loop": charm}
        for kind, papers in kinds.items():
            for paper in papers:
                uses.setdefault(paper, {})[f"{kind} of {name if decay.meson else f'{name}->ll'}"] = None
    return [(paper, ", ".join(own)) for paper, own in uses.items()]


SMALL = 1e-4
"""The size of the components that stand in no denominator. There P5′ and S5 have the same direction, that of J5."""
STEP = 1e-3

Direction = dict[Hashable, complex]
"""An observable's slope by each independent component of each decay, as a unit vector."""


def _generic(key: object) -> complex:
    """A number with no special relation to others. Being complex, it lies in the domain of every root."""
    return complex(*np.random.default_rng(crc32(repr(key).encode())).uniform(0.5, 1.5, 2))


def _parts(family: Family, component: str) -> dict[str, float]:
    return dict(family.sums.get(component, {component: 1.0}))


@cache
def _denominators(name: str) -> set[str]:
    """The components of a family without which some formula is infinite."""
    found = set[str]()
    for formula in FAMILIES[name].formulas.values():
        for component in (reads := formula.reads())[0]:
            arguments = [{c: np.complex128(_generic(c) * (c != component)) for c in own} for own in reads]
            with np.errstate(all="ignore"):
                value = formula.value(*(Binned(variant=Variant(), **own) for own in arguments))
            found |= set() if np.isfinite(value) else {component}
    return found


@cache
def direction(observable: Observable) -> Direction:
    """It does not depend on the bin."""
    if observable.own:
        return {observable.quantity: 1}
    reads = list(zip(observable.integrals, observable.formula.reads(), strict=True))
    point, weights = {}, {}
    for integral, components in reads:
        family = FAMILIES[integral.decay.family]
        for part in (part for component in components for part in _parts(family, component)):
            is_large = not integral.cp_odd and part in _denominators(integral.decay.family)
            key = integral.decay, integral.cp_odd, part
            point[key] = _generic(key) * (1 if is_large else SMALL)
            weights[key] = SMALL if part in family.suppressed else 1

    # A column for a step up in each part, and one for a step down.
    steps = 1 + STEP * np.hstack([np.eye(len(point)), -np.eye(len(point))])
    values = {key: x * row for (key, x), row in zip(point.items(), steps, strict=True)}
    arguments = [
        {
            c: sum(
                f * values[i.decay, i.cp_odd, part] for part, f in _parts(FAMILIES[i.decay.family], c).items()
            )
            for c in components
        }
        for i, components in reads
    ]
    up, down = observable.formula.value(*(Binned(variant=Variant(), **own) for own in arguments)).reshape(
        2, -1
    )
    slopes = (up - down) / np.array(list(point.values())) * list(weights.values())
    return dict(zip(point, slopes / np.linalg.norm(slopes), strict=True))
