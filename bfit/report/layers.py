"""What the figures of densities are drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.stats.densities import Density


@dataclass(frozen=True)
class Layer:
    """The densities of one fit. A variable that is constant has None."""

    label: str
    singles: dict[str, Density | None]
    pairs: dict[tuple[str, str], Density | None] = field(default_factory=dict)
    best_fits: list[dict[str, float]] = field(default_factory=list)
    is_prior: bool = False


def label_of(name: str, own: Mapping[str, str]) -> str:
    """Of a parameter in a figure: the user's own, if there is one."""
    return figure_text(own[name]) if name in own else parameter_label(name)
