"""`theory_errors: fixed`: the nuisance parameters as a Gaussian covariance, computed once in the Standard Model."""

from collections.abc import Collection, Sequence

import numpy as np
import scipy

from bfit.analysis.model import Model
from bfit.arrays import Array
from bfit.config.measurements import Measurement
from bfit.stats.measurements import MultivariateGaussian

DRAWS = 40_000
"""They give each error to 0.4 %. The covariance is part of the model, so their seed is fixed."""


def theory_covariance(model: Model, measurements: Sequence[Measurement], sampled: Collection[str]) -> Array:
    """With a row for each measured number. The parameters that stay `sampled` have no part in it."""
    standard = model.in_standard_model()
    rows = [observable for measurement in measurements for observable in measurement.observables]
    distinct = list(dict.fromkeys(rows))
    names = [name for name in standard.influential(distinct) if name not in sampled]
    values = standard.predictions(
        distinct, names, standard.draw_missing(names, DRAWS, np.random.default_rng(0))
    )
    index = [distinct.index(observable) for observable in rows]
    return np.atleast_2d(np.cov(values.T))[np.ix_(index, index)]


def joint_gaussian(measurements: Sequence[Measurement], theory: Array) -> MultivariateGaussian:
    parts = [measurement.density.gaussian() for measurement in measurements]
    experiments = scipy.linalg.block_diag(*(part.covariance for part in parts))
    return MultivariateGaussian(np.concatenate([part.values for part in parts]), experiments + theory)
