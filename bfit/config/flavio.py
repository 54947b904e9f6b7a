"""What a config needs for flavio's observables: their nuisance parameters, further coefficients, and the tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bfit.arrays import Array, Number
from bfit.config.derived import Rule
from bfit.config.parameters import Parameters
from bfit.config.rules import allowed_points, probe
from bfit.config.sections import ConfigFile
from bfit.errors import at, error_at, find_name, listed
from bfit.measurements.measurement import Measurement
from bfit.parsing.priors import GaussianEntry, TheoryParameter
from bfit.physics.eft.running import WilsonPoint
from bfit.physics.eft.shift_map import SHIFTS, ShiftMap
from bfit.physics.eft.wcxf import WcxfPoint, flavio_names
from bfit.physics.flavio import calls
from bfit.physics.flavio.names import FlavioObservable
from bfit.physics.flavio.tables import FLAVIO_GROUP, Demand, FlavioTables, Tabulation
from bfit.physics.neglected import NeglectedOperators
from bfit.physics.observables import Observable
from bfit.physics.operators import wilson_shifts
from bfit.physics.theory_files import TheorySet
from bfit.stats.priors import Correlation

FILE = "wcxf_file"
"""The coefficient that multiplies all of a WCxf file in flavio's tables. It is 1, and 0 in the SM."""


def _complex(values: Mapping[str, Number], names: Sequence[str]) -> dict[str, Number]:
    stems = dict.fromkeys(name.removesuffix("_im") for name in names)
    return {name: values.get(name, 0) + 1j * values.get(f"{name}_im", 0) for name in stems}


@dataclass(frozen=True)
class FlavioReader:
    """Reads for a config that names these observables at these `places`. It adds to the two lists."""

    places: Mapping[FlavioObservable, object]
    sections: ConfigFile
    measurements: Sequence[Measurement]
    in_likelihood: Sequence[Observable]
    predictions: Sequence[Observable]
    notices: list[str]
    left_out: list[NeglectedOperators]

    def extended(self, theory_set: TheorySet) -> TheorySet:
        """Return the theory with flavio's inputs as nuisances, and the other coefficients that the config names."""
        entry = partial(
            TheoryParameter, gaussian=GaussianEntry(mean=0, sigma=1), group=FLAVIO_GROUP, source="flavio"
        )
        nuisances = dict[str, TheoryParameter]()
        for observable, place in self.places.items():
            with at(place):
                slopes = calls.standard_slopes(observable)
            nuisances |= {name: entry(meaning="an input of flavio, in units of its error") for name in slopes}
        named = (key.removesuffix("_im") for key in self.sections.parameters)
        names = [name for name in named if name in flavio_names() and name not in SHIFTS]
        foreign = [name + part for name in names for part in ("", "_im")] + [FILE] * bool(self.sections.wcxf)
        self.notices.append(
            f"{listed(list(map(str, self.places)))}: the theory error is flavio's in the SM, whatever the coefficients "
            "are, and shares no nuisance parameter with bfit's own observables"
        )
        labels = {name: r"\mathrm{" + name.replace("_", r"\_") + "}" for name in foreign}
        return replace(theory_set.with_nuisances(nuisances), foreign=labels)

    def _demands(self) -> dict[FlavioObservable, Demand]:
        used = [*self.in_likelihood, *(o for m in self.measurements for o in m.observables)]
        fitted = {part for observable in used for part in (observable, *observable.parts)}
        found = {o: Demand(place, o in fitted, o in self.predictions) for o, place in self.places.items()}
        for m in self.measurements:
            for k, o in enumerate(m.observables):
                if isinstance(o, FlavioObservable) and (gaussian := m.density.gaussian()).sigma[k] < (
                    found[o].error or np.inf
                ):
                    value = gaussian.values[k] if m.entry.asimov is None else None
                    found[o] = found[o]._replace(value=value, error=gaussian.sigma[k])
        return found

    def tables(
        self,
        theory_set: TheorySet,
        parameters: Parameters,
        correlations: Sequence[Correlation],
        rules: Sequence[Rule],
        point: WcxfPoint | None,
    ) -> FlavioTables:
        """Return the tables in all the coefficients that the config's prior or its forecasts move."""
        maps = [rule for rule in rules if isinstance(rule, ShiftMap)]
        warsaw = [name for rule in maps for name in rule.names]
        # flavio gets what these follow from.
        matched = {*(name for rule in maps for name in rule.outputs), *(point.shifts if point else ())}
        standard = dict.fromkeys(warsaw, 0.0) | {
            n: x for n, x in theory_set.standard_model.items() if n not in matched
        }
        truths = [
            {find_name(key, standard): x for key, x in m.entry.asimov.items()}
            for m in self.measurements
            if m.entry.asimov
        ]
        allowed = allowed_points(parameters, correlations, rules, standard)
        shifts = {
            n: np.r_[allowed[n], [truth.get(n, x) for truth in truths]] - x for n, x in standard.items()
        }
        moved = {name: value for name, value in standard.items() if shifts[name].any()}
        drawn = probe(parameters, rules, moved)
        foreign = [name for name in theory_set.foreign if name != FILE]
        for name in (name for name in foreign if point and name.removesuffix("_im") in point.given.values):
            if place := parameters[name].place:
                raise error_at(place, f"the WCxf file sets {name} too")
        if foreign:
            self.left_out.append(
                NeglectedOperators.of(_complex(allowed, foreign), f"the priors of {listed(foreign[::2])}")
            )

        def points_of(shifts: Mapping[str, float]) -> list[WilsonPoint]:
            ours = wilson_shifts(
                {n: shifts.get(n, 0.0) for n in theory_set.standard_model},
                dict.fromkeys(theory_set.standard_model, 0.0),
            )
            low = {key: ours[name] for key, name in SHIFTS.items() if name in ours} | _complex(
                shifts, foreign
            )
            found = [WilsonPoint(low, parameters["mu"].central, "WET", "flavio")]
            if self.sections.smeft:
                found.append(
                    WilsonPoint(_complex(shifts, warsaw), self.sections.smeft.scale, "SMEFT", "Warsaw")
                )
            if point and (factor := shifts.get(FILE)):
                found.append(
                    point.given._replace(values={n: factor * x for n, x in point.given.values.items()})
                )
            return found

        def columns(values: Sequence[Array]) -> Array:
            return np.column_stack(values) if values else np.empty((1, 0))

        random, edges = columns([drawn[n] - x for n, x in moved.items()]), columns([shifts[n] for n in moved])
        with at(next(iter(self.places.values()))):
            return Tabulation(self._demands(), moved, random, edges, points_of).tables(
                standard.keys() - moved.keys(), [*calls.versions(), repr(point and point.given)]
            )
