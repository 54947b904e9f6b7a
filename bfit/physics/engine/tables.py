"""The tables hold all that does not change from point to point: the q² nodes, and the loops as series in the masses."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.decays.decay import Decay
from bfit.physics.decays.family import LoopGrid
from bfit.physics.engine.chebyshev import Series, pieces, tabulate
from bfit.physics.loops import qcd
from bfit.physics.loops.qcd import GLUON, Wilson
from bfit.physics.registry import FAMILIES
from bfit.physics.theory import Range, Theory, check_mass_range

T = TypeVar("T")

MASS_TOLERANCE = 1e-8
KEPT = 12


def derived_masses(theory: Theory, m_b: Array, m_c: Array) -> dict[str, Array]:
    """Return the masses in GeV that the loops take, and κ, from the MSbar masses `m_b` and `m_c`."""
    inputs = theory.inputs
    large_recoil = qcd.m_b_ps(m_b, inputs["mu_PS_large_recoil"], inputs)
    return {
        "m_b_large_recoil": large_recoil,
        "m_b_low_recoil": qcd.m_b_ps(m_b, inputs["mu_PS_low_recoil"], inputs),
        "m_b_photon_rate": qcd.m_b_msbar(m_b, inputs)
        if theory.variant.photon_rate_msbar_mass
        else large_recoil,
        "kappa": qcd.kappa(m_b, inputs),
        "m_c_pole": qcd.m_c_pole(m_c, inputs),
        "m_c_msbar": qcd.m_c_msbar(m_c, inputs),
    }


def _ends(edges: Array) -> Array:
    """Both ends of each piece: the derived masses are monotonic between them."""
    return np.concatenate([edges, np.nextafter(edges[1:-1], 0)])


class Tables:
    """The nodes and series for `bins` of some decays, and for quark masses in the ranges `m_b` and `m_c`."""

    AXES: ClassVar = {False: ("m_b_large_recoil", "m_c_pole"), True: ("m_b_low_recoil", "m_c_msbar")}
    """The masses inside the loops, by whether the recoil is low."""
    ORDERS: ClassVar = {False: (8, 16), True: (8, 5)}

    def __init__(
        self, theory: Theory, bins: Mapping[Decay, Sequence[Range | None]], m_b: Range, m_c: Range
    ) -> None:
        check_mass_range("m_b", m_b)
        check_mass_range("m_c", m_c)
        self.theory, inputs = theory, theory.inputs
        b_edges = pieces(*m_b, jumps=[inputs["threshold_b"], inputs["mu"]])
        c_edges = pieces(*m_c, jumps=[inputs["threshold_c"]])
        ends = derived_masses(theory, _ends(b_edges), _ends(c_edges))
        self.spans = {name: np.array([mass.min(), mass.max()]) for name, mass in ends.items()}
        self.masses = tabulate(
            lambda b, c: {
                name: (mass, MASS_TOLERANCE) for name, mass in derived_masses(theory, b, c).items()
            },
            b_edges,
            c_edges,
            (12, 12),
        )
        charm_threshold = 4 * self.spans["m_c_pole"][0] ** 2
        self.channels = [
            channel
            for decay, own in bins.items()
            for channel in FAMILIES[decay.family].spectrum.channels(decay, theory, own, charm_threshold)
        ]
        self._recent: dict[Hashable, Any] = {}
        self._loops: dict[tuple[bool, bool], Series] = {}
        for low_recoil in (False, True):
            self.loops(low_recoil, gluon=False)

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what `compute` gives, or gave lately under this key. The rows of a scan share much through this."""
        recent = dict(self._recent)
        value = recent.pop(key) if key in recent else compute()
        self._recent = dict([*recent.items(), (key, value)][-KEPT:])
        return value

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_recent": {}}

    def loops(self, low_recoil: bool, gluon: bool) -> Series:
        """Return the series of one region by channel and name or, with `gluon`, their derivatives by C8."""

        def functions(m_b: Array, m_c: Array) -> dict[Hashable, tuple[Number, float]]:
            found: dict[Hashable, tuple[Number, float]] = {}
            for channel in self.channels:
                if channel.low_recoil == low_recoil and (loops := FAMILIES[channel.decay.family].loops):
                    transition = self.theory.transitions[channel.decay.transition]
                    q2 = channel.q2[:, None, None] if channel.q2.any() else 0.0
                    wilson = GLUON if gluon else Wilson.of(self.theory)
                    grid = LoopGrid(self.theory, transition, low_recoil, q2, m_b, m_c, wilson)
                    found |= {(channel, name): function for name, function in loops(grid).items()}
            return found

        if (low_recoil, gluon) not in self._loops:
            x, y = (self.spans[name] for name in self.AXES[low_recoil])
            self._loops[low_recoil, gluon] = tabulate(functions, x, y, self.ORDERS[low_recoil])
        return self._loops[low_recoil, gluon]
