"""From points in parameter space to observables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bfit.arrays import Array, Integers
from bfit.physics.kernels import Kernel
from bfit.physics.observables import COMPONENTS, Binned, Integral, Observable
from bfit.physics.slots import Ties, linear_map
from bfit.physics.theory import Theory, Variant

if TYPE_CHECKING:
    from bfit.physics.tables import Range, Tables

CHUNK = 1504
"""Points at a time, so that the kernel's output stays in the cache."""


@dataclass(frozen=True)
class _SharedFormula:
    """Observables that one call of a formula gives."""

    example: Observable
    places: Integers
    arguments: list[dict[str, Integers]]
    """For each argument, the rows of the kernel's output that hold each component that the formula reads."""


class _Recorder:
    """Stands in for an argument of a formula, to learn which components it reads."""

    def __init__(self, variant: Variant) -> None:
        self.variant, self.read = variant, set[str]()

    def __getattr__(self, component: str) -> Array:
        self.read.add(component)
        return np.full(1, np.nan)


@dataclass(frozen=True)
class Predictor:
    """Observables as functions of the parameters in `columns`; the others stay at `values`.

    Columns that the theory does not know are ignored.
    """

    observables: tuple[Observable, ...]
    values: Mapping[str, float]
    ties: Ties
    known: frozenset[str]
    variant: Variant
    tables: "Tables"
    formulas: list[_SharedFormula]
    columns: tuple[str, ...] = ()

    @cached_property
    def _kernel(self) -> Kernel:
        return Kernel(self.tables, *linear_map(self.values, self.ties, self.columns, self.known))

    @cached_property
    def _calls(self) -> list[tuple[Callable[..., Array], _SharedFormula]]:
        return [(shared.example.formula.value, shared) for shared in self.formulas]

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __call__(self, points: Array) -> Array:
        """Points (n, columns) in, values (observables, n) out. Masses outside the tables are refused."""
        take = self._kernel(points).take
        values = np.empty((len(self.observables), len(points)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for formula, shared in self._calls:
                arguments = [
                    Binned(variant=self.variant, **{name: take(rows, 0) for name, rows in argument.items()})
                    for argument in shared.arguments
                ]
                values[shared.places] = (
                    formula(*arguments) if shared.example.sign > 0 else -formula(*arguments)
                )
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
    ties: Ties,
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
        example, recorders = observables[shared[0]], [_Recorder(theory.variant) for _ in first_rows.T]
        example.formula.value(*recorders)
        arguments = [
            {name: first + k for k, name in enumerate(COMPONENTS[family]) if name in recorder.read}
            for first, recorder in zip(first_rows.T, recorders, strict=True)
        ]
        formulas.append(_SharedFormula(example, np.array(shared), arguments))
    tables = build_tables(theory, list(rows), mass_ranges["m_b"], mass_ranges["m_c"])
    return Predictor(tuple(observables), values, ties, theory.fittable, theory.variant, tables, formulas)
