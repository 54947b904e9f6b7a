"""Read a config and all that it names, and check what can be checked without computing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from bfit.config import shipped
from bfit.config.checked import Config
from bfit.config.coefficients import coefficient_map, default_inputs
from bfit.config.document import Items, Place, read_bytes
from bfit.config.double_counting import likely_repeats, refuse_double_counting
from bfit.config.extends import Document, Source, extended, locate, read_config
from bfit.config.joint import resolve_correlations
from bfit.config.mapping import ORIGIN, as_document
from bfit.config.measurements import Measurement, read_measurements
from bfit.config.reference import Reference, read_reference
from bfit.config.resolve import Parameters, resolve_parameters, with_fixed
from bfit.config.rules import check_own_names, extents, formulas, with_derived_centrals
from bfit.config.schema import place_of, validate
from bfit.config.sections import ConfigFile
from bfit.config.theories import TheorySet, load_theory
from bfit.config.user_code import UserFunction, may_run
from bfit.config.warsaw import matching
from bfit.config.wcxf import read_point
from bfit.config.wcxf.left_out import LeftOut
from bfit.derived import Rule, in_order
from bfit.errors import InputError, at, find_name, known_name
from bfit.physics.observables import Observable, notes, parse_observable
from bfit.physics.omissions import omissions
from bfit.physics.theory import Theory


def load_config(config: str | PathLike[str] | Mapping[str, Any], seed: int | None = None) -> Config:
    """From a path, a shipped name or a dict."""
    if isinstance(config, Mapping):
        return config_of(extended(as_document(config)), Source(ORIGIN), seed)
    source = locate(fspath(config))
    return config_of(read_config(source.file), source, seed)


def config_of(document: Document, source: Source, seed: int | None = None) -> Config:
    sections = validate(ConfigFile, document.entries, Place(source.file))
    if seed is not None:
        sections = sections.model_copy(update={"seed": seed})
    reader = _Reader(sections, document, source, list(document.files), list(document.notices))

    theory_set = reader.theory_set()
    parameters = reader.parameters(theory_set)
    rules, coefficients = reader.rules(parameters, theory_set)
    parameters = with_derived_centrals(parameters, rules, theory_set)
    correlations, notices = resolve_correlations(sections, theory_set, parameters, document.entries)
    theory = reader.theory(theory_set, parameters, rules)
    measurements = reader.measurements(theory)
    depends = reader.depends()
    likelihood = reader.function(
        "likelihood", parameters, [name for name, p in parameters.items() if p.place]
    )
    depends += likelihood.local_modules() if likelihood else []
    reference = reader.reference(parameters, theory, measurements)
    if theory_set:
        read = [name for function in (likelihood, coefficients) if function for name in function.columns]
        read += reference.names if reference else ()
        notices += check_own_names(parameters, theory_set, rules, read)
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
        predictions=list(dict.fromkeys(reader.observables("predict", theory))),
        coefficients=coefficients,
        likelihood=likelihood,
        likelihood_observables=reader.observables("likelihood", theory),
        reference=reference,
        depends=depends,
        files=list(dict.fromkeys(reader.files + depends)),
        notices=reader.notices + notices,
        left_out=reader.left_out,
        seed_overridden=seed is not None,
    )
    for left_out in reader.left_out:
        left_out.check(config.observables)
    config.notices.extend(_limits_of_theory(config))
    return config


def _limits_of_theory(config: Config) -> list[str]:
    """Notices on bins and coefficients that the formulas serve less well. It refuses those that they do not serve."""
    if not config.theory:
        return []
    ranges = extents(config.parameters, config.rules, config.standard_model)
    with at(config.place("parameters")):
        return notes(config.observables, config.theory) + omissions(config.theory, config.observables, ranges)


@dataclass(frozen=True)
class _Reader:
    """A method for each section. It notes the files that they read, and what the user should be told."""

    sections: ConfigFile
    document: Document
    source: Source
    files: list[Path]
    notices: list[str]
    left_out: list[LeftOut] = field(default_factory=list)

    def place(self, *path: str | int) -> Place:
        return place_of(self.document.entries, Place(self.source.file), *path)

    def written(self, key: str) -> Any:
        return self.document.entries.get(find_name(key, self.document.entries) or key)

    def theory_set(self) -> TheorySet | None:
        s = self.sections
        with at(where := self.place("theory")):
            if s.theory:
                theory_set = load_theory(
                    s.theory, where.file.parent, self.written("models"), self.place("models")
                )
                self.files.extend(theory_set.files)
                self.notices.extend(filter(None, [theory_set.content.notice]))
                return theory_set
            asks = s.measurements or s.predict or s.models or s.wcxf or s.smeft or s.coefficients
            if asks or not (s.likelihood or s.reference) or (s.likelihood and s.likelihood.observables):
                raise InputError(
                    f"the key 'theory' is missing; choose from {', '.join(shipped.names(shipped.THEORIES))}"
                )
        return None

    def parameters(self, theory_set: TheorySet | None) -> Parameters:
        parameters = resolve_parameters(self.sections, theory_set, self.document.entries)
        if self.sections.wcxf and theory_set:
            with at(where := self.place("wcxf")):
                self.files.append(file := where.file.parent / Path(self.sections.wcxf).expanduser())
                inputs = {name: parameters[name].central for name in theory_set.content.inputs}
                point = read_point(file, theory_set.parameters, inputs)
                parameters = with_fixed(parameters, point.shifts, file)
                self.left_out.append(point.left_out)
        return parameters

    def rules(
        self, parameters: Parameters, theory_set: TheorySet | None
    ) -> tuple[list[Rule], UserFunction | None]:
        """In their order; and the user's function for the coefficients."""
        rules, standard = in_order(formulas(parameters)), theory_set.standard_model if theory_set else {}
        function = None
        if self.sections.coefficients:
            function = self.function("coefficients", parameters, default_inputs(parameters, rules, standard))
        if function and may_run():
            with at(where := self.place("coefficients")):
                rules = in_order([*rules, coefficient_map(function, parameters, rules, standard, where)])
        if self.sections.smeft and theory_set:
            with at(where := self.place("smeft")):
                rule = matching(self.sections.smeft.scale, parameters, rules, theory_set, where)
            rules = in_order([*rules, rule])
            self.left_out.append(rule.map.left_out)
        return rules, function

    def theory(
        self, theory_set: TheorySet | None, parameters: Parameters, rules: list[Rule]
    ) -> Theory | None:
        named = [name for name, p in parameters.items() if p.place] + [
            name for r in rules for name in r.outputs
        ]
        with at(self.place("parameters", "mu")):
            centrals = {name: parameter.central for name, parameter in parameters.items()}
            return theory_set.theory(centrals, named) if theory_set else None

    def measurements(self, theory: Theory | None) -> list[Measurement]:
        if theory is None:
            return []
        measurements, files = read_measurements(self.written("measurements") or Items(), theory)
        self.files.extend(files)
        self.notices.extend(likely_repeats(measurements))
        return measurements

    def observables(self, key: str, theory: Theory | None) -> list[Observable]:
        section, observables = getattr(self.sections, key), []
        for index, text in enumerate(section.observables if section else []):
            if text and theory:
                with at(self.place(key, "observables", index)):
                    observables.append(parse_observable(text, theory).in_convention(self.sections.convention))
        return observables

    def depends(self) -> list[Path]:
        paths = [
            self.place("depends").file.parent / Path(path).expanduser() for path in self.sections.depends
        ]
        with at(self.place("depends")):
            for path in paths:
                if not path.is_file():
                    read_bytes(path)
        return paths

    def function(self, key: str, parameters: Parameters, default: Iterable[str]) -> UserFunction | None:
        if not (section := getattr(self.sections, key)):
            return None
        with at(self.place(key, "parameters")):
            names = default if section.parameters is None else section.parameters
            columns = tuple(known_name(name, parameters, "parameter") for name in names)
            if len(set(columns)) < len(columns):
                raise InputError("a parameter is listed twice")
        ranges = {name: (prior.low, prior.high) for name in columns if (prior := parameters[name].prior)}
        with at(where := self.place(key, "function")):
            function = UserFunction.read(section.function, where.file.parent, columns, ranges)
        self.files.extend([function.file, *function.local_modules()])
        return function

    def reference(
        self, parameters: Parameters, theory: Theory | None, measurements: list[Measurement]
    ) -> Reference | None:
        if not (section := self.sections.reference):
            return None
        entries = {name: parameter.entry for name, parameter in parameters.items()}
        reference = read_reference(
            section, self.written("reference"), self.place("reference"), entries, theory
        )
        # The prior has used these measurements already.
        refuse_double_counting(reference.measurements + measurements)
        self.files.extend(reference.files)
        return reference
