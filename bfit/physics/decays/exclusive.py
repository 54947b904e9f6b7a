"""The exclusive decays with full form factors share these effective coefficients and non-local terms.

After Altmannshofer et al., 0811.1214, and Altmannshofer, Straub, 1411.3161. m_b is the MSbar mass.
"""

from collections.abc import Callable, Mapping
from typing import Any

from bfit.arrays import Number
from bfit.errors import InputError
from bfit.physics.decays.family import LoopGrid, Loops
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import Term
from bfit.physics.loops.qcd import Wilson
from bfit.physics.operators import SCALARS

# The smallest Chebyshev coefficients that we keep. 𝒯 and 𝒞7 are of order 0.1, and 𝒞9 of order 1.
TOLERANCE = 5e-7
C9_TOLERANCE = 1e-5
UP_SECTOR = 30
"""The up sector is multiplied by |λ̂_u| ≈ 0.02, so its tolerance is this many times larger."""
MESON_KEYS = ("parent", "daughter", "spectator", "form_factors", "charm")

Spectator = Callable[[Callable[[str], Term]], Mapping[str, Term]]
"""From the tabulated spectator terms by name, to what they add to each amplitude."""


def sectors(name: str, top: Number, top_and_up: Number) -> dict[str, tuple[Number, float]]:
    """Return the loop `name` and its up sector to be tabulated, from its values at λ̂_u = 0 (`top`) and at 1."""
    return {name: (top, TOLERANCE), f"{name}_up": (top_and_up - top, UP_SECTOR * TOLERANCE)}


def low_recoil_loops(grid: LoopGrid) -> Loops:
    """Return the loop terms of 𝒞7 and 𝒞9 at high q², on `grid`."""
    from bfit.physics.loops import low_recoil

    q2, w, inputs = grid.q2, grid.wilson, grid.theory.inputs
    return {
        "C7": (low_recoil.C7_loops(q2, grid.m_b, w, inputs), 4 * TOLERANCE),
        "C9": (low_recoil.C9_loops(q2, grid.m_b, grid.m_c, w, inputs), C9_TOLERANCE),
        "C9_up": (low_recoil.C9_up_sector(q2, grid.m_c, w), UP_SECTOR * C9_TOLERANCE),
    }


def loops(grid: LoopGrid, spectator: tuple[str, ...] = ()) -> Loops:
    """Return 𝒞7 − C7eff, 𝒞9 − C9 and the named `spectator` terms on `grid`. They hold nothing that factorises."""
    from bfit.physics.loops.large_recoil import LargeRecoil

    if grid.low_recoil:
        return low_recoil_loops(grid)
    replaced = grid.theory.charm[grid.transition.name].replaced_loops(grid.q2)
    terms = LargeRecoil(grid.theory, grid.transition, grid.q2, grid.m_b, grid.m_c, grid.wilson, replaced)
    parts = {"C7": terms.C7_loops} | ({} if terms.photon else {"C9": terms.C9_loops})
    parts |= {name: getattr(terms, f"spectator_{name}") for name in spectator}
    return {
        key: value for name, part in parts.items() for key, value in sectors(name, part(0), part(1)).items()
    }


def amplitude_fields(at: Nodes, spectator: Spectator = lambda _: {}) -> dict[str, Any]:
    """Return the couplings, and the struct HadronicLanes of each amplitude, at the nodes `at`."""
    C8, C8p = at.coefficient("C8") - at.theory.standard_model["C8"], at.coefficient("C8p")

    def loop(name: str) -> Term:
        return at.loop(name) + at.p.lambda_u * at.loop(f"{name}_up") + (C8 * at.gluon(name) if C8 else 0)

    fields: dict[str, Any] = {name: at.coefficient(name) for name in ("C10", "C7p", "C9p", "C10p")}
    fields["C7"] = at.coefficient("C7") + Wilson.of(at.theory).C7eff_minus_C7 + loop("C7")
    fields["C9"] = at.coefficient("C9") + loop("C9")
    fields = {"couplings": fields}

    model = at.theory.charm[at.transition.name]
    charm, scattering = model.terms(at), spectator(loop)
    if unknown := charm.keys() - at.local.keys():
        raise InputError(f"the model {model.name} gives the amplitude {min(unknown)}, which {at.decay} lacks")
    gluon = spectator(at.gluon) if C8p else {}
    for X, f in at.local.items():
        y = charm.get(X, 0) + scattering.get(X, 0)
        if C8p:
            # Parity gives O8′ the matrix elements of O8, with the sign of the primed operators.
            y += f.parity * C8p * (at.gluon("C9") * f.v + at.gluon("C7") * f.t + gluon.get(X, 0))
        fields[X] = {"v": f.v, "t": f.t, "y": y}
    return fields


def scalar_fields(at: Nodes) -> dict[str, Term]:
    """Return the scalar and pseudoscalar coefficients of the decay at the nodes `at`."""
    return {name: at.coefficient(name) for name in SCALARS}
