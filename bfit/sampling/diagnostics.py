"""Convergence checks and diagnostics of the sampler's results."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.groups import MAJOR, Group, major_groups, relative_log_masses, worth_keeping
from bfit.sampling.proposal.density import Proposal

SURE = 0.95
LOST_MODE_LIMIT = 5.0
MAX_LONE_MODES = 16
MAX_GROUPS = 256
MIN_ESS = 2500
MIN_ESS_FRACTION = 0.05
"""A small final sample passes with this fraction instead."""
MIN_CHAIN_FRACTION = 0.2
"""The same for states of mixture chains, which are thinned until two in five are effective."""
HARMLESS_GAP, ISLAND_ERRORS = 0.02, 4
"""Two islands may differ in ln Z by this much and so many errors."""


def missable_basin(starts: int) -> float:
    """Return the fraction of the prior below which a basin escapes so many `starts` with a probability above 5 %."""
    return 1 - (1 - SURE) ** (1 / starts) if starts else 1.0


def check_modes(groups: list[Group], starts: float, unsettled: int, crowded: bool) -> list[str]:
    """Return the problems, with advice, of a search whose `starts` found these groups; none if it passes.

    It left `unsettled` chains with ln P still rising, and was `crowded` if it could not follow every maximum.
    """
    if unsettled:
        return [
            f"the chains have not converged: ln P was still rising in {unsettled} of them. "
            "Allow a longer run (prerun.max_rounds or prerun.steps, without a budget), or narrow the priors"
        ]
    if (count := worth_keeping(groups).sum()) > (MAX_LONE_MODES if crowded else MAX_GROUPS):
        return [
            f"the search has not converged: it found {count} modes and could follow no more, so others were missed. "
            "Narrow the priors to fewer modes"
        ]
    # Good and Turing: modes that were hit once tell how many were never hit.
    hits = np.round([group.starts for group in major_groups(groups)])
    is_rare = len(hits) > 1 and hits.max() <= 2 and hits.sum() < (1 - SURE) * starts
    if (once := len(hits) if is_rare else (hits == 1).sum()) >= MAX_LONE_MODES or is_rare:
        return [
            f"the search has not converged: {once} heavy modes were each found from hardly a start, so others "
            "were missed. Raise prerun.scouts (or the budget), or narrow the priors to fewer modes"
        ]
    return []


def largest_chain_weight(groups: list[Group], proposal: Proposal, log_evidence: float) -> tuple[float, int]:
    """Return the largest median of ln(w/Z) along a chain, and its group. It is large where the proposal has a hole."""
    worst = (-np.inf, 0)
    for index, (group, log_mass) in enumerate(zip(groups, relative_log_masses(groups), strict=True)):
        if proposal.shares[index] == 0 and log_mass < MAJOR:
            continue
        chains, length, d = group.states.shape
        picked = np.linspace(0, length - 1, 16).astype(int)
        states = group.states[:, picked].reshape(-1, d)
        log_proposal = proposal.log_density(states, index).reshape(chains, -1)
        medians = np.median(group.log_density[:, picked] - log_proposal, axis=1) - log_evidence
        worst = max(worst, (float(medians.max()), index))
    return worst


def check_sample(ess: float, count: int, chain_weight: float, chain_place: str) -> list[str]:
    """Return the problems, with advice, of a final sample of `count` draws; none if it passes.

    `chain_weight` comes from `largest_chain_weight`, and `chain_place` says in words where that chain is.
    """
    problems = []
    if chain_weight > LOST_MODE_LIMIT:
        problems.append(
            f"the proposal lacks a region that chains reached, near {chain_place}: there ln(w/Z) is "
            f"{chain_weight:.1f}, above the limit of {LOST_MODE_LIMIT:g}. Raise cluster.components or pmc.step_samples"
        )
    if ess < (needed := min(MIN_ESS, max(MIN_ESS_FRACTION * count, 50))):
        problems.append(
            f"the effective sample size is {ess:.0f} of {count:,} draws, below the {needed:.0f} needed. "
            "Raise pmc.step_samples and pmc.max_samples (or the budget), or choose less correlated parameters"
        )
    return problems


def check_chains(ess: float, rows: int, rising: bool, evidences: Array, lost: list[str]) -> list[str]:
    """Return the problems, with advice, of so many `rows` from mixture chains; none if they pass.

    `evidences` (2, 2) has each island's ln Z and its error, and `lost` says where the search found what they lack.
    """
    advice = "Narrow the priors to fewer modes, or choose less correlated parameters"
    problems = [f"the mixture chains lack a region that the search found, near {at}. {advice}" for at in lost]
    gap, error = abs(evidences[0, 0] - evidences[1, 0]), np.hypot(*evidences[:, 1])
    if (rising := rising or not error < 1) or gap > HARMLESS_GAP + ISLAND_ERRORS * error:
        cause = "log Z had not settled" if rising else f"their two halves differ by {gap:.2f} in log Z"
        problems.append(f"the mixture chains have not reached all of the posterior: {cause}. {advice}")
    if ess < (needed := min(MIN_ESS, MIN_CHAIN_FRACTION * rows)):
        problems.append(
            f"the mixture chains hardly mix: the effective sample size is {ess:.0f} of {rows:,} states, "
            f"below the {needed:.0f} needed. {advice}"
        )
    return problems
