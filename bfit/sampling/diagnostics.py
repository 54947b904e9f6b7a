"""Checks of the sampler's results. Each returns its complaints, with advice."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.groups import MAJOR, Group, relative_log_masses
from bfit.sampling.prerun import MAX_GROUPS, Prerun
from bfit.sampling.proposal import Proposal

LOST_MODE_LIMIT = 5.0
MAX_LONE_MODES = 16
MIN_ESS = 2500
MIN_ESS_FRACTION = 0.05
"""A small final sample passes with this fraction instead."""


def missable_basin(starts: int) -> float:
    """The share of the prior below which a mode's basin escapes all starts with a probability above 5 %."""
    return 1 - 0.05 ** (1 / starts)


def check_prerun(prerun: Prerun) -> list[str]:
    if prerun.unsettled:
        return [
            f"the chains have not converged: ln P was still rising in {prerun.unsettled} of them. "
            "Allow a longer run (prerun.max_rounds, prerun.steps or the budget), or narrow the priors"
        ]
    if len(prerun.kept) > MAX_GROUPS:
        return [
            f"the chains have not converged: they form {len(prerun.kept)} groups, and the limit is {MAX_GROUPS}. "
            "Raise prerun.round_steps, or narrow the priors to fewer modes"
        ]
    # Good and Turing: modes that were hit once tell how many were never hit.
    masses = relative_log_masses(prerun.groups)
    once = sum(round(g.starts) == 1 and mass > MAJOR for g, mass in zip(prerun.groups, masses, strict=True))
    if once >= MAX_LONE_MODES:
        return [
            f"the chains have not converged: {once} heavy modes were each found from one start alone, so others "
            "were missed. Raise prerun.scouts (or the budget), or narrow the priors to fewer modes"
        ]
    return []


def largest_chain_weight(groups: list[Group], proposal: Proposal, log_evidence: float) -> tuple[float, int]:
    """The largest median of ln(w/Z) along a chain, and its group. It is large where the proposal has a hole."""
    worst = (-np.inf, 0)
    for index, (group, log_mass) in enumerate(zip(groups, relative_log_masses(groups), strict=True)):
        if proposal.shares[index] == 0 and log_mass < MAJOR:
            continue
        chains, length, d = group.states.shape
        picked = np.linspace(0, length - 1, 16).astype(int)
        states = group.states[:, picked].reshape(-1, d)
        log_proposal = proposal.log_density(states, np.full(len(states), index)).reshape(chains, -1)
        medians = np.median(group.log_density[:, picked] - log_proposal, axis=1) - log_evidence
        worst = max(worst, (float(medians.max()), index))
    return worst


def check_sample(ess: float, count: int, chain_weight: float, chain_place: str) -> list[str]:
    problems = []
    if chain_weight > LOST_MODE_LIMIT:
        problems.append(
            f"the proposal lacks a region that chains reached, near {chain_place}: there ln(w/Z) is "
            f"{chain_weight:.1f}, above the limit of {LOST_MODE_LIMIT:g}. Raise cluster.components or pmc.step_samples"
        )
    if ess < (needed := min(MIN_ESS, max(MIN_ESS_FRACTION * count, 50))):
        problems.append(
            f"the effective sample size is {ess:.0f} of {count:,} draws, below the {needed:.0f} needed. "
            "Raise pmc.step_samples and pmc.final_samples (or the budget), or choose less correlated parameters"
        )
    return problems


def pareto_k(log_weights: Array) -> float | None:
    """The tail index of the weights (Vehtari et al., arXiv:1507.02646), if they have a tail."""
    from arviz_stats.base import array_stats

    finite = log_weights[np.isfinite(log_weights)]
    if len(finite) < 100 or np.ptp(finite) < 1e-9:
        return None
    with np.errstate(all="ignore"):
        # psislw expects log likelihoods, whose negatives are the log weights.
        k = float(array_stats.psislw(-finite)[1])
    return k if np.isfinite(k) else None
