"""The three steps of a fit under a budget. They take and return what those without one do."""

from dataclasses import replace

import numpy as np

from bfit.errors import QualityError
from bfit.sampling.budgeted.amis import GOOD, Amis, first_step, wide_proposal
from bfit.sampling.budgeted.bfgs import BfgsResult, LocalQuadratic
from bfit.sampling.budgeted.budget import (
    MISSABLE,
    RESERVED,
    SEARCH_FRACTION,
    STARTS,
    Budget,
    EvaluationCache,
    refuse_small_budget,
    rounded_up,
)
from bfit.sampling.budgeted.density_fit import gaussian
from bfit.sampling.budgeted.search import MAX_MAXIMA, CostlySearchError, search_modes
from bfit.sampling.chains import regular
from bfit.sampling.context import Context
from bfit.sampling.diagnostics import check_modes
from bfit.sampling.final_sample import FinalSampler, Sink
from bfit.sampling.groups import Group, heaviest_first, relative_log_masses
from bfit.sampling.results import ImportanceResult, InitialProposal, ModeSearchResult
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target
from bfit.stats.weights import normalised

MAX_STATES = 200
MAX_STEPS = 30
SAFE_ESS = 5000
"""What a sample needs whose proposal is poor, and whose modes no surrogate has explored."""


def _budget(limit: int, context: Context) -> Budget:
    return Budget(limit, context.workers, context.checkpoint.load(EvaluationCache), context.checkpoint.offer)


def _group(maximum: LocalQuadratic, runs: list[BfgsResult], starts: int) -> Group:
    """Return a group with the moments of the maximum's quadratic, and the paths' highest points as its states."""
    d = len(maximum.centre)
    path, log_posteriors = np.vstack([c.path for c in runs]), np.concatenate([c.log_posteriors for c in runs])
    high = np.flatnonzero(log_posteriors > maximum.log_posterior - d / 2 - 3 * np.sqrt(d) - 5)
    high = high[:: -(-len(high) // MAX_STATES)]
    group = Group.of(path[None, high], log_posteriors[None, high], 3 * d, starts)
    covariance = regular(maximum.root @ maximum.root.T)
    height, spread = maximum.log_posterior - d / 2, float(np.sqrt(d / 2))
    return replace(group, mean=maximum.centre, covariance=covariance, height=height, height_spread=spread)


def find_modes(target: Target, settings: Settings, context: Context) -> ModeSearchResult:
    """Return the target's modes from a multistart optimisation, or raise a QualityError if the budget runs out."""
    refuse_small_budget(settings, target)
    total, own = settings.budget, settings.prerun
    assert total
    budget = _budget(min(int(SEARCH_FRACTION * total), own.max_evaluations or total), context)
    spare = min(total // (10 if own.single_mode else 4), budget.limit // 2)
    try:
        coordinates, search = search_modes(target, own, budget, spare, context)
    except CostlySearchError as error:
        key = "prerun.max_evaluations" if budget.limit == own.max_evaluations else "the budget"
        aim = f", but it takes {STARTS} to find every mode that attracts {100 * MISSABLE:g} % of them"
        enough = rounded_up(1.3 * error.calls / SEARCH_FRACTION)
        raise QualityError(
            f"the search for modes is costly here: {budget.spent:,} evaluations made {error.starts} starts"
            f"{'' if own.single_mode else aim}. Raise {key} to about {enough:,}"
        ) from None
    groups = sorted(map(_group, search.maxima, search.runs, search.arrivals), key=lambda g: -g.log_mass)
    problems = check_modes(groups, search.unsettled, MAX_MAXIMA)
    if search.is_full:
        problems = [
            f"ln P has more than {MAX_MAXIMA} local maxima, too many for a fit under a budget. Narrow the priors"
        ]
    kept = heaviest_first(groups)
    spent, full_starts = budget.spent + RESERVED, search.starts - search.held_starts
    return ModeSearchResult(coordinates, kept, spent, search.starts, full_starts, search.waves, problems)


def propose(target: Target, found: ModeSearchResult, settings: Settings, context: Context) -> InitialProposal:
    """Return a first proposal with a Gaussian for each mode that was `found`. It costs no evaluation."""
    densities = [gaussian(group.mean, group.covariance) for group in found.groups]
    return InitialProposal(found, wide_proposal(densities, normalised(relative_log_masses(found.groups))))


def importance_sample(
    target: Target, start: InitialProposal, settings: Settings, context: Context, sink: Sink
) -> ImportanceResult:
    """Adapt the proposal by AMIS, write the final sample to `sink`, and return its description.

    The adaptation takes a tenth to a half of the budget that is left, and the final sample the rest.
    """
    assert settings.budget
    found, own = start.found, settings.pmc
    left = settings.budget - found.evaluations
    budget = _budget(left // 2, context)
    amis = Amis(found.target(target), budget, start.proposal)
    for group in found.groups:
        amis.add(group.points, group.log_density.ravel())
    least = min(left, own.final_samples or own.ess) // 10
    while len(amis.steps) < MAX_STEPS and not (amis.converged and budget.spent >= least):
        weights = amis.proposal.shares
        usual = min(int(first_step(target.dimension) / (weights @ weights)), budget.limit // 8)
        if budget.left < usual / 2:
            break
        n = min(max(usual, budget.spent // 5), budget.left)
        amis.advance(n, context.seed.child("pmc", len(amis.steps)))
        context.tell("pmc", f"step {len(amis.steps)}: perplexity {amis.steps[-1].perplexity:.0%}")
    context.checkpoint.save(budget.cache)
    draws = min(left - budget.spent, own.most_draws)
    # Small tasks keep many cores busy, and the checkpoints recent.
    final = replace(own, max_samples=draws, chunk_samples=own.chunk_samples or max(50, draws // 256))
    sampler = FinalSampler(amis.target, found.groups, replace(settings, pmc=final), context, sink)
    proposal = amis.final_proposal()
    sums = sampler.write(proposal, reject=False)
    result = sampler.finish(proposal, sums, amis.steps, found.evaluations + budget.spent + sums.count)
    if result.problems or amis.explored or result.ess_fraction > GOOD or result.ess >= min(SAFE_ESS, own.ess):
        return result
    problem = (
        f"the budget is too small to learn this posterior's shape: the effective sample size is {result.ess:.0f} of "
        f"{result.draws:,} draws, and no surrogate fits, so parts of it may have been missed. "
        f"Raise the budget to about {rounded_up(settings.budget * min(max(SAFE_ESS / result.ess, 1.5), 5)):,}"
    )
    return replace(result, problems=[problem])
