"""What a budget changes after the search for maxima. Each step returns what it does without one."""

from dataclasses import replace

import numpy as np

from bfit.sampling.budget import Budget, rounded_up
from bfit.sampling.budgeted.amis import GOOD, Amis, first_step, wide_proposal
from bfit.sampling.budgeted.density_fit import gaussian
from bfit.sampling.chains import regular
from bfit.sampling.context import Context
from bfit.sampling.final_sample import FinalSampler, Sink
from bfit.sampling.groups import Group, bulk, relative_log_masses
from bfit.sampling.modes.maxima import LocalMaximum
from bfit.sampling.results import ImportanceResult, InitialProposal, ModeSearchResult
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target
from bfit.stats.weights import normalised

MAX_STATES = 300
FURTHER = 5.0
"""A state may lie this much lower in ln P than the bulk of its mode."""
CELL = 0.2
"""States are about this many standard deviations apart."""
MAX_STEPS = 30
SAFE_ESS = 5000
"""What a sample needs whose proposal is poor."""
EXPLORED = 0.25
"""The efficiency below which it is, even though a surrogate has explored the modes."""


def groups_without_chains(target: Target, maxima: list[LocalMaximum], search: Budget) -> list[Group]:
    """Return a group with Laplace's moments for each maximum. Its states are the high points that the search visited.

    They show the surrogate where a ridge leads.
    """
    parameters, log_likelihood = map(np.concatenate, zip(*search.visited, strict=True))
    u, d, groups = target.coordinates(parameters), target.dimension, []
    values = log_likelihood + target.log_prior_of(u)
    nearest = np.argmin([m.distance2(u) for m in maxima], axis=0)
    for index, m in enumerate(maxima):
        rows = np.flatnonzero((nearest == index) & (values > m.log_density - bulk(d) / 2 - FURTHER))
        # The points of one finite difference count once.
        cells = np.round((u[rows] - m.position) @ m.whitening.T / CELL)
        rows = rows[np.sort(np.unique(cells + 0, axis=0, return_index=True)[1])]
        rows = rows[:: len(rows) // MAX_STATES + 1]
        states, heights = np.vstack([m.position, u[rows]])[None], np.r_[m.log_density, values[rows]][None]
        moments = m.position, regular(m.root @ m.root.T), m.log_density - d / 2, (d / 2) ** 0.5
        groups.append(Group(states, heights, 3 * d, m.starts, *moments))
    return groups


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
    target = found.target(target)
    budget = Budget(target, left // 2, context)
    amis = Amis(budget.metered, budget, start.proposal)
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
    sampler = FinalSampler(target, found.groups, replace(settings, pmc=final), context, sink)
    proposal = amis.final_proposal()
    sums = sampler.write(proposal, reject=False)
    result = sampler.finish(proposal, sums, amis.steps, found.evaluations + budget.spent + sums.count)
    is_even = result.ess_fraction > (EXPLORED if amis.explored else GOOD)
    if result.problems or is_even or result.ess >= min(SAFE_ESS, own.ess):
        return result
    problem = (
        f"the budget is too small to learn this posterior's shape: the effective sample size is {result.ess:.0f} of "
        f"{result.draws:,} draws, so parts of it may have been missed. "
        f"Raise the budget to about {rounded_up(settings.budget * min(max(SAFE_ESS / result.ess, 1.5), 5)):,}"
    )
    return replace(result, problems=[problem])
