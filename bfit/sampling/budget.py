"""Share a limited number of likelihood evaluations among the stages."""

from dataclasses import replace

from bfit.errors import InputError
from bfit.sampling.basis import evaluations_per_probe
from bfit.sampling.cluster import MAX_INFORMED
from bfit.sampling.settings import ClusterSettings, PmcSettings, PrerunSettings

SMALL_CHUNK = 200
"""Draws per task, so that a slow likelihood keeps many cores busy and checkpoints stay recent."""


def prerun_within(settings: PrerunSettings, budget: int | None, d: int) -> PrerunSettings:
    """At most half of the budget: a quarter for the first chains, a tenth for scouts, the rest in reserve."""
    if budget is None:
        return settings
    steps = settings.steps_per_round(d)
    if budget < 100 * steps:
        raise InputError(f"a fit of {d} parameters needs a budget of at least {100 * steps:,} evaluations")
    chains = min(settings.chains, max(4, budget // (40 * steps)))
    return replace(
        settings,
        chains=chains,
        min_chains=min(settings.min_chains, max(2, chains // 4)),
        scouts=min(settings.scouts, budget // (450 * (d + 3))),
        max_evaluations=min(settings.max_evaluations or budget, budget // 2),
    )


def cluster_within(settings: ClusterSettings, left: int | None, groups: int, d: int) -> ClusterSettings:
    if left is None:
        return settings
    # A component has of order m² coefficients, and few draws would overfit many components.
    affordable = max(1, left // (80 * groups * min(d, MAX_INFORMED) ** 2))
    return replace(
        settings,
        components=min(settings.components, affordable),
        probes=max(1, min(settings.probes, left // (20 * groups * evaluations_per_probe(d)))),
    )


def pmc_within(settings: PmcSettings, left: int | None, step_samples: int) -> PmcSettings:
    """Half of what is left adapts the proposal, and half is the final sample."""
    if left is None:
        return settings
    steps = min(settings.max_steps, max(6, left // (2 * step_samples)))
    per_step = max(1, min(step_samples, left // (2 * steps)))
    return replace(
        settings,
        final_samples=min(settings.final_samples, left - steps * per_step),
        step_samples=per_step,
        samples_per_component=None,
        max_steps=steps,
        tail_weight=0.0,
        chunk_samples=settings.chunk_samples or max(SMALL_CHUNK, per_step // 64),
    )
