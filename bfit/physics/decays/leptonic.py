"""The families B_q → ℓℓ without and with mixing, after De Bruyn et al., 1204.1737."""

from dataclasses import replace

from numpy import pi

from bfit.physics.decays.decay import TransitionKind
from bfit.physics.decays.exclusive import scalar_fields
from bfit.physics.decays.family import BR, LEPTON_PAIRS, Family, Formula, KernelCall, Limits
from bfit.physics.decays.spectra import Spectrum
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import rephased

PICOSECOND = 1e-12
NO_RATE = 1e-37
"""It keeps the ratios finite at C10 = 0, the centre of many a prior."""


def _call(at: Nodes) -> KernelCall:
    transition, f = at.transition, at.p[at.transition.decay_constant]
    to_d = transition.quark == "d"
    fields = {
        "C10": at.coefficient("C10") + to_d * at.theory.standard_model["C10"],
        "C10p": at.coefficient("C10p"),
        "scalars": scalar_fields(at),
    }
    fields = (rephased(fields, at.mixing_phase) if transition.mixing else fields) | {
        "mass_ratio": 1 / (1 + transition.quark_mass_ratio),
        "tau": at.inputs[f"tau_{transition.parent}"] / PICOSECOND,
    }
    # Thesis eq. 6.29.
    normalisation = at.rate_unit * at.inputs["alpha_e"] ** 2 * at.k.M * at.m_l**2 * at.beta / (16 * pi**3)
    ckm = at.p.ckm["lambda_td2" if to_d else "lambda_t2"]
    return KernelCall("leptonic", fields, normalisation, f * f * ckm)


def _limits(quark: str, final: str) -> Limits:
    # A scalar operator competes with m_ℓ C10.
    scalar = 1.5e-4 * ({"ee": 0.005, "tautau": 17}.get(final, 1) if quark == "s" else 1)
    return {f"C10p?_b{quark}{final}": 0.04 if quark == "s" else 0.02, f"C[SP]p?_b{quark}{final}": scalar}


KIND = TransitionKind("leptonic", ("parent",), (), ("decay_constant",), example="Bs", quarks=("s", "d"))
LEPTONIC = Family(
    KIND, LEPTON_PAIRS, {"BR": BR}, Spectrum(), _call, ("arXiv:1204.1737",), limits=_limits, scalars="bounded"
)
UNTAGGED = replace(
    LEPTONIC,
    formulas={
        "BR": BR,
        "ADG": Formula(lambda j: j.sinh / (j.prompt + NO_RATE), time_dependent=True),
        # In ps. Any value between the lifetimes of the two eigenstates lies in this range.
        "taueff": Formula(lambda j: j.lifetime / (j.rate + NO_RATE), (1.3, 1.8), time_dependent=True),
    },
    # Up to constants, for y = 0.1. Any y makes the lifetime a function of A_ΔΓ.
    sums={"rate": {"prompt": 1, "sinh": 0.1}, "lifetime": {"prompt": 1.01, "sinh": 0.2}},
    untagged=True,
    labels={"ADG": r"A_{\Delta\Gamma}", "taueff": r"\tau_\mathrm{eff}"},
)
