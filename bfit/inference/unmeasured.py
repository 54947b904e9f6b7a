"""Whether a posterior contradicts a shipped set of measurements that the fit has left out."""

import re
from collections.abc import Iterator

import numpy as np

from bfit.arrays import Array
from bfit.inference.analysis import Analysis
from bfit.inference.model import ForwardModel
from bfit.measurements.measurement import Measurement, observables_of, rows_of
from bfit.measurements.reader import read_measurements
from bfit.parsing import shipped
from bfit.parsing.document import ORIGIN, as_nodes, read_document
from bfit.physics.eft.shift_map import SHIFTS
from bfit.stats.weights import systematic_resample

DRAWS, REDRAWS = 100, 32
"""Of the posterior, and for each of those of the nuisance parameters."""
FAR = 9.0
"""The rise of a number's χ² over the SM's at which a draw contradicts it."""
SHARE = 0.1


def _left_out(analysis: Analysis) -> Iterator[tuple[str, list[Measurement]]]:
    """Each set of a sector whose coefficients the config moves, without the numbers that the config has."""
    theory, varying = analysis.config.theory, {*analysis.names, *analysis.derived_names}
    assert theory
    standard, measured = (
        theory.standard_model,
        set(analysis.measured + analysis.config.likelihood_observables),
    )
    measured.update(part for observable in list(measured) for part in observable.parts)
    moved = {
        name.removesuffix("_im")
        for name in standard
        if name in varying or analysis.central[name] != standard[name]
    }
    keys = [key for key, shift in SHIFTS.items() if shift in moved]
    for model in (model for model in theory.models if model.data):
        patterns = [*model.neglects, *(key for about in model.observables.values() for key in about.neglects)]
        if any(re.fullmatch(pattern, key) for pattern in patterns for key in keys):
            extras = list(
                read_document(shipped.find(shipped.MEASUREMENTS, model.data, "set")).get("on_request", ())
            )
            found = read_measurements(
                as_nodes([{"set": model.data, "extras": extras}], ORIGIN), theory
            ).measurements
            kept = ([k for k, o in enumerate(m.observables) if o not in measured] for m in found)
            yield model.data, [m.subset(own) for m, own in zip(found, kept, strict=True) if own]


def _pulls(model: ForwardModel, measurements: list[Measurement], names: list[str], points: Array) -> Array:
    """Those (points, numbers) at `points` (n, names), with the errors from all other parameters' priors."""
    observables = observables_of(measurements)
    drawn = [name for name in model.influential(observables) if name not in names]
    others = model.draw_missing(drawn, REDRAWS, np.random.default_rng(0))
    rows = np.hstack([points.repeat(REDRAWS, axis=0), np.tile(others, (len(points), 1))])
    values = model.predictions(observables, names + drawn, rows).reshape(len(points), REDRAWS, -1)
    parts = list(zip(measurements, rows_of(measurements), strict=True))
    return np.array([np.hstack([m.pulls(x.mean(0)[own], x.std(0)[own]) for m, own in parts]) for x in values])


def unmeasured_warnings(analysis: Analysis, samples: Array, weights: Array) -> list[str]:
    """Return a sentence for each set that contradicts much of the posterior, whose `samples` (n, d) have `weights`."""
    warnings = []
    for name, measurements in (
        (own for own in _left_out(analysis) if own[1]) if analysis.config.theory else ()
    ):
        # The theory's own nuisances are drawn anew, since their errors belong in the pulls.
        theirs = analysis.config.theory_set.nuisances if analysis.config.theory_set else {}
        feeding = set(analysis.needed_for(analysis.config.coefficient_names)) - theirs.keys()
        fitted = [n for n in analysis.names if n in analysis.of_interest or n in feeding]
        points = samples[systematic_resample(weights, DRAWS)][:, [analysis.names.index(n) for n in fitted]]
        pulls = _pulls(analysis, measurements, fitted, points)
        far = pulls**2 - _pulls(analysis.in_standard_model, measurements, [], np.empty((1, 0))) ** 2 > FAR
        if (share := far.any(axis=1).mean()) >= SHARE:
            worst = observables_of(measurements)[far.sum(axis=0).argmax()]
            warnings.append(
                f"{100 * share:.0f} % of the posterior is more than 3σ from data that the fit leaves out, most often "
                f"from {worst}; add that from the set {name}"
            )
    return warnings
