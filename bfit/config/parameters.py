"""The config and the theory together decide each parameter's prior or value, and the sets of correlated priors."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from bfit.config.sections import ConfigFile
from bfit.errors import InputError, at, error_at, find_name, fold, listed
from bfit.parsing.document import Entries, Place
from bfit.parsing.priors import GaussianEntry, JointEntry, ParameterEntry, TheoryParameter
from bfit.parsing.schema import place_of, validate
from bfit.physics.theory import MASS_LIMITS, SM_ERRORS, check_mass_range
from bfit.physics.theory_files import TheorySet
from bfit.stats.priors import Correlation, Prior


@dataclass(frozen=True)
class Parameter:
    """A parameter's entry, with its central value and its prior, which is None unless it is fitted."""

    entry: ParameterEntry
    prior: Prior | None
    central: float
    nuisance: bool = False
    place: Place | None = None
    """Where the config names it, if it does."""
    unfixed: GaussianEntry | None = None
    """The Gaussian prior that its fixed value took the place of."""

    @classmethod
    def fixed(cls, value: float) -> "Parameter":
        """Return a parameter that has this value."""
        return cls(_fixed_entry(value), None, value)


@lru_cache(1024)
def _fixed_entry(value: float) -> ParameterEntry:
    """Each fit of a scan fixes the same hundreds of values, and pydantic takes 20 µs for each."""
    return ParameterEntry(value=value)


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


def _last_gaussian(earlier: Sequence[Any], place: Place) -> GaussianEntry | None:
    """Of a parameter's entries, the latest first: the last prior, if that is a plain Gaussian."""
    entries = (
        entry if isinstance(entry, ParameterEntry) else validate(TheoryParameter, entry, place)
        for entry in earlier
        if entry is not None
    )
    last = next((entry for entry in entries if entry.value is None), None)
    return last.gaussian if last and last.is_plain_gaussian else None


def resolve_parameters(
    sections: ConfigFile,
    theory_set: TheorySet | None,
    document: Entries,
    joint: Sequence[tuple[JointEntry, Place]],
) -> Parameters:
    """Return the config's parameters in its order, then the rest of the theory's.

    `joint` are the config's sets of correlated priors.
    """
    defaults = theory_set.parameters if theory_set else {}
    nuisances = theory_set.content.nuisances if theory_set else {}
    written = document.get(find_name("parameters", document) or "") or Entries(document.place)
    listed: dict[str, tuple[ParameterEntry | None, Place | None]] = {}
    history: dict[str, list[Any]] = {
        name: [entry, *theory_set.replaced.get(name, ())] for name, entry in defaults.items() if theory_set
    }
    for key, entry in sections.parameters.items():
        with at(place := place_of(document, document.place, "parameters", key)):
            name = _proper_name(key, defaults)
            # In another file, another spelling replaces the inherited entry, as the same one would.
            if name in listed and (earlier := listed[name][1]) and earlier.file == place.file:
                raise InputError(f"{name} is given twice; it is also at {earlier}")
            listed[name] = entry, place
            history[name] = [entry, *written.replaced.get(key, ()), *history.get(name, ())]
    for correlated, place in joint:
        for key, prior in correlated.priors.items():
            with at(place):
                name = _proper_name(key, defaults)
            history[name] = [prior]
            if not listed.get(name, [None])[0]:
                listed[name] = prior, place
    entries = {name: (entry, where) for name, (entry, where) in listed.items() if entry}
    entries |= {name: (entry, None) for name, entry in defaults.items() if name not in entries}
    factors = _prior_scales(sections, {name: entry for name, (entry, _) in entries.items()}, document)

    parameters = {}
    for name, (given, where) in entries.items():
        with at(where or place_of(document, document.place, "scale_priors")):
            scaled = given.widened(factors[name]) if name in factors and given.value is None else given
            central = scaled.central(defaults[name].central() if name in defaults else None)
            nuisance = name in nuisances if scaled.nuisance is None else scaled.nuisance
            unfixed = None if given.value is None else _last_gaussian(history[name], document.place)
            if unfixed and name in factors:
                unfixed = GaussianEntry(mean=unfixed.mean, sigma=factors[name] * unfixed.sigma)
            parameters[name] = Parameter(scaled, scaled.prior(), central, nuisance, where, unfixed)
            if theory_set and where and not scaled.formula:
                check_parameter(name, parameters[name].prior or central, theory_set)
    for name in defaults:
        shift = parameters.get(f"d{name}") if name[0] == "C" else None
        if shift and shift.prior and parameters[name].prior:
            cause = f"{name} and d{name} are both fitted, but only their sum matters"
            if (error := SM_ERRORS.get(name)) in defaults:
                cause += f"; the error of the SM's value is {error}"
            raise error_at(parameters[name].place, cause)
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
            where = place_of(document, document.place, "scale_priors", pattern)
            raise error_at(where, f"'{pattern}' {cause}")
        # A fixed member of a correlated set has a width too, by which it conditions the others.
        fixed = [name for name in names if entries[name].value is not None]
        factors |= {name: factor for name in wide + fixed if factor}
    return factors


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
        ends = (setting.low, setting.high) if isinstance(setting, Prior) else (setting, setting)
        check_mass_range(name, ends)


NOT_GAUSSIAN = "which only a gaussian without a range can be"


def conditioned(
    correlation: Correlation, parameters: Parameters, unfixed: Mapping[str, GaussianEntry]
) -> tuple[Correlation, Parameters]:
    """Return the set and the priors of the other members, given the values of those whose priors were `unfixed`."""
    pulls = {name: (parameters[name].central - own.mean) / own.sigma for name, own in unfixed.items()}
    rest, means, widths = correlation.given(pulls)
    changed = {}
    for name, mean, width in zip(rest.names, means.tolist(), widths.tolist(), strict=True):
        old = parameters[name].entry.gaussian
        assert old
        new = GaussianEntry(mean=old.mean + mean * old.sigma, sigma=width * old.sigma)
        entry = parameters[name].entry.model_copy(update={"gaussian": new})
        changed[name] = replace(parameters[name], entry=entry, prior=entry.prior(), central=new.mean)
    return rest, changed


def _outside_the_theorys_set(parameter: Parameter) -> Parameter:
    return replace(parameter, entry=parameter.entry.model_copy(update={"correlated": False}))


def _fixed_members(correlation: Correlation, parameters: Parameters) -> dict[str, GaussianEntry]:
    """With the priors that they would have. A member that is neither fixed nor a plain Gaussian is refused."""
    found = {}
    for name in correlation.names:
        parameter = parameters[name]
        others = [other for other in correlation.names if other != name and parameters[other].prior]
        if parameter.entry.value is not None and parameter.unfixed:
            found[name] = parameter.unfixed
        elif others and not parameter.entry.is_plain_gaussian:
            cause = f"the prior of {name} is correlated with {listed(others)}, {NOT_GAUSSIAN}"
            advice = "Give it one, or drop its correlations with `correlated: false`"
            raise error_at(parameter.place, f"{cause}. {advice}") if parameter.place else InputError(cause)
    return found


def resolve_correlations(
    own: Sequence[tuple[JointEntry, Place]], theory_set: TheorySet | None, parameters: Parameters
) -> tuple[list[Correlation], Parameters, list[str]]:
    """Return the sets, the parameters with their priors conditioned on any fixed members, and notices of that.

    A member has `correlated: false` unless its set is the theory's as it stands, so that a config can restate them
    all.
    """
    stated, taken, parameters = list[tuple[Correlation, Place | None]](), set[str](), dict(parameters)
    for entry, place in own:
        with at(place):
            stated.append((Correlation(tuple(entry.names(parameters)), entry.correlation), place))
    alone = {name for name, p in parameters.items() if p.entry.value is not None and not p.entry.correlated}
    inherited = []
    for theirs in theory_set.correlations if theory_set else []:
        whole = Correlation(tuple(theirs.names(parameters)), theirs.correlation)
        # A config's set takes the place of one that it contains.
        if any(set(other.names) >= set(whole.names) for other, _ in stated):
            parameters |= {name: _outside_the_theorys_set(parameters[name]) for name in whole.names}
        kept = [name for name in whole.names if parameters[name].entry.correlated]
        inherited.append((whole.among(kept), None))
    found, notices = [], []
    for listing, where in [*inherited, *stated]:
        correlation = listing.among(set(listing.names) - alone)
        with at(where or "the theory's correlations"):
            if twice := [name for name in correlation.names if name in taken]:
                raise InputError(
                    f"{twice[0]} is in another set of correlated priors already. To take it out of the theory's, "
                    "list all of that set here, or give it `correlated: false`"
                )
            taken.update(members := correlation.names)
            odd = [n for n in members if not (parameters[n].entry.is_plain_gaussian or parameters[n].unfixed)]
            if where and odd:
                raise InputError(f"{odd[0]} is to be correlated, {NOT_GAUSSIAN}")
            if fixed := _fixed_members(correlation, parameters):
                kept = [name for name in members if name in fixed or parameters[name].entry.is_plain_gaussian]
                correlation, changed = conditioned(correlation.among(kept), parameters, fixed)
                parameters |= changed
                parameters |= {name: _outside_the_theorys_set(parameters[name]) for name in members}
                if changed:
                    notice = f"the priors of {listed(list(changed))} are conditioned on {listed(list(fixed))}"
                    notices.append(notice)
        gaussians = [name for name in members if parameters[name].entry.is_plain_gaussian]
        found.append(correlation.among(gaussians))
    return [correlation for correlation in found if len(correlation.names) > 1], parameters, notices
