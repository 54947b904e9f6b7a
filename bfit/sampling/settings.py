"""The settings of each sampling stage. docs/reference/sampler-settings.md explains every key."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le, Lt

Count = Annotated[int, Ge(1), Le(10**10)]
Components = Annotated[int, Ge(1), Le(1000)]
Weight = Annotated[float, Ge(0), Le(1000)]

FEW_PARAMETERS = 40
"""Up to this many, work that grows with their square is cheap: many first starts, and random walks in them all."""


@dataclass(frozen=True)
class PrerunSettings:
    """The section `prerun`, which sets the search for modes."""

    space: Literal["auto", "probit", "original"] = "auto"
    single_mode: bool = False
    chains: Annotated[int, Ge(2), Le(4096)] = 128
    scouts: Annotated[int, Ge(0), Le(10**6)] = 1024
    """The number of starts of the multistart optimisation."""
    min_chains: Annotated[int, Ge(1), Le(4096)] = 16
    steps: Annotated[int, Ge(100), Le(10**8)] | None = None
    round_steps: Annotated[int, Ge(50), Le(10**6)] | None = None
    max_rounds: Annotated[int, Ge(6), Le(10**5)] = 100
    max_evaluations: Count | None = None
    burn_in: Annotated[float, Ge(0), Le(0.9)] = 0.5
    ascent: bool = True
    """Whether the optimiser finds the modes. Without it, random walks from the prior do."""
    neighbours: Count = 16
    scale_rule: Literal["continuous", "thesis"] = "continuous"
    grouping: Literal["pairs", "thesis"] = "pairs"
    r_critical: Annotated[float, Gt(1), Le(1000)] = 2.0

    @property
    def walks(self) -> bool:
        """Whether the settings ask for the thesis' random walks, in the place of each mode's own chains."""
        return bool(not self.ascent or self.steps or self.round_steps or self.max_evaluations)

    def steps_per_round(self, d: int) -> int:
        """Return the steps of a chain between two adaptations, in d dimensions."""
        return self.round_steps or 25 * ceil(max(20 * d, 100) / 25)

    def thinning(self, d: int) -> int:
        """Return the steps between two states that are kept, in d dimensions."""
        return min(max(2, d // 3), self.steps_per_round(d) // 10)


@dataclass(frozen=True)
class ClusterSettings:
    """The section `cluster`, which sets the first proposal."""

    gaussian: bool = True
    components: Components = 32
    minor_components: Components | None = 2
    patch_length: Count | None = None
    transform: bool = True
    rotate: bool = True
    probes: Annotated[int, Ge(1), Le(10_000)] = 128
    dof: Annotated[float, Gt(2), Le(1e6)] | None = None
    defensive: Annotated[float, Ge(0), Lt(1)] = 0.05
    shrinkage: Weight = 5.0


@dataclass(frozen=True)
class PmcSettings:
    """The section `pmc`, which sets the adaptation and the final sample."""

    ess: Annotated[int, Ge(100), Le(10**9)] = 100_000
    final_samples: Annotated[int, Ge(100), Le(10**10)] | None = None
    max_samples: Annotated[int, Ge(100), Le(10**10)] | None = None
    step_samples: Annotated[int, Ge(100), Le(10**8)] | None = None
    samples_per_component: Annotated[int, Ge(20), Le(10**6)] | None = None
    chunk_samples: Annotated[int, Ge(1), Le(10**6)] | None = None
    max_steps: Annotated[int, Ge(1), Le(1000)] = 16
    stop_rule: Literal["gain", "thesis"] = "gain"
    shares: Literal["balanced", "mass"] = "balanced"
    """The rule for the groups' mixture weights."""
    recycle: Annotated[int, Ge(1), Le(100)] = 3
    clip: bool = True
    chain_weight: Weight = 0.3
    tail_weight: Weight = 0.15
    updates: Annotated[int, Ge(1), Le(100)] = 2
    tempering: Literal["auto", "always", "never"] = "auto"
    """When mixture chains take over from importance sampling."""

    @property
    def most_draws(self) -> int:
        """The largest number of draws that the final sample may take."""
        if self.final_samples:
            return min(self.final_samples, self.max_samples or self.final_samples)
        return self.max_samples or 30 * self.ess


@dataclass(frozen=True)
class Settings:
    """The settings of a whole fit. A `budget` of evaluations selects the budgeted sampler."""

    prerun: PrerunSettings = PrerunSettings()
    cluster: ClusterSettings = ClusterSettings()
    pmc: PmcSettings = PmcSettings()
    budget: int | None = None
    names: tuple[str, ...] = ()
    """The parameters' names, for messages."""


@dataclass(frozen=True)
class McmcSettings:
    """The section `mcmc`, which sets the main run of Markov chains."""

    moves: Literal["global", "long", "local"] = "global"
    chains: Annotated[int, Ge(2), Le(4096)] = 64
    steps: Annotated[int, Ge(200), Le(10**9)] = 20_000
    jump_fraction: Annotated[float, Gt(0), Lt(1)] = 0.5


THESIS_RECIPE: dict[str, dict[str, object]] = {
    "prerun": {
        "space": "original",
        "chains": 20,
        "scouts": 0,
        "min_chains": 1,
        "steps": 50_000,
        "round_steps": 500,
        "burn_in": 0.2,
        "ascent": False,
        "neighbours": 1,
        "scale_rule": "thesis",
        "grouping": "thesis",
    },
    "cluster": {
        "gaussian": False,
        "minor_components": "none",
        "transform": False,
        "defensive": 0,
        "shrinkage": 0,
    },
    "pmc": {
        "final_samples": 500_000,
        "samples_per_component": 3000,
        "max_steps": 20,
        "stop_rule": "thesis",
        "shares": "mass",
        "recycle": 1,
        "clip": False,
        "chain_weight": 0,
        "tail_weight": 0,
        "updates": 1,
        "tempering": "never",
    },
}
"""The defaults under `sampler: thesis`: chapters 3 and 4 with every refinement off."""
