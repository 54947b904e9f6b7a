"""A whole fit in memory, and its three steps, which the stages run one at a time."""

from bfit.errors import QualityError, failure
from bfit.runtime.workers import Workers
from bfit.sampling import final_sample
from bfit.sampling.budgeted import steps as budgeted
from bfit.sampling.context import Context, Progress, Seed
from bfit.sampling.final_sample import MemorySink, Sink
from bfit.sampling.modes import search
from bfit.sampling.proposal import initial
from bfit.sampling.results import ImportanceResult, InitialProposal, ModeSearchResult, SamplerResult
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target


def find_modes(target: Target, settings: Settings, context: Context) -> ModeSearchResult:
    """Do the first step: return the target's modes, with any failed checks in their `problems`."""
    return (budgeted if settings.budget else search).find_modes(target, settings, context)


def propose(target: Target, found: ModeSearchResult, settings: Settings, context: Context) -> InitialProposal:
    """Do the second step: return a first proposal for the modes that were `found`."""
    return (budgeted if settings.budget else initial).propose(target, found, settings, context)


def sample(
    target: Target, first: InitialProposal, settings: Settings, context: Context, sink: Sink
) -> ImportanceResult:
    """Do the third step: adapt the `first` proposal, write the weighted sample to `sink`, and return its
    description.
    """
    module = budgeted if settings.budget else final_sample
    return module.importance_sample(target, first, settings, context, sink)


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
    return SamplerResult(found, result, sink.parts[0])
