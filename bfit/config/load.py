"""Read a config and all that it names, and check what can be checked without computing."""

from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from bfit.config import shipped
from bfit.config.document import Entries, Items, Place, read_bytes
from bfit.config.double_counting import refuse_double_counting
from bfit.config.extends import Source, locate, read_extended
from bfit.config.measurements import Measurement, read_measurements
from bfit.config.reference import Reference, read_reference
from bfit.config.resolve import Parameter, resolve_correlations, resolve_parameters, with_wcxf
from bfit.config.schema import place_of, validate
from bfit.config.sections import ConfigFile
from bfit.config.theories import TheorySet, load_theory
from bfit.config.user_code import UserFunction
from bfit.errors import InputError, at, find_name
from bfit.physics.observables import Observable, parse_observable
from bfit.physics.slots import Ties
from bfit.physics.theory import Theory
from bfit.stats.priors import Correlation


@dataclass(frozen=True)
class Config:
    source: Source
    sections: ConfigFile
    parameters: dict[str, Parameter]
    """Those of the config in its order, then the rest of the theory's."""
    correlations: list[Correlation]
    theory_set: TheorySet | None
    theory: Theory | None
    measurements: list[Measurement]
    predictions: list[Observable]
    likelihood: UserFunction | None
    reference: Reference | None
    depends: list[Path]
    files: list[Path]
    """Every file that was read."""
    document: Entries
    seed_overridden: bool
    box: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Narrower ranges for some priors, in the fit of a box."""

    def place(self, *path: str | int) -> Place:
        return place_of(self.document, Place(self.source.file), *path)

    @property
    def notices(self) -> list[str]:
        if self.theory_set is None:
            return []
        notices = [self.theory_set.content.notice]
        if self.parameters["mu"].central != self.theory_set.parameters["mu"].value:
            notices.append(
                "mu is changed, but the Wilson coefficients are not run to it: set C1 to C10 at that scale"
            )
        return [notice for notice in notices if notice]

    @property
    def standard_model(self) -> dict[str, float]:
        """The value of each Wilson coefficient there."""
        return self.theory_set.standard_model if self.theory_set else {}

    @property
    def ties(self) -> Ties:
        return {name: (p.entry.tie, p.entry.factor) for name, p in self.parameters.items() if p.entry.tie}

    @property
    def can_be_sampled(self) -> bool:
        return bool(self.measurements or self.likelihood or (self.reference and self.reference.signal))

    def portable(self) -> "Config":
        """With the user's files packed into the likelihood, for workers on other machines."""
        reference = self.reference
        if reference and isinstance(reference.signal, UserFunction):
            reference = replace(reference, signal=reference.signal.packed(reference.files + self.depends))
        return replace(
            self, likelihood=self.likelihood and self.likelihood.packed(self.depends), reference=reference
        )

    def resolved(self) -> dict[str, Any]:
        """A config that says the same, with every default and included file written out."""
        content = self.sections.model_dump(
            mode="json", exclude={"extends", "wcxf", "parameters", "measurements", "predict"}
        )
        # With a likelihood of the user's own, the parameters listed are its columns.
        listed = {
            name: p
            for name, p in self.parameters.items()
            if p.place or not (self.likelihood or (name.startswith("dC") and p.central == 0))
        }
        content |= {
            "theory": self.theory_set and self.theory_set.name,
            "parameters": {name: parameter.entry.resolved() for name, parameter in listed.items()},
            "measurements": [measurement.resolved() for measurement in self.measurements],
        }
        if self.sections.reference:
            content["reference"] = self.sections.reference.model_dump(mode="json", exclude_none=True)
        if self.sections.predict:
            names = [str(observable) for observable in self.predictions]
            content["predict"] = self.sections.predict.model_dump() | {"observables": names}
        return {key: value for key, value in content.items() if value not in (None, [], {})}


def load_config(name: str | PathLike[str], seed: int | None = None) -> Config:
    source = locate(fspath(name))
    document, files = read_extended(source.file)
    sections = validate(ConfigFile, document, Place(source.file))
    if seed is not None:
        sections = sections.model_copy(update={"seed": seed})

    def place(*path: str | int) -> Place:
        return place_of(document, Place(source.file), *path)

    with at(place("theory")):
        if not sections.theory and (
            sections.measurements or sections.predict or not (sections.likelihood or sections.reference)
        ):
            raise InputError(
                f"the key 'theory' is missing; choose from {', '.join(shipped.names(shipped.THEORIES))}"
            )
        theory_set = load_theory(sections.theory) if sections.theory else None
    parameters = resolve_parameters(sections, theory_set, document)
    if sections.wcxf:
        with at(where := place("wcxf")):
            files.append(where.file.parent / Path(sections.wcxf).expanduser())
            parameters = with_wcxf(parameters, files[-1], theory_set)
    correlations = resolve_correlations(sections, theory_set, parameters, document)

    theory, measurements, predictions = None, list[Measurement](), list[Observable]()
    if theory_set:
        theory = theory_set.theory({name: parameter.central for name, parameter in parameters.items()})
        items = document.get(find_name("measurements", document) or "") or Items()
        measurements, included = read_measurements(items, theory)
        files += theory_set.files + included
        for index, text in enumerate(sections.predict.observables if sections.predict else []):
            with at(place("predict", "observables", index)):
                predictions += (
                    [parse_observable(text, theory).in_convention(sections.convention)] if text else []
                )

    likelihood = None
    depends = [place("depends").file.parent / Path(path).expanduser() for path in sections.depends]
    with at(place("depends")):
        for path in depends:
            if not path.is_file():
                read_bytes(path)
    if sections.likelihood:
        with at(where := place("likelihood")):
            columns = tuple(
                name for name, parameter in parameters.items() if parameter.place and not parameter.entry.tie
            )
            likelihood = UserFunction.read(sections.likelihood, where.file.parent, columns)
        files.append(likelihood.file)
        depends += likelihood.local_modules()
    reference = None
    if sections.reference:
        entries = {name: parameter.entry for name, parameter in parameters.items()}
        data = document[str(find_name("reference", document))]
        reference = read_reference(sections.reference, data, place("reference"), entries, theory)
        # The prior has used these measurements already.
        refuse_double_counting(reference.measurements + measurements)
        files += reference.files
    predictions, files = list(dict.fromkeys(predictions)), list(dict.fromkeys(files + depends))
    return Config(
        source,
        sections,
        parameters,
        correlations,
        theory_set,
        theory,
        measurements,
        predictions,
        likelihood,
        reference,
        depends,
        files,
        document,
        seed is not None,
    )
