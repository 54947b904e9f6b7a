"""The family of unpolarised Λb → Λ(→ pπ)ℓℓ, after Böer, Feldmann, van Dyk, 1410.2115.

It has no lepton mass, scalar operators or spectator terms.
"""

from collections.abc import Mapping

from numpy import pi

from bfit.arrays import Number
from bfit.physics.decays import exclusive
from bfit.physics.decays.decay import Kinematics, TransitionKind
from bfit.physics.decays.family import ACP, BR, FRACTION, LIGHT_PAIRS, Family, Formula, KernelCall, Local
from bfit.physics.decays.spectra import Dilepton
from bfit.physics.engine.nodes import Nodes

MOMENTS = ("K1ss", "K1cc", "K1c", "K2ss", "K2cc", "K2c", "K4sc", "K4s")


def _normalised(K: str) -> Formula:
    return Formula(lambda j: getattr(j, K) / j.rate)


# The signs are LHCb's, in either convention.
FORMULAS = {
    "BR": BR,
    "FL": Formula(lambda j: (2 * j.K1ss - j.K1cc) / j.rate, FRACTION),
    "AFBl": Formula(lambda j: 3 / 2 * j.K1c / j.rate),
    "AFBh": Formula(lambda j: (j.K2ss + j.K2cc / 2) / j.rate),
    "AFBlh": Formula(lambda j: 3 / 4 * j.K2c / j.rate),
    "ACP": ACP,
    **{K: _normalised(K) for K in MOMENTS},
}


def _local(k: Kinematics, f: Mapping[str, Number], m_b: Number) -> dict[str, Local]:
    plus, minus = k.M + k.m, k.M - k.m
    return {
        "perp1": Local(f["fperp"], 2 * plus / k.q2 * f["hperp"] * m_b, +1),
        "par1": Local(f["gperp"], 2 * minus / k.q2 * f["htildeperp"] * m_b, -1),
        "perp0": Local(plus * f["fplus"], 2 * f["hplus"] * m_b, +1),
        "par0": Local(minus * f["gplus"], 2 * f["htildeplus"] * m_b, -1),
    }


def _call(at: Nodes) -> KernelCall:
    fields = exclusive.amplitude_fields(at) | {"alpha": at.p[str(at.transition.asymmetry)]}
    N2 = at.inputs["alpha_e"] ** 2 * at.q2 * at.k.sqrt_lambda / (3 * 2**11 * pi**5 * at.k.M**3)
    return KernelCall("baryon", fields, at.rate_unit * N2, at.p.ckm["lambda_t2"])


_FORM_FACTORS = ("fplus", "fperp", "gplus", "gperp", "hplus", "hperp", "htildeplus", "htildeperp")
_KEYS = ("parent", "daughter", "asymmetry", "form_factors", "charm")
BARYON = Family(
    TransitionKind("baryon", _KEYS, _FORM_FACTORS, nuisance_keys=("asymmetry",)),
    LIGHT_PAIRS,
    FORMULAS,
    Dilepton(lowest=0.1),
    _call,
    ("arXiv:1410.2115",),
    exclusive.loops,
    _local,
    dict.fromkeys(("rate", "K1ss", "K1cc", "K1c"), ("alpha",)),
    {"rate": {"K1ss": 2, "K1cc": 1}},
    labels={"AFBl": r"A_\mathrm{FB}^\ell", "AFBh": r"A_\mathrm{FB}^h", "AFBlh": r"A_\mathrm{FB}^{\ell h}"},
    low_q2_note="the lattice form factors are extrapolated far, and the spectator terms and the lepton mass "
    "are left out",
    scalars="omitted",
)
