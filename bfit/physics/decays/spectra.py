"""The bins in q² in which a decay can be predicted, and their Gaussian quadrature.

Bins are cut at each other's edges, so that they share their nodes.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.physics.decays.decay import RATIO, Decay
from bfit.physics.theory import Range, Theory

Quadrature = tuple[Array, Array]

TOLERANCE = 1e-5
REFERENCE_NODES = 40
MUON_THRESHOLD = 0.045
VERY_LOW = 0.1
"""In GeV²: a segment that starts below this has a rule of its own."""
RESONANCE = 3.0
"""In the models of the integrand, a resonance's amplitude at its peak over the rest: that of the φ in B → Kℓℓ."""
LOWEST_POLE = 27.8
"""In GeV²: no form factor has a pole below the square of the B mass."""
OVERHANG = 1.0
"""In GeV². Published edges are rounded up past the end point; one further out belongs to another decay."""

_legendre = cache(leggauss)


def _rational(nodes: int, poles: Array) -> Quadrature:
    """On [−1, 1], exact for polynomials over Π|t − pole|²: Gautschi, ACM Trans. Math. Software 25 (1999) 213.

    So a narrow resonance costs one more node, where cutting the range around it would cost dozens.
    """
    # The weight function as a sum, over panels that shrink towards each pole.
    distances = np.abs(poles.imag)[:, None] * 2.0 ** np.arange(-1, 40)
    edges = np.unique(np.clip(poles.real[:, None] + [distances, -distances], -1, 1))
    half, (x, weights) = np.diff(edges)[:, None] / 2, _legendre(2 * REFERENCE_NODES)
    t, weights = (edges[:-1, None] + half * (x + 1)).ravel(), (half * weights).ravel()

    def denominator(t: Array) -> Array:
        return np.prod(np.abs(t[:, None] - poles) ** 2, axis=1)

    # Golub and Welsch: the nodes are the eigenvalues of t among the orthonormal polynomials.
    basis, norms = np.linalg.qr(np.sqrt(weights / denominator(t))[:, None] * legvander(t, nodes - 1))
    roots, vectors = np.linalg.eigh(basis.T @ (t[:, None] * basis))
    return roots, (norms[0, 0] * vectors[0]) ** 2 * denominator(roots)


def _in_square(start: float, stop: float, nodes: int, poles: Sequence[complex] = ()) -> Quadrature:
    """A rule for an integral over x that is Gaussian in √x. The integrand may have poles at these complex x."""
    low, high = np.sqrt(start), np.sqrt(stop)
    t, weights = (
        _rational(nodes, 2 * (np.sqrt(poles) - low) / (high - low) - 1) if poles else _legendre(nodes)
    )
    root = low + (high - low) * (t + 1) / 2
    return root**2, weights * (high - low) * root


def _fewest(
    rules: Sequence[Callable[[int], Quadrature]], models: Callable[[Array], list[Array]]
) -> Quadrature:
    """The smallest rule that integrates models of the integrand, with its singularities, to TOLERANCE.

    The last kind of rule must converge for all of them.
    """

    def integrals(rule: Quadrature) -> Array:
        return np.array(models(rule[0])) @ rule[1]

    exact = integrals(largest := rules[-1](REFERENCE_NODES))
    candidates = (rule(nodes) for nodes in range(1, REFERENCE_NODES) for rule in rules)
    return next(
        (rule for rule in candidates if np.abs(integrals(rule) / exact - 1).max() < TOLERANCE), largest
    )


@lru_cache(1024)
def large_recoil_rule(
    low: float, high: float, lepton_threshold: float, charm_threshold: float, poles: tuple[complex, ...] = ()
) -> Quadrature:
    """Return nodes and weights from `low` to `high` in GeV², for an integrand with these thresholds.

    The rule is Gaussian in √q², which tames the photon pole, or at very low q² in √ln(q²/4m²).
    `poles` are those of resonances, m² − i m Γ.
    """
    threshold = lepton_threshold if low < VERY_LOW else MUON_THRESHOLD

    def rule(nodes: int, poles: Sequence[complex] = ()) -> Quadrature:
        if low >= VERY_LOW:
            return _in_square(low, high, nodes, poles)
        images = [np.log(pole / threshold) for pole in poles]
        logarithm, weights = _in_square(np.log(low / threshold), np.log(high / threshold), nodes, images)
        q2 = threshold * np.exp(logarithm)
        return q2, weights * q2

    def models(q2: Array) -> list[Array]:
        smooth = [
            np.sqrt(1 - threshold / q2) / q2,
            np.sqrt(1 - threshold / q2) / q2**2 if low < VERY_LOW else 1 / q2**2 + 1,
            q2**2 + 10,
            1 + 0.5 * np.sqrt(1 - q2 / charm_threshold),
        ]
        shapes = [np.abs(1 + phase * RESONANCE * z.imag / (z - q2)) ** 2 for z in poles for phase in (1, 1j)]
        return smooth + [smooth[2] * shape for shape in shapes]

    return _fewest([rule, partial(rule, poles=poles)] if poles else [rule], models)


def low_recoil_rule(low: float, high: float, end_point: float, lepton_threshold: float = 0.0) -> Quadrature:
    """Return nodes and weights from `low` to `high`, Gaussian in √(`end_point` − q²), where phase space is smooth."""

    def rule(nodes: int) -> Quadrature:
        distance, weights = _in_square(end_point - high, end_point - low, nodes)
        return end_point - distance[::-1], weights[::-1]

    def models(q2: Array) -> list[Array]:
        beta = np.sqrt(1 - lepton_threshold / q2) if lepton_threshold > VERY_LOW else 1
        return [beta * (end_point - q2) ** (k / 2) / (LOWEST_POLE - q2) ** 2 for k in (1, 2, 3)]

    return _fewest([rule], models)


def segments(bins: Iterable[Range], cuts: Iterable[float] = ()) -> list[Range]:
    """Return the ascending intervals between neighbouring edges or `cuts` that lie in one of `bins`."""
    bins = list(bins)
    edges = sorted({edge for bin_ in bins for edge in bin_}.union(cuts))
    return [(a, b) for a, b in pairwise(edges) if any(low <= a and b <= high for low, high in bins)]


@dataclass(frozen=True, eq=False)
class Channel:
    """A channel holds the q² nodes of one decay at which one set of formulas holds."""

    decay: Decay
    low_recoil: bool
    q2: Array
    weights: Array
    segments: list[tuple[Range | None, slice]]
    """The pieces that bins are made of, and their nodes."""

    @classmethod
    def of(
        cls, decay: Decay, rules: Sequence[tuple[Range | None, Quadrature]], low_recoil: bool = False
    ) -> "Channel":
        """Build it from the quadrature `rules` of the segments of `decay`."""
        stops = np.cumsum([len(q2) for _, (q2, _) in rules]).tolist()
        nodes = map(slice, [0, *stops], stops)
        q2, weights = np.concatenate([rule for _, rule in rules], axis=1)
        return cls(decay, low_recoil, q2, weights, list(zip((s for s, _ in rules), nodes, strict=True)))

    def within(self, edges: Range | None) -> list[slice]:
        """Return the nodes of each segment that lies within `edges`."""
        low, high = edges or (-np.inf, np.inf)
        return [nodes for part, nodes in self.segments if not part or (low <= part[0] and part[1] <= high)]


def _one_node(q2: float) -> Quadrature:
    return np.array([q2]), np.ones(1)


def _end_point(decay: Decay, theory: Theory) -> float:
    return theory.transitions[decay.transition].end_point(theory.inputs)


def _end_problem(decay: Decay, theory: Theory, edges: Range) -> str | None:
    end = _end_point(decay, theory)
    if edges[0] >= end or edges[1] > end + OVERHANG:
        return "the bin ends beyond the kinematic end point"
    return None


class Spectrum:
    """A spectrum says which bins a family has. This base class is for two bodies, which have none."""

    needs_bin = takes_bin = False

    def has_total(self, decay: Decay) -> bool:
        """Return whether the rate of `decay` can be had without a bin."""
        return not self.needs_bin

    def valid(self, decay: Decay, theory: Theory) -> str:
        """Return the valid bins of `decay` in `theory` as text, which is empty if it has none."""
        return ""

    def problem(self, decay: Decay, theory: Theory, edges: Range) -> str | None:
        """Return why `theory` does not hold for `decay` in the bin with these `edges`, or None."""
        return None

    def channels(
        self, decay: Decay, theory: Theory, bins: Sequence[Range | None], charm_threshold: float
    ) -> list[Channel]:
        """Return the nodes that integrate `bins` of `decay`. `charm_threshold` is the lowest 4m_c² in GeV²."""
        return [Channel.of(decay, [(None, _one_node(_end_point(decay, theory) if decay.lepton else 0.0))])]


@dataclass(frozen=True)
class Dilepton(Spectrum):
    """Its bins lie below the charmonia or above them, and are cut at the lepton threshold and the end point."""

    needs_bin = takes_bin = True
    lowest: float = 0.0
    """In GeV², for formulas that end before the theory's do."""

    def _low(self, decay: Decay, theory: Theory) -> tuple[float, float, float]:
        """The lepton threshold, and the range of large recoil."""
        first, last = theory.large_recoil
        return 4 * decay.lepton_mass(theory.inputs) ** 2, max(first, self.lowest), last

    def _high(self, decay: Decay, theory: Theory) -> float:
        """Where low recoil starts."""
        return theory.ratios_from if decay.final == RATIO else theory.low_recoil_from

    def has_total(self, decay: Decay) -> bool:
        """Return whether `decay` has taus, whose threshold lies above the J/ψ, so that low recoil covers all q²."""
        return decay.lepton == "tau"

    def valid(self, decay: Decay, theory: Theory) -> str:
        """Return the ranges of low and of high q² of `decay` as text."""
        threshold, first, last = self._low(decay, theory)
        end = np.floor(_end_point(decay, theory) * 1e3) / 1e3
        low = f"[{0 if first < threshold else first:g}, {last:g}] or " if threshold < last else ""
        return f"{low}[{self._high(decay, theory):g}, {end:g}] GeV²"

    def problem(self, decay: Decay, theory: Theory, edges: Range) -> str | None:
        """Return why the bin with these `edges` lies in neither range, or None."""
        (low, high), (threshold, first, last) = edges, self._low(decay, theory)
        heaviest = replace(decay, final="mumu") if decay.final == RATIO else decay
        if high <= (start := self._low(heaviest, theory)[0]):
            return f"the bin lies below the leptons' threshold at {start:.4g} GeV²"
        if low < 0 or max(low, threshold) < first:
            return "the bin starts below the theory's range"
        if high > last and low < self._high(decay, theory):
            return (
                f"the bin reaches into the charmonium region: above {last:g} GeV² the charm threshold is too "
                "near for QCD factorisation, and the resonances follow"
            )
        return _end_problem(decay, theory, edges)

    def channels(
        self, decay: Decay, theory: Theory, bins: Sequence[Range | None], charm_threshold: float
    ) -> list[Channel]:
        """Return a channel for those of `bins` at large recoil, and one for those at low recoil."""
        threshold, end = self._low(decay, theory)[0], _end_point(decay, theory)
        cut = [(max(low, threshold), min(high, end)) for low, high in (edges or (0, end) for edges in bins)]
        model, poles = theory.charm.get(decay.transition), tuple(theory.poles(decay.meson).values())
        rules: dict[bool, list[tuple[Range, Quadrature]]] = {}
        for low, high in segments(cut, model.steps(theory.transitions[decay.transition]) if model else ()):
            if low_recoil := low > theory.large_recoil[1]:
                rule = low_recoil_rule(low, high, end, threshold)
            elif high < charm_threshold:
                rule = large_recoil_rule(low, high, threshold, charm_threshold, poles)
            else:
                raise InputError(
                    f"the lowest m_c puts the charm threshold at {charm_threshold:.2f} GeV², "
                    f"below the end of a bin at {high:g} GeV², where the formulas do not hold; raise it"
                )
            rules.setdefault(low_recoil, []).append(((low, high), rule))
        return [Channel.of(decay, own, low_recoil) for low_recoil, own in rules.items()]


class WholeRange(Spectrum):
    """Its bins lie anywhere from 0 to the end point, and no bin means that whole range."""

    takes_bin = True

    def valid(self, decay: Decay, theory: Theory) -> str:
        """Return the whole range of `decay` as text."""
        return f"[0, {np.floor(_end_point(decay, theory) * 1e3) / 1e3:g}] GeV²"

    def problem(self, decay: Decay, theory: Theory, edges: Range) -> str | None:
        """Return why the bin with these `edges` leaves that range, or None."""
        return "the bin starts below zero" if edges[0] < 0 else _end_problem(decay, theory, edges)

    def channels(
        self, decay: Decay, theory: Theory, bins: Sequence[Range | None], charm_threshold: float
    ) -> list[Channel]:
        """Return a channel for each segment of `bins`."""
        end = _end_point(decay, theory)
        parts = segments((edges[0], min(edges[1], end)) if edges else (0.0, end) for edges in bins)
        return [Channel.of(decay, [(part, low_recoil_rule(*part, end)) for part in parts])]


class InclusiveBins(Spectrum):
    """Its bins are those for which an inclusive decay has numbers. The last is open-ended."""

    needs_bin = takes_bin = True
    END = 23.0
    """In GeV²: about m_b², above which there is next to no rate."""

    def _bins(self, decay: Decay, theory: Theory) -> list[Range]:
        inclusive = theory.transitions[decay.transition].inclusive
        rates = inclusive.rates if inclusive else ()
        return [rate.bin for rate in rates if rate.final == decay.final and rate.bin]

    @classmethod
    def cut(cls, edges: Range) -> Range:
        """Return `edges` with an upper one of at most `END`."""
        return edges[0], min(edges[1], cls.END)

    def valid(self, decay: Decay, theory: Theory) -> str:
        """Return the tabulated bins of `decay` as text."""
        return (
            " or ".join("[{:g}, {:g}]".format(*edges) for edges in self._bins(decay, theory)) + " GeV², whole"
        )

    def problem(self, decay: Decay, theory: Theory, edges: Range) -> str | None:
        """Return a message unless the bin with these `edges` is tabulated."""
        known = self.cut(edges) in map(self.cut, self._bins(decay, theory))
        return None if known else "the inclusive rate is not tabulated for this bin"

    def channels(
        self, decay: Decay, theory: Theory, bins: Sequence[Range | None], charm_threshold: float
    ) -> list[Channel]:
        """Return a channel of one node for each of `bins`."""
        parts = dict.fromkeys(map(self.cut, filter(None, bins)))
        return [Channel.of(decay, [(part, _one_node(part[0]))]) for part in parts]
