"""The settings of each sampling stage. The manual's page of keys is made from their docstrings."""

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
    """The coordinates: `probit` makes each prior a unit Gaussian, `original` keeps the parameters, and `auto`
    chooses for each."""
    single_mode: bool = False
    """Your word that there is only one mode, so that only the first starts are made."""
    chains: Annotated[int, Ge(2), Le(4096)] = 128
    """The number of chains of a mode. Up to 40 parameters it is also the number of first starts, and up to three
    heavy modes share the chains."""
    scouts: Annotated[int, Ge(0), Le(10**6)] = 1024
    """Further starts of the optimiser; up to eight times as many are used. It is cut to 5/16 of this number with no
    fitted parameter, with more than 64, or with more than 12 among nuisances."""
    min_chains: Annotated[int, Ge(1), Le(4096)] = 16
    """The fewest chains of a mode, which is what a mode lighter than e⁻⁷ of the heaviest gets."""
    steps: Annotated[int, Ge(100), Le(10**8)] | None = None
    """Random walks run exactly this long, and not until they have settled."""
    round_steps: Annotated[int, Ge(50), Le(10**6)] | None = None
    """The steps of a random walk between adaptations; by default 20 d, and at least 100."""
    max_rounds: Annotated[int, Ge(6), Le(10**5)] = 100
    """The most rounds of the random walks."""
    max_evaluations: Count | None = None
    """A limit on the evaluations of this stage."""
    burn_in: Annotated[float, Ge(0), Le(0.9)] = 0.5
    """The share of each random walk that is dropped."""
    ascent: bool = True
    """Whether the optimiser finds the modes. Without it, random walks from the prior do, and `scouts` has no
    effect."""
    neighbours: Count = 16
    """The number of chains that pool their states to learn a covariance."""
    scale_rule: Literal["continuous", "thesis"] = "continuous"
    """How the step size of a random walk follows its acceptance rate."""
    grouping: Literal["pairs", "thesis"] = "pairs"
    """How random walks are grouped: `pairs` links them in pairs, and `thesis` takes the first group that fits."""
    r_critical: Annotated[float, Gt(1), Le(1000)] = 2.0
    """Random walks with a smaller R are one group."""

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
    """Whether to keep a plain Gaussian where its pilot draws are good enough."""
    components: Components = 32
    """The number of components in each group's mixture."""
    minor_components: Components | None = 2
    """The same, for groups lighter than e⁻⁷ of the heaviest."""
    patch_length: Count | None = None
    """The steps in a patch of a chain; by default 5 d."""
    transform: bool = True
    """Whether to fit the transport map that straightens a mode."""
    rotate: bool = True
    """Whether the transport map may leave the coordinate axes."""
    probes: Annotated[int, Ge(1), Le(10_000)] = 128
    """The number of points at which the curvature is measured for the transport map. Above 40 parameters, a quarter
    as many are used."""
    dof: Annotated[float, Gt(2), Le(1e6)] | None = None
    """Makes the components Student-t with this many degrees of freedom. By default they are Gaussian, or have 25
    while the perplexity is below 75 %."""
    defensive: Annotated[float, Ge(0), Lt(1)] = 0.05
    """The mixture weight of a wide Student-t in each group's density."""
    shrinkage: Weight = 5.0
    """The pseudo-draws per dimension that pull a component's covariance towards the pooled one."""


@dataclass(frozen=True)
class PmcSettings:
    """The section `pmc`, which sets the adaptation and the final sample."""

    ess: Annotated[int, Ge(100), Le(10**9)] = 100_000
    """The effective sample size at which the final sample ends."""
    final_samples: Annotated[int, Ge(100), Le(10**10)] | None = None
    """Draw exactly this many instead, and keep them all."""
    max_samples: Annotated[int, Ge(100), Le(10**10)] | None = None
    """The most draws of the final sample; by default 30 × `ess`. For the states of mixture chains the default is 8
    × `ess`, and at least 240,000."""
    step_samples: Annotated[int, Ge(100), Le(10**8)] | None = None
    """The draws for each update. The default grows from 20,000 to 400,000 with d and the number of modes, and is
    10,000 for Gaussians."""
    samples_per_component: Annotated[int, Ge(20), Le(10**6)] | None = None
    """The draws for each update, counted per component."""
    chunk_samples: Annotated[int, Ge(1), Le(10**6)] | None = None
    """The draws in one task of a worker; by default up to 25,000."""
    max_steps: Annotated[int, Ge(1), Le(1000)] = 16
    """The most updates."""
    stop_rule: Literal["gain", "thesis"] = "gain"
    """`gain` stops when the perplexity gains less than 3 %, or the efficiency passes a limit twice in a row (85 %
    at d = 10, 65 % at 30, 40 % at 100). `thesis` stops at a gain below 2 %, or above 92 %."""
    shares: Literal["balanced", "mass"] = "balanced"
    """The groups' mixture weights while adapting: `balanced` makes each proportional to the root of its mass, and
    `mass` to the mass itself."""
    recycle: Annotated[int, Ge(1), Le(100)] = 3
    """The number of steps whose draws enter an update."""
    clip: bool = True
    """Whether to clip the largest weights in updates; results are never clipped. `false` also turns off the extra
    care below a perplexity of 75 %."""
    chain_weight: Weight = 0.3
    """The weight of a chain's state in an update, in units of a draw."""
    tail_weight: Weight = 0.15
    """The weight of the tail walks, relative to all else."""
    updates: Annotated[int, Ge(1), Le(100)] = 2
    """The EM iterations of each step. A group whose perplexity is below 75 % gets three times as many."""
    tempering: Literal["auto", "always", "never"] = "auto"
    """When [mixture chains](../methods/sampler.md) take over from importance sampling."""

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
    """`global` jumps are drawn from the adapted proposal, `long` jumps go between modes, and `local` makes no
    jumps."""
    chains: Annotated[int, Ge(2), Le(4096)] = 64
    """The number of chains."""
    steps: Annotated[int, Ge(200), Le(10**9)] = 20_000
    """The steps of each chain. Every 20th state is kept, after a burn-in of a fifth."""
    jump_fraction: Annotated[float, Gt(0), Lt(1)] = 0.5
    """The share of steps that are jumps."""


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
