"""The sets of correlated priors that are left once a config has restated some of their members."""

from bfit.config.document import Entries
from bfit.config.resolve import Parameters
from bfit.config.schema import place_of
from bfit.config.sections import ConfigFile
from bfit.config.theories import TheorySet
from bfit.errors import InputError, at, listed, refusal
from bfit.stats.priors import Correlation


def resolve_correlations(
    sections: ConfigFile, theory_set: TheorySet | None, parameters: Parameters, document: Entries
) -> tuple[list[Correlation], list[str]]:
    """The sets, and a notice for each of the theory's that has lost a member to a fixed value."""
    entries = {name: parameter.entry for name, parameter in parameters.items()}
    found, notices = [], []
    for entry in theory_set.content.correlations if theory_set else []:
        found.append(correlation := entry.among(entries))
        members = entry.names(entries)
        lost = [name for name in members if name not in correlation.names and entries[name].correlated]
        fixed = [name for name in lost if entries[name].value is not None]
        for name in lost:
            others = [other for other in members if other != name and parameters[other].prior]
            if name not in fixed and others:
                raise refusal(
                    parameters[name].place,
                    f"the prior of {name} is correlated with {listed(others)}, which only a gaussian without a "
                    "range can be. Give it one, or drop its correlations with `correlated: false`",
                )
        if fixed and correlation.names:
            notices.append(
                f"fixing {listed(fixed)} drops the correlations with {listed(correlation.names)}, whose priors "
                "stay as they are"
            )
    for index, entry in enumerate(sections.correlations):
        with at(place_of(document, document.place, "correlations", index)):
            correlation = entry.among(entries)
            if len(correlation.names) < len(entry.parameters):
                raise InputError("each of these parameters must have a gaussian prior without a range")
            if twice := [name for other in found for name in other.names if name in correlation.names]:
                raise InputError(f"{twice[0]} is in another set of correlated priors already")
            found.append(correlation)
    return [correlation for correlation in found if len(correlation.names) > 1], notices
