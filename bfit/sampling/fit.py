"""A whole fit in memory, and its three steps, which the stages run one at a time."""

from bfit.errors import QualityError
from bfit.sampling import search, start, weigh
from bfit.sampling.context import Context, Progress
from bfit.sampling.final import Memory, Sink
from bfit.sampling.frugal import steps as frugal
from bfit.sampling.parallel import Workers
from bfit.sampling.results import Fit, Found, Start, Weighed
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target


def find_modes(target: Target, settings: Settings, context: Context) -> Found:
    return (frugal if settings.budget else search).find_modes(target, settings, context)


def propose(target: Target, found: Found, settings: Settings, context: Context) -> Start:
    return (frugal if settings.budget else start).propose(target, found, settings, context)


def sample(target: Target, first: Start, settings: Settings, context: Context, sink: Sink) -> Weighed:
    return (frugal if settings.budget else weigh).weigh(target, first, settings, context, sink)


def fit(
    target: Target,
    settings: Settings,
    seed: int | Seed = 0,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Fit:
    """The same sample as the stages give with this seed. `workers` must be entered; without, one core works.

    A search that fails its checks raises a QualityError. A sample that fails is returned, with its `problems`.
    """
    if workers is None:
        with Workers(1) as own:
            return fit(target, settings, seed, own, progress)
    context, sink = Context(seed if isinstance(seed, Seed) else Seed(seed), workers, progress), Memory()
    found = find_modes(target, settings, context)
    if found.problems:
        raise QualityError(f"prerun failed its checks: {'. Also, '.join(found.problems)}")
    result = sample(target, propose(target, found, settings, context), settings, context, sink)
    return Fit(found, result, sink.parts[0])
