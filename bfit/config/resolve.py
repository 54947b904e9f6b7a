"""Each parameter's prior or value, from the config and the theory together."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from bfit.config.document import Entries, Place
from bfit.config.parameters import ParameterEntry
from bfit.config.schema import place_of
from bfit.config.sections import ConfigFile
from bfit.config.theories import TheorySet
from bfit.errors import InputError, at, find_name, fold, refusal
from bfit.physics.theory import MASS_LIMITS, check_mass_range
from bfit.stats.priors import Prior


@dataclass(frozen=True)
class Parameter:
    entry: ParameterEntry
    prior: Prior | None
    central: float
    nuisance: bool = False
    place: Place | None = None
    """Where the config names it, if it does."""

    @classmethod
    def fixed(cls, value: float) -> "Parameter":
        return cls(ParameterEntry(value=value), None, value)


Parameters = dict[str, Parameter]


def _proper_name(key: str, defaults: Mapping[str, ParameterEntry]) -> str:
    if defaults and fold(key).replace("_", "").startswith(("c7eff", "dc7eff")):
        raise InputError(
            "the parameter is C7, which is C7eff + 0.032 at 4.2 GeV; a shift dC7 is the same for both"
        )
    name = find_name(key, defaults) or key
    if not re.fullmatch(r"\w[^/\n]{0,63}", name):
        raise InputError("a name starts with a letter, has no slash, and is at most 64 characters long")
    return name


def resolve_parameters(sections: ConfigFile, theory_set: TheorySet | None, document: Entries) -> Parameters:
    """Those of the config in its order, then the rest of the theory's."""
    defaults = theory_set.parameters if theory_set else {}
    nuisances = theory_set.content.nuisances if theory_set else {}
    listed: dict[str, tuple[ParameterEntry | None, Place | None]] = {}
    for key, entry in sections.parameters.items():
        with at(place := place_of(document, document.place, "parameters", key)):
            name = _proper_name(key, defaults)
            # In another file, another spelling replaces the inherited entry, as the same one would.
            if name in listed and (earlier := listed[name][1]) and earlier.file == place.file:
                raise InputError(f"{name} is given twice; it is also at {earlier}")
            listed[name] = entry, place
    entries = {name: (entry, where) for name, (entry, where) in listed.items() if entry}
    entries |= {name: (entry, None) for name, entry in defaults.items() if name not in entries}
    factors = _prior_scales(sections, {name: entry for name, (entry, _) in entries.items()}, document)

    parameters = {}
    for name, (given, where) in entries.items():
        with at(where or place_of(document, document.place, "scale_priors")):
            scaled = given.widened(factors[name]) if name in factors else given
            central = scaled.central(defaults[name].central() if name in defaults else None)
            nuisance = name in nuisances if scaled.nuisance is None else scaled.nuisance
            parameters[name] = Parameter(scaled, scaled.prior(), central, nuisance, where)
            if theory_set and where and not scaled.formula:
                check_parameter(name, parameters[name].prior or central, theory_set)
    for name in defaults:
        shift = parameters.get(f"d{name}") if name[0] == "C" else None
        if shift and shift.prior and parameters[name].prior:
            raise refusal(
                parameters[name].place, f"{name} and d{name} are both fitted, but only their sum matters"
            )
    return parameters


def _prior_scales(
    sections: ConfigFile, entries: Mapping[str, ParameterEntry], document: Entries
) -> dict[str, float]:
    """Of several patterns that match a name, the last counts."""
    factors: dict[str, float] = {}
    for pattern, factor in sections.scale_priors.items():
        names = [name for name in entries if fnmatchcase(fold(name), fold(pattern))]
        if not (wide := [name for name in names if entries[name].given("gaussian", "loggamma")]):
            cause = "matches no parameter with a gaussian or loggamma prior; see `bfit list parameters`"
            raise refusal(place_of(document, document.place, "scale_priors", pattern), f"'{pattern}' {cause}")
        factors |= {name: factor for name in wide if factor}
    return factors


def with_fixed(parameters: Parameters, values: Mapping[str, float], origin: object) -> Parameters:
    for name in values:
        if place := parameters[name].place:
            raise InputError(f"{origin} sets {name}, and so does {place}")
    return parameters | {name: Parameter.fixed(value) for name, value in values.items()}


def with_centrals(parameters: Parameters, values: Mapping[str, float]) -> Parameters:
    return parameters | {name: replace(parameters[name], central=value) for name, value in values.items()}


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
