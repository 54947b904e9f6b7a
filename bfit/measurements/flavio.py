"""flavio's measurements, as entries of our own forms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bfit.errors import InputError, known_name
from bfit.physics.flavio.names import flavio_name, flavio_package

POINTS = 401
"""Of the table for a density of any other form."""
TAIL = 1e-9


def _table(density: Any) -> dict[str, Any]:
    if hasattr(density, "xi"):
        if len(density.xi) > 2:
            raise InputError("bfit has no tables of more than two observables")
        return {
            "x": density.xi[0].tolist(),
            "y": density.xi[1].tolist(),
            "likelihood": density.y.clip(0).tolist(),
        }
    ends = np.clip(density.ppf(np.array([TAIL, 1 - TAIL])), *density.support)
    # A rate's table starts at zero, where its density does.
    x = np.linspace(
        0 if 0 < ends[0] < 0.05 * ends[1] and density.support[0] <= 0 else ends[0], ends[1], POINTS
    )
    logs = np.array([density.logpdf(value) for value in x], float)
    return {"x": x.tolist(), "likelihood": np.exp(logs - logs.max()).tolist()}


def _numbers(density: Any, kept: list[int]) -> dict[str, Any]:
    match type(density).__name__.removesuffix("Distribution"):
        case "Normal":
            return {"value": density.central_value, "error": density.standard_deviation}
        case "AsymmetricNormal":
            errors = {"minus": density.left_deviation, "plus": density.right_deviation}
            return {"value": density.central_value, "error": errors}
        case "GaussianUpperLimit":
            return {"upper_limit": density.limit, "confidence": density.confidence_level}
        case "MultivariateNormal":
            covariance = np.asarray(density.covariance)[np.ix_(kept, kept)]
            return {
                "values": np.asarray(density.central_value)[kept].tolist(),
                "covariance": covariance.tolist(),
            }
    return {"table": _table(density)}


def flavio_entries(name: str) -> Iterator[dict[str, Any]]:
    """Yield an entry, as plain data, for each independent part of flavio's measurement `name`."""
    known = flavio_package().Measurement.instances
    measurement = known[name := known_name(name, known, "measurement of flavio")]
    source = f"INSPIRE {measurement.inspire}" if measurement.inspire else f"flavio, {name}"
    for density, observables in measurement._constraints:
        # Of two constraints on one observable, flavio uses the later.
        if kept := [k for k, key in enumerate(observables) if measurement._parameters[key][1] is density]:
            keys = (observables[k] for k in kept)
            names = [flavio_name(*key) if isinstance(key, tuple) else flavio_name(key) for key in keys]
            subject = {"observables": names} if len(observables) > 1 else {"observable": names[0]}
            yield (
                subject
                | _numbers(density, kept)
                | {"experiment": measurement.experiment or None, "source": source}
            )
