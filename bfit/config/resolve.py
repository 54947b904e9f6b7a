"""Each parameter's prior or value, from the config and the theory together."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from bfit.config.document import Entries, Place
from bfit.config.parameters import ParameterEntry
from bfit.config.schema import place_of
from bfit.config.sections import ConfigFile
from bfit.config.theories import TheorySet
from bfit.config.wcxf import read_wcxf
from bfit.errors import InputError, at, find_name, fold, known_name, refusal
from bfit.physics.tables import MASS_LIMITS, check_mass_range
from bfit.stats.priors import Correlation, Prior


@dataclass(frozen=True)
class Parameter:
    entry: ParameterEntry
    prior: Prior | None
    central: float
    nuisance: bool = False
    place: Place | None = None
    """Where the config names it, if it does."""


def _proper_name(key: str, theory_set: TheorySet | None, own_names: bool) -> str:
    defaults = theory_set.parameters if theory_set else {}
    if theory_set and fold(key).replace("_", "").startswith(("c7eff", "dc7eff")):
        raise InputError(
            "the parameter is C7, which is C7eff + 0.032 at 4.2 GeV; a shift dC7 is the same for both"
        )
    name = (find_name(key, defaults) or key) if own_names else known_name(key, defaults, "parameter")
    if not re.fullmatch(r"\w[^/\n]{0,63}", name):
        raise InputError("a name starts with a letter, has no slash, and is at most 64 characters long")
    return name


def resolve_parameters(
    sections: ConfigFile, theory_set: TheorySet | None, document: Entries
) -> dict[str, Parameter]:
    """Those of the config in its order, then the rest of the theory's."""
    defaults = theory_set.parameters if theory_set else {}
    nuisances = theory_set.content.nuisances if theory_set else {}
    own_names = bool(sections.likelihood or (sections.reference and sections.reference.lookalike))
    parameters: dict[str, Parameter] = {}
    for key, entry in sections.parameters.items():
        with at(place := place_of(document, document.place, "parameters", key)):
            if (name := _proper_name(key, theory_set, own_names)) in parameters:
                raise InputError(f"{name} is given twice; it is also at {parameters[name].place}")
            if entry is None:
                continue
            default = defaults[name].central() if name in defaults else None
            parameters[name] = Parameter(
                entry, entry.prior(), entry.central(default), name in nuisances, place
            )
            if theory_set and not entry.tie:
                check_parameter(name, parameters[name].prior or parameters[name].central, theory_set)
    for name, default_entry in defaults.items():
        if name not in parameters:
            parameters[name] = Parameter(
                default_entry, default_entry.prior(), default_entry.central(), name in nuisances
            )
    for name, parameter in parameters.items():
        if parameter.entry.tie:
            parameters[name] = _tied(name, parameters, theory_set)
        if name in defaults and parameter.prior and name[0] == "C" and parameters[f"d{name}"].prior:
            raise refusal(parameter.place, f"{name} and d{name} are both fitted, but only their sum matters")
    return parameters


def _tied(name: str, parameters: dict[str, Parameter], theory_set: TheorySet | None) -> Parameter:
    parameter = parameters[name]
    with at(parameter.place):
        if not (source := find_name(str(parameter.entry.tie), parameters)):
            with at(f"{parameter.place}: not a number, so read as a tie"):
                known_name(str(parameter.entry.tie), parameters, "parameter")
        if (
            not theory_set
            or name in MASS_LIMITS
            or name not in theory_set.parameters.keys() - theory_set.content.inputs
        ):
            raise InputError(
                "only a theory's coefficients and nuisance parameters can be tied, and not m_b or m_c"
            )
        if parameters[str(source)].entry.tie:
            raise InputError(f"{source} is tied itself; tie both to the same free parameter")
    entry = parameter.entry.model_copy(update={"tie": source})
    return replace(parameter, entry=entry, central=entry.factor * parameters[str(source)].central)


def with_wcxf(
    parameters: dict[str, Parameter], file: Path, theory_set: TheorySet | None
) -> dict[str, Parameter]:
    if not theory_set:
        raise InputError("Wilson coefficients need a `theory`")
    shifts = read_wcxf(file, {name: parameters[name].central for name in theory_set.content.inputs})
    for name in shifts:
        if place := parameters[name].place:
            raise InputError(f"{file} sets {name}, and so does {place}")
    return parameters | {
        name: Parameter(ParameterEntry(value=value), None, value) for name, value in shifts.items()
    }


def resolve_correlations(
    sections: ConfigFile, theory_set: TheorySet | None, parameters: dict[str, Parameter], document: Entries
) -> list[Correlation]:
    entries = {name: parameter.entry for name, parameter in parameters.items()}
    found = [
        entry.among(entries, strict=False)
        for entry in (theory_set.content.correlations if theory_set else [])
    ]
    for index, entry in enumerate(sections.correlations):
        with at(place_of(document, document.place, "correlations", index)):
            correlation = entry.among(entries, strict=True)
            if twice := [name for other in found for name in other.names if name in correlation.names]:
                raise InputError(f"{twice[0]} is in another set of correlated priors already")
            found.append(correlation)
    return [correlation for correlation in found if len(correlation.names) > 1]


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
