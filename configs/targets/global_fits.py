"""Likelihoods shaped like a global fit: a few fitted parameters among many nuisances with unit Gaussian priors."""

from functools import cache

import numpy as np

MEASUREMENTS, FITTED, FAMILIES = 300, 6, 12


@cache
def model(d: int, bend: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slopes of the predictions, those of each family's normalisation, and the data."""
    rng, nuisances = np.random.default_rng(d), d - FITTED
    # The data measure the first nuisances well, and hardly see the last.
    sensitivity = np.concatenate([np.full(FITTED, 0.8), np.geomspace(0.25, 0.005, nuisances)])
    slopes = sensitivity[:, None] * rng.standard_normal((d, MEASUREMENTS))
    norms = np.vstack(
        [np.zeros((FITTED, FAMILIES)), rng.normal(0, bend / nuisances**0.5, (nuisances, FAMILIES))]
    )
    truth = np.concatenate([rng.normal(0, 0.5, FITTED), rng.standard_normal(nuisances)])
    return slopes, norms, _predict(truth[None], slopes, norms)[0] + rng.standard_normal(MEASUREMENTS)


def _predict(x: np.ndarray, slopes: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """Measurement m is in the family m mod FAMILIES."""
    predictions = x @ slopes
    predictions.reshape(len(x), -1, FAMILIES)[:] *= 1 + (x @ norms)[:, None]
    return predictions


def _log_likelihood(x: np.ndarray, bend: float) -> np.ndarray:
    slopes, norms, data = model(x.shape[1], bend)
    pulls = _predict(x, slopes, norms)
    pulls -= data
    return -0.5 * np.einsum("nm,nm->n", pulls, pulls)


def gentle(x: np.ndarray) -> np.ndarray:
    """The normalisations are uncertain by 6 %."""
    return _log_likelihood(x, 0.06)


def bent(x: np.ndarray) -> np.ndarray:
    """By 18 %."""
    return _log_likelihood(x, 0.18)


def _shifted(x: np.ndarray, fitted: int, shift: np.ndarray) -> np.ndarray:
    """ln L that turns the nuisances' priors into unit Gaussians about `shift`, so that it integrates to one."""
    nuisances = x[:, fitted : fitted + shift.shape[1]]
    return np.einsum("nk,nk->n", shift, nuisances - shift / 2)


def ring(x: np.ndarray) -> np.ndarray:
    """Two amplitudes that are measured in quadrature, to 6 %. Four nuisances follow their radius and direction."""
    radius = np.hypot(x[:, 0], x[:, 1])
    pull = (radius - 1) / 0.06
    shift = np.column_stack([0.6 * pull.clip(-8, 8), -0.4 * pull.clip(-8, 8), 0.5 * x[:, :2]])
    return -0.5 * pull**2 - np.log(2 * np.pi * np.sqrt(2 * np.pi) * 0.06) + _shifted(x, 2, shift)
