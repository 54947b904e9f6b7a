"""The families B → Vγ. Here v, t and y are those of B → Vℓℓ times q², at q² = 0."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy import pi

from bfit.arrays import Number
from bfit.physics.decays import exclusive, vector
from bfit.physics.decays.decay import Kinematics
from bfit.physics.decays.family import BR, GAMMA, Family, Formula, KernelCall, Local, radiative_limits
from bfit.physics.decays.spectra import Spectrum
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import Term

# Thesis eq. 6.7.
FORMULAS = {
    "BR": BR,
    "S": Formula(lambda j: j.sine / j.prompt, neutral=True, time_dependent=True),
    "C": Formula(lambda j, odd: -odd.prompt / j.prompt, partner="cp_odd"),
    "ACP": Formula(lambda j, odd: odd.prompt / j.prompt, partner="cp_odd"),
}


def _local(k: Kinematics, f: Mapping[str, Number], m_b: Number) -> dict[str, Local]:
    t = 2 * k.Delta * f["T1"] * m_b
    return {"perp": Local(0, t, +1), "par": Local(0, t, -1)}


def _spectator(at: Nodes, loop: Callable[[str], Term]) -> dict[str, Term]:
    return dict.fromkeys(("perp", "par"), 2 * at.k.Delta * at.p.masses["m_b_large_recoil"] * loop("perp"))


def normalisation(at: Nodes) -> float:
    """Return the factor from squared amplitudes to a branching ratio at the nodes `at`, without |λ_t|²."""
    return at.rate_unit * at.inputs["alpha_e"] * (at.k.Delta / at.k.M) ** 3 / (32 * pi**4)


def _call(at: Nodes) -> KernelCall:
    fields = exclusive.amplitude_fields(at, partial(_spectator, at))
    fields["couplings"] |= dict.fromkeys(("C9", "C10", "C9p", "C10p"), 0)
    # 2β_s is the phase of λ_t², which the amplitudes lack. In Bs mixing it cancels.
    mixing = 1 if at.transition.spectator == "s" else at.p.ckm["mixing"] * np.exp(-2j * at.inputs["beta_s"])
    fields["mixing"] = (at.mixing_phase * at.mixing_phase).for_b_quark() * mixing
    return KernelCall("photon", fields, normalisation(at), at.p.ckm["lambda_t2"])


PHOTON = Family(
    vector.KIND,
    GAMMA,
    FORMULAS,
    Spectrum(),
    _call,
    ("hep-ph/0106067", "hep-ph/0412400"),
    partial(exclusive.loops, spectator=("perp",)),
    _local,
    dict.fromkeys(("rate", "prompt"), ("mixing",)),
    limits=radiative_limits,
)
# The sign of A_ΔΓ is LHCb's for this mode, and opposite to that of Bs → μμ.
_ADG = Formula(lambda j: j.sinh / j.prompt, time_dependent=True)
UNTAGGED = replace(
    PHOTON,
    formulas=FORMULAS | {"ADG": _ADG},
    unread={"prompt": ("mixing",)},
    untagged=True,
    labels={"ADG": r"A_{\Delta\Gamma}"},
)
