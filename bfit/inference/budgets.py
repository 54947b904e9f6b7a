"""What stands beside a prediction: the SM's value and error, and the error from each group of parameters."""

from collections.abc import Sequence

import numpy as np

from bfit.arrays import Array
from bfit.inference.analysis import Analysis
from bfit.inference.influence import groups_of
from bfit.physics.observables import Observable

DRAWS = 20_000
"""They give each error to 0.5 %."""
FITTED = "fitted parameters"


def error_budgets(
    analysis: Analysis, observables: Sequence[Observable], columns: list[str], draws: Array, centre: Array
) -> list[dict[str, float]]:
    """Return for each observable the standard deviation over the `draws` (n, columns) from each group alone.

    The other parameters stay at the `centre` (columns,). The largest comes first, and one of zero is left out.
    """
    moving = [name for name in analysis.influential(observables) if name in columns]
    groups = groups_of(analysis, moving) | {
        FITTED: [n for n in moving if not analysis.config.parameters[n].nuisance]
    }
    predictor, budgets = analysis.predictor(observables, columns), [dict[str, float]() for _ in observables]
    for group, names in ((group, names) for group, names in groups.items() if names):
        values = predictor.in_chunks(np.where(np.isin(columns, names), draws, centre))
        for budget, row in zip(budgets, values, strict=True):
            if row.std() > 1e-12 * np.abs(row).max():
                budget[group] = float(row.std())
    return [dict(sorted(budget.items(), key=lambda pair: -pair[1])) for budget in budgets]


def typical_point(analysis: Analysis, columns: list[str], draws: Array, is_heaviest: Array) -> Array:
    """Return the mean of those `draws` (n, columns) of a posterior that are in its heaviest mode.

    For the fitted parameters it is the draw nearest to that, since the mean of a ring is no part of it.
    """
    own, fitted = draws[is_heaviest], np.isin(columns, analysis.of_interest)
    centre = own.mean(axis=0)
    distances = np.square((own - centre)[:, fitted] / (own[:, fitted].std(axis=0) + 1e-300)).sum(axis=1)
    return np.where(fitted, own[distances.argmin()], centre)
