"""flavio's observables as quadratics in the coefficients that a config moves, and the tests of those."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from bfit.arrays import Array, Integers
from bfit.errors import InputError, at, listed, point_text
from bfit.physics.eft.running import WilsonPoint
from bfit.physics.eft.smeft import corners_of
from bfit.physics.flavio import calls
from bfit.physics.flavio.names import FlavioObservable

FLAVIO_GROUP = "flavio"
"""That of the nuisance parameters which stand for flavio's inputs."""
MAX_DIRECTIONS = 30
STEP = 0.5
"""The quadratic meets flavio at this share of each coefficient's range."""
RANDOM_TESTS = 6
MISS = 0.1
"""What a table may miss by, as a share of the error."""
UNMEASURED = 0.01
"""An observable without a measurement counts as known to this share of its mean distance from the SM."""
COMPATIBLE, MISLEADING = 3.0, 0.2
"""Within so many errors of a measurement, the SM's theory error may change the whole error by this share at most."""


@dataclass(frozen=True)
class FlavioTables:
    """The rule that gives flavio's observables. Each is its SM value, a quadratic, and a line in flavio's inputs."""

    outputs: tuple[str, ...]
    standard: Mapping[str, float]
    """The coefficients that the config moves, with their SM values."""
    reach: Array
    """The size (coefficients,) of each one's range."""
    pivots: Integers
    """The coefficients that are independent within the prior. They are the variables, in units of their reach."""
    following: Array
    """How (pivots, coefficients) all follow from those."""
    terms: Array
    """The factors (outputs, …) of 1, of each variable, of each product of two, and of each nuisance parameter."""
    nuisances: tuple[str, ...]
    omitted: Mapping[str, float]
    """For each output that is predicted, the theory error that the SM's lacks, over its distance from the SM."""
    others: frozenset[str]
    """The coefficients that it cannot follow."""
    identity: list[Any]
    place: object

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that it reads."""
        return (*self.standard, *self.nuisances)

    @cached_property
    def _pairs(self) -> tuple[Integers, ...]:
        return np.triu_indices(len(self.pivots))

    def read_for(self, observables: Iterable[object]) -> list[str]:
        """Return those of its inputs that move any of `observables`, which may be names."""
        used = self.terms[np.isin(self.outputs, list(map(str, observables)))].any(axis=0)
        _, linear, products, nuisances = np.split(used, np.cumsum([1, len(self.pivots), len(self._pairs[0])]))
        variables = [*np.flatnonzero(linear), *(k for side in self._pairs for k in side[products])]
        moving = np.r_[self.following[variables].any(axis=0), nuisances]
        return [name for name, moves in zip(self.inputs, moving, strict=True) if moves]

    def check_columns(self, names: Collection[str]) -> None:
        """Refuse points that set a coefficient which it would ignore."""
        if ignored := self.others.intersection(names):
            raise InputError(
                f"flavio's observables are not tabulated in {min(ignored)}, which the config does not move"
            )

    def check_width(self, name: str, mean: float, sigma: float) -> None:
        """Refuse the distribution of an output, if the SM's theory error leaves it too narrow."""
        lacking = self.omitted.get(name, 0.0) * abs(mean - self.terms[self.outputs.index(name), 0])
        if np.hypot(lacking, sigma) > (1 + MISLEADING) * sigma and lacking > UNMEASURED * abs(mean):
            raise InputError(
                f"{name} would be {mean:.3g} ± {sigma:.2g} with the SM's theory error, which lacks about {lacking:.2g} "
                "this far from the SM. Use bfit's own observable, or `bfit evaluate` for the value alone"
            )

    def quadratic(self, variables: Array) -> Array:
        """Return the values (outputs, n) for central inputs, at `variables` (pivots, n)."""
        first, second = self._pairs
        monomials = np.vstack(
            [np.ones((1, variables.shape[1])), variables, variables[first] * variables[second]]
        )
        return np.asarray(self.terms[:, : len(monomials)] @ monomials)

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        rows = np.array([values[name] for name in self.inputs]) if self.inputs else np.empty((0, 1))
        shifts, nuisances = np.split(rows, [len(self.standard)])
        shifts = (shifts - np.reshape([*self.standard.values()], (-1, 1))) / self.reach[:, None]
        if len(self.pivots) < len(shifts) and not np.allclose(
            self.following.T @ shifts[self.pivots], shifts, atol=1e-6
        ):
            cause = "are tabulated for the config's ties between the coefficients, and this point breaks them"
            raise InputError(f"flavio's observables {cause}")
        found = (
            self.quadratic(shifts[self.pivots])
            + self.terms[:, self.terms.shape[1] - len(nuisances) :] @ nuisances
        )
        return dict(zip(self.outputs, found, strict=True))


class Demand(NamedTuple):
    """Where a config names an observable, and how well the data know it."""

    place: object
    is_fitted: bool = False
    is_predicted: bool = False
    value: float | None = None
    error: float | None = None
    """That of its best measurement, unless it is measured only as a part of another."""


@dataclass(frozen=True)
class Tabulation:
    """Builds the tables over a prior, and tests them against flavio."""

    demands: Mapping[FlavioObservable, Demand]
    standard: Mapping[str, float]
    random: Array
    """Draws (n, coefficients) from the prior, of the shifts from `standard`."""
    allowed: Array
    """The same for points that span the prior, many on its edges."""
    points_of: Callable[[Mapping[str, float]], Sequence[WilsonPoint]]
    """From shifts by name to the coefficients that add up to them."""

    @cached_property
    def _reach(self) -> Array:
        return np.array([float(f"{size:.2g}") for size in np.abs(self.allowed).max(axis=0)])

    @cached_property
    def _span(self) -> tuple[Integers, Array]:
        scaled = self.allowed / self._reach
        if not self.standard:
            return np.empty(0, int), np.empty((0, 0))
        triangle, order = scipy.linalg.qr(scaled, mode="r", pivoting=True)
        pivots = np.sort(order[: (np.abs(np.diag(triangle)) > 1e-9 * abs(triangle[0, 0])).sum()])
        if len(pivots) > MAX_DIRECTIONS:
            raise InputError(
                f"flavio is tabulated in {MAX_DIRECTIONS} coefficients at most, and here {len(pivots)} vary"
            )
        return pivots, np.linalg.lstsq(scaled[:, pivots], scaled)[0].round(10)

    def _points(self, shifts: Array) -> Sequence[WilsonPoint]:
        return self.points_of(dict(zip(self.standard, shifts.tolist(), strict=True)))

    @cached_property
    def _steps(self) -> Array:
        """Of the variables. One that is fixed steps to its value, where the table is then exact."""
        variables = self._variables(self.allowed)
        return np.where(np.ptp(variables, axis=1) > 0, STEP, variables[:, 0])

    def _linear(self, variables: Array) -> calls.Coefficients:
        """Running is linear, so one run for each variable serves all points."""
        steps = zip(
            (variables / self._steps).tolist(),
            self._steps[:, None] * self._span[1] * self._reach,
            strict=True,
        )
        return calls.summed([(x, point) for x, step in steps for point in self._points(step)])

    def _values(self, coefficients: calls.Coefficients) -> list[float]:
        found = []
        for observable, demand in self.demands.items():
            with at(demand.place):
                found.append(calls.prediction(observable, coefficients))
        return found

    def _terms(self) -> Array:
        """Those (observables, monomials) of the quadratic through the SM, ± each step, and each sum of two steps."""
        units, steps = np.diag(self._steps), self._steps[:, None]
        first, second = np.triu_indices(len(units))
        nodes = np.vstack([np.zeros((1, len(units))), units, units[first] + units[second]])
        nodes[1 + len(units) :][first == second] = -units
        centre, up, far = np.split(
            np.array([self._values(self._linear(node)) for node in nodes]), [1, 1 + len(units)]
        )
        up, far = up - centre, far - centre
        down = far[first == second]
        products = np.where((first == second)[:, None], (up[first] + far) / 2, far - up[first] - up[second])
        return np.vstack([centre, (up - down) / (2 * steps), products / (steps[first] * steps[second])]).T

    def tables(self, others: Collection[str], identity: list[Any]) -> FlavioTables:
        """Return the tables, or refuse an observable that its table or its SM error does not describe."""
        terms, slopes = self._terms(), [calls.standard_slopes(observable) for observable in self.demands]
        nuisances = tuple(dict.fromkeys(name for own in slopes for name in own))
        lines = np.reshape([[own.get(name, 0.0) for name in nuisances] for own in slopes], (len(slopes), -1))
        names, place = tuple(map(str, self.demands)), next(iter(self.demands.values())).place
        tables = FlavioTables(
            names,
            self.standard,
            self._reach,
            *self._span,
            terms,
            nuisances,
            {},
            frozenset(others),
            identity,
            place,
        )
        theory = np.linalg.norm(lines, axis=1)
        effects = np.abs(tables.quadratic(self._variables(self.random)) - terms[:, :1]).mean(axis=1)
        sizes = np.maximum(UNMEASURED * effects, 1e-6 * np.abs(terms).max(axis=1))
        measured = np.array([d.error or size for d, size in zip(self.demands.values(), sizes, strict=True)])
        errors = np.hypot(measured, theory)
        # Rounding leaves traces, by which an observable would seem to depend on every coefficient.
        terms[:, 1:] *= np.abs(terms[:, 1:]) > 1e-5 * errors[:, None]
        if self.standard:
            self._test_values(tables, errors)
            self._test_errors(tables, measured, errors)
        return replace(tables, terms=np.hstack([terms, lines]), omitted=self._omitted(tables, theory))

    def _omitted(self, tables: FlavioTables, theory: Array) -> dict[str, float]:
        effects = np.abs(tables.quadratic(variables := self._variables(self.random)) - tables.terms[:, :1])
        found = {}
        for (observable, demand), own, error in zip(self.demands.items(), effects, theory, strict=True):
            if demand.is_predicted and own.any():
                true = self._true_error(observable, variables[:, own.argmax()])
                found[str(observable)] = float(np.sqrt(max(true**2 - error**2, 0)) / own.max())
        return found

    def _true_error(self, observable: FlavioObservable, variables: Array) -> float:
        with at(self.demands[observable].place):
            return float(np.linalg.norm([*calls.input_slopes(observable, self._linear(variables)).values()]))

    def _variables(self, shifts: Array) -> Array:
        return (shifts / self._reach)[:, self._span[0]].T

    def _where(self, shifts: Array) -> str:
        values = zip(self.standard, np.add(shifts, [*self.standard.values()]), strict=True)
        return listed([point_text([name], [value], ".3g") for name, value in values], 6)

    def _test_values(self, tables: FlavioTables, errors: Array) -> None:
        points = np.unique(np.vstack([self.random[:RANDOM_TESTS], corners_of(self.allowed)]), axis=0)
        for shifts, tabulated in zip(points, tables.quadratic(self._variables(points)).T, strict=True):
            exact = self._values(calls.summed([(1.0, point) for point in self._points(shifts)]))
            linear = self._linear(self._variables(shifts[None])[:, 0])
            for k, (observable, demand) in enumerate(self.demands.items()):
                with at(demand.place):
                    calls.refuse_known_errors(observable, linear)
                    if abs(exact[k] - tabulated[k]) > MISS * errors[k]:
                        raise InputError(
                            f"{observable} is no quadratic over the prior: at {self._where(shifts)}, flavio finds "
                            f"{exact[k]:.6g} and its table {tabulated[k]:.6g}, which differ by more than a tenth of "
                            f"its error, {errors[k]:.2g}. Narrow the priors"
                        )

    def _test_errors(self, tables: FlavioTables, measured: Array, errors: Array) -> None:
        """At the points that the data allow with the largest effect, and with the largest coefficients."""
        # Data may allow only a small part of the prior, near the SM.
        inner = self.random * np.geomspace(1e-4, 1, len(self.random))[:, None]
        points = np.vstack([self.random, self.allowed, inner])
        values = tables.quadratic(variables := self._variables(points))
        for k, (observable, demand) in enumerate(self.demands.items()):
            standard = tables.terms[k, 0]
            distances = np.abs(values[k] - (standard if demand.value is None else demand.value))
            rows = np.flatnonzero(distances < max(COMPATIBLE * errors[k], distances.min() * 1.001))
            merits = np.abs(values[k, rows] - standard), np.abs(variables[:, rows]).sum(axis=0)
            for row in {rows[merit.argmax()] for merit in merits} if demand.is_fitted and len(rows) else ():
                with at(demand.place):
                    true = self._true_error(observable, variables[:, row])
                    if abs(np.hypot(true, measured[k]) / errors[k] - 1) > MISLEADING:
                        used = np.linalg.norm([*calls.standard_slopes(observable).values()])
                        raise InputError(
                            f"the theory error of {observable} is taken from the SM, where it is {used:.2g}, but at "
                            f"{self._where(points[row])}, which its measurement allows, it is {true:.2g}. Narrow the "
                            "priors, or use an observable whose nuisance parameters bfit samples"
                        )
