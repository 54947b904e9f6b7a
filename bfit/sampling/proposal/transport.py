"""A triangular transport map that makes one mode look like a standard normal, and a Box–Cox transform before it.

The coordinates are whitened, u → z, along directions in order of their importance. Each z_j then loses its
mean and its scale given the coordinates before it, and at last its skew and its tails:

    y_j = power((z_j − b_j(z_<j)) exp(−h_j(z_<j)))

Whitening comes first, so that a thin ridge survives the rest; after it, single precision is enough.
Points are columns here: arrays are (d, n).

Data often fix a product, such as a coefficient times a form factor. That ridge is a hyperbola, which no
quadratic follows to its ends, and in the logarithms of its factors it is straight.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from bfit.arrays import Array, Integers, slices
from bfit.sampling.chains import regular

CHUNK = 2048
"""Points at a time, so that their features stay in the cache."""
NARROWEST = 1e-4
"""Chains that have not moved in some direction must not give a density without width."""
FACTOR_LIMIT = 4.0
LOG_SCALE_LIMIT = 1.5
FULL, REACH = 48, 24
"""With more than FULL coordinates, b and h depend on the first REACH of them only."""
POWERS = np.arange(0.25, 2.01, 0.025)


@dataclass(frozen=True)
class Whitening:
    """An affine map from u to coordinates z in which a mode has zero mean and unit covariance."""

    mean: Array
    matrix: Array
    """With it, z = matrix @ (u − mean)."""

    @classmethod
    def of(cls, mean: Array, covariance: Array, basis: Array | None = None) -> "Whitening":
        """Return the whitening of these moments whose z_j is row j of `basis`, less what the rows before it predict."""
        basis = np.eye(len(mean)) if basis is None else basis
        triangle = np.linalg.qr((basis @ np.linalg.cholesky(covariance)).T).R.T
        return cls(mean, np.linalg.solve(triangle * np.sign(np.diag(triangle)), basis))

    def refitted(self, u: Array, weights: Array, size: float) -> "Whitening":
        """Return it refitted in the same directions to u (n, d), with weights that sum to one and `size` points
        in effect.
        """
        d, z = len(self.mean), self.forward(u)
        mean = z @ weights
        z = (z - mean[:, None].astype(np.float32)) * np.sqrt(weights, dtype=np.float32)
        return self.moved(mean, (z @ z.T).astype(float) - np.eye(d), 1 / size)

    def moved(self, mean: Array, change: Array, noise2: float) -> "Whitening":
        """Return it adjusted to a `mean` (d,) of z and a `change` (d, d) of its covariance, where those exceed
        the noise.

        `noise2` is the variance of each of their elements.
        """
        d = len(mean)
        change = significant(change, strictness(d * d / 2, 1 / noise2) * noise2 * (1 + np.eye(d)))
        values, vectors = np.linalg.eigh(np.eye(d) + change)
        root = np.linalg.cholesky((vectors * np.maximum(values, 0.05)) @ vectors.T)
        centre = self.inverse(significant(mean, noise2)[:, None])[0]
        return Whitening(centre, np.linalg.solve(root, self.matrix))

    @cached_property
    def log_jacobian(self) -> float:
        """The value of ln |∂z/∂u|."""
        return float(np.linalg.slogdet(self.matrix)[1])

    def forward(self, u: Array) -> Array:
        """Return z (d, n), in single precision, for u (n, d)."""
        z = np.empty(u.shape[::-1], dtype=np.float32)
        for rows in slices(len(u), CHUNK):
            z[:, rows] = self.matrix @ (u[rows] - self.mean).T
        return z

    def inverse(self, z: Array) -> Array:
        """Return u (n, d) for z (d, n)."""
        return z.T.astype(self._axes.dtype, copy=False) @ self._axes + self.mean

    @cached_property
    def _axes(self) -> Array:
        """In single precision, if its rounding moves no z by more than about 10⁻⁴."""
        axes = np.ascontiguousarray(np.linalg.inv(self.matrix).T)
        blur = np.linalg.norm(self.matrix * np.linalg.norm(axes, axis=0), axis=1).max()
        return axes.astype(np.float32) if blur < 300 else axes


def _positions(d: int, quadratic: int) -> Integers:
    """Where z_j stands among the features 1, z_0, z_0², z_1, z_1 z_0, z_1², …; and last, their number."""
    j = np.arange(d + 1)
    products = np.minimum(j, quadratic)
    return 1 + j + products * (products + 1) // 2


def _fill_features(features: Array, factors: Array, z_j: Array, j: int, positions: Integers) -> None:
    first, stop = positions[j], positions[j + 1]
    features[first] = z_j
    if stop > first + 1:
        np.multiply(factors[: j + 1], factors[j], out=features[first + 1 : stop])


def _features(z: Array, positions: Integers) -> Array:
    features = np.empty((positions[-1], z.shape[1]), dtype=np.float32)
    features[0] = 1
    factors = z.clip(-FACTOR_LIMIT, FACTOR_LIMIT)
    for j, z_j in enumerate(z):
        _fill_features(features, factors, z_j, j, positions)
    return features


def strictness(coefficients: float, size: float) -> float:
    """Return a factor on the noise of so many `coefficients` fitted to `size` points: of many, more pass by chance."""
    return 1 + float(np.log1p(4 * coefficients / size))


def significant(coefficients: Array, noise2: Array | float) -> Array:
    """Breiman's garrote: return the coefficients shrunk by their variance `noise2`, to zero where they fit only
    noise.
    """
    return coefficients * np.maximum(0, 1 - 2 * noise2 / (coefficients**2 + 1e-300))


@dataclass(frozen=True)
class TransportMap:
    """The triangular map from z to y, whose formula heads this module (cf. Parno and Marzouk, arXiv:1412.5492)."""

    quadratic: int
    """Products of the first this many coordinates enter b."""
    shift: Array
    """b = shift @ features."""
    width: Array
    log_scale: Array
    """h = ln width + log_scale @ (1, z)."""
    powers: Array
    """The powers for negative and for positive values, as (2, d, 1)."""
    centre: Array
    spread: Array

    @property
    def _reach(self) -> int:
        return self.log_scale.shape[1] - 1

    def _h(self, z: Array) -> Array:
        h = self.log_scale[:, :1] + self.log_scale[:, 1:] @ z[: self._reach]
        return h.clip(-LOG_SCALE_LIMIT, LOG_SCALE_LIMIT)

    def _power(self, x: Array) -> Array:
        return self.powers[0] + (self.powers[1] - self.powers[0]) * (x > 0)

    def forward(self, z: Array) -> tuple[Array, Array]:
        """Return y (d, n) and ln |∂y/∂z| (n,) for z (d, n)."""
        h = self._h(z)
        b = self.shift @ _features(z[: self._reach], _positions(self._reach, self.quadratic))
        x = (z - b) * np.exp(-h) / self.width
        power, log = self._power(x), np.log(1 + np.abs(x))
        stretched = power * log
        y = (np.copysign((np.exp(stretched) - 1) / power, x) - self.centre) / self.spread
        return y, (stretched - log - h).sum(axis=0) - np.log(self.width * self.spread).sum()

    def inverse(self, y: Array) -> Array:
        """Return z (d, n) for y (d, n)."""
        return self.inverse_with_jacobian(y)[0]

    def inverse_with_jacobian(self, y: Array) -> tuple[Array, Array]:
        """Return z (d, n) and ln |∂y/∂z| (n,) for y (d, n)."""
        raw = y * self.spread + self.centre
        power = self._power(raw)
        stretched = np.log(1 + power * np.abs(raw))
        log = stretched / power
        x = np.copysign(np.exp(log) - 1, raw) * self.width
        log_jacobian = (stretched - log).sum(axis=0) - np.log(self.width * self.spread).sum()
        (d, n), m = y.shape, self.quadratic
        positions = _positions(d, m)
        features = np.empty((positions[m], n), dtype=np.float32)
        features[0] = 1
        z, factors = np.empty_like(y), np.empty((m, n), dtype=np.float32)
        for j in range(reach := self._reach):
            h = self.log_scale[j, 1 : j + 1] @ z[:j] + self.log_scale[j, 0]
            h = np.minimum(np.maximum(h, -LOG_SCALE_LIMIT), LOG_SCALE_LIMIT)
            z[j] = x[j] * np.exp(h)
            log_jacobian -= h
            if j < m:
                z[j] += self.shift[j, : positions[j]] @ features[: positions[j]]
                factors[j] = np.minimum(np.maximum(z[j], -FACTOR_LIMIT), FACTOR_LIMIT)
                _fill_features(features, factors, z[j], j, positions)
                continue
            if j == m:
                # The products are all known by now, so one matrix product serves the remaining coordinates.
                known = self.shift[m:, : positions[m]] @ features
            z[j] += known[j - m] + self.shift[j, positions[m] : positions[j]] @ z[m:j]
        if reach < d:
            h = self._h(z)[reach:]
            linear = self.shift[reach:, positions[m] :] @ z[m:reach]
            z[reach:] = x[reach:] * np.exp(h) + known[reach - m :] + linear
            log_jacobian -= h.sum(axis=0)
        return z, log_jacobian


def fit_transport_map(z: Array, weights: Array, size: float, quadratic: int) -> tuple[TransportMap, Array]:
    """Return the map fitted to whitened points z (d, n), quadratic in the first `quadratic` coordinates, and their y.

    The weights (n,) sum to one, and `size` is the effective number of points.
    """
    weights = weights.astype(np.float32)
    positions, chunks = _positions(len(z), quadratic), slices(z.shape[1], CHUNK)
    reach = len(z) if len(z) <= FULL else max(REACH, quadratic + 1)
    shift = _fit_shift(z, weights, size, positions, reach)
    residuals = (z[:, c] - shift @ _features(z[:reach, c], positions[: reach + 1]) for c in chunks)
    x = np.concatenate(list(residuals), axis=1)
    width = np.maximum(np.sqrt(np.square(x) @ weights), NARROWEST)[:, None]
    x /= width
    log_scale = _fit_log_scale(x, z[:reach], weights, size)
    powers = np.ones((2, len(z), 1), dtype=np.float32)
    centre = np.zeros_like(width)
    spread = np.ones_like(width)
    transport = TransportMap(quadratic, shift, width, log_scale, powers, centre, spread)
    x *= np.exp(-transport._h(z))
    for j, row in enumerate(x):
        powers[:, j, 0] = _fit_powers(row, weights, size)
        power = powers[0, j] + (powers[1, j] - powers[0, j]) * (row > 0)
        row[:] = np.copysign((np.exp(power * np.log(1 + np.abs(row))) - 1) / power, row)
        centre[j] = row @ weights
        row -= centre[j]
        spread[j] = max(np.sqrt(np.square(row) @ weights), NARROWEST)
        row /= spread[j]
    return transport, x


def _fit_shift(z: Array, weights: Array, size: float, positions: Integers, reach: int) -> Array:
    """Each z_j is a feature too, so one Cholesky factor holds its regression on all before it."""
    gram = np.zeros((positions[-1],) * 2)
    for chunk in slices(z.shape[1], CHUNK):
        features = _features(z[:, chunk], positions)
        features *= np.sqrt(weights[chunk])
        gram += features @ features.T
    ridge = np.full(len(gram), 30 / size + 1e-4)
    ridge[0] = ridge[positions[:-1]] = 1e-5
    root = np.linalg.cholesky(gram + np.diag(ridge))
    used = positions[reach]
    orthonormal = np.tril(root, -1)[positions[:-1], :used]
    factor = strictness(int(np.count_nonzero(orthonormal)), size)
    noise2 = np.diag(root)[positions[:-1], None] ** 2 / size * factor
    return np.linalg.solve(root[:used, :used].T, significant(orthonormal, noise2).T).T.astype(np.float32)


def _fit_log_scale(x: Array, z: Array, weights: Array, size: float) -> Array:
    """Two Newton steps on the Gaussian likelihood. As z is white, a regression on it is a correlation."""
    shape = len(x), len(z) + 1
    log_scale = np.zeros(shape, dtype=np.float32)
    for _ in range(2):
        step = np.zeros(shape)
        for c in slices(z.shape[1], CHUNK):
            h = (log_scale[:, :1] + log_scale[:, 1:] @ z[:, c]).clip(-LOG_SCALE_LIMIT, LOG_SCALE_LIMIT)
            excess = (np.minimum(np.square(x[:, c] * np.exp(-h)), 25) - 1) * weights[c]
            step += np.column_stack([excess.sum(axis=1), excess @ z[:, c].T])
        log_scale += np.tril(step) / 2 / (1 + 30 / size)
    noise2 = strictness(int(np.count_nonzero(log_scale)), size) / size
    return significant(log_scale.astype(float), noise2).astype(np.float32)


_BINS = 512
_BIN_WIDTH = 1 / 16
_CENTRES = (np.arange(_BINS) + 0.5) * _BIN_WIDTH
_IMAGES = ((1 + _CENTRES) ** POWERS[:, None] - 1) / POWERS[:, None]


def _fit_powers(x: Array, weights: Array, size: float) -> tuple[float, float]:
    """The pair of powers under which a histogram of x is most nearly Gaussian."""
    index = (x / _BIN_WIDTH + _BINS).clip(0, 2 * _BINS - 1).astype(np.intp)
    histogram = np.bincount(index, weights, 2 * _BINS)
    below, above = histogram[:_BINS][::-1], histogram[_BINS:]
    mean = (_IMAGES @ above)[None, :] - (_IMAGES @ below)[:, None]
    variance = (_IMAGES**2 @ above)[None, :] + (_IMAGES**2 @ below)[:, None] - mean**2
    # A weak prior holds the powers at one, where the points say little.
    penalty = 10 / size * np.log(POWERS) ** 2
    left, right = ((POWERS - 1) * (np.log1p(_CENTRES) @ side) - penalty for side in (below, above))
    score = left[:, None] + right[None, :] - np.log(np.maximum(variance, 1e-12)) / 2
    i, j = np.unravel_index(score.argmax(), score.shape)
    return float(POWERS[i]), float(POWERS[j])


MAX_COLUMNS = 16
MAX_BEND = 0.6
SLOPES = 0.3, 3.3
"""Outside this range of its argument, the logarithm goes on as a straight line."""
FIT_POINTS = 8000


def _shifted_log(x: Array, bends: Array) -> tuple[Array, Array]:
    """ln(1 + k x)/k, and the inverse of its slope."""
    argument = 1 + bends * x
    held = argument.clip(*SLOPES)
    return (np.log(held) + argument / held - 1) / bends, held


@dataclass(frozen=True)
class BoxCox:
    """A shifted-log Box–Cox transform of some columns: v = centre + scale × ln(1 + k x)/k, x = (u − centre)/scale."""

    columns: Integers
    centre: Array
    scale: Array
    bends: Array
    """The k of each column, which is never exactly zero."""

    @classmethod
    def of(cls, points: Array, size: float) -> "BoxCox | None":
        """Return the transform of the clearly skewed columns of points (n, d), `size` in effect; None if there
        are none.
        """
        centre, scale = points.mean(axis=0), points.std(axis=0) + 1e-300
        x = (points - centre) / scale
        skew = np.abs((x * x * x).mean(axis=0))
        columns = np.argsort(-skew, kind="stable")[:MAX_COLUMNS]
        if len(columns := columns[skew[columns] > max(0.1, 2 * np.sqrt(6 / size))]) == 0:
            return None
        straight = cls(columns, centre[columns], scale[columns], np.full(len(columns), 1e-4))
        return straight.refitted(points, np.ones(len(points)))

    def forward(self, u: Array) -> tuple[Array, Array]:
        """Return v (n, d) and ln |∂v/∂u| (n,) for u (n, d)."""
        transformed, held = _shifted_log((u[:, self.columns] - self.centre) / self.scale, self.bends)
        v = u.copy()
        v[:, self.columns] = self.centre + self.scale * transformed
        return v, -np.log(held.prod(axis=1))

    def inverse(self, v: Array) -> tuple[Array, Array]:
        """Return u (n, d) and ln |∂v/∂u| (n,) for v (n, d)."""
        log = (v[:, self.columns] - self.centre) * (self.bends / self.scale)
        held = log.clip(*np.log(SLOPES))
        u = v.copy()
        u[:, self.columns] = self.centre + (np.exp(held) * (1 + log - held) - 1) * (self.scale / self.bends)
        return u, -held.sum(axis=1)

    def refitted(self, points: Array, weights: Array) -> "BoxCox":
        """Return it with the k under which weighted points (n, d) are most nearly Gaussian, by Box and Cox's
        likelihood.
        """
        rows = slice(None, None, len(points) // FIT_POINTS + 1)
        weights, k = weights[rows] / weights[rows].sum(), len(self.columns)
        others = np.delete(points[rows], self.columns, axis=1)
        x = (points[rows][:, self.columns] - self.centre) / self.scale
        root = np.sqrt(weights)[:, None]
        # All that the other coordinates and a constant explain is projected out.
        known = np.linalg.qr(root * np.column_stack([np.ones(len(x)), others]))[0]

        def loss(bends: Array) -> tuple[float, Array]:
            bends = np.where(np.abs(bends) < 1e-4, 1e-4, bends)
            transformed, held = _shifted_log(x, bends)
            left = root * transformed
            left -= known @ (known.T @ left)
            covariance = regular(left.T @ left) + 1e-14 * np.eye(k)
            slope = (left @ np.linalg.inv(covariance) * root * (x / held - transformed)).sum(axis=0) / bends
            slope += weights @ (x / held * (held == 1 + bends * x))
            return np.linalg.slogdet(covariance)[1] / 2 + weights @ np.log(held.prod(axis=1)), slope

        options, bounds = {"maxfun": 12, "gtol": 0.02}, [(-MAX_BEND, MAX_BEND)] * k
        best = scipy.optimize.minimize(
            loss, self.bends, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        return replace(self, bends=np.where(np.abs(best) < 1e-4, 1e-4, best))
