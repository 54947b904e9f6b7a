"""Sanity checks before a fit, and a few extra calls of the user's functions before it and after it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bfit.arrays import Array
from bfit.config.definitions import FunctionRule
from bfit.config.derived import sources
from bfit.config.rules import CoefficientMap
from bfit.errors import at, error_at, known_name, point_text
from bfit.inference.likelihood import OwnLikelihood
from bfit.inference.model import ForwardModel
from bfit.measurements.measurement import NO_LIMIT, Measurement, rows_of
from bfit.physics.observables import Observable

if TYPE_CHECKING:
    from bfit.inference.analysis import Analysis

RATE_RATIO_LIMIT = 1e3
"""A measured rate this far from its prediction has lost a power of ten."""
SEEN = 3.0
"""Standard deviations from zero."""


def refuse_lost_powers(
    model: ForwardModel, measurements: Sequence[Measurement], measured: list[Observable], names: list[str]
) -> None:
    """Refuse a measured rate that is orders of magnitude from all that the priors of `names` predict."""
    if measured:
        refuse_far_rates(model, measurements, model.predictor(measured, names)(trial_points(model, names)))


def trial_points(model: ForwardModel, names: Sequence[str]) -> Array:
    """Return the central point of these parameters, and then some draws from their prior."""
    return np.vstack(
        [[model.central[n] for n in names], model.draw_missing(names, 63, np.random.default_rng(0))]
    )


def refuse_far_rates(model: ForwardModel, measurements: Sequence[Measurement], drawn: Array) -> None:
    """Do the same, given the predictions (observables, n) at the `trial_points`."""
    central, typical = drawn[:, 0], np.abs(drawn[:, 1:])
    lowest, highest = np.fmin(central, typical.min(axis=1)), np.fmax(central, typical.max(axis=1))
    for measurement, rows in zip(measurements, rows_of(measurements), strict=True):
        gaussian = measurement.density.stand_in
        significances = np.abs(gaussian.values) / np.sqrt(np.diag(gaussian.covariance))
        for row, observable, extent, sigmas in zip(
            rows, measurement.observables, measurement.density.extent, significances, strict=True
        ):
            # A search that saw nothing may be far from sensitive enough.
            ceiling = 1 if sigmas < SEEN else highest[row] * RATE_RATIO_LIMIT
            if measurement.limit and drawn[row].min() < -measurement.limit / 10:
                raise error_at(measurement.place, f"{observable} {NO_LIMIT}")
            # Nor is there a scale for a rate that the SM forbids.
            floor = lowest[row] / RATE_RATIO_LIMIT
            if observable.quantity == "BR" and not floor < extent < ceiling and not observable.integrals:
                standard = model.in_standard_model.predictions([observable], [], np.empty((1, 0))).item()
                floor, ceiling = (floor, ceiling) if standard else (0, 1)
            if observable.quantity == "BR" and not floor < extent < ceiling:
                raise error_at(
                    measurement.place,
                    f"{observable} is measured near {extent:.2g} but predicted near {central[row]:.2g}; "
                    "is a power of ten missing? Rates are plain numbers, such as 1.5e-7",
                )


def refuse_idle_parameters(model: ForwardModel, own: OwnLikelihood | None, names: list[str]) -> None:
    """Refuse as misspelt one of the sampled `names` that is not the theory's and that the user's functions ignore."""
    config = model.config
    functions = config.definitions.functions
    if not config.theory_set or not (own or config.coefficients or functions):
        return
    known, observables = config.theory_set.parameters, [config.theory_set.own[name] for name in functions]
    formulas = [
        r for r in config.rules + config.definitions.rules if not isinstance(r, CoefficientMap | FunctionRule)
    ]
    used = sources(
        formulas,
        [*known, *map(str, config.observables), *(config.reference.names if config.reference else ())],
    )
    if not (suspects := [k for k, name in enumerate(names) if name not in used]):
        return
    derivation = model.derivation(names, known)

    def effects(points: Array) -> Array:
        defined = model.predictions(observables, names, points).T if observables else ()
        return np.vstack([*derivation(points).T[len(names) :], *defined, *([own(points)] if own else [])])

    points = model.draw_missing(names, 2 * (4 if own else 64), np.random.default_rng(0))
    for k, moves in zip(suspects, _moved(effects, points, suspects), strict=True):
        if not moves:
            with at(f"{config.parameters[names[k]].place}: nothing depends on it"):
                known_name(names[k], known, "parameter")


def idle_in_standard_model(standard: ForwardModel, measured: list[Observable], names: list[str]) -> set[str]:
    """Return those of `names` that own observables read, but that move no prediction of the SM, as k in k × 0."""
    read = standard.needed_for(standard.config.definitions.inputs(measured))
    if not (suspects := [k for k, name in enumerate(names) if name in read]):
        return set()
    moves = _moved(
        standard.predictor(measured, names),
        standard.draw_missing(names, 8, np.random.default_rng(0)),
        suspects,
    )
    return {names[k] for k, does in zip(suspects, moves, strict=True) if not does}


def _moved(function: Callable[[Array], Array], points: Array, columns: Sequence[int]) -> Array:
    """Whether changing each of these columns alone changes the function, between the halves of the points."""
    n, d = len(points) // 2, points.shape[1]
    base, other = points.reshape(2, n, 1, d)
    changed = np.eye(d + 1, d, dtype=bool)[[*columns, d]]
    values = function(np.where(changed, other, base).reshape(-1, d)).reshape(-1, n, len(changed))
    same = np.isclose(values[..., :-1], values[..., -1:], rtol=1e-11, atol=0, equal_nan=True)
    return np.asarray(~same.all(axis=(0, 1)) | ~np.isfinite(values).any())


PROBED, RECHECKED, SEARCHED_ROWS = 4, 4, 2000
CLOUD, CONTRACTIONS = 128, 12


def probe(analysis: "Analysis") -> None:
    """Call the user's likelihood once, which makes it check itself and shows which files it needs."""
    if analysis.config.likelihood and analysis.names:
        analysis.log_likelihood(analysis.prior.sample(PROBED, np.random.default_rng(0)))


def recheck_sample(analysis: "Analysis", file: Mapping[str, Any]) -> None:
    """Refuse a function that no longer gives the ln L in a sample's datasets: it is noisy, or differs by worker."""
    if not analysis.config.functions or not {"samples", "log_likelihood", "log_weights"} <= file.keys():
        return
    rows = np.flatnonzero(file["log_weights"][:SEARCHED_ROWS] > -np.inf)
    stored = file["log_likelihood"][:SEARCHED_ROWS]
    rows = rows[np.argsort(-stored[rows], kind="stable")[: len(rows) // 2 + 1]]
    if not len(rows := np.sort(rows[:: max(1, len(rows) // RECHECKED)][:RECHECKED])):
        return
    points = file["samples"][rows][:, : len(analysis.names)].astype(float)
    asked_again(analysis, points, stored[rows])


def look_for_noise(analysis: "Analysis") -> None:
    """Refuse a likelihood that is noisy near its peak. That traps the sampler, and first calls are seldom there."""
    if not analysis.config.likelihood or not analysis.names or analysis.config.sections.budget:
        return
    rng, edges = np.random.default_rng(0), analysis.prior.interior.T
    points = analysis.prior.sample(CLOUD, rng)
    # A cloud of points that contracts towards its best quarter.
    for _ in range(CONTRACTIONS):
        values = analysis.log_likelihood(points)
        best = np.argsort(-values, kind="stable")[: CLOUD // 4]
        asked_again(analysis, points[best[:RECHECKED]], values[best[:RECHECKED]])
        points = rng.normal(points[best[0]], points[best].std(axis=0), points.shape).clip(*edges)


def asked_again(analysis: "Analysis", points: Array, before: Array) -> Array:
    """Return ln L at points (n, d). A likelihood that is far from what it gave `before` is refused as noisy."""
    again = analysis.log_likelihood(points)
    if (differs := ~np.isclose(again, before, rtol=1e-5, atol=1e-2)).any():
        k = differs.argmax()
        raise error_at(
            analysis.config.likelihood or analysis.config.functions[0],
            f"gave one point two values, {before[k]:.12g} and {again[k]:.12g}, at "
            f"{point_text(analysis.names, points[k], form='')}. It is noisy there, depends on the other points in "
            "the array, or differs between processes. Draw any random numbers once, with a fixed seed",
        )
    return again
