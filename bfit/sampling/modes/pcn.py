"""The preconditioned Crank-Nicolson sampler (pCN; Cotter et al., arXiv:1202.0709), for one mode in many dimensions.

A random walk needs about 3d steps to forget its start. These chains walk only in the few leading directions of
the mode's Gaussian. In all others they propose z → √(1 − β²) z + β ξ, which leaves the Gaussian as it is. So
the step β is as long as the mode's departure from the Gaussian allows, whatever d is.
"""

from dataclasses import replace

import numpy as np

from bfit.arrays import Array
from bfit.sampling.chains import Chains, Walk, learn_covariance, optimal_scale, regular
from bfit.sampling.context import Seed
from bfit.sampling.groups import Group
from bfit.sampling.modes.fence import Fence
from bfit.sampling.modes.maxima import LocalMaximum
from bfit.sampling.modes.variational import GaussianFitter, ModeGaussian
from bfit.sampling.proposal.transport import significant
from bfit.sampling.settings import FEW_PARAMETERS
from bfit.sampling.target import Target
from bfit.stats.chains import scatter_size
from bfit.stats.weights import normalised

KEPT = 150_000
"""All chains together keep about so many numbers of a round, in states of d numbers each."""
FIRST_THIN = 3
FIRST_STEPS, LIGHT_STEPS, PCN_STEPS, WALK_STEPS = 96, 192, 384, 768
"""Of the first round; and of the longest in a light mode, with pCN steps, and in a random walk (twice on a ridge)."""
SHORT_STATES = 32
ACCEPTANCE = 0.27
FIRST_BETA = 0.7
STRETCHES = (2.0, 4.0, 8.0, 16.0, 32.0)
STRETCHED_DRAWS = 128
WIDE_BASE = 0.02
"""If copies of the Gaussian that are wide in all directions have more of the mass, the chains walk in all."""
REACH = 8.0
"""No start lies further from the mode than this, in widths of the prior."""
SETTLED = 0.15
"""The chains have stopped spreading if no variance grows by more than this share while their age doubles."""
FAR_SPREAD = 2.5
"""With a larger variance of a leading z, they may be on a curved ridge, and spread too slowly for that to show."""
GAUSSIAN_SPREAD, GAUSSIAN_SCATTER = 1.6, 1.3
"""With no larger variance of any z, and no larger scatter of ln(P/q), one round is enough."""


def _walk(
    target: Target,
    gaussian: ModeGaussian,
    leading: Chains,
    rest: Array,
    beta: float,
    count: int,
    thin: int,
    rng: np.random.Generator,
    fence: Fence | None = None,
) -> tuple[Walk, Array, float]:
    """Return the walk in the leading z, its `count` states (chains, count, d) in all z, and the retuned step β."""
    (k, m), roots = leading.position.shape, np.linalg.cholesky(leading.covariance)
    lead, rest, value, scale = leading.position.copy(), rest.copy(), leading.log_density.copy(), leading.scale
    base, others = gaussian.mean + lead @ gaussian.axes[:m], rest @ gaussian.axes[m:]
    states, values = np.empty((k, count, len(gaussian.mean))), np.empty((k, count))
    for state in range(count):
        moved = np.zeros((2, k))
        # Where the other z are as good as drawn afresh in one step, they need fewer steps.
        every = FIRST_THIN if beta > FIRST_BETA and thin > FIRST_THIN else 1
        for step in range(thin):
            proposed = lead + np.sqrt(scale)[:, None] * (roots @ rng.standard_normal((k, m, 1)))[:, :, 0]
            image = gaussian.mean + proposed @ gaussian.axes[:m]
            new = target.log_density(image + others)
            accept = new + rng.standard_exponential(k) > value
            if fence and fence.others:
                ends = (base + others)[accept], (image + others)[accept]
                accept[accept] = fence.allows(*ends, np.minimum(new, value)[accept], new[accept])
            lead[accept], base[accept], value[accept] = proposed[accept], image[accept], new[accept]
            moved[0] += accept
            if step % every or not rest.size:
                continue
            proposed = np.sqrt(1 - beta**2) * rest + beta * rng.standard_normal(rest.shape)
            image = proposed @ gaussian.axes[m:]
            new = target.log_density(base + image)
            hastings = np.einsum("kd,kd->k", proposed + rest, proposed - rest) / 2
            accept = new + hastings + rng.standard_exponential(k) > value
            rest[accept], others[accept], value[accept] = proposed[accept], image[accept], new[accept]
            moved[1] += every * accept
        # One factor for all: a chain that tuned its own steps would linger where they are short.
        factors = np.exp(moved.mean(axis=1) / thin - ACCEPTANCE)
        scale, beta = scale * factors[0] ** 2, min(beta * factors[1], 1.0)
        states[:, state], values[:, state] = np.hstack([lead, rest]), value
    walked = Walk(Chains(lead, value, leading.covariance, scale), states[..., :m], values, moved[0] / thin)
    return walked, states, beta


def _unit_chains(z: Array, values: Array) -> Chains:
    k, m = z.shape
    return Chains(z, values, np.tile(np.eye(m), (k, 1, 1)), np.full(k, optimal_scale(m)))


def short_walk(target: Target, gaussian: ModeGaussian, starts: Array, seed: Seed) -> Array:
    """Run one round of chains from `starts` (chains, d), and return their states (n, d)."""
    z, m = (starts - gaussian.mean) @ np.linalg.inv(gaussian.axes), gaussian.leading
    chains, rng = _unit_chains(z[:, :m], target.log_density(starts)), seed.generator()
    _, states, _ = _walk(target, gaussian, chains, z[:, m:], FIRST_BETA, SHORT_STATES, 1, rng)
    return gaussian.points(states[:, 1::2].reshape(-1, z.shape[1]))


def _starts(
    fence: Fence, gaussian: ModeGaussian, chains: int, rng: np.random.Generator
) -> tuple[Array, bool]:
    """Up to so many z, drawn by weight from the Gaussian and wider copies of it; and whether it has a wide base."""
    d, m = len(gaussian.mean), gaussian.leading
    # A base that is wide in the fitted parameters alone gets no draw that is also wide in other directions.
    sizes = sorted({int(np.clip((~fence.target.nuisance).sum(), 1, m)), m, d})
    widths = np.array([np.ones(d), *(np.where(np.arange(d) < n, s, 1) for n in sizes for s in STRETCHES)])
    counts = np.r_[16 * chains, np.full(len(widths) - 1, STRETCHED_DRAWS)]
    z = rng.standard_normal((counts.sum(), d)) * np.repeat(widths, counts, axis=0)
    terms = np.log(counts) - np.log(widths).sum(axis=1) - np.square(z) @ widths.T**-2.0 / 2
    u, values = gaussian.points(z), np.full(len(z), -np.inf)
    # A likelihood need not be defined absurdly far out in the priors' tails.
    sane = (np.abs(u - gaussian.mean) < REACH * fence.target.spread).all(axis=1)
    values[sane] = fence.target.log_density(u[sane])
    log_weights = values - np.logaddexp.reduce(terms, axis=1)
    if (fence := fence.around(u[log_weights >= np.sort(log_weights)[-chains]])).others:
        # The copies reach into other modes, so no draw may lie beyond a valley.
        rows = np.flatnonzero(values > -np.inf)
        peaks, lower = np.tile(fence.own.position, (len(rows), 1)), np.minimum(values, fence.own.log_density)
        log_weights[rows[~fence.allows(peaks, u[rows], lower[rows], values[rows])]] = -np.inf
    # Each point once, so that a heavy one does not take all the chains.
    rows = np.argsort(-(log_weights + rng.gumbel(size=len(z))), kind="stable")[:chains]
    rows = rows[log_weights[rows] > -np.inf]
    wide = np.repeat(widths[:, -1] > 1, counts)
    return z[rows], not len(rows) or normalised(log_weights)[wide].sum() > WIDE_BASE


def _sizes(states: Array) -> Array:
    """The effective number of states in each z, from how much the chains' means scatter."""
    return scatter_size(states.mean(axis=1), states.var(axis=(0, 1))).clip(1, states[..., 0].size)


def _have_mixed(walked: Walk, states: Array, before: tuple[Walk, Array] | None) -> bool:
    """After a first round, whether the Gaussian describes the states; later, whether they have stopped spreading."""
    spreads, values = np.square(states).mean(axis=(0, 1)), walked.log_density
    if before is None:
        scatter = (values + np.square(states).sum(axis=2) / 2).std()
        return bool(scatter < GAUSSIAN_SCATTER and spreads.max() < GAUSSIAN_SPREAD)
    sizes, variances = _sizes(states), [z.var(axis=(0, 1)) + 1e-300 for z in (states, before[1])]
    spreading = ((variances[0] / variances[1] - 1) * (1 - SETTLED) > SETTLED + 3 / np.sqrt(sizes)).any()
    chance = values.mean(axis=1).std() / len(values) ** 0.5
    rising = values.mean() - before[0].log_density.mean() > 1 + 6 * chance
    far = spreads[: walked.states.shape[2]].max() > FAR_SPREAD
    return not (spreading or rising or far or sizes.min() < 2 * len(values))


def explore(
    target: Target,
    mode: list[LocalMaximum],
    others: list[LocalMaximum],
    chains: int,
    light: bool,
    neighbours: int,
    seed: Seed,
) -> Group:
    """Return the group of so many `chains` in the `mode` with these maxima, which keep out of the `others`.

    They run in rounds of doubling length, until they have mixed. A `light` mode gets fewer rounds.
    """
    rng, first, d = seed.generator(), mode[0], target.dimension
    places = np.array([maximum.position for maximum in mode])
    laplace = ModeGaussian(first.position, first.root.T)
    gaussian = GaussianFitter(target.rounded, rng).refine(laplace, places[1:])
    fence = Fence(target, first, others)
    z, wide = _starts(fence, gaussian, chains, rng)
    gaussian = replace(gaussian, leading=d) if wide or d <= FEW_PARAMETERS else gaussian
    # The chains are shared out among the maxima of a ridge.
    at_maxima = (places - gaussian.mean) @ gaussian.whitening.matrix.T
    drawn = np.resize(z if len(z) else at_maxima[0], (-(-chains // len(mode)), d))
    z = np.vstack([drawn, np.resize(at_maxima[1:], (chains - len(drawn), d))])
    m, beta, steps, before = gaussian.leading, FIRST_BETA, FIRST_STEPS, None
    longest = LIGHT_STEPS if light else WALK_STEPS * min(len(mode), 2) if m == d else PCN_STEPS
    leading, rest = _unit_chains(z[:, :m], target.log_density(gaussian.points(z))), z[:, m:]
    while True:
        count = int(np.clip(2 ** np.round(np.log2(KEPT / (chains * d))), SHORT_STATES, steps // FIRST_THIN))
        near = fence.around(gaussian.points(np.hstack([leading.position, rest])))
        walked, states, beta = _walk(target, gaussian, leading, rest, beta, count, steps // count, rng, near)
        if steps >= longest or _have_mixed(walked, states, before):
            stays = fence.stayers(gaussian.points(states[:, -1])) if near.others else slice(None)
            states, values, starts = states[stays], walked.log_density[stays], sum(m.starts for m in mode)
            if before and d <= FEW_PARAMETERS:
                return Group.of(gaussian.points(states), values, steps // count, starts)
            return _group(gaussian, states, values, starts)
        leading, rest = learn_covariance(walked, 2, neighbours, rescale=False), states[:, -1, m:]
        steps, before = 2 * steps, (walked, states)


def _group(gaussian: ModeGaussian, states: Array, log_density: Array, starts: float) -> Group:
    """The group of these whitened states. Its moments are the Gaussian's, except where they differ significantly."""
    (k, n, d), sizes = states.shape, _sizes(states)
    z = states.reshape(-1, d)
    mean, covariance = z.mean(axis=0), np.atleast_2d(np.cov(z.T))
    widths, m = np.sqrt(np.diag(covariance) + 1e-12), gaussian.leading
    # The leading directions keep their own covariance, and the others are regressed on them.
    root = np.linalg.cholesky(regular(covariance[:m, :m]) + 1e-12 * np.eye(m))
    cross = significant(np.linalg.solve(root, covariance[:m, m:]), 4 / sizes[m:])
    left = np.maximum(widths[m:] ** 2 - np.square(cross).sum(axis=0), 0.01)
    scales = np.exp(significant(np.log(left), 4 / sizes[m:]) / 2)
    axes = np.block([[root.T, cross], [np.zeros((d - m, m)), np.diag(scales)]]) @ gaussian.axes
    centre = gaussian.points(significant(mean, 2 * widths**2 / sizes))
    # A random walk would need this many steps between states that are as independent.
    thin = max(1, round(3 * d * np.median(sizes) / (k * n)))
    group = Group.of(gaussian.points(states), log_density, thin, starts)
    return replace(group, mean=centre, covariance=regular(axes.T @ axes), gaussian=gaussian)
