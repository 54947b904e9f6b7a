"""From a group of chains to its first density: hierarchical clustering of patches (thesis section 4.2)."""

from dataclasses import replace

import numpy as np

from bfit.arrays import Array
from bfit.sampling.chains import regular
from bfit.sampling.groups import Group
from bfit.sampling.proposal.density import GroupDensity
from bfit.sampling.proposal.mixture import MIN_WEIGHT, Mixture
from bfit.sampling.proposal.transport import BoxCox, Whitening, fit_transport_map
from bfit.sampling.settings import FEW_PARAMETERS, ClusterSettings
from bfit.sampling.target import Target

MAX_DROP = 50.0


def _probe(target: Target, group: Group, probes: int, steps: Array) -> tuple[Array, Array]:
    """Some of the states, and the drops of ln P from each along ± each row of `steps`: (states, 2, d)."""
    rows = np.linspace(0, len(group.points) - 1, probes).astype(int)
    shifted = group.points[rows, None] + np.concatenate([steps, -steps])
    values = target.log_density(shifted.reshape(-1, len(steps))).reshape(probes, 2, -1)
    return group.points[rows], group.log_density.ravel()[rows, None, None] - values


def axes_by_width(target: Target, group: Group, probes: int) -> tuple[Array, Array]:
    """Return the coordinate axes as rows (d, d), narrowest first, and their variances (d,), from so many `probes`.

    A variance is one over the mean curvature: for a Gaussian the conditional variance, and for a ring its
    thickness, not its radius.
    """
    widths = np.diag(np.linalg.inv(group.covariance)) ** -0.5
    _, drops = _probe(target, group, probes, np.diag(widths))
    variances = widths**2 / np.maximum(np.minimum(drops, MAX_DROP).sum(axis=1).mean(axis=0), 0.1)
    order = np.argsort(variances, kind="stable")
    return np.eye(len(widths))[order], variances[order]


def least_gaussian(target: Target, group: Group, probes: int) -> Array:
    """Return directions as rows (d, d), first those along which the slope of ln P is least like a Gaussian's."""
    root, step = np.linalg.cholesky(group.covariance), 0.2
    whitening = np.linalg.inv(root)
    points, drops = _probe(target, group, probes, step * root.T)
    inside = np.isfinite(drops).all(axis=1)
    slopes = -np.diff(drops.clip(-MAX_DROP, MAX_DROP), axis=1)[:, 0] / (2 * step)
    departure = np.where(inside, slopes - (points - group.mean) @ whitening.T, 0)
    return np.linalg.eigh(departure.T @ departure)[1].T[::-1] @ whitening


INFORMED_VARIANCE = 0.8
"""The data inform a coordinate if they bring its local variance from 1 to below this."""
MIN_INFORMED, MAX_INFORMED = 12, 16
ROTATION_GAIN = 0.1
"""The priors factorise along the axes, so we leave those only for a clear gain in mean log density."""
BOX_COX_GAIN = 0.01
MAX_ITERATIONS = 30


def _probes(group: Group, settings: ClusterSettings) -> int:
    return -(-settings.probes // 4) if len(group.mean) > FEW_PARAMETERS else settings.probes


def _held_out_score(group: Group, basis: Array, informed: int) -> float:
    """The mean log density of half of the states, under a map fitted to the other half."""
    z = Whitening.of(group.mean, group.covariance, basis).forward(group.points)
    halves = np.array_split(z, 2, axis=1)
    score = -np.linalg.slogdet(group.covariance)[1] / 2
    for train, test in (halves, halves[::-1]):
        weights = np.full(train.shape[1], 1 / train.shape[1])
        transport, _ = fit_transport_map(train, weights, group.effective_size / 2, informed)
        y, log_jacobian = transport.forward(test)
        score += (log_jacobian - np.minimum(y**2, 25).sum(axis=0) / 2).mean() / 2
    return float(score)


def _transformed(group: Group, box_cox: BoxCox) -> tuple[Group, float]:
    """Return the group after the Box–Cox transform, and the mean log Jacobian."""
    points, log_jacobian = box_cox.forward(group.points)
    # The moments may be known better than the states tell, so they only move as the states do.
    before, after = (
        Group.of(p.reshape(group.states.shape), group.log_density, 1, 0) for p in (group.points, points)
    )
    change = np.linalg.cholesky(after.covariance) @ np.linalg.inv(np.linalg.cholesky(before.covariance))
    mean, covariance = group.mean + after.mean - before.mean, regular(change @ group.covariance @ change.T)
    return replace(group, states=after.states, mean=mean, covariance=covariance), float(log_jacobian.mean())


def _choose_frame(
    target: Target, group: Group, settings: ClusterSettings
) -> tuple[Group, BoxCox | None, Array, int]:
    """Return the group after its Box–Cox transform, that transform or None, the directions, and how many lead."""
    basis, variances = axes_by_width(target, group, _probes(group, settings))
    narrow = (variances < INFORMED_VARIANCE).sum()
    informed = min(len(basis), int(np.clip(narrow, MIN_INFORMED, MAX_INFORMED)))
    own, kept, best = group, None, _held_out_score(group, basis, informed)
    if box_cox := BoxCox.of(group.points, group.effective_size):
        transformed, log_jacobian = _transformed(group, box_cox)
        if (score := _held_out_score(transformed, basis, informed)) + log_jacobian > best + BOX_COX_GAIN:
            own, kept, best = transformed, box_cox, score
    if settings.rotate:
        gaussian = group.gaussian if len(basis) > FEW_PARAMETERS else None
        rotated = gaussian.whitening.matrix if gaussian else least_gaussian(target, group, settings.probes)
        # The transform stays, since it is what reaches the far end of a hyperbola, where no state has been.
        if _held_out_score(own, rotated, informed) > best + ROTATION_GAIN:
            basis = rotated
    return own, kept, basis, informed


def cluster_group(target: Target, group: Group, components: int, settings: ClusterSettings) -> GroupDensity:
    """Return a density fitted to the group's states: a transport map, and a mixture of at most so many `components`."""
    chains, length, d = group.states.shape
    box_cox, basis, informed = None, np.eye(d), d
    if settings.transform:
        group, box_cox, basis, informed = _choose_frame(target, group, settings)
    whitening = Whitening.of(group.mean, group.covariance, basis)
    y, transport = whitening.forward(group.points), None
    weights = np.full(chains * length, 1 / (chains * length))
    if settings.transform:
        transport, y = fit_transport_map(y, weights, group.effective_size, informed)
        y = y[:informed]
    states = y.T.astype(float).reshape(chains, length, -1)
    components = max(1, min(components, chains * length // 8))
    wanted = (settings.patch_length or 5 * d) // group.thin
    patch = max(2, min(wanted, length, chains * length // (4 * components)))
    means, covariances = merge_patches(
        *patch_moments(states[:, : length // patch * patch].reshape(-1, patch, len(y))),
        *long_patches(states, components),
        prior_patches=2 if settings.shrinkage else 0,
    )
    mixture = Mixture(np.full(len(means), 1 / len(means)), means, covariances, settings.dof)
    if settings.transform:
        mixture = mixture.updated(y, weights, group.effective_size, settings.shrinkage * d, MIN_WEIGHT)
    return GroupDensity(whitening, transport, mixture, settings.defensive, warp=box_cox)


def patch_moments(patches: Array) -> tuple[Array, Array]:
    """Return the means (patches, m) and covariances (patches, m, m) of patches of states (patches, states, m)."""
    means = patches.mean(axis=1)
    centred = patches - means[:, None]
    return means, centred.transpose(0, 2, 1) @ centred / patches.shape[1]


def long_patches(states: Array, components: int) -> tuple[Array, Array]:
    """Return first means and covariances of so many `components`, from long pieces of `states` (chains, states, m).

    This is thesis Algorithm 5 and eq. 4.9.
    """
    if components < len(states):
        states = states.reshape(1, -1, states.shape[2])
    parts = components // len(states) + (np.arange(len(states)) < components % len(states))
    pieces = [piece for chain, n in zip(states, parts, strict=True) for piece in np.array_split(chain, n)]
    means, covariances = zip(*(patch_moments(piece[None]) for piece in pieces), strict=True)
    return np.concatenate(means), np.concatenate(covariances)


def merge_patches(
    patch_means: Array, patch_covariances: Array, means: Array, covariances: Array, prior_patches: float
) -> tuple[Array, Array]:
    """Hierarchical clustering (thesis Algorithm 4): return the components' means and covariances, from first guesses.

    It ends when no patch changes its component. `prior_patches` pull each covariance towards the mean of all.
    """
    n, m = patch_means.shape
    second_moments = (patch_covariances + patch_means[:, :, None] * patch_means[:, None, :]).reshape(n, -1)
    floor, counts, nearest = 1e-4 * np.eye(m), np.full(len(means), n / len(means)), np.full(n, -1)
    for iteration in range(MAX_ITERATIONS + 1):
        pull = (prior_patches / (prior_patches + counts))[:, None, None]
        covariances = (1 - pull) * covariances + pull * covariances.mean(axis=0) + floor
        # Twice the divergence of eq. 4.5, less the terms that are the same for every component.
        precisions = np.linalg.inv(covariances)
        linear = np.einsum("kij,kj->ki", precisions, means)
        constant = np.linalg.slogdet(covariances)[1] + np.einsum("ki,ki->k", linear, means)
        quadratic = second_moments @ precisions.reshape(len(means), -1).T
        divergence = quadratic - 2 * patch_means @ linear.T + constant
        if iteration == MAX_ITERATIONS or np.array_equal(nearest, nearest := divergence.argmin(axis=1)):
            break
        # Eqs. 4.6-4.8. A component without a patch dies.
        members = (nearest == np.unique(nearest)[:, None]).astype(float)
        counts = members.sum(axis=1)
        means = members @ patch_means / counts[:, None]
        covariances = (members @ second_moments / counts[:, None]).reshape(-1, m, m)
        covariances -= means[:, :, None] * means[:, None, :]
    return means, covariances
