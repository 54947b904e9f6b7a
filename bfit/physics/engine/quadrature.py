"""Gauss-Legendre nodes in q². Bins are cut at each other's edges, so that they share their nodes."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise

import numpy as np

from bfit.arrays import Array

Bin = tuple[float, float]
Rule = tuple[Array, Array]

TOLERANCE = 1e-5
REFERENCE_NODES = 40
MUON_THRESHOLD = 0.045
VERY_LOW = 0.1
"""In GeV²: a segment that starts below this has a rule of its own."""
LOWEST_POLE = 27.8
"""In GeV²: no form factor has a pole below the square of the B mass."""

_legendre = cache(np.polynomial.legendre.leggauss)


def _in_square(start: float, stop: float, nodes: int) -> Rule:
    """A rule for an integral over x that is Gauss-Legendre in √x."""
    t, weights = _legendre(nodes)
    low, high = np.sqrt(start), np.sqrt(stop)
    root = low + (high - low) * (t + 1) / 2
    return root**2, weights * (high - low) * root


def _fewest(rule: Callable[[int], Rule], models: Callable[[Array], list[Array]]) -> Rule:
    """The smallest rule that integrates models of the integrand, with its singularities, to TOLERANCE."""

    def integrals(nodes: int) -> Array:
        q2, weights = rule(nodes)
        return np.array(models(q2)) @ weights

    exact = integrals(REFERENCE_NODES)
    enough = (n for n in range(1, REFERENCE_NODES) if np.abs(integrals(n) / exact - 1).max() < TOLERANCE)
    return rule(next(enough, REFERENCE_NODES))


def large_recoil_rule(low: float, high: float, lepton_threshold: float, charm_threshold: float) -> Rule:
    """In √q², which tames the photon pole, or at very low q² in √ln(q²/4m²), which also tames the threshold."""
    threshold = lepton_threshold if low < VERY_LOW else MUON_THRESHOLD

    def rule(nodes: int) -> Rule:
        if low >= VERY_LOW:
            return _in_square(low, high, nodes)
        logarithm, weights = _in_square(np.log(low / threshold), np.log(high / threshold), nodes)
        q2 = threshold * np.exp(logarithm)
        return q2, weights * q2

    return _fewest(
        rule,
        lambda q2: [
            np.sqrt(1 - threshold / q2) / q2,
            np.sqrt(1 - threshold / q2) / q2**2 if low < VERY_LOW else 1 / q2**2 + 1,
            q2**2 + 10,
            1 + 0.5 * np.sqrt(1 - q2 / charm_threshold),
        ],
    )


def low_recoil_rule(low: float, high: float, end_point: float, lepton_threshold: float = 0.0) -> Rule:
    """In √(end point − q²), in which the phase space is smooth. Only the threshold of taus is near."""

    def rule(nodes: int) -> Rule:
        distance, weights = _in_square(end_point - high, end_point - low, nodes)
        return end_point - distance[::-1], weights[::-1]

    def models(q2: Array) -> list[Array]:
        beta = np.sqrt(1 - lepton_threshold / q2) if lepton_threshold > VERY_LOW else 1
        return [beta * (end_point - q2) ** (k / 2) / (LOWEST_POLE - q2) ** 2 for k in (1, 2, 3)]

    return _fewest(rule, models)


def segments(bins: Iterable[Bin], cuts: Iterable[float] = ()) -> list[Bin]:
    """The intervals between neighbouring edges or cuts that lie in some bin, in ascending order."""
    bins = list(bins)
    edges = sorted({edge for bin_ in bins for edge in bin_}.union(cuts))
    return [(a, b) for a, b in pairwise(edges) if any(low <= a and b <= high for low, high in bins)]
