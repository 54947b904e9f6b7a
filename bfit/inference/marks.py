"""What a figure marks beside a fit: the SM, also in a model's own parameters, and the ranges of the priors."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.errors import InputError
from bfit.inference.model import ForwardModel
from bfit.inference.summaries import Marks, Point
from bfit.physics.observables import FLAVIO, OwnObservable

DRAWS, STARTS = 40, 5
REACHED, SAME = 1e-6, 2e-3
"""In units of a spread over the prior: the SM counts as reached, and two of its points as one."""


def _solutions(model: ForwardModel, own: list[str], draws: Array) -> tuple[Array, Array]:
    """The points (k, own) within the priors' ranges that give the SM, from the `draws` and from the origin."""
    config, standard = model.config, _coefficients(model.config)
    held = [name for name in model.free if name in standard]
    derivation = model.derivation(own + held)
    columns = [k for k, name in enumerate(derivation.names) if name in standard]
    observables = [o for o in config.observables if isinstance(o, OwnObservable)]
    observables = [o for o in observables if config.definitions.of_model and not str(o).startswith(FLAVIO)]
    wanted = [standard[derivation.names[k]] for k in columns]
    if observables:
        wanted += list(model.in_standard_model.predictions(observables, [], np.empty((1, 0)))[0])

    def distances(points: Array) -> Array:
        points = np.hstack([points, np.tile([standard[name] for name in held], (len(points), 1))])
        predicted = [model.predictions(observables, own + held, points)] if observables else []
        return np.hstack([derivation(points)[:, columns], *predicted]) - wanted

    scales = np.median(np.abs(distances(draws)), axis=0)
    scales, (low, high), widths = (
        np.where(scales > 0, scales, 1),
        model.prior_of(own).interior.T,
        draws.std(axis=0),
    )
    ends = [
        widths
        * scipy.optimize.least_squares(
            lambda u: distances(widths * u[None])[0] / scales,
            start / widths,
            bounds=(low / widths, high / widths),
            method="dogbox",
            gtol=1e-15,
            max_nfev=60,
        ).x
        for start in draws[:STARTS]
    ]
    points = np.array([*ends, np.clip(0, low, high)])
    reached = np.abs(distances(points) / scales).max(axis=1, initial=0) < REACHED
    return points[:-1][reached[:-1]], points[-1:][reached[-1:]]


def _coefficients(config: Config) -> Point:
    return dict.fromkeys(config.coefficient_names, 0.0) | config.standard_model


def standard_point(model: ForwardModel) -> Point:
    """Return the SM's value of each coefficient, and of each parameter of the user's that has one.

    In g/M², say, g is zero and M has none.
    """
    config, found = model.config, _coefficients(model.config)
    feeding = model.needed_for(config.new_physics)
    own = [name for name in feeding if name not in found and not config.parameters[name].nuisance]
    if not own or config.sections.budget:
        return found
    draws, derivation = model.prior_of(own).sample(DRAWS, np.random.default_rng(0)), model.derivation(own)
    # A map may be undefined on the way, or at the SM itself.
    with suppress(InputError), np.errstate(all="ignore"):
        tolerances, (ends, origin) = SAME * derivation(draws).std(axis=0), _solutions(model, own, draws)
        # Where the SM is a slanted line or a cross, the origin stands for it.
        for points in (derivation(points) for points in (np.vstack([ends, origin]), origin) if len(points)):
            agreed = np.ptp(points, axis=0) <= tolerances
            if agreed[: len(own)].any():
                values = np.where(np.abs(points[-1]) < tolerances, 0.0, points[-1]).tolist()
                return {
                    n: x for n, x, kept in zip(derivation.names, values, agreed, strict=True) if kept
                } | found
    return found


def log_key(name: str) -> str:
    """Return the name under which the densities of a parameter's logarithm are kept."""
    return f"ln({name})"


def plane_keys(names: Iterable[str], logarithmic: Collection[str]) -> dict[str, str]:
    """Return the variables of a plane, each with its parameter. Its regions are the smallest on its own axes."""
    return {log_key(name) if name in logarithmic else name: name for name in names}


def plane_columns(keys: Mapping[str, str], draws_of: Callable[[str], Array]) -> dict[str, Array]:
    """Return the draws of the variables that `plane_keys` names."""
    with np.errstate(all="ignore"):
        return {key: draws_of(name) if key == name else np.log(draws_of(name)) for key, name in keys.items()}


def marks_of(model: ForwardModel, names: Collection[str]) -> Marks:
    """Return the marks of these parameters."""
    config, standard, labels = model.config, standard_point(model), model.config.labels
    entries = {name: config.parameters[name].entry for name in names}
    return Marks(
        standard_model={name: standard[name] for name in names if name in standard},
        labels={name: labels[name] for name in names if name in labels},
        ranges={name: list(edges) for name, e in entries.items() if (edges := e.uniform or e.loguniform)},
        logarithmic=[name for name in config.logarithmic if name in names],
    )
