"""What independent chains tell by their scatter: effective sizes, tolerances, and the evidence by bridge sampling."""

import numpy as np
import scipy

from bfit.arrays import Array

BATCHES = 32
FALSE_ALARM = 1e-4
HARMLESS_DISTANCE = 0.01


def scatter_size(means: Array, variances: Array) -> Array:
    """Return the effective size of q quantities, from their `variances` (q,) and their chains' means (chains, q)."""
    return len(means) * (variances + 1e-300) / (means.var(axis=0, ddof=1) + 1e-300)


def bridge(at_states: Array, at_draws: Array) -> tuple[float, float]:
    """Return ln Z and its error from ln(P/q) at the states of chains (chains, states) and at draws from q (n,).

    The bridge is the optimal one of Meng and Wong, Statist. Sinica 6 (1996) 831, with the chains counted by their
    effective size. Its error (Frühwirth-Schnatter, Econom. J. 7 (2004) 143) cannot see what no chain has reached.
    """
    size = min(float(scatter_size(at_states.mean(axis=1), at_states.var())), at_states.size)
    odds, expit = np.log(size / len(at_draws)), scipy.special.expit

    def terms(log_evidence: float) -> tuple[Array, Array]:
        return expit(at_draws + odds - log_evidence), expit(log_evidence - odds - at_states).mean(axis=1)

    def mismatch(log_evidence: float) -> float:
        of_draws, of_chains = terms(log_evidence)
        return float(of_draws.sum() - size * of_chains.mean())

    centre = float(np.median(at_states))
    if not mismatch(centre - 300) > 0:
        return centre, np.inf
    log_evidence = scipy.optimize.brentq(mismatch, centre - 300, max(centre, at_draws.max()) + 300, xtol=1e-9)
    return log_evidence, float(np.sqrt(sum(t.var() / t.mean() ** 2 / len(t) for t in terms(log_evidence))))


def cdf_tolerance(chains: Array, pmc_size: float, parameters: int) -> float:
    """Return how far chance may part one parameter's CDFs from `chains` (chains, states) and from pmc's sample.

    That sample has the effective size `pmc_size`, and so many `parameters` are tested. The chains' effective
    size comes from batch means of the fraction below each quartile.
    """
    pieces = max(1, min(-(-BATCHES // len(chains)), chains.shape[1]))
    batches = chains[:, : chains.shape[1] // pieces * pieces].reshape(len(chains) * pieces, -1)
    levels = np.array([0.25, 0.5, 0.75])
    fractions = (batches[:, :, None] <= np.quantile(batches, levels)).mean(axis=1)
    inverse_size = (fractions.var(axis=0, ddof=1) / len(batches) / (levels * (1 - levels))).max()
    # That estimate is noisy, so we allow it two of its own errors.
    inverse_size = max(inverse_size, 1 / batches.size) * (1 + 2 * np.sqrt(2 / len(batches)))
    # Kolmogorov's limit: a distance above x has the probability 2 exp(−2 n x²).
    chance = np.sqrt(np.log(2 * parameters / FALSE_ALARM) / 2 * (inverse_size + 1 / pmc_size))
    return max(float(chance), HARMLESS_DISTANCE)
