"""What a config may say about each sampling stage. docs/config.md explains every key."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le, Lt

Count = Annotated[int, Ge(1), Le(10**10)]
Components = Annotated[int, Ge(1), Le(1000)]
Weight = Annotated[float, Ge(0), Le(1000)]


@dataclass(frozen=True)
class PrerunSettings:
    space: Literal["auto", "probit", "original"] = "auto"
    chains: Annotated[int, Ge(2), Le(4096)] = 128
    scouts: Annotated[int, Ge(0), Le(10**6)] = 1024
    min_chains: Annotated[int, Ge(1), Le(4096)] = 16
    steps: Annotated[int, Ge(100), Le(10**8)] | None = None
    round_steps: Annotated[int, Ge(50), Le(10**6)] | None = None
    max_rounds: Annotated[int, Ge(6), Le(10**5)] = 100
    max_evaluations: Count | None = None
    burn_in: Annotated[float, Ge(0), Le(0.9)] = 0.5
    ascent: bool = True
    neighbours: Count = 16
    scale_rule: Literal["continuous", "thesis"] = "continuous"
    grouping: Literal["pairs", "thesis"] = "pairs"
    r_critical: Annotated[float, Gt(1), Le(1000)] = 2.0


@dataclass(frozen=True)
class ClusterSettings:
    components: Components = 32
    minor_components: Components | None = 2
    patch_length: Count | None = None
    transform: bool = True
    rotate: bool = True
    dof: Annotated[float, Gt(2), Le(1e6)] | None = None
    defensive: Annotated[float, Ge(0), Lt(1)] = 0.05
    shrinkage: Weight = 5.0


@dataclass(frozen=True)
class PmcSettings:
    final_samples: Annotated[int, Ge(100), Le(10**10)] = 500_000
    step_samples: Annotated[int, Ge(100), Le(10**8)] | None = None
    samples_per_component: Annotated[int, Ge(20), Le(10**6)] | None = None
    max_steps: Annotated[int, Ge(1), Le(1000)] = 16
    stop_rule: Literal["gain", "thesis"] = "gain"
    shares: Literal["balanced", "mass"] = "balanced"
    recycle: Annotated[int, Ge(1), Le(100)] = 3
    clip: bool = True
    chain_weight: Weight = 0.3
    tail_weight: Weight = 0.15
    updates: Annotated[int, Ge(1), Le(100)] = 2
