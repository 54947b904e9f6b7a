"""The third step of a fit: adapt the proposal, draw the weighted sample, and check it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfit.arrays import Array
from bfit.errors import QualityError, point_text
from bfit.sampling.context import Context
from bfit.sampling.diagnostics import check_sample, largest_chain_weight, pareto_k
from bfit.sampling.final import Sink, Sums, final_sample
from bfit.sampling.groups import Group
from bfit.sampling.pmc import Adaptation, Problem
from bfit.sampling.proposal import Proposal
from bfit.sampling.results import Mode, Start, Step, Weighed
from bfit.sampling.settings import PmcSettings, Settings
from bfit.sampling.target import Target

MAX_PARETO_DRAWS = 1_000_000


def centre(target: Target, group: Group) -> Array:
    """The mean of a group's states, in the user's parameters."""
    return target.turned(target.turned(target.parameters(group.points), -1).mean(axis=0))


def weigh(target: Target, start: Start, settings: Settings, context: Context, sink: Sink) -> Weighed:
    found, seed, workers = start.found, context.seed, context.workers
    pmc = settings.pmc
    target = found.target(target)
    problem = Problem(target, found.groups, pmc, settings.cluster, workers)
    adaptation = context.checkpoint.load(Adaptation) or Adaptation.of(start.proposal)
    while True:
        while not adaptation.finished:
            adaptation.advance(problem, seed.child("pmc"))
            steps = adaptation.steps
            context.tell("pmc", f"step {len(steps)}: perplexity {steps[-1].perplexity:.0%}")
            context.checkpoint.offer(adaptation)
        context.checkpoint.save(adaptation)
        proposal, retry = adaptation.final_proposal(pmc), adaptation.may_retry(pmc)
        sums = _draw(target, proposal, not pmc.final_samples, pmc, context, sink, adaptation.attempt, retry)
        adaptation.evaluations += sums.count
        if not (retry and sums.dominated):
            break
        context.tell("pmc", "a few draws dominate the final sample; adapting to them")
        outliers = target.coordinates(target.turned(sums.heaviest.points))
        adaptation.reopen(problem, outliers, sums.heaviest.group, seed.child("retry"))
    spent = found.evaluations + adaptation.evaluations
    result = _describe(target, found.groups, proposal, sums, adaptation.steps, spent, settings.names, sink)
    return replace(result, attempts=adaptation.attempt + 1)


def finish(
    target: Target,
    start: Start,
    proposal: Proposal,
    steps: list[Step],
    evaluations: int,
    settings: Settings,
    context: Context,
    sink: Sink,
) -> Weighed:
    """The final sample of a proposal that is ready, after so many evaluations. Every draw is kept."""
    target, groups = start.found.target(target), start.found.groups
    sums = _draw(target, proposal, False, settings.pmc, context, sink)
    return _describe(target, groups, proposal, sums, steps, evaluations + sums.count, settings.names, sink)


def _draw(
    target: Target,
    proposal: Proposal,
    thinned: bool,
    settings: PmcSettings,
    context: Context,
    sink: Sink,
    attempt: int = 0,
    may_give_up: bool = False,
) -> Sums:
    total, seed = sink.open(attempt), context.seed.child("final").child(attempt)
    for rows, total in final_sample(target, proposal, thinned, settings, total, seed, context.workers):  # noqa: B020
        # More draws would take long to outweigh these.
        if may_give_up and not settings.final_samples and total.count > 2 * settings.ess and total.dominated:
            break
        sink.add(rows, total)
        done = max(
            total.count / settings.most_draws, 0 if settings.final_samples else total.ess / settings.ess
        )
        text = f"final sample: {total.count:,} draws, {total.ess:,.0f} effective"
        context.tell("pmc", text, min(done, 1.0))
    if total is None or not total.squares.any():
        raise QualityError("every draw of the final sample has zero probability; raise pmc.step_samples")
    return total


def _describe(
    target: Target,
    groups: list[Group],
    proposal: Proposal,
    sums: Sums,
    steps: list[Step],
    evaluations: int,
    names: Sequence[str],
    sink: Sink,
) -> Weighed:
    mode_of_group, masses, means, errors = sums.modes()
    sink.close(mode_of_group, np.log(sums.rows / sums.count))
    chain_weight, group = largest_chain_weight(groups, proposal, sums.log_evidence)
    shown = list(names[:4]) or [f"x{j + 1}" for j in range(min(4, target.dimension))]
    where = point_text(shown, centre(target, groups[group])[:4].tolist(), ".3g")
    return Weighed(
        proposal=proposal,
        mode_of_group=mode_of_group,
        modes=[
            Mode(mass, sums.log_evidence + float(np.log(mass)), error, mean)
            for mass, mean, error in zip(masses.tolist(), target.turned(means), errors.tolist(), strict=True)
        ],
        log_evidence=sums.log_evidence,
        log_evidence_error=sums.log_evidence_error,
        samples=sums.rows,
        draws=sums.count,
        ess=sums.ess,
        ess_fraction=sums.ess_fraction,
        perplexity=sums.perplexity,
        pareto_k=pareto_k(sink.log_weights(MAX_PARETO_DRAWS)),
        largest_chain_weight=chain_weight,
        evaluations=evaluations,
        attempts=1,
        steps=steps,
        problems=check_sample(sums.ess, sums.count, chain_weight, where),
    )
