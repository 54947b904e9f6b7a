"""Read a theory file: its decays, models, Wilson coefficients, nuisance priors and fixed inputs."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from importlib import import_module
from inspect import isroutine
from pathlib import Path
from pkgutil import iter_modules
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field
from pydantic_core import to_jsonable_python

from bfit.arrays import Array
from bfit.errors import InputError, at, error_at, find_name, known_name
from bfit.parsing import shipped
from bfit.parsing.document import Entries, Place, read_document
from bfit.parsing.extends import Source, read_config
from bfit.parsing.priors import CorrelationEntry, TheoryParameter, read_correlations
from bfit.parsing.schema import (
    Interval,
    Names,
    Positive,
    Real,
    Section,
    WithoutNulls,
    place_of,
    proper_keys,
    validate,
)
from bfit.physics import operators
from bfit.physics.decays.decay import Decay, Inclusive, Transition, reduced
from bfit.physics.models import (
    CharmModel,
    FormFactorModel,
    Model,
    ModelParameter,
    ObservableModel,
    PlainObservable,
)
from bfit.physics.observables import ModelObservable, Observable
from bfit.physics.operators import OPERATORS
from bfit.physics.registry import KINDS, decays_of
from bfit.physics.theory import FOUR_QUARK, MASS_LIMITS, Theory, Variant
from bfit.runtime.user_function import UserFunction, may_run, without_running
from bfit.runtime.user_module import describe

DECAY_MODELS = ("form_factors", "charm")
BASES = {"form_factors": FormFactorModel, "charm": CharmModel, "sectors": ObservableModel}
"""The base class of each kind of model, by the package that holds the shipped ones."""
_MEMBERS: dict[str, type] = dict.fromkeys(("parameters", "inputs", "sources", "families"), Collection)
_MEMBERS |= dict.fromkeys(("observables", "coefficients", "neglects", "holds_for"), Mapping)
_OWN_NAME = re.compile(r"[A-Za-z][\w*+/()\[\],.>-]*", re.ASCII)
_CLASS = re.compile(r".+\.py\s*:\s*\w+")


class DecayEntry(Section):
    """One entry of `decays`, as the file has it."""

    family: str
    """One of `vector`, `pseudoscalar`, `baryon`, `leptonic` and `inclusive`, or for the thesis `soft_vector` and
    `soft_pseudoscalar`."""
    finals: Annotated[Names, Field(min_length=1)]
    """The final states, from `mumu`, `ee`, `tautau`, `gamma` and `nunu`. The entry's name and a final state make a
    decay, such as `Bs->phimumu`."""
    parent: str | None = None
    """The decaying hadron. `Bs` reads the inputs `M_Bs` and `tau_Bs`."""
    daughter: str | None = None
    """The hadron that it decays to. `phi` reads the input `M_phi`."""
    spectator: Literal["u", "d", "s"] | None = None
    """The spectator quark. Its terms read the inputs `f_phi_perp`, `a1_phi_par` and so on, which are named after
    the meson in the entry's name."""
    decay_constant: str = "f_B"
    """The name of the parent's decay constant: an input, or for a leptonic decay a nuisance parameter."""
    mixing: str | None = None
    """The name of the input y = ΔΓ/2Γ. With it, the decay is untagged and integrated over time."""
    quark: Literal["s", "d"] = "s"
    """For a leptonic decay, the quark that the b turns into."""
    quark_mass_ratio: Real = 0.0
    """For a leptonic decay, the mass of that quark over m_b."""
    asymmetry: str | None = None
    """For a baryon, the name of the nuisance parameter α of its own decay."""
    inclusive: Inclusive | None = None
    """The quadratic forms of an inclusive decay. `B->Xs` in `current` shows the format."""
    sources: Names = []
    """Papers for the report's list of what to cite."""
    form_factors: Any = None
    """The model of its form factors: a name, a `file.py:Class`, or a mapping with that under `model` and [its
    options](#form-factors). A config's `models` overrides it."""
    charm: Any = None
    """[The model of its charm loop](../methods/charm.md), written in the same way."""

    def transition(self, name: str) -> Transition:
        """Return it as the transition `name`, and refuse keys that do not suit its family."""
        kind = KINDS[known_name(self.family, KINDS, "family")]
        if missing := [key for key in kind.keys if getattr(self, key) is None]:
            raise InputError(f"the key '{missing[0]}' is missing; the family {kind.name} needs it")
        optional = {key for other in KINDS.values() for key in other.keys}
        if idle := self.given(*sorted(optional - set(kind.keys))):
            raise InputError(f"the family {kind.name} has no use for the key '{idle[0]}'")
        if ("->" in name) != ("->" in kind.example) or set("()[]/ ") & set(name):
            raise InputError(f"a decay of the family {kind.name} is named like {kind.example}")
        for key in (key for rate in (self.inclusive.rates if self.inclusive else ()) for key in rate.terms):
            if key != "1" and not (1 <= len(key.split()) <= 2 and set(key.split()) <= OPERATORS.keys()):
                raise InputError(f"the term '{key}' is not 1, one of {', '.join(OPERATORS)}, or two of them")
        plain = {key: value for key, value in self if key not in ("family", *DECAY_MODELS)}
        plain.update(finals=tuple(self.finals), sources=tuple(self.sources))
        return Transition(name, kind, **plain)


class NotRunError(Exception):
    """A theory could not be read, since that would run a user's file and `without_running` forbids it."""


@contextmanager
def _running(code: UserFunction, place: Place) -> Iterator[None]:
    """Enter the surroundings of a user's file, and turn what its code raises into one message."""
    try:
        with code.module, at(f"{place}: {code}"):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise error_at(place, f"{code} raised {describe(error, code.file)}") from None


class UserModel:
    """Stands in for the model whose class `code` names, built for these `transitions` and `options`.

    It runs the model's members in the surroundings of the user's file. Each process builds the model anew.
    """

    def __init__(self, code: UserFunction, transitions: list[Transition], options: Entries) -> None:
        self.code, self._transitions, self._options = code, transitions, options
        self.name, self.digest = f"{code.file.name}:{code.name}", code.digest
        model = code.module.members[code.name]
        with _running(code, options.place):
            self._model = model(transitions, validate(model.Options, options, options.place))
            for member, kind in _MEMBERS.items():
                value = getattr(self._model, member)
                if isinstance(value, str) or not isinstance(value, kind):
                    raise InputError(f"`{member}` must be a {'dict' if kind is Mapping else 'list'}")

    def __reduce__(self) -> tuple[Any, ...]:
        return UserModel, (self.code, self._transitions, self._options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        running = _running(self.code, self._options.place)
        value = running(getattr)(self._model, name)
        return vars(self).setdefault(name, running(value) if isroutine(value) else value)


class ModelChoice:
    """Reads an `entry` like `polynomial`, `{model: polynomial, correlation: 0}` or `file.py:Class`.

    `package` is a key of `BASES`. `files` collects the users' files, so that each is imported once.
    """

    def __init__(self, package: str, files: dict[Path, UserFunction], entry: Any, place: Place) -> None:
        self.place, self.options = place, Entries(place)
        self.code: UserFunction | None = None
        if isinstance(entry, Entries) and (key := find_name("model", entry)):
            for name in entry.keys() - {key}:
                self.options.put(name, entry[name], entry.places[name])
            entry = entry[key]
        with at(place):
            if not isinstance(entry, str):
                raise InputError("expected the name of a model, or its options beside `model: NAME`")
            if (".py" in entry or ":" in entry) and not _CLASS.fullmatch(entry):
                raise InputError(f"expected file.py:Class, not '{entry}'")
            if ":" in entry:
                self.code = _user_class(entry, place.file.parent, BASES[package], files)
                self.name, self.model = str(self.code), self.code.module.members[self.code.name]
            else:
                modules = iter_modules(import_module(f"bfit.physics.{package}").__path__)
                names = sorted(module.name for module in modules if module.name[0] != "_")
                self.name = known_name(entry, [*names, "file.py:Class"], "model")
                self.model = import_module(f"bfit.physics.{package}.{self.name}").MODEL

    def with_defaults(self, other: "ModelChoice") -> "ModelChoice":
        """Return it with its options on top of those of `other`, if that is a choice of the same model."""
        keys, merged = list(getattr(self.model.Options, "__dataclass_fields__", ())), copy(self)
        merged.options = Entries(self.place)
        for choice in (other, self) if other.model is self.model else (self,):
            if choice.options and not keys:
                raise error_at(choice.place, f"the model {self.name} has no options")
            for name, value in proper_keys(choice.options, keys).items():
                merged.options.put(name, value, place_of(choice.options, choice.place, name))
        return merged

    def checked_options(self) -> Any:
        """Return its options as an instance of the model's `Options`."""
        with _running(self.code, self.place) if self.code else at(self.place):
            return validate(self.model.Options, self.options, self.place)

    def build(self, transitions: list[Transition]) -> Any:
        """Return the model for these `transitions`."""
        if self.code:
            return UserModel(self.code, transitions, self.options)
        with at(self.place):
            return self.model(transitions, self.checked_options())


def _user_class(reference: str, folder: Path, base: type, files: dict[Path, UserFunction]) -> UserFunction:
    with without_running():
        named = UserFunction.read(reference, folder, ())
    if not may_run():
        raise NotRunError(f"that would run {named.file}")
    code = files.setdefault(named.file, named.packed(named.local_modules()))
    members = code.module.members
    if not (classes := [n for n, c in members.items() if isinstance(c, type) and base in c.__mro__[1:]]):
        raise InputError(f"{code.file} defines no subclass of {base.__name__}")
    return replace(code, name=known_name(named.name, classes, f"{base.__name__} in {code.file.name},"))


def _overrides(
    choose: Callable[..., ModelChoice], entry: Any, place: Place, transitions: list[Transition]
) -> dict[str, ModelChoice]:
    """One model for all the decays that it can describe, or one for each decay that is named."""
    if not isinstance(entry, Entries) or find_name("model", entry):
        choice = choose(entry, place)
        if not (chosen := {t.name: choice for t in transitions if t.family in choice.model.families}):
            raise InputError(f"no decay belongs to the `families` of the model {choice.name}")
        return chosen
    groups = defaultdict(list)
    for t in transitions:
        parent = t.name.partition("->")[0]
        for name in {t.name, t.name.replace(parent, parent.rstrip("0+"), 1)}:
            groups[name].append(t.name)
    chosen = {}
    # A decay with its charge counts for more than one without.
    for key in sorted(entry, key=lambda key: any(charge in key for charge in "0+")):
        with at(entry.places[key]):
            found = next((n for n in sorted(groups) if reduced(n) == reduced(key)), None)
            names = groups[found or known_name(key, [*sorted(groups), "model"], "decay")]
        if entry[key] is not None:
            chosen |= dict.fromkeys(names, choose(entry[key], entry.places[key]))
    return chosen


def build_models(
    transitions: dict[str, Transition], document: Entries, models: Any, place: Place
) -> dict[str, dict[str, Any]]:
    """Return the models of a theory's `document` by kind, and by transition or by their key in `observables`.

    `models` is the config's section that overrides them, and `place` where it stands.
    """
    with at(place):
        if not isinstance(models, Entries | None):
            raise InputError("expected lines such as `charm: polynomial`")
    given, built = proper_keys(models, DECAY_MODELS) or {}, dict[str, dict[str, Any]]()
    decays, files = _section(document, "decays"), dict[Path, UserFunction]()
    for kind in DECAY_MODELS:
        choose = partial(ModelChoice, kind, files)
        own = {
            name: choose(decays[name][key], decays[name].places[key])
            for name in transitions
            if (key := find_name(kind, decays[name])) and decays[name][key] is not None
        }
        chosen = own.copy()
        if kind in given:
            with at(where := place_of(models, place, kind)):
                if not own:
                    raise InputError(f"this theory has no models of {kind}; the theory `current` has")
                chosen |= _overrides(choose, given[kind], where, [transitions[name] for name in own])
        groups, built[kind] = defaultdict(list), {}
        for name, choice in chosen.items():
            if transitions[name].family not in choice.model.families:
                raise error_at(choice.place, f"the model {choice.name} cannot describe {name}")
            chosen[name] = choice.with_defaults(own[name])
            groups[choice.model, repr(chosen[name].checked_options())].append(name)
        for names in groups.values():
            built[kind] |= dict.fromkeys(names, chosen[names[0]].build([transitions[name] for name in names]))
    section = _section(document, "observables")
    plain = {key: ModelChoice("sectors", files, e, section.places[key]) for key, e in section.items() if e}
    return built | {"observables": {key: c.with_defaults(c).build([]) for key, c in plain.items()}}


TWO_LOOP_CHARM = shipped.DATA / "two-loop-charm.yaml"
SECTIONS = ("coefficients", "nuisances", "inputs")


class TheoryFile(Section):
    """The keys of a theory file. The manual's page on them is made from their docstrings."""

    notice: str | None = None
    """A sentence that every run prints."""
    scale: Positive
    """The scale μ in GeV at which `coefficients` and `C1` to `C6` hold. The input `mu` must equal it."""
    operators: Names
    """The operators whose coefficients have shifts."""
    flavours: Names
    """The flavours for which they have shifts."""
    large_recoil: Interval
    """The range of low q², in GeV²."""
    trusted_up_to: Positive
    """The q² above which a bin in that range gets a note."""
    low_recoil_from: Positive
    """The start of high q²."""
    ratios_from: Positive | None = None
    """The start of high q² for ratios of lepton flavours, if it differs."""
    resonances: Annotated[dict[str, Names | None], WithoutNulls] = {}
    """The light vector mesons of each pseudoscalar. `{K: [rho]}` reads `M_rho`, `Gamma_rho`, `res_K_rho` and
    `res_K_rho_im`, and `null` removes them."""
    variant: Annotated[Variant, BeforeValidator(lambda data: proper_keys(data, vars(Variant())))] = Variant()
    """Switches for the [errors of the 2012 program](../methods/physics.md#the-two-thesis-theories), which the
    thesis' families read. `thesis-2012` sets them all."""
    decays: dict[str, DecayEntry | None]
    """[The decays](#decays) by name. `null` removes one."""
    observables: dict[str, Any] = {}
    """Models of [plain observables](../guide/extending.md#a-plain-observable), each under a key of your choice.
    `null` removes one."""
    coefficients: dict[str, TheoryParameter]
    """The SM's Wilson coefficients, from which shifts are counted."""
    nuisances: dict[str, TheoryParameter]
    """The priors of the nuisance parameters. `sm_C9` and `qed_…` are optional."""
    inputs: dict[str, TheoryParameter]
    """The numbers that a config can set, but not fit."""
    correlations: Any = None
    """Sets of correlated nuisance parameters, each with `parameters` and `matrix`. A mapping, as in `current`,
    merges set by set, and a list is replaced whole."""


class _Inputs(dict[str, float]):
    def __missing__(self, name: str) -> float:
        raise InputError(f"the theory's formulas need the input {name}, which its file lacks")


@dataclass(frozen=True)
class TheorySet:
    """A theory file that has been read and checked, with its models built."""

    name: str
    """The shipped name, or the path of a user's file."""
    content: TheoryFile
    """With the parameters of the models among its nuisances."""
    files: list[Path]
    transitions: dict[str, Transition]
    decays: dict[str, Decay]
    models: dict[str, dict[str, Any]]
    correlations: list[CorrelationEntry]
    replaced: dict[str, list[Any]]
    """The entries that its nuisance parameters had in the files that it extends."""
    own: Mapping[str, Observable] = field(default_factory=dict)
    """The observables that a config defines."""
    foreign: Mapping[str, str] = field(default_factory=dict)
    """The labels of Wilson coefficients that only flavio's observables read."""

    def with_nuisances(self, more: Mapping[str, TheoryParameter]) -> "TheorySet":
        """Return it with `more` nuisance parameters."""
        content = self.content.model_copy(update={"nuisances": {**self.nuisances, **more}})
        return replace(self, content=content)

    @cached_property
    def all_models(self) -> list[Any]:
        """Return its models of every kind, each once."""
        return list(dict.fromkeys(model for kind in self.models.values() for model in kind.values()))

    @property
    def user_code(self) -> list[UserFunction]:
        """Return the classes of its models that come from users' files."""
        return [model.code for model in self.all_models if isinstance(model, UserModel)]

    def resolved_models(self) -> dict[str, Any]:
        """Return the section `models` that gives these models of the decays from any folder."""

        def entry(model: Any) -> dict[str, Any]:
            own = isinstance(model, UserModel)
            return {"model": str(model.code) if own else model.name} | to_jsonable_python(model.options)

        return {kind: {name: entry(m) for name, m in self.models[kind].items()} for kind in DECAY_MODELS}

    @cached_property
    def shifts(self) -> dict[str, TheoryParameter]:
        """Return the coefficients that vanish in the SM: the shifts of the operators, and the models' own."""
        zero = TheoryParameter(value=0, source="Standard Model")
        shifts = operators.shifts(self.content.operators, self.content.flavours)
        shifts |= {name: ("for flavio's observables", label) for name, label in self.foreign.items()}
        for model in self.all_models:
            shifts |= {
                name: (f"of the model {model.name}", label) for name, label in model.coefficients.items()
            }
        return {
            name: zero.model_copy(update={"meaning": meaning, "label": f"${label}$"})
            for name, (meaning, label) in shifts.items()
        }

    @property
    def nuisances(self) -> dict[str, TheoryParameter]:
        """Return the entries of its nuisance parameters, with those of its models."""
        return self.content.nuisances

    @cached_property
    def parameters(self) -> dict[str, TheoryParameter]:
        """Return the entries of all its coefficients, shifts, nuisance parameters and inputs."""
        return self.content.coefficients | self.shifts | self.nuisances | self.content.inputs

    @cached_property
    def labels(self) -> dict[str, str]:
        """Return the labels of its parameters and plain observables, with mathematics between dollars."""
        whole = {name: f"${label}$" for name, label in operators.coefficient_labels().items()}
        plain = {
            n: f"${o.label}$" for model in self.all_models for n, o in model.observables.items() if o.label
        }
        return plain | {
            name: label
            for name, entry in self.parameters.items()
            if (label := entry.label or whole.get(name))
        }

    @cached_property
    def defaults(self) -> dict[str, float]:
        """Return the central value of each of its `parameters`."""
        return {name: entry.central() for name, entry in self.parameters.items()}

    @property
    def standard_model(self) -> dict[str, float]:
        """Return the SM's value of each coefficient and shift."""
        return {name: self.defaults[name] for name in self.content.coefficients | self.shifts}

    def theory(self, values: Mapping[str, float] | None = None) -> Theory:
        """Return the theory with these `values` for its fixed inputs."""
        content, values = self.content, values or self.defaults
        return Theory(
            inputs=_Inputs({name: values[name] for name in content.inputs}),
            defaults=self.defaults,
            standard_model=self.standard_model,
            scale=content.scale,
            transitions=self.transitions,
            decays=self.decays,
            form_factors=self.models["form_factors"],
            charm=self.models["charm"],
            observable_models=self.models["observables"],
            variant=content.variant,
            two_loop_charm=_two_loop_charm(),
            large_recoil=content.large_recoil,
            trusted_up_to=content.trusted_up_to,
            low_recoil_from=content.low_recoil_from,
            ratios_from=content.ratios_from or content.low_recoil_from,
            resonances={hadron: names or () for hadron, names in content.resonances.items()},
            own=self.own,
        )


@cache
def _two_loop_charm() -> dict[str, Array]:
    return {name: np.array(rows, dtype=float) for name, rows in read_document(TWO_LOOP_CHARM).items()}


def _locate(name: str, folder: Path) -> Source:
    """A shipped theory or else a path from `folder`."""
    path, known = folder / Path(name).expanduser(), shipped.names(shipped.THEORIES)
    if not find_name(name, known) and path.is_file():
        return Source(path)
    if find_name(name.removesuffix(".yaml"), known) or path.suffix.lower() not in (".yaml", ".yml"):
        file = shipped.find(shipped.THEORIES, name.removesuffix(".yaml"), "theory")
        return Source(file, file.stem)
    raise InputError(f"the file {path} does not exist")


def load_theory(
    name: str, folder: Path = Path(), models: Any = None, place: Place | None = None
) -> TheorySet:
    """Return the shipped theory `name`, or the one at that path from `folder`.

    `models` is that section of a config as it was read, and `place` where it stands.
    """
    source = _locate(name, folder)
    merged = read_config(source.file, find=_locate)
    document, files = merged.entries, list(merged.files)
    content = validate(TheoryFile, document, Place(source.file))
    transitions, decays = dict[str, Transition](), dict[str, Decay]()
    for key, entry in content.decays.items():
        with at(place_of(document, document.place, "decays", key)):
            if entry:
                transitions[key] = entry.transition(key)
                decays |= {str(decay): decay for decay in decays_of(transitions[key])}
    built = build_models(transitions, document, models, place or document.place)
    used = list(dict.fromkeys(model for kind in built.values() for model in kind.values()))
    _check_models(content, used)
    _check_names(content, document, list(transitions.values()), used)
    nuisances = dict(content.nuisances)
    for model in used:
        for parameter in model.parameters:
            in_file = nuisances.get(parameter.name)
            nuisances[parameter.name] = _declared(parameter, model, in_file, source.file)
    for key, model in built["form_factors"].items():
        papers = [*transitions[key].sources, *model.sources]
        papers += [nuisances[p.name].source for p in model.parameters]
        transitions[key] = replace(transitions[key], sources=tuple(dict.fromkeys(filter(None, papers))))
    correlations = read_correlations(
        CorrelationEntry, content.correlations, place_of(document, document.place, "correlations"), files
    )
    own = [model.code for model in used if isinstance(model, UserModel)]
    return TheorySet(
        source.shipped_name or str(source.file.resolve()),
        content.model_copy(update={"nuisances": nuisances}),
        [*files, *(path for code in own for path in code.source_files()), TWO_LOOP_CHARM],
        transitions,
        decays,
        built,
        [entry for entry, _ in correlations],
        _section(document, "nuisances").replaced,
    )


def _section(document: Entries, name: str) -> Entries:
    return document.get(find_name(name, document) or name) or Entries(document.place)


def _declared(
    parameter: ModelParameter, model: Model, in_file: TheoryParameter | None, file: Path
) -> TheoryParameter:
    """What the file says of a model's parameter counts for more than what the model says."""
    facts: dict[str, Any] = {
        "label": f"${parameter.label}$",
        "meaning": parameter.meaning,
        "source": parameter.source,
        "group": model.group,
    }
    facts |= {} if parameter.nuisance else {"nuisance": False}
    if in_file:
        return in_file.model_copy(
            update={k: v for k, v in facts.items() if k not in in_file.model_fields_set}
        )
    facts |= {"periodic": True} if parameter.periodic else {}
    place = Place(file, key=f"the parameter {parameter.name} of the model {model.name}")
    return validate(TheoryParameter, {**(parameter.prior or {}), **facts}, place)


def _check_models(content: TheoryFile, models: list[Model]) -> None:
    """Refuse a name to which a model gives a second meaning, since one of the two would be lost."""
    taken = {*content.coefficients, *content.inputs, *operators.shifts(content.operators, content.flavours)}
    coefficients, priors = {name for model in models for name in model.coefficients}, dict[str, Any]()
    for model in models:
        twice = [name for name in model.coefficients if name in taken or name in content.nuisances]
        for p in model.parameters:
            differs = p.name not in content.nuisances and priors.setdefault(p.name, p.prior) != p.prior
            twice += [p.name] * (differs or p.name in taken or p.name in coefficients)
        if twice:
            raise InputError(
                f"the model {model.name} declares {twice[0]}, which has another meaning or prior"
            )
        for name, about in model.observables.items():
            proper = isinstance(about, PlainObservable) and _OWN_NAME.fullmatch(name) and name not in taken
            if not proper or str(ModelObservable.of(name, model)) != name:
                cause = "must be a PlainObservable, with a name of its own like X, X(Bs) or X(B->K)[1.1,6]"
                raise InputError(f"'{name}' of the model {model.name} {cause}")


def _check_names(
    content: TheoryFile, document: Entries, transitions: list[Transition], models: list[Model]
) -> None:
    """Refuse what the decays need and the file lacks, and in a user's file what nothing would read."""
    place = partial(place_of, document, document.place)
    for key, known in (("operators", operators.OPERATORS), ("flavours", operators.FLAVOURS)):
        with at(place(key)):
            for name in getattr(content, key):
                if name not in known:
                    raise InputError(f"unknown entry '{name}'; choose from {', '.join(filter(None, known))}")
    if content.large_recoil[1] >= min(content.low_recoil_from, content.ratios_from or np.inf):
        raise error_at(place("large_recoil"), "it must end below low_recoil_from and ratios_from")
    for transition in transitions:
        if transition.hadron in content.resonances and not transition.kind.resonances:
            where = place("resonances", transition.hadron)
            raise error_at(where, f"the family {transition.family} has no resonances")
    resonances = [(hadron, name) for hadron, names in content.resonances.items() for name in names or ()]
    declared = [parameter for model in models for parameter in model.parameters]
    needed = {
        "coefficients": ["C7", "C9", "C10", *(["C8"] if "C8" in content.operators else [])],
        "nuisances": [*MASS_LIMITS, *(name for t in transitions for name in t.parameters)]
        + [parameter.name for parameter in declared if parameter.prior is None]
        + [f"res_{hadron}_{name}{part}" for hadron, name in resonances for part in ("", "_im")],
        "inputs": [
            "mu",
            *FOUR_QUARK,
            *(f"{quantity}_{name}" for _, name in resonances for quantity in ("M", "Gamma")),
            *(name for t in transitions for name in t.inputs),
            *(name for model in models for name in model.inputs),
        ],
    }
    allowed = {
        "coefficients": operators.coefficient_labels(),
        "nuisances": [p.name for p in declared] + [d.qed_error for t in transitions for d in decays_of(t)],
        "inputs": [],
    }
    shipped_like = "current" if any(model.families for model in models) else "thesis-corrected"
    seen: dict[str, str] = {}
    for key in SECTIONS:
        entries, section = getattr(content, key), _section(document, key)
        if missing := [name for name in needed[key] if name not in entries]:
            raise error_at(place(key), f"the decays or models need {missing[0]}, which is missing")
        for name, entry in entries.items():
            with at(where := section.places[name]):
                if seen.setdefault(name, key) != key:
                    raise InputError(f"{name} is among the {seen[name]} too")
                if entry.formula or (key != "nuisances" and entry.value is None):
                    raise InputError("expected a number" + " or a prior" * (key == "nuisances"))
                if not where.file.resolve().is_relative_to(shipped.DATA):
                    _check_own(name, key, entry, [*needed[key], *allowed[key]], shipped_like)


def _check_own(name: str, section: str, entry: TheoryParameter, names: list[str], theory: str) -> None:
    like = getattr(_shipped(theory), section)
    if (proper := known_name(name, [*names, *like], section.removesuffix("s"))) != name:
        raise InputError(f"write it as {proper}")
    if section == "inputs" and entry.central() <= 0 and name in like and not like[name].signed:
        raise InputError(f"{name} must be positive")


@cache
def _shipped(name: str) -> TheoryFile:
    return load_theory(name).content
