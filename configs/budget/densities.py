"""Densities for runs under a budget. Each is normalised, so its evidence is one over the volume of its prior."""

import numpy as np


def _normal(x: np.ndarray, sigma: np.ndarray | float = 1.0) -> np.ndarray:
    return -0.5 * (x / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))


def _chained(x: np.ndarray, correlation: float, sigma: float) -> np.ndarray:
    """A Gaussian in which coordinates i and j have the correlation to the power |i − j|."""
    rest = _normal(x[:, 1:] - correlation * x[:, :-1], sigma * np.sqrt(1 - correlation**2))
    return _normal(x[:, 0], sigma) + rest.sum(axis=1)


def gaussian(x: np.ndarray) -> np.ndarray:
    return _chained(x - 1, 0.9, 0.5)


def banana(x: np.ndarray) -> np.ndarray:
    """The second coordinate lies on a thin parabola, and the fourth on a thin saddle."""
    first, second, third, fourth = x.T[:4]
    thin = _normal(second - (first**2 / 2 - 2), 0.2) + _normal(fourth - first * third, 0.3)
    return thin + _normal(first) + _normal(third) + _normal(x[:, 4:]).sum(axis=1)


def narrow_mode(x: np.ndarray) -> np.ndarray:
    """Two correlated Gaussians. The narrower has 70 % of the mass, but attracts few of the starts."""
    wide = _chained(x - [3, -3, 3, 1, 1, 0, 0, 0, 0, 0], 0.6, 0.5)
    narrow = _chained(x - [-4, 2, -1, 5, -3, 2, 0, 0, 0, 0], 0.6, 0.3)
    return np.logaddexp(np.log(0.3) + wide, np.log(0.7) + narrow)


def wave(x: np.ndarray) -> np.ndarray:
    """A thin band along a sine, which no polynomial follows."""
    band = _normal(x[:, 1] - np.sin(1.5 * x[:, 0]), 0.2)
    return band + _normal(x[:, 0], 1.5) + _normal(x[:, 2:]).sum(axis=1)


def funnel(x: np.ndarray) -> np.ndarray:
    """The first coordinate sets the width of all others, so the maximum lies far from the mass."""
    return _normal(x[:, 0]) + _normal(x[:, 1:], np.exp(x[:, :1] / 2) / 2).sum(axis=1)
