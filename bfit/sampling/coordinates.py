"""Choose the parameters that are sampled as they are, without the probit map."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.ascent import ascend
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.starts import from_prior
from bfit.sampling.target import Target

PILOTS = 8
PILOT_ITERATIONS = 40
TIGHT = 0.1
"""A parameter is well measured if, with the others fixed, it is known to this fraction of its prior's width."""


def choose_linear(target: Target, settings: PrerunSettings, seed: Seed) -> tuple[Array, int]:
    """A mask of the well-measured parameters, and the evaluations spent. A poor choice only costs efficiency."""
    d = target.dimension
    if settings.space != "auto":
        return np.full(d, settings.space == "original"), 0
    starts, evaluations = from_prior(
        target, PILOTS // 4 if settings.max_evaluations else PILOTS, seed, settings.max_evaluations
    )
    if len(starts) == 0:
        return np.zeros(d, dtype=bool), evaluations
    ends = ascend(target, starts.position, starts.log_density, PILOT_ITERATIONS)
    shifted = ends.position[:, None] + TIGHT * np.concatenate([np.eye(d), -np.eye(d)])
    values = target.log_density(shifted.reshape(-1, d)).reshape(-1, 2, d)
    tight = ends.log_density[:, None] - values.mean(axis=1) > 0.5
    return tight.mean(axis=0) >= 0.5, evaluations + ends.evaluations + values.size
