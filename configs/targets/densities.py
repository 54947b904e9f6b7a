"""Test densities. Each is normalised, so its evidence is one over the volume of its flat prior."""

from functools import cache
from math import lgamma

import numpy as np

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


def _normal(x: np.ndarray, sigma: np.ndarray | float = 1.0) -> np.ndarray:
    return -0.5 * (x / sigma) ** 2 - (np.log(sigma) + LOG_ROOT_TWO_PI)


def _loggamma(x: np.ndarray) -> np.ndarray:
    return x - np.exp(x)


@cache
def _rotation(d: int) -> np.ndarray:
    """The discrete sine transform: orthogonal, and it mixes every coordinate with every other."""
    k = np.arange(1, d + 1)
    return np.sqrt(2 / (d + 1)) * np.sin(np.pi * np.outer(k, k) / (d + 1))


def _extra_dimensions(x: np.ndarray) -> np.ndarray:
    """Thesis eq. 4.11: half of them LogGamma, half normal."""
    skewed = x.shape[1] // 2
    return _loggamma(x[:, :skewed] - 10).sum(axis=1) + _normal(x[:, skewed:] - 10).sum(axis=1)


def toy(x: np.ndarray, omega: float = 1.0) -> np.ndarray:
    """Thesis eqs. 3.27 and 4.10: four modes, of which two are suppressed by omega."""
    first = np.logaddexp(_loggamma(x[:, 0] - 10), _loggamma(x[:, 0] + 10)) - np.log(2)
    second = np.logaddexp(_normal(x[:, 1] - 10) + np.log(omega), _normal(x[:, 1] + 10)) - np.log1p(omega)
    return first + second + _extra_dimensions(x[:, 2:])


def toy_suppressed(x: np.ndarray) -> np.ndarray:
    return toy(x, omega=1e5)


def toy_one_mode(x: np.ndarray) -> np.ndarray:
    return _loggamma(x[:, 0] - 10) + _normal(x[:, 1] - 10) + _extra_dimensions(x[:, 2:])


def toy_flat(x: np.ndarray) -> np.ndarray:
    """Thesis eq. 4.12: the last two coordinates are flat on a range of 40."""
    return toy_one_mode(x[:, :-2]) - 2 * np.log(40)


def rotated(x: np.ndarray) -> np.ndarray:
    centre = np.r_[0, 0, np.full(x.shape[1] - 2, 10)]
    return toy(x @ _rotation(x.shape[1]) + centre)


def ring(x: np.ndarray) -> np.ndarray:
    """Radius 5 and width 0.5 in the first two coordinates; the others follow the angle a little."""
    radius = np.hypot(x[:, 0], x[:, 1])
    return _normal(radius - 5, 0.5) - np.log(10 * np.pi) + _normal(x[:, 2:] - 0.1 * x[:, :1]).sum(axis=1)


def bananas(x: np.ndarray, count: int = 3) -> np.ndarray:
    """Pairs of coordinates bent into parabolas, and then all rotated."""
    y = x @ _rotation(x.shape[1])
    y[:, count : 2 * count] -= 0.2 * (y[:, :count] ** 2 - 4)
    return _normal(y[:, :count], 2.0).sum(axis=1) + _normal(y[:, count:]).sum(axis=1)


def unequal_widths(x: np.ndarray) -> np.ndarray:
    """Three Gaussians. The narrowest has 30 % of the mass, but attracts three starts in a thousand."""
    side = np.where(np.arange(x.shape[1]) % 2, 1.0, -1.0)
    modes = ((0.4, -3.0 * side, 1.0), (0.3, 3.0 * side, 0.8), (0.3, np.full(x.shape[1], 3.0), 0.6))
    terms = [np.log(mass) + _normal(x - centre, sigma).sum(axis=1) for mass, centre, sigma in modes]
    return np.logaddexp.reduce(terms)


def ill_conditioned(x: np.ndarray) -> np.ndarray:
    """A rotated Gaussian with widths from 1 down to 1e-4."""
    return _normal((x - 1) @ _rotation(x.shape[1]), np.logspace(0, -4, x.shape[1])).sum(axis=1)


def heavy_tails(x: np.ndarray, dof: int = 3) -> np.ndarray:
    """A multivariate Student's t."""
    d = x.shape[1]
    log_norm = lgamma((dof + d) / 2) - lgamma(dof / 2) - d / 2 * np.log(dof * np.pi)
    return log_norm - (dof + d) / 2 * np.log1p((x**2).sum(axis=1) / dof)


def phases(x: np.ndarray) -> np.ndarray:
    """One peak, which lies across the ends of the first two phases. The third is flat."""
    angles = (
        20 * np.cos(x[:, 0] - 3.1) + 3 * np.cos(x[:, 1] + 3) - np.log(np.i0(20) * np.i0(3) * (2 * np.pi) ** 3)
    )
    return angles + _normal(x[:, 3] - np.sin(x[:, 0]) - 0.3 * np.cos(x[:, 2]), 0.3)


def wide_ranges(x: np.ndarray) -> np.ndarray:
    """A correlated Gaussian of ordinary size, for priors that are up to 10¹⁰ times as wide."""
    return _normal(x[:, 0] - 2e5, 2.0) + _normal(x[:, 1] - x[:, 0] + 2e5, 0.1) + _normal(x[:, 2] - x[:, 1])


def nearly_gaussian(x: np.ndarray) -> np.ndarray:
    """Rotated, with widths from 1 down to 0.1, and with four directions bent a little by four others."""
    y = (x - 1) @ _rotation(x.shape[1]) / (widths := np.logspace(0, -1, x.shape[1]))
    y[:, -4:] -= 0.1 * (y[:, :4] ** 2 - 1)
    return _normal(y).sum(axis=1) - np.log(widths).sum()
