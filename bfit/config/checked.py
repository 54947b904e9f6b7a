"""A `Config` is what remains once a config has been read and checked."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bfit.config.definitions import Definitions
from bfit.config.derived import Rule, sources
from bfit.config.figures import FigureEntry
from bfit.config.parameters import Parameter, Parameters, conditioned
from bfit.config.rules import CoefficientMap, with_derived_centrals
from bfit.config.sections import ConfigFile
from bfit.errors import find_name
from bfit.measurements.measurement import Measurement
from bfit.measurements.normalisations import GROUP
from bfit.parsing.document import Place
from bfit.parsing.extends import ConfigDocument, Source
from bfit.parsing.schema import place_of
from bfit.physics.eft.shift_map import ShiftMap
from bfit.physics.flavio.tables import FLAVIO_GROUP
from bfit.physics.neglected import NeglectedOperators
from bfit.physics.observables import Observable, with_parts
from bfit.physics.operators import labels_of_parts
from bfit.physics.theory import Theory
from bfit.physics.theory_files import TheorySet
from bfit.reference_priors.section import Reference
from bfit.runtime.user_function import UserFunction
from bfit.stats.priors import Correlation

REWRITTEN = {"extends", "wcxf", "scale_priors", "parameters", "correlations", "measurements", "predict"}
"""The keys that a resolved config has in another form than they were written in, or not at all."""


@dataclass(frozen=True)
class Config:
    """A checked config, with all that it names loaded. `load_config` makes one."""

    source: Source
    sections: ConfigFile
    document: ConfigDocument
    parameters: Parameters
    """Those of the config in its order, then the rest of the theory's."""
    rules: list[Rule]
    """They derive parameters from others, in this order."""
    correlations: list[Correlation]
    theory_set: TheorySet | None
    theory: Theory | None
    measurements: list[Measurement]
    predictions: list[Observable]
    coefficients: UserFunction | None
    likelihood: UserFunction | None
    likelihood_observables: list[Observable]
    """The predictions that the user's likelihood gets."""
    reference: Reference | None
    depends: list[Path]
    files: list[Path]
    """Every file that was read."""
    notices: list[str]
    left_out: list[NeglectedOperators]
    """Operators of its WCxf file or its SMEFT that the theory lacks. Some observables cannot do without them."""
    seed_overridden: bool
    definitions: Definitions
    from_wcxf: frozenset[str]
    """The parameters that stand for its WCxf file, if they cannot replace it."""
    box: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Narrower ranges for some priors, in the fit of a box."""

    def place(self, *path: str | int) -> Place:
        """Return where the entry under these keys and indices was written, for a message."""
        return place_of(self.document.entries, Place(self.source.file), *path)

    @property
    def standard_model(self) -> dict[str, float]:
        """Return the SM's value of each Wilson coefficient."""
        return self.theory_set.standard_model if self.theory_set else {}

    @property
    def coefficient_names(self) -> set[str]:
        """Those of the Wilson coefficients, and of the SMEFT's that it has."""
        return set(self.standard_model).union(*(rule.names for rule in self.shift_maps))

    @property
    def new_physics(self) -> set[str]:
        """Return the coefficients, and the user's parameters that observables read and the SM does not have."""
        return self.coefficient_names | self.definitions.of_model

    @property
    def settable(self) -> list[str]:
        """Return what a point may name: the parameters, and what the theory's models would compute from them."""
        return [*self.parameters, *(self.theory.derived if self.theory else ())]

    @cached_property
    def labels(self) -> dict[str, str]:
        """Return the parameters' labels: the user's own, or else the theory's."""
        own = {name: p.entry.label for name, p in self.parameters.items() if p.entry.label}
        own |= {
            name: entry.label for name, entry in self.sections.observables.items() if entry and entry.label
        }
        moved = [
            name
            for name, value in self.standard_model.items()
            if self.varies(name) or self.parameters[name].central != value
        ]
        return (self.theory_set.labels | labels_of_parts(moved) if self.theory_set else {}) | own

    @property
    def fitted(self) -> list[str]:
        """Return the parameters that have a prior and are no nuisances."""
        return [name for name, p in self.parameters.items() if p.prior and not p.nuisance]

    @property
    def derived(self) -> list[str]:
        """Return the parameters that follow from those with a prior."""
        return [
            name
            for rule in self.rules
            for name in rule.outputs
            if name in self.parameters and self.varies(name)
        ]

    @property
    def logarithmic(self) -> list[str]:
        """Return the parameters whose priors are flat in their logarithms."""
        return [name for name, p in self.parameters.items() if p.entry.loguniform]

    def unquoted(self, names: Iterable[str]) -> list[str]:
        """Return those of some derived parameters that a paper's table lacks: coefficients that nobody asked for."""
        coefficients, asked = self.coefficient_names, self.sections.tables.parameters
        labelled = {name for name, p in self.parameters.items() if p.place and p.entry.label}
        return [name for name in names if name in coefficients - labelled and not find_name(name, asked)]

    def varies(self, name: str) -> bool:
        """Return whether a parameter has a prior, or follows from one that has."""
        if not any(name in rule.outputs for rule in self.rules):
            return bool(self.parameters[name].prior)
        return any(
            own in self.parameters and self.parameters[own].prior for own in sources(self.rules, [name])
        )

    @property
    def figures(self) -> dict[str, FigureEntry]:
        """Return the figures that it asks for, by their names."""
        return {name: entry for name, entry in self.sections.figures.items() if entry}

    @property
    def can_be_sampled(self) -> bool:
        """Return whether there are data or a look-alike prior, so that a fit has something to sample."""
        return bool(self.measurements or self.likelihood or (self.reference and self.reference.signal))

    @property
    def observables(self) -> list[Observable]:
        """Return all the observables that it measures, predicts or otherwise uses."""
        signal = self.reference and self.reference.signal
        measured = [observable for measurement in self.measurements for observable in measurement.observables]
        signals = [signal] if isinstance(signal, Observable) else []
        return with_parts(measured + self.predictions + self.likelihood_observables + signals)

    @property
    def functions(self) -> list[UserFunction]:
        """Return all of the user's own functions."""
        candidates = self.likelihood, self.coefficients, self.reference and self.reference.signal
        models = self.theory_set.user_code if self.theory_set else []
        return (
            [function for function in candidates if isinstance(function, UserFunction)]
            + models
            + list(self.definitions.functions.values())
        )

    @property
    def shift_maps(self) -> list[ShiftMap]:
        """Return the rules of its SMEFT, and of a WCxf file with dimensionful coefficients."""
        return [rule for rule in self.rules if isinstance(rule, ShiftMap)]

    def in_standard_model(self) -> "Config":
        """Return the config of the SM with the same data and nuisance parameters.

        The user's own parameters stay only as columns of the user's likelihood, or behind an observable's SM value.
        """
        assert self.theory_set
        definitions = self.definitions.in_standard_model()
        columns = [*(self.likelihood.columns if self.likelihood else ()), *definitions.inputs()]
        rules: list[Rule] = [rule for rule in self.rules if not isinstance(rule, ShiftMap)]
        read = sources(rules, columns)
        standard = self.standard_model | {n: 0.0 for rule in self.shift_maps for n in rule.names if n in read}
        rules = [rule for rule in rules if standard.keys().isdisjoint(rule.outputs)]
        kept = sources(rules, [*self.theory_set.parameters, *columns])
        parameters = {name: p for name, p in self.parameters.items() if name in kept}
        parameters |= {name: Parameter.fixed(value) for name, value in standard.items()}
        unused = dict.fromkeys(("coefficients", "smeft", "wcxf", "reference"))
        sections = self.sections.model_copy(update=unused)
        rules = [rule for rule in rules if kept.issuperset(rule.outputs)]
        correlations = []
        for correlation in self.correlations:
            fixed = {
                n: p for n in correlation.names if n in standard and (p := self.parameters[n].entry.gaussian)
            }
            correlation = correlation.among(parameters)
            if fixed:
                correlation, changed = conditioned(correlation, parameters, fixed)
                parameters |= changed
            correlations += [correlation] if len(correlation.names) > 1 else []
        return replace(
            self,
            parameters=with_derived_centrals(parameters, rules, self.theory_set),
            rules=rules,
            correlations=correlations,
            sections=sections,
            coefficients=None,
            left_out=[],
            definitions=definitions,
            from_wcxf=frozenset(),
            reference=None,
            box={},
        )

    def portable(self) -> "Config":
        """Return a copy whose functions take the user's files with them, for workers on other machines."""
        reference = self.reference
        if reference and isinstance(reference.signal, UserFunction):
            reference = replace(reference, signal=reference.signal.packed(reference.files + self.depends))
        likelihood = self.likelihood and self.likelihood.packed(self.depends)
        definitions = self.definitions.packed(self.depends)
        config = replace(self, likelihood=likelihood, reference=reference, definitions=definitions)
        if not self.coefficients:
            return config
        packed = self.coefficients.packed(self.coefficients.local_modules() + self.depends)
        rules = [
            replace(rule, function=packed) if isinstance(rule, CoefficientMap) else rule
            for rule in self.rules
        ]
        return replace(config, coefficients=packed, rules=rules)

    def resolved(self) -> dict[str, Any]:
        """Return plain data that give the same fit from any folder, with all defaults and includes written out.

        A callable appears by its name alone, and must be given again.
        """
        content = self.sections.model_dump(mode="json", exclude=REWRITTEN)
        given = {name for rule in self.rules for name in rule.outputs}
        # A subset of a scan has lost some measurements, and their normalisations with them.
        nuisances = self.theory_set.nuisances if self.theory_set else {}
        lost = {name for name, entry in nuisances.items() if entry.group in (GROUP, FLAVIO_GROUP)}.difference(
            *(measurement.normalisations for measurement in self.measurements),
            self.definitions.inputs(self.observables),
        )
        lost, shifts = lost | self.from_wcxf, self.theory_set.shifts if self.theory_set else {}
        content |= {
            "theory": self.theory_set and self.theory_set.name,
            "parameters": {
                name: p.entry.resolved(label=bool(p.place))
                for name, p in self.parameters.items()
                if name not in lost
                and (p.place or not (name in given or (name in shifts and p.central == 0)))
            },
            "correlations": [
                {"parameters": list(own.names), "matrix": own.matrix.tolist()}
                for own in self.correlations
                if not self._is_the_theorys(own)
            ],
            "measurements": [measurement.resolved() for measurement in self.measurements],
            "depends": [str(self._path(name, "depends")) for name in self.sections.depends],
        }
        for key in ("likelihood", "coefficients"):
            if function := getattr(self, key):
                content[key] |= {"function": str(function), "parameters": list(function.columns)}
        content["observables"], held = self.definitions.resolved(self.sections.observables)
        content["parameters"] |= {name: x for name, x in held.items() if name not in content["parameters"]}
        if self.sections.wcxf and (self.from_wcxf or any(not rule.names for rule in self.shift_maps)):
            content["wcxf"] = str(self._path(self.sections.wcxf, "wcxf"))
        if self.theory_set and self.theory_set.user_code and self.sections.models:
            content["models"] = self.theory_set.resolved_models()
        if self.reference:
            content["reference"] = self._resolved_reference(self.reference)
        if self.sections.predict:
            names = [str(observable) for observable in self.predictions]
            content["predict"] = self.sections.predict.model_dump(mode="json") | {"observables": names}
        return {key: value for key, value in content.items() if value not in (None, [], {})}

    def _is_the_theorys(self, correlation: Correlation) -> bool:
        sets = self.theory_set.correlations if self.theory_set else []
        name = correlation.names[0]
        return self.parameters[name].entry.correlated and any(find_name(name, own.parameters) for own in sets)

    def _resolved_reference(self, reference: Reference) -> dict[str, Any]:
        content = reference.section.model_dump(mode="json", exclude_none=True)
        content["factors"] = {name: entry.resolved() for name, entry in reference.section.factors.items()}
        if key := find_name("file", content.get("measured", {})):
            content["measured"][key] = str(self._path(content["measured"][key], "reference", "measured"))
        if isinstance(reference.signal, UserFunction):
            content["lookalike"]["observable"] = str(reference.signal)
        elif reference.signal and not isinstance(reference.signal, Observable):
            entry = content["lookalike"]
            entry["observable"] = str(self._path(entry["observable"], "reference", "lookalike", "observable"))
        return content

    def _path(self, name: str, *keys: str) -> Path:
        return (self.place(*keys).file.parent / Path(name).expanduser()).resolve()
