"""The families B → Pνν̄ and B → Vνν̄, summed over the neutrinos, after Buras et al., 1409.4557."""

from collections.abc import Iterable
from dataclasses import replace

from numpy import pi

from bfit.physics.decays import pseudoscalar, vector
from bfit.physics.decays.family import BR, FRACTION, Family, FinalState, Formula, KernelCall, Limits
from bfit.physics.decays.spectra import WholeRange
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import Term
from bfit.physics.operators import NEUTRINOS, UNEQUAL_NEUTRINOS

X_T = 1.462
"""The top-quark loop for which a theory's CL_nu is given: 2105.02868, eq. 5."""


def _squares(terms: Iterable[Term]) -> Term:
    return sum(((term * term.conjugate()).real for term in terms), Term.of(0))


def _call(at: Nodes) -> KernelCall:
    k, f = at.k, at.form_factors
    top = at.theory.standard_model["CL_nu"] * (at.p["X_t"] / X_T - 1)
    pairs = [
        (at.p.coefficient("CL", nu) + top * (nu in NEUTRINOS), at.p.coefficient("CR", nu))
        for nu in NEUTRINOS + UNEQUAL_NEUTRINOS
    ]
    fields = {
        "R_plus": _squares(left + right for left, right in pairs),
        "R_minus": _squares(left - right for left, right in pairs),
        "f_plus": f.get("fplus", 0),
        "v": k.sqrt_lambda / (k.M + k.m) * f.get("V", 0),
        "a": (k.M + k.m) * f.get("A1", 0),
        "A12": f.get("A12", 0),
    }
    normalisation = at.rate_unit * at.inputs["alpha_e"] ** 2 * k.sqrt_lambda / (768 * pi**5 * k.M**3)
    return KernelCall("neutrino", fields, normalisation, at.p.ckm["lambda_t2"])


def _limits(quark: str, final: str) -> Limits:
    # Unequal flavours do not interfere with the SM.
    return {rf"C[LR]_b{quark}(nu\w+)\1": 0.1, rf"C[LR]_b{quark}nu\w+": 1.0}


_FINALS, _SOURCES = {"nunu": FinalState(r"\nu\bar\nu")}, ("arXiv:1409.4557", "arXiv:2105.02868")
_FL = Formula(lambda j: j.longitudinal / j.rate, FRACTION)
PSEUDOSCALAR = Family(pseudoscalar.KIND, _FINALS, {"BR": BR}, WholeRange(), _call, _SOURCES, limits=_limits)
VECTOR = replace(PSEUDOSCALAR, kind=vector.KIND, formulas={"BR": BR, "FL": _FL})
