"""A whole fit in memory, and its three steps, which the stages run one at a time."""

from dataclasses import dataclass, replace

from bfit.errors import QualityError, failure
from bfit.runtime.workers import Workers
from bfit.sampling.budgeted import steps as budgeted
from bfit.sampling.context import Context, Progress, Seed
from bfit.sampling.diagnostics import LOST_MODE_LIMIT
from bfit.sampling.final_sample import FinalSampler, MemorySink, Sink
from bfit.sampling.modes.search import find_modes
from bfit.sampling.pmc import FAIR, Adaptation, AdaptationProblem
from bfit.sampling.proposal import initial
from bfit.sampling.results import ImportanceResult, InitialProposal, ModeSearchResult, SamplerResult
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target
from bfit.sampling.tempering.chain_sample import chain_sample


def propose(target: Target, found: ModeSearchResult, settings: Settings, context: Context) -> InitialProposal:
    """Do the second step: return a first proposal for the modes that were `found`."""
    return (budgeted if settings.budget else initial).propose(target, found, settings, context)


@dataclass(frozen=True)
class _GivenUp:
    """The checkpoint that importance sampling has been given up, after so many evaluations."""

    evaluations: int


def _importance_sample(
    problem: AdaptationProblem, adaptation: Adaptation, sampler: FinalSampler, spent: int
) -> ImportanceResult | None:
    """Adapt by PMC and draw the final sample; again if a few draws dominate it. None leaves it to mixture chains."""
    target, pmc, context = problem.target, problem.settings, sampler.context
    may_temper = pmc.tempering == "auto"
    if pmc.tempering == "always":
        return None
    while True:
        while not (adaptation.finished or (may_temper and adaptation.is_hopeless)):
            adaptation.advance(problem, context.seed.child("pmc"))
            text = f"adapting the proposal, step {len(adaptation.steps)} of at most {pmc.max_steps}"
            context.tell("pmc", f"{text}: perplexity {adaptation.steps[-1].perplexity:.0%}")
            context.checkpoint.offer(adaptation)
        context.checkpoint.save(adaptation)
        if may_temper and adaptation.is_hopeless:
            return None
        proposal, retry = adaptation.final_proposal(pmc), adaptation.may_retry(pmc)
        sums = sampler.write(proposal, not pmc.final_samples, adaptation.attempt, retry, may_temper)
        adaptation.evaluations += sums.count
        if not (retry and sums.dominated):
            break
        # A poor proposal would be drawn from until its heaviest weights happen not to show.
        if may_temper and adaptation.steps[-1].clipped_perplexity < FAIR:
            return None
        context.tell("pmc", "a few draws dominate the final sample; adapting to them")
        outliers = target.coordinates(target.turned(sums.heaviest.points))
        adaptation.reopen(problem, outliers, sums.heaviest.group, context.seed.child("retry"))
    spent += adaptation.evaluations
    result = sampler.finish(proposal, sums, adaptation.steps, spent, adaptation.attempt + 1)
    has_failed = sums.is_uneven or result.largest_chain_weight > LOST_MODE_LIMIT
    return None if may_temper and has_failed else result


def sample(
    target: Target, first: InitialProposal, settings: Settings, context: Context, sink: Sink
) -> ImportanceResult:
    """Do the third step: adapt the `first` proposal, write the sample to `sink`, and return its description.

    Where the importance weights stay too uneven, the sample comes from tempered mixture chains instead.
    """
    if settings.budget:
        return budgeted.importance_sample(target, first, settings, context, sink)
    found, target = first.found, first.found.target(target)
    adaptation = context.checkpoint.load(Adaptation) or Adaptation.of(first.proposal)
    if not (given_up := context.checkpoint.load(_GivenUp)):
        problem = AdaptationProblem(target, found.groups, settings.pmc, settings.cluster, context.workers)
        sampler = FinalSampler(target, found.groups, settings, context, sink)
        if result := _importance_sample(problem, adaptation, sampler, found.evaluations):
            return result
        context.checkpoint.save(given_up := _GivenUp(found.evaluations + adaptation.evaluations))
    result = chain_sample(target, found, adaptation.proposal, settings, context, sink)
    return replace(result, evaluations=given_up.evaluations + result.evaluations)


def fit(
    target: Target,
    settings: Settings,
    seed: int | Seed = 0,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> SamplerResult:
    """Sample the target in memory, and return the same sample as the stages give with this seed.

    `workers` must be entered; without them, one core works. A search that fails its checks raises a
    QualityError. A sample that fails is returned, with its `problems`.
    """
    if workers is None:
        with Workers(1) as own:
            return fit(target, settings, seed, own, progress)
    context, sink = Context(seed if isinstance(seed, Seed) else Seed(seed), workers, progress), MemorySink()
    found = find_modes(target, settings, context)
    if found.problems:
        raise QualityError(failure("prerun", found.problems))
    result = sample(target, propose(target, found, settings, context), settings, context, sink)
    return SamplerResult(found, result, sink.rows)
