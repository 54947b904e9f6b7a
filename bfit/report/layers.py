"""What the figures of densities are drawn from."""

from dataclasses import dataclass, field

from bfit.stats.densities import Density


@dataclass(frozen=True)
class Layer:
    """The densities of one fit. A variable that is constant has None."""

    label: str
    singles: dict[str, Density | None]
    pairs: dict[tuple[str, str], Density | None] = field(default_factory=dict)
    best_fits: list[dict[str, float]] = field(default_factory=list)
    is_prior: bool = False
