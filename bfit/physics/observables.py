"""Observables, and the reading of their names. Their formulas are in the families and the models."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from typing import Literal
from zlib import crc32

import numpy as np

from bfit.arrays import Array, Number
from bfit.errors import InputError, find_name, fold, known_name
from bfit.physics.decays.decay import RATIO, Decay, find_decay, reduced
from bfit.physics.decays.family import ANY, FRACTION, RATE_RATIO, Formula, Integrals, Limits
from bfit.physics.models import Model, PlainObservable
from bfit.physics.registry import FAMILIES, families_of, spellings
from bfit.physics.theory import Range, Theory, Variant

Convention = Literal["lhcb", "theory"]

FLAVIO = "flavio:"
"""The start of the names of flavio's observables."""
RBR = "RBR"
"""The ratio of the branching ratios of two decays."""
MIXING: dict[str | None, Limits] = {
    "s": {"C[VST][LR][LR]_bsbs_im": 2e-12},
    "d": {"C[VST][LR][LR]_bdbd": 1e-13},
}
"""The limits on a new phase of mixing, by the spectator. The SM's coefficients are 7e-11 and 3e-12 GeV⁻² in size."""


@dataclass(frozen=True)
class Integral:
    """The components of a decay integrated over a bin: (X + X̄)/2, or (X − X̄)/2 if `cp_odd`."""

    decay: Decay
    bin: Range | None
    cp_odd: bool = False


def quantities(decay: Decay) -> list[str]:
    """Return the quantities of `decay`. A charged B does not mix, and ratios of leptons go with the final state ll."""
    if decay.final == RATIO:
        return [f"R{decay.meson}"]
    return [
        name
        for name, formula in FAMILIES[decay.family].formulas.items()
        if not (formula.neutral and decay.parent.endswith("+")) and formula.partner != "electrons"
    ]


@dataclass(frozen=True)
class Observable:
    """An observable can be measured and predicted. The kernels, a model or the config compute it."""

    quantity: str
    process: str
    """What stands in the parentheses of its name, such as a decay. It is empty if nothing does."""
    bin: Range | None = None
    """In GeV², as it was published, which may reach past the end point."""
    sign: int = 1
    """Relative to the theory convention."""
    _: KW_ONLY
    range: Range = field(default=ANY, compare=False)
    """Of the values that it can take, with its sign."""
    is_rate: bool = False
    """Whether it grows with its bin and follows a normalisation, as a ratio does not."""
    flips: bool = False
    """Whether LHCb's sign is opposite to theory's."""
    linear_in: str = ""
    """A nuisance parameter that a measurement of it may fix far better than its prior does."""
    parts: tuple["Observable", ...] = ()
    """Those from which a config computes it, directly or not."""

    def __str__(self) -> str:
        return self.series + ("[{:.12g},{:.12g}]".format(*self.bin) if self.bin else "")

    @property
    def series(self) -> str:
        """Return its name without the bin."""
        return f"{self.quantity}({self.process})" if self.process else self.quantity

    @property
    def decays(self) -> dict[str, set[str]]:
        """Return the reduced spellings of the decays by which a filter can select it, by their proper names."""
        found = {self.process: {reduced(self.process)}} if self.process else {}
        return found | {name: own for part in self.parts for name, own in part.decays.items()}

    @property
    def bins(self) -> list[Range]:
        """Return its bin, or else those of its parts."""
        return [self.bin] if self.bin else [part.bin for part in self.parts if part.bin]

    @property
    def integrals(self) -> tuple[Integral, ...]:
        """Return the integrals that the kernels must compute for it."""
        return ()

    @property
    def limits(self) -> Limits:
        """Return the sizes up to which it can ignore the operators that a theory lacks."""
        return {}

    def relative_errors(self, theory: Theory) -> dict[str, float]:
        """Return the size of each nuisance parameter x of `theory` that multiplies it by 1 + size × x."""
        return {}

    def in_convention(self, convention: Convention) -> "Observable":
        """Return it with the sign of `convention`."""
        sign, (low, high) = -1 if convention == "lhcb" and self.flips else 1, self.range
        return self if sign == self.sign else replace(self, sign=sign, range=(-high, -low))


@dataclass(frozen=True, kw_only=True)
class ModelObservable(Observable):
    """A model computes this observable with NumPy. It holds no code, so that it can be pickled alone."""

    neglects: Limits = field(compare=False)

    @classmethod
    def of(cls, name: str, model: Model) -> "ModelObservable":
        """Describe the observable `name` of `model`. A name shaped like a decay's has its quantity and bin."""
        (quantity, process, edges), about = name_parts(name), model.observables.get(name, PlainObservable())
        return cls(
            quantity,
            process,
            edges,
            range=FRACTION if quantity == "BR" else about.range,
            is_rate=quantity == "BR" or about.rate,
            linear_in=about.linear_in,
            # WCxf files and the SMEFT do not set a model's own coefficients.
            neglects={**dict.fromkeys(model.coefficients, 0.0), **model.neglects, **about.neglects},
        )

    @property
    def limits(self) -> Limits:
        """Return the sizes that its model declares."""
        return self.neglects

    def model_in(self, theory: Theory) -> Model:
        """Return the model of `theory` that computes it."""
        return next(model for model in theory.models if model.observable(str(self)))


@dataclass(frozen=True, kw_only=True)
class OwnObservable(Observable):
    """A rule of the config computes this observable: an expression, a function or a table of flavio's."""

    signs: Convention | None = None
    """The convention of its parts, if that matters."""


def shipped_parts(observables: Iterable[Observable]) -> list[Observable]:
    """Return the observables of the theory from which a config computes `observables`."""
    return list(dict.fromkeys(p for o in observables for p in o.parts if not isinstance(p, OwnObservable)))


def with_parts(observables: Sequence[Observable]) -> list[Observable]:
    """Return `observables` and all from which a config computes them, each once."""
    return list(dict.fromkeys([*observables, *(part for o in observables for part in o.parts)]))


@dataclass(frozen=True, kw_only=True)
class DecayObservable(Observable):
    """A formula of a family, applied to the integrals of one of its decays."""

    decay: Decay
    other: Decay | None = None
    """The denominator of RBR."""

    @classmethod
    def of(
        cls, quantity: str, decay: Decay, edges: Range | None = None, other: Decay | None = None
    ) -> "DecayObservable":
        """Describe the `quantity` of `decay` in the bin with these `edges`."""
        own = cls(quantity, f"{decay}/{other}" if other else str(decay), edges, decay=decay, other=other)
        values = ANY if decay.lepton == "tau" and not own.formula.extensive else own.formula.range
        return replace(own, range=values, is_rate=own.formula.extensive, flips=own.formula.flips)

    @property
    def formula(self) -> Formula:
        """Return its formula in the decay's family."""
        formulas = FAMILIES[self.decay.family].formulas
        return RATE_RATIO if self.other else formulas["R" if self.decay.final == RATIO else self.quantity]

    @property
    def decays(self) -> dict[str, set[str]]:
        """Return the reduced spellings of its one or two decays, by their proper names."""
        return {str(decay): spellings(decay) for decay in (self.decay, self.other) if decay}

    @property
    def integrals(self) -> tuple[Integral, ...]:
        """Return the arguments of its formula."""
        average = Integral(self.decay, self.bin)
        if self.other:
            return average, Integral(self.other, self.bin)
        if self.formula.partner == "cp_odd":
            return average, replace(average, cp_odd=True)
        if self.formula.partner == "electrons":
            return tuple(Integral(replace(self.decay, final=pair), self.bin) for pair in ("mumu", "ee"))
        return (average,)

    @property
    def limits(self) -> Limits:
        """Return the sizes that its families give for its quark and its final states."""
        found = dict(MIXING.get(self.decay.spectator, {}) if self.formula.time_dependent else {})
        for decay in (integral.decay for integral in self.integrals):
            found |= FAMILIES[decay.family].limits(decay.quark, decay.final)
        return found

    def relative_errors(self, theory: Theory) -> dict[str, float]:
        """Return the size of the QED error of a lepton ratio, by its parameter, if `theory` has that."""
        if self.decay.final != RATIO or not self.bin or self.decay.qed_error not in theory.defaults:
            return {}
        sizes = FAMILIES[self.decay.family].photon_pole.items()
        return {self.decay.qed_error: next((size for start, size in sizes if self.bin[0] < start), 1.0)}


_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = re.compile(rf"([^()]+)\(([^()]+)\)(?:\[({_NUMBER}),({_NUMBER})\])?")


def name_parts(name: str) -> tuple[str, str, Range | None]:
    """Return the quantity, the process and the bin of a name. One that is not shaped like a decay's is all quantity."""
    if (match := _NAME.fullmatch(name)) and match[2][0].isalpha():
        return match[1], match[2], (float(match[3]), float(match[4])) if match[3] else None
    return name, "", None


def parse_decay(text: str, theory: Theory) -> Decay:
    """Return the decay of `theory` that `text` spells, or refuse it."""
    if text in theory.decays:
        return theory.decays[text]
    try:
        return theory.decays[find_decay(text, {name: spellings(d) for name, d in theory.decays.items()})]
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
    family = FAMILIES[decay.family]
    tagged = families_of(family.kind.name, False).get(decay.final)
    if family.untagged and tagged and find_name(text, FAMILIES[tagged].formulas):
        raise InputError(f"{name} needs a tag, and {decay} is untagged; it has {', '.join(known)}")
    return known_name(text, known, f"{decay} observable")


def parse_name(name: str, theory: Theory) -> Observable:
    """Return the observable of a `name` such as AFB(B0->K*mumu)[1,6], whether or not `theory` holds in its bin."""
    text = "".join(name.split())
    if fold(text).startswith(FLAVIO):
        from bfit.physics.flavio.names import flavio_observable

        return flavio_observable(text[len(FLAVIO) :])
    if theory.own and (defined := find_name(str(Observable(*name_parts(text))), theory.own)):
        return theory.own[defined]
    found: list[Observable] = [
        ModelObservable.of(own, m) for m in theory.models if (own := m.observable(text))
    ]
    try:
        found.append(_decay_observable(name, text, theory))
    except InputError as error:
        if not found:
            plain = [own for model in theory.models for own in model.observables] + list(theory.own)
            near = [own for own in plain if fold(own).partition("(")[0] == fold(text) != "br"]
            near += get_close_matches(text, plain, 1, 0.8)
            raise InputError(f"{error} (there is {near[0]})" if near else str(error)) from None
    # Models of the charm loop that serve different decays may each have a saturation, say.
    if len(found) > 1 and (
        found[-1].integrals or any(m.observable(text) for m in theory.observable_models.values())
    ):
        raise InputError(f"the theory defines {name} twice; give the model's observable another name")
    return found[0]


def _decay_observable(name: str, text: str, theory: Theory) -> DecayObservable:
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
        return DecayObservable.of(RBR, decays[0], other=decays[1])
    decay = parse_decay(match[2], theory)
    quantity = _quantity(match[1], decay, name)
    if not match[3]:
        if decay.binned and not (quantity == "BR" and FAMILIES[decay.family].spectrum.has_total(decay)):
            raise InputError(f"{name} needs a q² bin in GeV², as in {quantity}({decay})[1,6]")
        return DecayObservable.of(quantity, decay)
    if not FAMILIES[decay.family].spectrum.takes_bin:
        raise InputError(f"{name}: {decay} has no q² bins")
    low, high = float(match[3]), float(match[4])
    if low >= high:
        raise InputError(f"{name}: the bin's lower edge must be below its upper edge")
    return DecayObservable.of(quantity, decay, (low, high))


def valid_bins(decay: Decay, theory: Theory) -> str:
    """Return the bins in which `theory` holds for `decay` as text, which is empty if it has none."""
    return FAMILIES[decay.family].spectrum.valid(decay, theory)


def bin_problem(observable: Observable, theory: Theory) -> str | None:
    """Return why `theory` does not hold in the bin of `observable`, or None."""
    if not isinstance(observable, DecayObservable):
        return None
    decay, edges = observable.decay, observable.bin
    problem = edges and FAMILIES[decay.family].spectrum.problem(decay, theory, edges)
    return f"{problem}; bins must lie within {valid_bins(decay, theory)}" if problem else None


def parse_observable(name: str, theory: Theory) -> Observable:
    """Return the observable with this `name`, and refuse a bin in which `theory` does not hold."""
    observable = parse_name(name, theory)
    if problem := bin_problem(observable, theory):
        raise InputError(f"{name}: {problem}")
    return observable


def _integrals(observables: Iterable[Observable]) -> list[Integral]:
    return list(dict.fromkeys(replace(i, cp_odd=False) for o in observables for i in o.integrals))


def notes(observables: Iterable[Observable], theory: Theory) -> list[str]:
    """Return what a user should know about how `theory` predicts these `observables`."""
    observables = list(observables)
    with_loops = [i for i in _integrals(observables) if FAMILIES[i.decay.family].loops]
    low_q2: dict[str, dict[str, None]] = {}
    for i in with_loops:
        if (note := FAMILIES[i.decay.family].low_q2_note) and i.bin and i.bin[0] < theory.low_recoil_from:
            low_q2.setdefault(note, {})[str(i.decay)] = None
    found = [f"{', '.join(decays)} at low q²: {note}" for note, decays in low_q2.items()]
    if totals := [str(i.decay) for i in with_loops if i.decay.binned and not i.bin]:
        found.append(
            f"{', '.join(totals)} over all q²: the ψ(2S) is left out, which only in the SM is a large part"
        )
    observed = [o.model_in(theory) for o in observables if isinstance(o, ModelObservable)]
    for model in theory.models:
        bins = [(i.decay, i.bin) for i in with_loops if theory.charm.get(i.decay.transition) is model]
        if bins or model in observed:
            found += model.notes(bins, theory)
    return found


def sources(observables: Sequence[Observable], theory: Theory) -> list[tuple[str, str]]:
    """Return the papers behind the predictions of `observables`, each with what it is used for."""
    uses: dict[str, dict[str, None]] = {}
    for decay in dict.fromkeys(integral.decay for integral in _integrals(observables)):
        family, name = FAMILIES[decay.family], decay.transition
        charm = theory.charm[name].sources if family.loops and name in theory.charm else ()
        kinds = {"formulas": family.sources, "inputs": theory.transitions[name].sources, "charm loop": charm}
        for kind, papers in kinds.items():
            for paper in papers:
                uses.setdefault(paper, {})[f"{kind} of {name if decay.meson else f'{name}->ll'}"] = None
    for observable in (o for o in observables if isinstance(o, ModelObservable)):
        for paper in observable.model_in(theory).sources:
            uses.setdefault(paper, {})[f"formulas of {observable.series}"] = None
    if any(str(o).startswith(FLAVIO) for o in observables):
        for paper in ("arXiv:1810.08132", "arXiv:1804.05033"):
            uses.setdefault(paper, {})["flavio's observables"] = None
    return [(paper, ", ".join(own)) for paper, own in uses.items()]


SMALL = 1e-4
"""The size of the components that stand in no denominator. There P5′ and S5 have the same direction, that of J5."""
STEP = 1e-3

Direction = dict[Hashable, complex]
"""An observable's slope by each independent component of each decay, as a unit vector."""


def _generic(key: object) -> complex:
    """A number with no special relation to others. Being complex, it lies in the domain of every root."""
    return complex(*np.random.default_rng(crc32(repr(key).encode())).uniform(0.5, 1.5, 2))


def _parts(integral: Integral, component: str) -> Mapping[str, float]:
    """The independent components that add up to this one, with their factors."""
    return FAMILIES[integral.decay.family].sums.get(component, {component: 1.0})


def _value(formula: Formula, arguments: Iterable[Mapping[str, Number]]) -> Array:
    return formula.value(*(Integrals(variant=Variant(), **components) for components in arguments))


@cache
def _denominators(name: str) -> set[str]:
    """The components of a family without which some formula is infinite."""
    found = set[str]()
    for formula in FAMILIES[name].formulas.values():
        for component in (reads := formula.reads())[0]:
            arguments = [{c: np.complex128(_generic(c) * (c != component)) for c in own} for own in reads]
            with np.errstate(all="ignore"):
                value = _value(formula, arguments)
            found |= set() if np.isfinite(value) else {component}
    return found


@cache
def direction(observable: Observable) -> Direction:
    """Return the direction of `observable`, whatever its bin. It shows which observables follow from others."""
    if not isinstance(observable, DecayObservable):
        return {observable.series: 1}
    reads = list(zip(observable.integrals, observable.formula.reads(), strict=True))
    point, weights = {}, {}
    for integral, components in reads:
        family = FAMILIES[integral.decay.family]
        for part in (part for component in components for part in _parts(integral, component)):
            is_large = not integral.cp_odd and part in _denominators(integral.decay.family)
            key = integral.decay, integral.cp_odd, part
            point[key] = _generic(key) * (1 if is_large else SMALL)
            weights[key] = SMALL if part in family.suppressed else 1

    # A column for a step up in each part, and one for a step down.
    steps = 1 + STEP * np.hstack([np.eye(len(point)), -np.eye(len(point))])
    values = {key: x * row for (key, x), row in zip(point.items(), steps, strict=True)}
    arguments = [
        {c: sum(f * values[i.decay, i.cp_odd, part] for part, f in _parts(i, c).items()) for c in components}
        for i, components in reads
    ]
    up, down = _value(observable.formula, arguments).reshape(2, -1)
    slopes = (up - down) / np.array(list(point.values())) * list(weights.values())
    return dict(zip(point, slopes / np.linalg.norm(slopes), strict=True))
