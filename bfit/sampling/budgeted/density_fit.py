"""Fit a mode's density to few weighted points, with only as large a transport map and mixture as they support."""

from dataclasses import replace

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.sampling.chains import regular
from bfit.sampling.proposal.density import GroupDensity
from bfit.sampling.proposal.mixture import Mixture
from bfit.sampling.proposal.transport import TransportMap, Whitening, fit_transport_map
from bfit.stats.weights import effective_size

LEADING = 12
"""The most directions that the products of the map and the mixture model."""
MAX_COMPONENTS = 32
EM_STEPS = 12
WIDE = 0.08
"""The weight of one wide component, which follows the map into the tails."""
DEFENSIVE = 0.04
MAX_SKEW_DIMENSION = 64


def gaussian(mean: Array, covariance: Array) -> GroupDensity:
    """Return a mode's density for a mean (d,) and a covariance (d, d): that Gaussian, with wide tails added."""
    d = len(mean)
    mixture = _with_wide(Mixture.unit(min(d, LEADING)))
    return GroupDensity(Whitening.of(mean, regular(covariance)), None, mixture, DEFENSIVE)


def _with_wide(mixture: Mixture) -> Mixture:
    m = mixture.dimension
    return Mixture(
        np.r_[(1 - WIDE) * mixture.weights, WIDE],
        np.vstack([mixture.means, np.zeros(m)]),
        np.concatenate([mixture.covariances, (1 + 5 / np.sqrt(m)) * np.eye(m)[None]]),
        # Between many narrow Gaussians there would be gaps.
        max(m, 4.0) if len(mixture.weights) > 2 else None,
    )


def widened(density: GroupDensity, weight: float) -> GroupDensity:
    """Return the density with this `weight` for its wide component, which is the last."""
    others = density.mixture.weights[:-1]
    weights = np.r_[(1 - weight) * others / others.sum(), weight]
    return replace(density, mixture=replace(density.mixture, weights=weights))


def _without_light_tails(transport: TransportMap, z: Array, weights: Array) -> tuple[TransportMap, Array]:
    """A tail may look light only because no draw has reached it, and a map that cut it would keep it so."""
    zero = 0 * transport.centre
    plain = replace(transport, powers=transport.powers.clip(max=1), centre=zero, spread=1 + zero)
    y = plain.forward(z)[0]
    centre = (y @ weights).astype(np.float32)[:, None]
    spread = np.sqrt((y - centre) ** 2 @ weights).astype(np.float32)[:, None]
    return replace(plain, centre=centre, spread=spread), (y - centre) / spread


def _whitening(old: Whitening, u: Array, weights: Array, size: float) -> tuple[Array, Array]:
    """The points' mean and covariance, where they differ from the old ones by more than noise."""
    d, z = u.shape[1], (u - old.mean) @ old.matrix.T
    mean = weights @ z
    values, vectors = np.linalg.eigh((z - mean).T @ ((z - mean) * weights[:, None]))
    # Noise alone spreads the eigenvalues over (1 ± √(d / size))²: Marchenko and Pastur.
    logs, noise2 = np.log(np.maximum(values, 1e-12)), d / size
    kept = np.maximum(1 - noise2 / np.mean(logs**2), 1 - 4 * noise2 / (logs**2 + 1e-12)).clip(0, 1)
    root = np.linalg.solve(old.matrix, vectors * np.exp(kept * logs / 2).clip(0.1, None))
    shift = mean * max(0.0, 1 - noise2 / (mean @ mean + 1e-300))
    return old.mean + np.linalg.solve(old.matrix, shift), root


def _quadratics(z: Array) -> Array:
    extended = np.vstack([np.ones(z.shape[1]), z])
    i, j = np.tril_indices(len(extended))
    return extended[i] * extended[j]


def _regress(features: Array, values: Array, weights: Array) -> tuple[Array, float]:
    """The coefficients, and the mean square of the residuals."""
    weighted = features * weights
    coefficients = np.linalg.solve(weighted @ features.T + 1e-4 * np.eye(len(features)), weighted @ values)
    return coefficients, float(weights @ (values - coefficients @ features) ** 2)


def _left_over(z: Array, weights: Array, direction: Array) -> float:
    """The variance along a direction that no quadratic function of the other directions explains."""
    return _regress(_quadratics(scipy.linalg.null_space(direction[None]).T @ z), direction @ z, weights)[1]


def _turned(z: Array, weights: Array, direction: Array) -> Array:
    """One step of Gauss and Newton towards the direction that has least left over."""
    others = scipy.linalg.null_space(direction[None]).T
    rest, last = others @ z, direction @ z
    features = _quadratics(rest)
    form = np.zeros((len(z), len(z)))
    form[np.tril_indices(len(z))] = _regress(features, last, weights)[0]
    slopes = (form + form.T)[1:, 1:] @ rest
    turn = _regress(np.vstack([slopes * last, features]), last, weights)[0][: len(rest)]
    turned = direction - turn @ others
    return turned / np.linalg.norm(turned)


def _skewed_first(z: Array, weights: Array) -> Array:
    """Directions as rows, by the size of the third moments that they take part in."""
    moments = np.array([((z * (row * weights)) @ z.T).ravel() for row in z])
    return np.linalg.eigh(moments @ moments.T)[1].T[::-1]


def _ordered(z: Array, weights: Array, size: float, axes: Array) -> Array:
    """Directions as rows, such that those which follow a curve in the others come after them.

    A triangular map can straighten a curve only then. `axes` are directions worth trying.
    """
    free, following = np.eye(len(z)), []
    while len(free) > 1:
        part = free @ z
        trials = np.vstack([axes @ free.T, _skewed_first(part, weights)[:4]])
        lengths = np.linalg.norm(trials, axis=1)
        trials = trials[lengths > 0.3] / lengths[lengths > 0.3, None]
        left = [_left_over(part, weights, trial) / (weights @ (trial @ part) ** 2) for trial in trials]
        direction, least = trials[np.argmin(left)], min(left)
        for _ in range(6):
            trial = _turned(part, weights, direction)
            if (value := _left_over(part, weights, trial) / (weights @ (trial @ part) ** 2)) > 0.995 * least:
                break
            direction, least = trial, value
        if 1 - least < 0.02 + len(free) ** 2 / size:
            break
        following.append(direction @ free)
        free = scipy.linalg.null_space(direction[None]).T @ free
    # The rest keep as close to the axes as they can, as priors and most skews factorise along those.
    closest = axes[np.sort(np.argsort(-np.linalg.norm(axes @ free.T, axis=1))[: len(free)])]
    return np.vstack([np.linalg.qr(free @ closest.T).Q.T @ free, *following[::-1]])


def _bases(z: Array, weights: Array, size: float, root: Array) -> list[Array]:
    """Orthonormal rows in the white coordinates z, where u = root z."""
    d, z = len(z), z.clip(-6, 6)
    # With parameter j last, the last direction is the one that leaves all other parameters alone.
    axes = np.linalg.inv(root).T
    axes /= np.linalg.norm(axes, axis=1)[:, None]
    plain = np.linalg.qr(root[np.argsort(np.linalg.norm(root, axis=1), kind="stable")].T).Q.T
    if d <= LEADING:
        return [plain, _ordered(z, weights, size, axes)]
    if d > MAX_SKEW_DIMENSION:
        return [plain]
    skewed = _skewed_first(z, weights)
    lead = skewed[:LEADING]
    return [plain, np.vstack([_ordered(lead @ z, weights, size, axes @ lead.T) @ lead, skewed[LEADING:]])]


def _mixture(y: Array, weights: Array, size: float, rng: np.random.Generator) -> Mixture:
    """Double the components while Akaike's criterion, which charges for each coefficient, improves."""
    m = len(y)
    best, price = Mixture.unit(m), 1.3 * (m + 1) * (m + 2) / 2 / size
    record = float(weights @ best.log_density(y))
    # A core and a halo, which is what most modes need first.
    scales = np.multiply.outer([0.6, 2], np.eye(m))
    pair = Mixture(np.array([0.7, 0.3]), 0.1 * rng.standard_normal((2, m)), scales)
    counts = [count for count in 2 ** np.arange(1, int(np.log2(MAX_COMPONENTS)) + 1) if count * price <= 0.5]
    for count, current in zip(counts, pair.doublings(y, weights, size, EM_STEPS), strict=False):
        score = float(weights @ current.log_density(y)) - price * len(current.weights)
        if score > record:
            best, record = current, score
        elif count > 2:
            break
    return best


def _score(density: GroupDensity, u: Array, weights: Array) -> float:
    return float(weights @ density.log_densities(u, own=True)[1])


def fit_density(old: GroupDensity, u: Array, weights: Array, rng: np.random.Generator) -> GroupDensity:
    """Return a mode's density refitted to the points u (n, d), whose weights (n,) sum to one.

    It is the best of the candidates with and without a transport map, each charged for its coefficients.
    """
    size, d = effective_size(weights), u.shape[1]
    m = min(d, LEADING)
    mean, root = _whitening(old.whitening, u, weights, size)
    white = np.linalg.inv(root)
    z = white @ (u - mean).T
    candidates = []
    for index, basis in enumerate(_bases(z, weights, size, root)):
        whitening = Whitening(mean, basis @ white)
        x = whitening.forward(u)
        for mapped in (False, True)[index > 0 :]:
            transport, y, coefficients = None, x, 0.0
            if mapped:
                if size < m * m / 2 + 4 * d:
                    continue
                transport, y = _without_light_tails(fit_transport_map(x, weights, size, m)[0], x, weights)
                terms = np.count_nonzero(transport.shift) + np.count_nonzero(transport.log_scale)
                coefficients = 2 * terms + 2 * d
            mixture = _mixture(y[:m].clip(-50, 50), weights, size, rng)
            coefficients += 1.5 * (len(mixture.weights) > 1) * len(mixture.weights) * (m + 1) * (m + 2) / 2
            density = GroupDensity(whitening, transport, mixture, DEFENSIVE)
            candidates.append((_score(density, u, weights) - coefficients / size, density))
    best = max(candidates, key=lambda candidate: candidate[0])[1]
    return replace(best, mixture=_with_wide(best.mixture))
