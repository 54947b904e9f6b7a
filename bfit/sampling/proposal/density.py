"""The density that importance sampling draws from, with one part for each group of chains, and its draws."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers, RowWise, slices
from bfit.sampling.context import Seed
from bfit.sampling.proposal.mixture import Mixture, log_student_norm, pick
from bfit.sampling.proposal.transport import CHUNK, BoxCox, TransportMap, Whitening
from bfit.sampling.settings import PmcSettings
from bfit.sampling.target import BATCH, Target
from bfit.stats.normals import fill_with_normals

DEFENSIVE_DOF = 4
LOG_ROOT_TWO_PI = float(np.log(2 * np.pi) / 2)


def _square(z: Array) -> Array:
    return np.einsum("dn,dn->n", z, z)


def log_normal(z: Array) -> Array:
    """Return the standard normal's log density (n,) at z (d, n)."""
    return -0.5 * _square(z) - len(z) * LOG_ROOT_TWO_PI


@dataclass(frozen=True)
class GroupDensity:
    """One group's part of the proposal, in the coordinates u → Box–Cox → whitened z → transport map → y.

    It is a mixture in the leading coordinates of y, and a standard normal in the others. A `defensive` fraction
    goes to a Student's t in z instead, which bounds the weights where the rest is thin.
    """

    whitening: Whitening
    bending: TransportMap | None
    """The triangular transport map from z to y, or None if y is z."""
    mixture: Mixture
    defensive: float
    settled: bool = False
    """Whether it is a Gaussian, or nearly one, that has passed its pilot and is not refitted."""
    warp: BoxCox | None = None
    """The Box–Cox transform before the whitening, if there is one."""

    def unwhitened(self, z: Array) -> tuple[Array, Array | float]:
        """Return u (n, d) for whitened points z (d, n), and the log Jacobian of the Box–Cox transform."""
        v = self.whitening.inverse(z)
        return self.warp.inverse(v) if self.warp else (v, 0.0)

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Return n draws (n, d)."""
        return self.unwhitened(self.draw_white(n, rng)[0])[0]

    def draw_white(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return n whitened draws z (d, n), and the log density (n,) in z of the fitted part, which comes cheaply."""
        m, d = self.mixture.dimension, len(self.whitening.mean)
        fitted = rng.binomial(n, 1 - self.defensive)
        z, logs = np.empty((d, n), dtype=np.float32), np.empty(n)
        fill_with_normals(z[m:], rng)
        z[:m, :fitted] = self.mixture.draw(fitted, rng)
        stretch = np.sqrt(DEFENSIVE_DOF / rng.chisquare(DEFENSIVE_DOF, n - fitted))
        z[:m, fitted:] = rng.standard_normal((m, n - fitted)) * stretch
        for chunk in slices(fitted, CHUNK):
            logs[chunk] = self._log_straightened(z[:, chunk])
            if self.bending:
                z[:, chunk], log_jacobian = self.bending.inverse_with_jacobian(z[:, chunk])
                logs[chunk] += log_jacobian
        logs[fitted:] = self._log_fitted(z[:, fitted:], np.arange(n - fitted))
        return z, logs

    def draw_each_component(self, n: int, rng: np.random.Generator) -> Array:
        """Return n draws from each component, as (components, n, d), for plotting their outlines."""
        mixture, (k, m) = self.mixture, self.mixture.means.shape
        y = rng.standard_normal((len(self.whitening.mean), k, n))
        spread = np.linalg.cholesky(mixture.covariances) @ y[:m].swapaxes(0, 1)
        y[:m] = (mixture.means[:, :, None] + spread).swapaxes(0, 1)
        z = y.reshape(len(y), -1).astype(np.float32)
        return self.unwhitened(self.bending.inverse(z) if self.bending else z)[0].reshape(k, n, -1)

    def _log_straightened(self, y: Array) -> Array:
        m = self.mixture.dimension
        return self.mixture.log_density(y[:m]) + log_normal(y[m:])

    def _log_fitted(self, z: Array, columns: Integers) -> Array:
        """Return the fitted part's log density at these columns of z, and −inf at the others."""
        fitted = np.full(z.shape[1], -np.inf)
        for chunk in slices(len(columns), CHUNK):
            y = z.take(columns[chunk], axis=1)
            y, log_jacobian = self.bending.forward(y) if self.bending else (y, 0.0)
            fitted[columns[chunk]] = self._log_straightened(y.clip(-1e12, 1e12)) + log_jacobian
        return fitted

    def log_densities(self, u: Array, own: Array | bool) -> tuple[Array, Array]:
        """Return the log densities (n,) at u (n, d) of the fitted part alone, and of the whole.

        Far from the group the first is taken as −inf, except where the mask `own` is true.
        """
        v, log_jacobian = self.warp.forward(u) if self.warp else (u, 0.0)
        z = self.whitening.forward(v).clip(-1e12, 1e12)
        near = np.flatnonzero(own | (_square(z) < 4 * len(z) + 200) | (self.defensive == 0))
        return self.with_defence(z, self._log_fitted(z, near), log_jacobian)

    def with_defence(self, z: Array, fitted: Array, of_box_cox: Array | float) -> tuple[Array, Array]:
        """Return the same pair in u, from z (d, n), the fitted part's log density in z, and the Box–Cox log
        Jacobian.
        """
        m = self.mixture.dimension
        whole = fitted
        if self.defensive:
            student = -(DEFENSIVE_DOF + m) / 2 * np.log1p(_square(z[:m]) / DEFENSIVE_DOF)
            fallback = student + log_normal(z[m:]) + log_student_norm(DEFENSIVE_DOF, m)
            whole = np.logaddexp(fitted + np.log1p(-self.defensive), fallback + np.log(self.defensive))
        log_jacobian = self.whitening.log_jacobian + of_box_cox
        return fitted + log_jacobian, whole + log_jacobian


@dataclass(frozen=True)
class Proposal:
    """The importance-sampling density q, which is a mixture of one density for each group."""

    groups: list[GroupDensity]
    shares: Array
    """The mixture weights: the fraction of the draws that each group makes."""
    masses: Array
    """Each group's fraction of the posterior, as far as that is known."""

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Integers]:
        """Return n points (n, d), sorted by the group that drew them, and those groups (n,)."""
        counts = rng.multinomial(n, self.shares)
        points = [group.draw(count, rng) for group, count in zip(self.groups, counts, strict=True) if count]
        return np.concatenate(points), np.repeat(np.arange(len(counts)), counts)

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Return n points (n, d), sorted by group, followed by the two arrays that `evaluate` would give for them."""
        edges = np.cumsum([0, *rng.multinomial(n, self.shares)])
        u = np.empty((n, len(self.groups[0].whitening.mean)))
        logs = np.full((2, len(self.groups), n), -np.inf)
        for g, (group, start, stop) in enumerate(zip(self.groups, edges[:-1], edges[1:], strict=True)):
            if stop > start:
                z, fitted = group.draw_white(stop - start, rng)
                u[start:stop], of_box_cox = group.unwhitened(z)
                logs[:, g, start:stop] = group.with_defence(z, fitted, of_box_cox)
        for g in np.flatnonzero(self.shares).tolist():
            for rows in (slice(0, edges[g]), slice(edges[g + 1], n)):
                if rows.stop > rows.start:
                    logs[:, g, rows] = self.groups[g].log_densities(u[rows], own=False)
        return u, *self._combined(*logs)

    def _combined(self, fitted: Array, whole: Array) -> tuple[Array, Array]:
        terms = whole + np.log(self.shares + 1e-300)[:, None]
        largest = terms.max(axis=0)
        log_proposal = largest + np.log(np.exp(terms - largest).sum(axis=0))
        return log_proposal, fitted + np.log(self.masses + 1e-300)[:, None]

    def evaluate(self, u: Array, origin: Integers | int = -1) -> tuple[Array, Array]:
        """Return ln q (n,) at u (n, d), and the unnormalised log responsibilities (groups, n): ln(mass × fitted
        density).

        `origin` has the group that drew each point, or −1; one number stands for all points. The defensive
        parts have no say in the responsibilities, as they reach into other modes.
        """
        logs = np.full((2, len(self.groups), len(u)), -np.inf)
        for g in np.flatnonzero(self.shares):
            logs[:, g] = self.groups[g].log_densities(u, origin == g)
        return self._combined(*logs)

    def log_density(self, u: Array, origin: Integers | int = -1) -> Array:
        """Return ln q (n,) at u (n, d). `origin` is as in `evaluate`."""
        return self.evaluate(u, origin)[0]


@dataclass(frozen=True)
class Draws(RowWise):
    """Points (n, d) from the proposal, each with ln(P/q), ln L and ln P."""

    points: Array
    log_weights: Array
    log_likelihood: Array
    log_density: Array
    group: Integers
    """The group that each point is credited to, drawn by the responsibilities."""
    rival: Integers
    """A second such draw. It differs from the first where groups overlap."""

    def heaviest(self, count: int) -> "Draws":
        """Return the `count` draws with the largest weights, heaviest first."""
        return self.take(np.argsort(-self.log_weights, kind="stable")[:count])


def chunk_size(n: int, d: int, settings: PmcSettings) -> int:
    """Return how many of n draws make a task: enough tasks for several cores, and none that strains memory."""
    return settings.chunk_samples or int(np.clip(-(-n // 8), 10, 800_000 // max(d, 32)))


def draw(
    target: Target, proposal: Proposal, n: int, seed: Seed, shuffled: bool = False, parameters: bool = False
) -> Draws:
    """Return n weighted draws from the proposal, sorted by the group that drew them unless `shuffled`.

    The points are in the sampler's coordinates or, with `parameters`, in the user's.
    """
    rng = seed.generator()
    u, log_proposal, responsibilities = proposal.sample(n, rng)
    shares = np.exp(responsibilities - responsibilities.max(axis=0))
    group, rival = pick(shares, rng), pick(shares, rng)
    log_likelihood, log_density = np.empty((2, n))
    for rows in slices(n, BATCH):
        mapped, log_likelihood[rows], log_density[rows] = target.evaluate(u[rows])
        if parameters:
            u[rows] = mapped
    draws = Draws(u, log_density - log_proposal, log_likelihood, log_density, group, rival)
    return draws.take(rng.permutation(n)) if shuffled else draws
