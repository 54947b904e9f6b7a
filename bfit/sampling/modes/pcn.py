"""The preconditioned Crank-Nicolson sampler (pCN; Cotter et al., arXiv:1202.0709), for one mode in many dimensions.

A random walk needs about 3d steps to forget its start. These chains walk only in the few leading directions of
the mode's Gaussian. In all others they propose z → √(1 − β²) z + β ξ, which leaves the Gaussian as it is. So
the step β is as long as the mode's departure from the Gaussian allows, whatever d is.
"""

from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array, slices
from bfit.runtime.workers import Workers
from bfit.sampling.chains import Chains, Walk, learn_covariance, optimal_scale, regular
from bfit.sampling.context import Seed
from bfit.sampling.groups import Group
from bfit.sampling.modes.laplace import NON_GAUSSIAN, ModeGaussian
from bfit.sampling.proposal.transport import significant
from bfit.sampling.target import Target
from bfit.stats.weights import normalised

BLOCK = 128
STATES = 32
"""The states that each chain keeps in each round."""
FIRST_THIN = 3
MAX_THIN = 24
STRETCHES = (2.0, 4.0, 8.0, 16.0, 32.0)
STRETCHED_DRAWS = 128
REACH = 8.0
"""No start lies further from the mode than this, in widths of the prior."""
SETTLED = 0.15
"""The chains have stopped spreading if no variance grows by more than this share while their age doubles."""


def _walk(
    target: Target, gaussian: ModeGaussian, leading: Chains, rest: Array, beta: Array, thin: int, seed: Seed
) -> tuple[Walk, Array, Array, int]:
    """Return the walk in the leading z, the states in the other z, the retuned steps β, and the evaluations."""
    rng, (k, m) = seed.generator(), leading.position.shape
    lead, rest, value = leading.position.copy(), rest.copy(), leading.log_density.copy()
    scale, beta, roots = leading.scale.copy(), beta.copy(), np.linalg.cholesky(leading.covariance)
    base, others = gaussian.mean + lead @ gaussian.axes[:m], rest @ gaussian.axes[m:]
    states = np.empty((k, STATES, m))
    rests = np.empty((k, STATES, rest.shape[1]))
    values = np.empty((k, STATES))
    evaluations = 0
    for state in range(STATES):
        moved = np.zeros((2, k))
        # Where the other z are as good as drawn afresh in one step, they need fewer steps.
        every = FIRST_THIN if beta.mean() > 0.8 and thin > FIRST_THIN else 1
        for step in range(thin):
            proposed = lead + np.sqrt(scale)[:, None] * (roots @ rng.standard_normal((k, m, 1)))[:, :, 0]
            image = gaussian.mean + proposed @ gaussian.axes[:m]
            new = target.log_density(image + others)
            accept = new + rng.standard_exponential(k) > value
            lead[accept], base[accept], value[accept] = proposed[accept], image[accept], new[accept]
            moved[0] += accept
            if step % every:
                continue
            proposed = np.sqrt(1 - beta**2)[:, None] * rest + beta[:, None] * rng.standard_normal(rest.shape)
            image = proposed @ gaussian.axes[m:]
            new = target.log_density(base + image)
            hastings = np.einsum("kd,kd->k", proposed + rest, proposed - rest) / 2
            accept = new + hastings + rng.standard_exponential(k) > value
            rest[accept], others[accept], value[accept] = proposed[accept], image[accept], new[accept]
            moved[1] += every * accept
        evaluations += k * (thin + thin // every)
        # One factor for the block: a chain that tuned its own steps would linger where they are short.
        factors = np.exp(moved.mean(axis=1) / thin - 0.27)
        scale, beta = scale * factors[0] ** 2, np.minimum(beta * factors[1], 1.0)
        states[:, state], rests[:, state], values[:, state] = lead, rest, value
    walked = Walk(Chains(lead, value, leading.covariance, scale), states, values, moved[0] / thin)
    return walked, rests, beta, evaluations


def _unit_chains(z: Array, values: Array) -> Chains:
    k, m = z.shape
    return Chains(z, values, np.tile(np.eye(m), (k, 1, 1)), np.full(k, optimal_scale(m)))


def short_walk(target: Target, gaussian: ModeGaussian, starts: Array, seed: Seed) -> tuple[Array, int]:
    """Run one round of chains from `starts` (chains, d), and return their states (n, d) and the evaluations."""
    z, m = (starts - gaussian.mean) @ np.linalg.inv(gaussian.axes), gaussian.leading
    chains = _unit_chains(z[:, :m], target.log_density(starts))
    walked, rest, _, evaluations = _walk(target, gaussian, chains, z[:, m:], np.full(len(z), 0.7), 1, seed)
    states = np.concatenate([walked.states, rest], axis=2)[:, 1::2]
    return gaussian.points(states.reshape(-1, z.shape[1])), evaluations + len(z)


def _stretched_draws(
    target: Target, gaussian: ModeGaussian, count: int, rng: np.random.Generator
) -> tuple[Array, Array, Array, Array]:
    """z, ln P and the weights of draws from the Gaussian and from wider copies; and which are wide in all z."""
    d, m = target.dimension, gaussian.leading
    # A base that is wide in the fitted parameters alone gets no draw that is also wide in other directions.
    sizes = sorted({max(1, (m - NON_GAUSSIAN) // 2), m, d})
    widths = np.array([np.ones(d), *(np.where(np.arange(d) < n, s, 1) for n in sizes for s in STRETCHES)])
    counts = np.r_[count, np.full(len(widths) - 1, STRETCHED_DRAWS)]
    z = rng.standard_normal((counts.sum(), d)) * np.repeat(widths, counts, axis=0)
    terms = np.log(counts) - np.log(widths).sum(axis=1) - np.square(z) @ widths.T**-2.0 / 2
    u, values = gaussian.points(z), np.full(len(z), -np.inf)
    # A likelihood need not be defined absurdly far out in the priors' tails.
    sane = (np.abs(u - gaussian.mean) < REACH * target.spread).all(axis=1)
    values[sane] = target.log_density(u[sane])
    wide = np.repeat(widths[:, -1] > 1, counts)
    return z, values, values - np.logaddexp.reduce(terms, axis=1), wide


@dataclass
class PcnSampler:
    """The pCN chains of one mode. Call `advance` until `finished`."""

    gaussian: ModeGaussian
    leading: Chains
    states: Array
    """The whitened states z of the last round, as (chains, states, d)."""
    log_density: Array
    beta: Array
    """Each chain's step β."""
    evaluations: int
    thin: int = 0
    finished: bool = False
    rising: bool = False

    @classmethod
    def of(cls, target: Target, gaussian: ModeGaussian, chains: int, seed: Seed) -> "PcnSampler | None":
        """Start so many `chains` at weighted draws from the mode's Gaussian and from wider copies of it.

        Returns None if the Gaussian is no guide: it has no allowed draws, or a far wider copy has the mass.
        """
        rng, m = seed.generator(), gaussian.leading
        z, values, log_weights, wide = _stretched_draws(target, gaussian, 16 * chains, rng)
        if log_weights.max() == -np.inf or normalised(log_weights)[wide].sum() > 0.02:
            return None
        # Drawn by weight, but each point once, so that a heavy one does not take all the chains.
        rows = np.argsort(-(log_weights + rng.gumbel(size=len(z))), kind="stable")[:chains]
        rows = np.resize(rows[values[rows] > -np.inf], chains)
        leading = _unit_chains(z[rows, :m], values[rows])
        return cls(gaussian, leading, z[rows, None], values[rows, None], np.full(chains, 0.7), len(z))

    def advance(self, target: Target, neighbours: int, seed: Seed, workers: Workers) -> None:
        """Run a round twice as long as the last, retune the steps, and finish if the chains have stopped spreading."""
        m, first = self.gaussian.leading, not self.thin
        self.thin = 2 * self.thin or FIRST_THIN
        rest, blocks = self.states[:, -1, m:], slices(len(self.beta), BLOCK)
        shared, lead = (target, self.gaussian), self.leading
        tasks = [
            (*shared, lead.take(b), rest[b], self.beta[b], self.thin, seed.child(b.start)) for b in blocks
        ]
        walks, rests, betas, evaluations = zip(*workers.map(_walk, tasks), strict=True)
        walked, before, mean_before = Walk.join(list(walks)), self.states, self.log_density.mean()
        self.leading = learn_covariance(walked, 2, neighbours, rescale=False)
        self.beta = np.concatenate(betas)
        self.states = np.concatenate([walked.states, np.concatenate(rests)], axis=2)
        self.log_density = walked.log_density
        self.evaluations += sum(evaluations)
        rise = self.log_density.mean() - mean_before
        chance = self.log_density.mean(axis=1).std() / len(self.beta) ** 0.5
        self.rising = not first and bool(rise > 1 + 6 * chance)
        if first:
            self.finished = self._is_gaussian()
        else:
            growth = (self.states.var(axis=(0, 1)) / before.var(axis=(0, 1)) - 1) * (1 - SETTLED)
            spreading = (growth > SETTLED + 3 / np.sqrt(self._sizes())).any()
            # Along a curved ridge they spread too slowly for that to show.
            spreading |= np.square(self.states[..., :m]).mean(axis=(0, 1)).max() > 2.5
            unmixed = spreading or self.rising or self._sizes().min() < 2 * len(self.beta)
            self.finished = self.thin >= MAX_THIN or not unmixed

    def _is_gaussian(self) -> bool:
        """Whether the chains have stayed where the Gaussian puts them, and it describes what they saw."""
        log_weights = self.log_density + np.square(self.states).sum(axis=2) / 2
        return bool(log_weights.std() < 1.3 and np.square(self.states).mean(axis=(0, 1)).max() < 1.6)

    def _sizes(self) -> Array:
        """The effective number of states in each z, from how much the chains' means scatter."""
        scatter = self.states.mean(axis=1).var(axis=0) + 1e-300
        sizes = len(self.beta) * self.states.var(axis=(0, 1)) / scatter
        return np.minimum(sizes, self.log_density.size)

    def group(self, starts: float) -> Group:
        """Return the chains as a group that so many `starts` led to.

        Its moments are the Gaussian's, except where the chains show a significant difference.
        """
        (k, n, d), sizes = self.states.shape, self._sizes()
        z = self.states.reshape(-1, d)
        mean, covariance = z.mean(axis=0), np.cov(z.T)
        widths, m = np.sqrt(np.diag(covariance) + 1e-12), self.gaussian.leading
        # The leading directions keep their own covariance, and the others are regressed on them.
        root = np.linalg.cholesky(regular(covariance[:m, :m]) + 1e-12 * np.eye(m))
        cross = np.linalg.solve(root, covariance[:m, m:])
        cross = significant(cross, 4 / sizes[m:])
        left = np.maximum(widths[m:] ** 2 - np.square(cross).sum(axis=0), 0.01)
        scales = np.exp(significant(np.log(left), 4 / sizes[m:]) / 2)
        axes = np.block([[root.T, cross], [np.zeros((d - m, m)), np.diag(scales)]]) @ self.gaussian.axes
        centre = self.gaussian.points(significant(mean, 2 * widths**2 / sizes))
        # A random walk would need this many steps between states that are as independent.
        thin = max(1, round(3 * d * np.median(sizes) / (k * n)))
        group = Group.of(self.gaussian.points(self.states), self.log_density, thin, starts)
        return replace(group, mean=centre, covariance=regular(axes.T @ axes), gaussian=self.gaussian)
