"""A theory's `decays`, and the models that it or a config's `models` chooses for them."""

from collections import defaultdict
from dataclasses import fields
from typing import Annotated, Any, Literal

from pydantic import Field

from bfit.config.document import Entries, Place
from bfit.config.schema import Interval, Names, Real, Section, place_of, proper_keys, validate
from bfit.errors import InputError, at, find_name, known_name
from bfit.physics.decays.decay import Inclusive, InclusiveRate, Transition
from bfit.physics.decays.spelling import reduced
from bfit.physics.families import NEEDS, TRANSITIONS
from bfit.physics.models import Model, model_class, model_names
from bfit.physics.operators import OPERATORS

KINDS = ("form_factors", "charm")


class RateEntry(Section):
    final: str
    bin: Interval | None = None
    unit: Real
    error: str
    relative: Real = 0.0
    absolute: Real = 0.0
    terms: dict[str, Real]


class InclusiveEntry(Section):
    reference: dict[str, Real]
    holds_for: dict[str, tuple[Real, Real]] = {}
    rates: list[RateEntry]

    def plain(self) -> Inclusive:
        for key in (key for rate in self.rates for key in rate.terms if key != "1"):
            if not (1 <= len(key.split()) <= 2 and set(key.split()) <= OPERATORS.keys()):
                raise InputError(f"the term '{key}' is not 1, one of {', '.join(OPERATORS)}, or two of them")
        rates = tuple(InclusiveRate(**rate.model_dump()) for rate in self.rates)
        return Inclusive(self.reference, self.holds_for, rates)


class DecayEntry(Section):
    """decays.decay.Transition explains the keys."""

    family: str
    finals: Annotated[Names, Field(min_length=1)]
    parent: str | None = None
    daughter: str | None = None
    spectator: Literal["u", "d", "s"] | None = None
    decay_constant: str = "f_B"
    mixing: str | None = None
    quark: Literal["s", "d"] = "s"
    quark_mass_ratio: Real = 0.0
    asymmetry: str | None = None
    inclusive: InclusiveEntry | None = None
    sources: Names = []
    form_factors: Any = None
    charm: Any = None

    def transition(self, name: str) -> Transition:
        family = known_name(self.family, TRANSITIONS, "family")
        if missing := [key for key in NEEDS[family] if getattr(self, key) is None]:
            raise InputError(f"the key '{missing[0]}' is missing; the family {family} needs it")
        optional = {key for keys in NEEDS.values() for key in keys}
        if idle := sorted(key for key in optional - set(NEEDS[family]) if getattr(self, key) is not None):
            raise InputError(f"the family {family} has no use for the key '{idle[0]}'")
        if ("->" in name) == (family == "leptonic") or set("()[]/ ") & set(name):
            raise InputError("a decay is named like B0->K*, or like Bs if it is leptonic")
        plain = self.model_dump(exclude={"family", "finals", "sources", "inclusive", *KINDS})
        inclusive = self.inclusive.plain() if self.inclusive else None
        return Transition(
            name, family, tuple(self.finals), sources=tuple(self.sources), inclusive=inclusive, **plain
        )


class Choice:
    """A model's name and options: `polynomial`, or `{model: polynomial, correlation: 0}`."""

    def __init__(self, kind: str, entry: Any, place: Place) -> None:
        self.place, self.options = place, Entries(place)
        with at(place):
            if isinstance(entry, Entries) and (key := find_name("model", entry)):
                for name in entry.keys() - {key}:
                    self.options.put(name, entry[name], entry.places[name])
                entry = entry[key]
            if not isinstance(entry, str):
                raise InputError("expected the name of a model, or its options beside `model: NAME`")
            self.name = known_name(entry, model_names(kind), "model")
        self.model = model_class(kind, self.name)

    def with_defaults(self, other: "Choice") -> tuple[type[Model], Any]:
        """The model, and its options on top of those of another choice of the same model."""
        keys, options = [field.name for field in fields(self.model.Options)], Entries(self.place)
        for choice in (other, self) if other.model is self.model else (self,):
            with at(choice.place):
                if choice.options and not keys:
                    raise InputError(f"the model {self.name} has no options")
            for name, value in proper_keys(choice.options, keys).items():
                options.put(name, value, place_of(choice.options, choice.place, name))
        return self.model, validate(self.model.Options, options, self.place)


def _overrides(kind: str, entry: Any, place: Place, transitions: list[Transition]) -> dict[str, Choice]:
    """One model for all the decays that it can describe, or one for each decay that is named."""
    if not isinstance(entry, Entries) or find_name("model", entry):
        choice = Choice(kind, entry, place)
        return {t.name: choice for t in transitions if t.family in choice.model.families}
    groups = defaultdict(list)
    for t in transitions:
        parent = t.name.partition("->")[0]
        for name in {t.name, t.name.replace(parent, parent.rstrip("0+"), 1)}:
            groups[name].append(t.name)
    chosen: dict[str, Choice] = {}
    # A decay with its charge counts for more than one without.
    for key in sorted(entry, key=lambda key: any(charge in key for charge in "0+")):
        with at(entry.places[key]):
            found = next((n for n in sorted(groups) if reduced(n) == reduced(key)), None)
            names = groups[found or known_name(key, [*sorted(groups), "model"], "decay")]
        if entry[key] is not None:
            chosen |= dict.fromkeys(names, Choice(kind, entry[key], entry.places[key]))
    return chosen


def build_models(
    transitions: dict[str, Transition], decays: Entries, models: Any, place: Place
) -> dict[str, dict[str, Model]]:
    """For each kind of model and each transition. `decays` is the theory's section and `models` the config's."""
    with at(place):
        if not isinstance(models, Entries | None):
            raise InputError("expected lines such as `charm: polynomial`")
    given, built = proper_keys(models, KINDS) or {}, dict[str, dict[str, Model]]()
    for kind in KINDS:
        own = {
            name: Choice(kind, decays[name][key], decays[name].places[key])
            for name in transitions
            if (key := find_name(kind, decays[name])) and decays[name][key] is not None
        }
        chosen = own.copy()
        if kind in given:
            with at(where := place_of(models, place, kind)):
                if not own:
                    raise InputError(f"this theory has no models of {kind}; the theory `current` has")
                chosen |= _overrides(kind, given[kind], where, [transitions[name] for name in own])
        groups = defaultdict(list)
        for name, choice in chosen.items():
            with at(choice.place):
                if transitions[name].family not in choice.model.families:
                    raise InputError(f"the model {choice.name} cannot describe {name}")
            groups[choice.with_defaults(own[name])].append(name)
        built[kind] = {}
        for (model, options), names in groups.items():
            with at(chosen[names[0]].place):
                built[kind] |= dict.fromkeys(names, model([transitions[name] for name in names], options))
    return built
