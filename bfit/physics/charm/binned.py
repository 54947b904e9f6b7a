"""The binned model adds a real shift of C9 for each bin of q², amplitude and meson: y_X += d_{X,bin} v_X.

New physics shifts them all alike, so the d are deviations from a common `dC9`.
After Bordone, Isidori, Mächler, Tinari, 2401.18007.
"""

from dataclasses import dataclass
from itertools import pairwise

from bfit.arrays import Number
from bfit.errors import InputError
from bfit.physics.charm.polynomial import Polynomial, amplitudes
from bfit.physics.decays.decay import Transition
from bfit.physics.engine.nodes import Nodes
from bfit.physics.models import ModelParameter, gaussian
from bfit.physics.theory import Range

MAX_BINS = 30


@dataclass(frozen=True)
class Deviation:
    """The parameter d of one meson, amplitude and bin."""

    name: str
    hadron: str
    amplitude: str
    symbol: str
    bin: Range


class Binned(Polynomial):
    """The polynomial model of the charm loop, with a deviation from the common C9 in each bin."""

    @dataclass(frozen=True)
    class Options(Polynomial.Options):
        """The keys that may stand beside `model: binned`."""

        width: float = 1.0
        """Of each deviation's Gaussian prior."""
        bins: tuple[Range, ...] = ((0, 1.1), (1.1, 2.5), (2.5, 4), (4, 6), (6, 8.68), (14.18, 23))
        """In GeV². Outside them there is no deviation."""

        def __post_init__(self) -> None:
            super().__post_init__()
            if not 0 < self.width < 100:
                raise InputError("the width must be positive, and below 100")
            if not 1 <= len(self.bins) <= MAX_BINS:
                raise InputError(f"give 1 to {MAX_BINS} bins")
            if not all(low < high for low, high in self.bins) or any(
                a[1] > b[0] for a, b in pairwise(self.bins)
            ):
                raise InputError("the bins must ascend and not overlap, as in [[1.1, 4], [4, 6]]")

    families = ("vector", "pseudoscalar")
    sources = (*Polynomial.sources, "arXiv:2401.18007")

    @property
    def deviations(self) -> list[Deviation]:
        """Return a deviation for each meson, amplitude and bin."""
        return [
            Deviation(f"charm_shift_{name}_{k}", hadron, X, symbol, edges)
            for (hadron, X), (name, symbol) in amplitudes(self.transitions).items()
            for k, edges in enumerate(self.options.bins, 1)
        ]

    @property
    def parameters(self) -> list[ModelParameter]:
        """Return the polynomial model's parameters, then the deviations."""
        return super().parameters + [
            ModelParameter(
                d.name,
                gaussian(self.options.width),
                f"d_{{{d.symbol}}}^{{[{d.bin[0]:g},{d.bin[1]:g}]}}",
                f"deviation from the common shift of C9 in [{d.bin[0]:g}, {d.bin[1]:g}]",
                "bfit's choice",
            )
            for d in self.deviations
        ]

    def steps(self, transition: Transition) -> list[float]:
        """Return the bins' edges in GeV², which are the same for every `transition`."""
        return [edge for edges in self.options.bins for edge in edges]

    def terms(self, at: Nodes) -> dict[str, Number]:
        """Return the y of each amplitude at the nodes `at`."""
        y, own = super().terms(at), [d for d in self.deviations if d.hadron == at.transition.hadron]
        for X, f in at.local.items():
            inside = {d.name: (d.bin[0] <= at.q2) & (at.q2 < d.bin[1]) for d in own if d.amplitude == X}
            y[X] += sum(at.p[name] * nodes.astype(float) for name, nodes in inside.items()) * f.v
        return y


MODEL = Binned
