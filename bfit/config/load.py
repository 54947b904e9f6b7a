"""Read a config and all that it names, and check what can be checked without computing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from bfit.config.checked import Config
from bfit.config.definitions import Definitions
from bfit.config.derived import Rule, in_order
from bfit.config.flavio import FILE, FlavioReader
from bfit.config.own_observables import DefinitionReader, declared
from bfit.config.parameters import Parameter, Parameters, resolve_correlations, resolve_parameters
from bfit.config.rules import (
    allowed_points,
    centrals,
    check_own_names,
    coefficient_map,
    default_inputs,
    formulas,
    matching,
    refuse_missed_shifts,
    with_derived_centrals,
)
from bfit.config.sections import MEASURED, ConfigFile, ObservableEntry
from bfit.errors import InputError, at, error_at, find_name, fold, known_name, listed
from bfit.measurements.double_counting import refuse_double_counting
from bfit.measurements.measurement import Measurement, observables_of
from bfit.measurements.normalisations import nuisances
from bfit.measurements.reader import check_bins, read_measurements
from bfit.parsing import shipped
from bfit.parsing.document import ORIGIN, Items, Place, PythonCallable, as_nodes, read_bytes
from bfit.parsing.extends import ConfigDocument, Source, extended, locate, read_config
from bfit.parsing.priors import JointEntry, read_correlations
from bfit.parsing.schema import place_of, validate
from bfit.physics.eft.running import CONSTANTS
from bfit.physics.eft.shift_map import ShiftMap
from bfit.physics.eft.wcxf import WcxfPoint, read_point
from bfit.physics.flavio.names import FlavioObservable
from bfit.physics.neglected import NeglectedOperators, moves, omissions, scalar_parameters
from bfit.physics.observables import FLAVIO, Observable, notes, parse_observable
from bfit.physics.theory import Theory
from bfit.physics.theory_files import TheorySet, load_theory
from bfit.reference_priors.section import Reference, read_reference
from bfit.runtime.user_function import UserFunction, may_run
from bfit.stats.priors import Correlation


def document_of(config: str | PathLike[str] | Mapping[str, Any]) -> tuple[ConfigDocument, Source]:
    """Return the entries of a path, a shipped name or a dict, with all that it extends, and where they are from."""
    if isinstance(config, Mapping):
        return extended(as_nodes(config, ORIGIN)), Source(ORIGIN)
    source = locate(fspath(config))
    return read_config(source.file), source


def load_config(config: str | PathLike[str] | Mapping[str, Any], seed: int | None = None) -> Config:
    """Read and check a path, a shipped name or a dict. A `seed` replaces the config's."""
    return config_of(*document_of(config), seed)


@dataclass
class TheoryAndData:
    """What configs that differ only in their parameters need to read once. The first of them fills it."""

    theory_set: TheorySet | None = None
    measurements: list[Measurement] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def config_of(
    document: ConfigDocument, source: Source, seed: int | None = None, shared: TheoryAndData | None = None
) -> Config:
    """Return the checked config for a document that has been read from `source`. A `seed` replaces its own."""
    sections = validate(ConfigFile, document.entries, Place(source.file))
    if sections.scan is None:
        sections = sections.with_profiles_of_figures()
    if seed is not None:
        sections = sections.model_copy(update={"seed": seed})
    shared = shared or TheoryAndData()
    if not shared.theory_set:
        first = _ConfigReader(sections, document, source, [], [])
        measurements = first.measurements(loaded := first.theory_set())
        normalisations = nuisances(name for m in measurements for name in m.normalisations)
        shared.theory_set = loaded and loaded.with_nuisances(normalisations)
        shared.measurements, shared.files, shared.notices = measurements, first.files, first.notices
    reader = _ConfigReader(
        sections, document, source, [*document.files, *shared.files], [*document.notices, *shared.notices]
    )

    theory_set, measurements, flavio = shared.theory_set, list(shared.measurements), None
    if theory_set and (flavio := reader.flavio(measurements, theory_set.theory())):
        theory_set = flavio.extended(theory_set)
    parameters, correlations = reader.parameters(theory_set)
    if flavio and sections.wcxf:
        parameters[FILE] = Parameter.fixed(1.0)
    point = reader.point(parameters, theory_set)
    for name, value in point.shifts.items() if point else ():
        parameters[name] = replace(Parameter.fixed(value), place=parameters[name].place)
    rules, coefficients = reader.rules(parameters, correlations, theory_set, point, bool(flavio))
    parameters = with_derived_centrals(parameters, rules, theory_set)
    stated, theory = [name for name, p in parameters.items() if p.place], None
    if theory_set:
        theory = theory_set.theory({name: parameter.central for name, parameter in parameters.items()})
        with at(reader.place("parameters", "mu")):
            theory.check_scale({*stated, *(name for rule in rules for name in rule.outputs)})
        check_bins(measurements, theory)
    depends = reader.depends()
    likelihood = reader.function("likelihood", parameters, stated)
    depends += likelihood.local_modules() if likelihood else []
    reference = reader.reference(parameters, theory, measurements)
    definitions = Definitions()
    if theory_set and theory:
        tables = [flavio.tables(theory_set, parameters, correlations, rules, point)] if flavio else []
        definitions = reader.definitions(theory, parameters, rules, tables)
        depends += [path for function in definitions.functions.values() for path in function.local_modules()]
        read = [name for function in (likelihood, coefficients) if function for name in function.columns]
        read += definitions.inputs() + definitions.in_standard_model().inputs()
        read += reference.names if reference else ()
        with at(reader.place("likelihood", "parameters")):
            refuse_missed_shifts(likelihood.columns if likelihood else (), parameters, rules)
        reader.notices.extend(check_own_names(parameters, theory_set, rules, read))
    config = Config(
        source=source,
        sections=sections,
        document=document,
        parameters=parameters,
        rules=rules,
        correlations=correlations,
        theory_set=theory_set,
        theory=theory,
        measurements=measurements,
        predictions=reader.predictions(theory, measurements),
        coefficients=coefficients,
        likelihood=likelihood,
        likelihood_observables=reader.in_likelihood(theory),
        reference=reference,
        depends=depends,
        files=list(dict.fromkeys(reader.files + depends)),
        notices=reader.notices,
        left_out=reader.left_out,
        seed_overridden=seed is not None,
        definitions=definitions,
        from_wcxf=frozenset([*point.shifts, FILE] if flavio and point else []),
    )
    named = {path for function in config.functions for path in function.module.named_files}
    config.files.extend(sorted(named.difference(map(Path.resolve, config.files))))
    for left_out in reader.left_out:
        left_out.check(config.observables)
    if point and not flavio and not any(moves(name, config.observables) for name in point.coefficients):
        config.notices.append(
            f"none of the coefficients in {point.left_out.origin} moves any of these observables, so the file has no "
            "effect. `bfit list parameters` shows the theory's operators"
        )
    config.notices.extend(_limits_of_theory(config))
    return config


def _limits_of_theory(config: Config) -> list[str]:
    """Notices on bins and coefficients that the formulas serve less well. It refuses those that they do not serve."""
    if not config.theory:
        return []
    scalars = [name for name in scalar_parameters(config.observables) if name in config.parameters]
    allowed = allowed_points(config.parameters, config.correlations, config.rules, scalars)
    with at(config.place("parameters")):
        omitted = omissions(config.theory, config.observables, allowed)
        return notes(config.observables, config.theory) + omitted


@dataclass(frozen=True)
class _ConfigReader:
    """A method for each section. It notes the files that they read, and what the user should be told."""

    sections: ConfigFile
    document: ConfigDocument
    source: Source
    files: list[Path]
    notices: list[str]
    left_out: list[NeglectedOperators] = field(default_factory=list)

    def place(self, *path: str | int) -> Place:
        return place_of(self.document.entries, Place(self.source.file), *path)

    def written(self, key: str) -> Any:
        return self.document.entries.get(find_name(key, self.document.entries) or key)

    @property
    def own(self) -> dict[str, ObservableEntry]:
        return {name: entry for name, entry in self.sections.observables.items() if entry}

    def flavio(self, measurements: list[Measurement], theory: Theory) -> FlavioReader | None:
        """If the config names any of flavio's observables."""
        places = {part: self.place("observables", name) for name, o in theory.own.items() for part in o.parts}
        for text, place in (self.named("predict") | self.named("likelihood")).items():
            if fold(text).startswith(FLAVIO):
                places[self.observable(text, place, theory)] = place
        places |= {o: m.included_at or m.place for m in measurements for o in m.observables}
        own = {o: place for o, place in places.items() if isinstance(o, FlavioObservable)}
        if not own:
            return None
        in_likelihood, predictions = self.in_likelihood(theory), self.predictions(theory, measurements)
        return FlavioReader(
            own, self.sections, measurements, in_likelihood, predictions, self.notices, self.left_out
        )

    def definitions(
        self, theory: Theory, parameters: Parameters, rules: list[Rule], first: Sequence[Rule]
    ) -> Definitions:
        stated = [name for name, p in parameters.items() if p.place]
        functions = {
            name: self.user_function(
                entry.function, entry.parameters, parameters, stated, "observables", name
            )
            for name, entry in self.own.items()
            if entry.function
        }
        zeros = {name: 0.0 for rule in rules if isinstance(rule, ShiftMap) for name in rule.names}
        standard, place = zeros | dict(theory.standard_model), partial(self.place, "observables")
        reader = DefinitionReader(self.own, theory, parameters, rules, standard, place, self.notices)
        return reader.definitions(functions, first)

    def theory_set(self) -> TheorySet | None:
        s = self.sections
        with at(where := self.place("theory")):
            if s.theory:
                models = self.written("models")
                theory_set = load_theory(s.theory, where.file.parent, models, self.place("models"))
                self.files.extend(theory_set.files)
                self.notices.extend(filter(None, [theory_set.content.notice]))
                own = declared(
                    self.own, theory_set.theory(), s.convention, partial(self.place, "observables")
                )
                return replace(theory_set, own=own)
            asks = (
                s.observables
                or s.measurements
                or s.predict
                or s.models
                or s.wcxf
                or s.smeft
                or s.coefficients
            )
            if asks or not (s.likelihood or s.reference) or (s.likelihood and s.likelihood.observables):
                raise InputError(
                    f"the key 'theory' is missing; choose from {', '.join(shipped.names(shipped.THEORIES))}"
                )
        return None

    def parameters(self, theory_set: TheorySet | None) -> tuple[Parameters, list[Correlation]]:
        written = self.written("correlations")
        own = read_correlations(JointEntry, written, self.place("correlations"), self.files)
        parameters = resolve_parameters(self.sections, theory_set, self.document.entries, own)
        correlations, parameters, notices = resolve_correlations(own, theory_set, parameters)
        self.notices.extend(notices)
        return parameters, correlations

    def point(self, parameters: Parameters, theory_set: TheorySet | None) -> WcxfPoint | None:
        if not (self.sections.wcxf and theory_set):
            return None
        with at(where := self.place("wcxf")):
            self.files.append(file := where.file.parent / Path(self.sections.wcxf).expanduser())
            inputs = [*CONSTANTS, *theory_set.content.inputs]
            central = centrals(parameters, in_order(formulas(parameters)), inputs)
            point = read_point(file, theory_set.parameters, central)
        self.left_out.append(point.left_out)
        return point

    def rules(
        self,
        parameters: Parameters,
        correlations: list[Correlation],
        theory_set: TheorySet | None,
        point: WcxfPoint | None,
        with_flavio: bool,
    ) -> tuple[list[Rule], UserFunction | None]:
        """In their order; and the user's function for the coefficients."""
        rules, standard = in_order(formulas(parameters)), theory_set.standard_model if theory_set else {}
        function = None
        if self.sections.coefficients:
            function = self.function("coefficients", parameters, default_inputs(parameters, rules, standard))
        if function and may_run():
            with at(where := self.place("coefficients")):
                rules = in_order([*rules, coefficient_map(function, parameters, rules, standard, where)])
        if point and point.rule:
            rules = self.with_rule(point.rule, rules, parameters, "wcxf")
        if self.sections.smeft and theory_set:
            with at(where := self.place("smeft")):
                scale = self.sections.smeft.scale
                rule, left_out = matching(scale, parameters, correlations, rules, theory_set, where)
                if not (rule.outputs or with_flavio or self.own):
                    names = listed(rule.names)
                    raise InputError(
                        f"within these ranges, {names} would move none of this theory's operators"
                    )
            rules = self.with_rule(rule, rules, parameters, "smeft")
            self.left_out.append(left_out)
        self.refuse_set_twice(point.shifts if point else (), parameters, rules, "wcxf")
        return rules, function

    def with_rule(self, rule: Rule, rules: list[Rule], parameters: Parameters, key: str) -> list[Rule]:
        self.refuse_set_twice(rule.outputs, parameters, rules, key)
        return in_order([*rules, rule])

    def refuse_set_twice(
        self, names: Iterable[str], parameters: Parameters, rules: list[Rule], key: str
    ) -> None:
        given = {name: rule.place for rule in rules for name in rule.outputs}
        for name in names:
            if other := parameters[name].place or given.get(name):
                raise error_at(self.place(key), f"this sets {name}, and so does {other}")

    def measurements(self, theory_set: TheorySet | None) -> list[Measurement]:
        if theory_set is None:
            return []
        data = read_measurements(self.written("measurements") or Items(), theory_set.theory())
        self.files.extend(data.files)
        self.notices.extend(data.notices)
        return data.measurements

    def named(self, key: str) -> dict[str, Place]:
        """The names of observables in the section `predict` or `likelihood`, with their places."""
        section = getattr(self.sections, key)
        found = {
            text: self.place(key, "observables", k)
            for k, text in enumerate(section.observables if section else [])
            if text
        }
        planes = enumerate(getattr(section, "planes", ()))
        return found | {
            text: self.place(key, "planes", k) for k, pair in planes for text in pair if text not in found
        }

    def observable(self, text: str, place: Place, theory: Theory) -> Observable:
        with at(place):
            return parse_observable(text, theory).in_convention(self.sections.convention)

    def in_likelihood(self, theory: Theory | None) -> list[Observable]:
        section, places = self.sections.likelihood, self.named("likelihood")
        return (
            [self.observable(text, places[text], theory) for text in section.observables if text]
            if section and theory
            else []
        )

    def predictions(self, theory: Theory | None, measurements: list[Measurement]) -> list[Observable]:
        found = list[Observable]()
        for text, place in self.named("predict").items() if theory else ():
            if fold(text) != MEASURED:
                assert theory
                found.append(self.observable(text, place, theory))
            elif not measurements:
                raise error_at(place, "the config has no measurements")
            else:
                found += [o.in_convention(self.sections.convention) for o in observables_of(measurements)]
        return list(dict.fromkeys(found))

    def depends(self) -> list[Path]:
        with at(where := self.place("depends")):
            paths = [where.file.parent / Path(path).expanduser() for path in self.sections.depends]
            for path in paths:
                if not path.is_file():
                    read_bytes(path)
        return paths

    def function(self, key: str, parameters: Parameters, default: Iterable[str]) -> UserFunction | None:
        if not (section := getattr(self.sections, key)):
            return None
        return self.user_function(section.function, section.parameters, parameters, default, key)

    def user_function(
        self,
        reference: str | PythonCallable,
        chosen: list[str] | None,
        parameters: Parameters,
        default: Iterable[str],
        *keys: str,
    ) -> UserFunction:
        with at(self.place(*keys, "parameters")):
            names = default if chosen is None else chosen
            columns = tuple(known_name(name, parameters, "parameter") for name in names)
            if len(set(columns)) < len(columns):
                raise InputError("a parameter is listed twice")
        ranges = {name: (prior.low, prior.high) for name in columns if (prior := parameters[name].prior)}
        with at(where := self.place(*keys, "function")):
            function = UserFunction.read(reference, where.file.parent, columns, ranges)
        self.files.extend(function.source_files())
        return function

    def reference(
        self, parameters: Parameters, theory: Theory | None, measurements: list[Measurement]
    ) -> Reference | None:
        if not (section := self.sections.reference):
            return None
        entries = {name: parameter.entry for name, parameter in parameters.items()}
        written = self.written("reference")
        reference = read_reference(section, written, self.place("reference"), entries, theory)
        # The prior has used these measurements already.
        refuse_double_counting(reference.measurements + measurements)
        self.files.extend(reference.files)
        return reference
