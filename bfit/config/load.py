"""Read a config and all that it names, and check what can be checked without computing."""

import re
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from bfit.config import shipped
from bfit.config.document import Entries, Items, Place, read_bytes
from bfit.config.extends import Source, locate, read_extended
from bfit.config.measurements import Measurement, read_measurements, refuse_repeats
from bfit.config.parameters import ParameterEntry
from bfit.config.reference import Reference, read_reference
from bfit.config.schema import place_of, validate
from bfit.config.sections import ConfigFile
from bfit.config.theories import TheorySet, load_theory
from bfit.config.user_code import UserFunction
from bfit.errors import InputError, at, find_name, known_name, refusal
from bfit.physics.observables import Observable, parse_observable
from bfit.physics.tables import MASS_LIMITS, check_mass_range
from bfit.physics.theory import Theory
from bfit.stats.priors import Prior


@dataclass(frozen=True)
class Parameter:
    entry: ParameterEntry
    prior: Prior | None
    central: float
    nuisance: bool = False
    place: Place | None = None
    """Where the config names it, if it does."""


@dataclass(frozen=True)
class Config:
    source: Source
    sections: ConfigFile
    parameters: dict[str, Parameter]
    """Those of the config in its order, then the rest of the theory's."""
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
        coefficients = self.theory_set.content.coefficients if self.theory_set else {}
        return {name: entry.central() for name, entry in coefficients.items()}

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
            mode="json", exclude={"extends", "parameters", "measurements", "predict"}
        )
        # With a likelihood of the user's own, the parameters listed are its columns.
        listed = {name: p for name, p in self.parameters.items() if p.place or not self.likelihood}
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
    parameters = _parameters(sections, theory_set, document)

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
            columns = tuple(name for name, parameter in parameters.items() if parameter.place)
            likelihood = UserFunction.read(sections.likelihood, where.file.parent, columns)
        files.append(likelihood.file)
        depends += likelihood.local_modules()
    reference = None
    if sections.reference:
        entries = {name: parameter.entry for name, parameter in parameters.items()}
        data = document[str(find_name("reference", document))]
        reference = read_reference(sections.reference, data, place("reference"), entries, theory)
        # The prior has used these measurements already.
        refuse_repeats(reference.measurements + measurements)
        files += reference.files
    predictions, files = list(dict.fromkeys(predictions)), list(dict.fromkeys(files + depends))
    return Config(
        source,
        sections,
        parameters,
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


def _parameters(
    sections: ConfigFile, theory_set: TheorySet | None, document: Entries
) -> dict[str, Parameter]:
    defaults = theory_set.parameters if theory_set else {}
    nuisances = theory_set.content.nuisances if theory_set else {}
    parameters: dict[str, Parameter] = {}
    own_names = sections.likelihood or (sections.reference and sections.reference.lookalike)
    for key, entry in sections.parameters.items():
        place = place_of(document, document.place, "parameters", key)
        with at(place):
            name = (find_name(key, defaults) or key) if own_names else known_name(key, defaults, "parameter")
            if not re.fullmatch(r"\w[^/\n]{0,63}", name):
                raise InputError(
                    "a name starts with a letter, has no slash, and is at most 64 characters long"
                )
            if name in parameters:
                raise refusal(place, f"{name} is given twice; it is also at {parameters[name].place}")
            if entry is None:
                continue
            default = defaults[name].central() if name in defaults else None
            parameters[name] = Parameter(
                entry, entry.prior(), entry.central(default), name in nuisances, place
            )
            if theory_set:
                check_parameter(name, parameters[name].prior or parameters[name].central, theory_set)
    for name, default_entry in defaults.items():
        if name not in parameters:
            parameters[name] = Parameter(
                default_entry, default_entry.prior(), default_entry.central(), name in nuisances
            )
    return parameters


def check_parameter(name: str, setting: Prior | float, theory_set: TheorySet) -> None:
    """Refuse a prior or a value for which the tables cannot be built."""
    if name in theory_set.content.inputs:
        if isinstance(setting, Prior):
            raise InputError(
                f"{name} is inside the kernels' tables, so it can be set to a number but not fitted"
            )
        if setting <= 0 and not theory_set.content.inputs[name].signed:
            raise InputError(f"{name} must be positive")
    if name in MASS_LIMITS:
        if isinstance(setting, Prior) and setting.high == float("inf"):
            raise InputError(
                f"the prior of {name} needs a `range: [low, high]`, which the kernels' tables span"
            )
        check_mass_range(
            name, (setting.low, setting.high) if isinstance(setting, Prior) else (setting, setting)
        )
