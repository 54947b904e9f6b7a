"""The agnostic model adds wide terms to the polynomial one, for any rescattering that calculations may miss.

After Ciuchini et al., 2110.10126 and 2212.10516: y_X += a7 t_X + (a9 + a_X + b_X q²) v_X, all complex.
The widths are bfit's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bfit.arrays import Number
from bfit.physics.charm.polynomial import Polynomial, amplitudes
from bfit.physics.decays.decay import Decay
from bfit.physics.engine.nodes import Nodes
from bfit.physics.models import ModelParameter, complex_parameter, gaussian
from bfit.physics.theory import Range, Theory

WIDTHS = {"a7": 0.05, "a9": 2.0, "a": 1.0, "b": 0.3}


class Agnostic(Polynomial):
    """A model of the charm loop with terms that can mimic a shift of C7 or C9."""

    @dataclass(frozen=True)
    class Options(Polynomial.Options):
        """The keys that may stand beside `model: agnostic`."""

        high_q2: bool = False
        """Whether a7 and a9 also act above the charmonia."""

    families = ("vector", "pseudoscalar")
    sources = (*Polynomial.sources, "arXiv:2110.10126", "arXiv:2212.10516")

    @property
    def parameters(self) -> list[ModelParameter]:
        """Return the polynomial model's parameters, then a7, a9 and each amplitude's a and b."""
        terms = [
            (f"charm_a{i}", WIDTHS[f"a{i}"], f"a_{i}", f"hadronic shift of C{i}, common to all amplitudes")
            for i in (7, 9)
        ]
        for name, symbol in amplitudes(self.transitions).values():
            terms += [
                (f"charm_{c}_{name}", WIDTHS[c], f"{c}_{{{symbol}}}", f"hadronic shift of C9{unit} at low q2")
                for c, unit in (("a", ""), ("b", " per GeV^2"))
            ]
        return super().parameters + [
            parameter
            for name, width, label, meaning in terms
            for parameter in complex_parameter(name, gaussian(width), label, meaning, "bfit's choice")
        ]

    def terms(self, at: Nodes) -> dict[str, Number]:
        """Return the y of each amplitude at the nodes `at`."""
        y, names = super().terms(at), amplitudes([at.transition])
        if at.low_recoil and not self.options.high_q2:
            return y
        for X, f in at.local.items():
            shift, (name, _) = at.p.complex("charm_a9"), names[at.transition.hadron, X]
            if not at.low_recoil:
                shift += at.p.complex(f"charm_a_{name}") + at.q2 * at.p.complex(f"charm_b_{name}")
            y[X] += at.p.complex("charm_a7") * f.t + shift * f.v
        return y

    def notes(self, bins: Sequence[tuple[Decay, Range | None]], theory: Theory) -> list[str]:
        """Return the warning that a9 acts like C9, and the polynomial model's notes on `bins`."""
        where = (
            "its prior decides that shift"
            if self.options.high_q2
            else "only data without that term, such as the bins at high q², can tell the two apart"
        )
        own = f"the agnostic charm model's charm_a9 acts like a shift of C9 common to all leptons, so {where}"
        return [own, *super().notes(bins, theory)]


MODEL = Agnostic
