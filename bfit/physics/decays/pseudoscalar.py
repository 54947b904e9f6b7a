"""The family B → Pℓℓ, after Bobeth, Hiller, Piranishvili, 0709.4174."""

from collections.abc import Mapping
from functools import partial

from numpy import pi

from bfit.arrays import Number
from bfit.physics.decays import exclusive
from bfit.physics.decays.decay import Kinematics, TransitionKind
from bfit.physics.decays.family import ACP, BR, LEPTON_PAIRS, LEPTON_RATIO, Family, Formula, KernelCall, Local
from bfit.physics.decays.spectra import Dilepton
from bfit.physics.engine.nodes import Nodes

FORMULAS = {
    "BR": BR,
    "FH": Formula(lambda j: j.flat / j.rate, (0, 3)),
    "AFB": Formula(lambda j: j.forward / j.rate, flips=True),
    "ACP": ACP,
    "R": LEPTON_RATIO,
}


def local(k: Kinematics, f: Mapping[str, Number], m_b: Number) -> dict[str, Local]:
    """Return v and t of the one amplitude, from the kinematics `k`, the form factors `f` and `m_b`."""
    return {"zero": Local(f["fplus"], 2 / (k.M + k.m) * f["fT"] * m_b, +1)}


def normalisation(at: Nodes) -> Number:
    """Return the factor of eq. 4.4 at the nodes `at`, without |λ_t|²."""
    return at.rate_unit * at.inputs["alpha_e"] ** 2 * at.k.sqrt_lambda * at.beta / (512 * pi**5 * at.k.M**3)


def _resonances(at: Nodes) -> Number:
    """B → PV with V → ℓℓ, as a shift of C9: a Breit-Wigner amplitude for each V, which is i c_V at its peak."""
    poles = {} if at.low_recoil else at.theory.poles(at.decay.meson)
    return sum(at.p.complex(name) * (-pole.imag / (pole - at.q2)) for name, pole in poles.items())


def _call(at: Nodes) -> KernelCall:
    m_b = at.p.masses["m_b_large_recoil"]
    fields = exclusive.amplitude_fields(at, lambda loop: {"zero": 2 / at.k.M * m_b * loop("P")})
    fields["couplings"]["C9"] += _resonances(at)
    fields |= {"scalars": exclusive.scalar_fields(at), "f0": at.form_factors["f0"]}
    return KernelCall("pseudoscalar", fields, normalisation(at), at.p.ckm["lambda_t2"])


KIND = TransitionKind("pseudoscalar", exclusive.MESON_KEYS, ("fplus", "f0", "fT"), resonances=True)
PSEUDOSCALAR = Family(
    KIND,
    LEPTON_PAIRS,
    FORMULAS,
    Dilepton(),
    _call,
    ("arXiv:0709.4174", "hep-ph/0106067", "hep-ph/0404250"),
    partial(exclusive.loops, spectator=("P",)),
    local,
    labels={"FH": "F_H"},
)
