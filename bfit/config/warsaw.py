"""The parameters of a config that are SMEFT coefficients, as a rule that gives the shifts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bfit.arrays import Array
from bfit.config.document import Place
from bfit.config.resolve import Parameters
from bfit.config.rules import extents
from bfit.config.smeft import SmeftMap, smeft_map, warsaw_names
from bfit.config.theories import TheorySet
from bfit.derived import Rule
from bfit.errors import InputError, at, known_name


@dataclass(frozen=True)
class Matching:
    map: SmeftMap
    place: Place

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.map.names

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.map.shifts

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        return self.map(values)


def matching(
    scale: float, parameters: Parameters, rules: Sequence[Rule], theory_set: TheorySet, place: Place
) -> Matching:
    warsaw, read = warsaw_names(), {name for rule in rules for name in rule.inputs}
    names = [name for name in parameters if name in warsaw and name not in theory_set.parameters]
    for name in parameters.keys() - warsaw - read - theory_set.parameters.keys():
        # Any other name is the user's own, but one that is shaped like these is a slip.
        if re.search(r"_\d\d(\d\d)?(_im)?$", name):
            with at(parameters[name].place):
                raise InputError(
                    f"write {known_name(name, sorted(warsaw), 'Warsaw coefficient')}, in this case"
                )
    ranges = extents(parameters, rules, names)
    found = smeft_map(scale, ranges, theory_set.parameters, parameters["mu"].central)
    given = {name: rule.place for rule in rules for name in rule.outputs}
    for name in found.shifts:
        if other := parameters[name].place or given.get(name):
            raise InputError(f"the SMEFT coefficients set {name}, and so does {other}")
    return Matching(found, place)
