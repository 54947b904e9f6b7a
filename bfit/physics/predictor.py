"""From points in parameter space to observables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bfit.arrays import Array, Integers
from bfit.physics.kernels import PARAMETERS, Kernel
from bfit.physics.observables import COMPONENTS, Binned, Integral, Observable
from bfit.physics.theory import Theory, Variant

if TYPE_CHECKING:
    from bfit.physics.tables import Range, Tables

CHUNK = 1000
"""Points at a time, so that the kernel's output stays in the cache."""


@dataclass(frozen=True)
class _SharedFormula:
    """Observables that one call of a formula gives."""

    example: Observable
    places: Integers
    argument_rows: list[dict[str, Integers]]


@dataclass(frozen=True)
class Predictor:
    """Observables as functions of the parameters in `columns`; the others stay at `values`.

    Columns that the theory does not know are ignored.
    """

    observables: tuple[Observable, ...]
    values: Mapping[str, float]
    variant: Variant
    tables: "Tables"
    formulas: list[_SharedFormula]
    columns: tuple[str, ...] = ()

    @cached_property
    def _kernel(self) -> Kernel:
        slots = [PARAMETERS.index(name) if name in PARAMETERS else -1 for name in self.columns]
        return Kernel(self.tables, [self.values[name] for name in PARAMETERS], slots)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_kernel"}

    def __call__(self, points: Array) -> Array:
        """Points (n, columns) in, values (observables, n) out. Masses outside the tables are refused."""
        output = self._kernel(points)
        values = np.empty((len(self.observables), len(points)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for shared in self.formulas:
                arguments = (Binned(output, rows, self.variant) for rows in shared.argument_rows)
                value = shared.example.formula.value(*arguments)
                values[shared.places] = value if shared.example.sign > 0 else -value
        return values

    def in_chunks(self, points: Array) -> Array:
        values = np.empty((len(self.observables), len(points)))
        for start in range(0, len(points), CHUNK):
            values[:, start : start + CHUNK] = self(points[start : start + CHUNK])
        return values


def build_predictor(
    theory: Theory,
    observables: Sequence[Observable],
    values: Mapping[str, float],
    mass_ranges: Mapping[str, "Range"],
) -> Predictor:
    # Imported here because workers only unpickle predictors, and should not wait for SciPy.
    from bfit.physics.tables import build_tables

    rows: dict[Integral, int] = {}
    places = defaultdict(list)
    row = 0
    for place, observable in enumerate(observables):
        places[observable.decay.family, observable.quantity, observable.sign].append(place)
        for integral in observable.integrals:
            if integral not in rows:
                rows[integral] = row
                row += len(COMPONENTS[integral.decay.family])
    formulas = []
    for (family, _, _), shared in places.items():
        first_rows = np.array(
            [[rows[integral] for integral in observables[place].integrals] for place in shared]
        )
        arguments = [{name: first + k for k, name in enumerate(COMPONENTS[family])} for first in first_rows.T]
        formulas.append(_SharedFormula(observables[shared[0]], np.array(shared), arguments))
    tables = build_tables(theory, list(rows), mass_ranges["m_b"], mass_ranges["m_c"])
    return Predictor(tuple(observables), values, theory.variant, tables, formulas)
