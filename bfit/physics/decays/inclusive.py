"""B → Xsγ and B → Xsℓℓ: quadratic forms in the coefficients, whose numbers are in the theory's file."""

from collections.abc import Mapping
from dataclasses import replace

from bfit.errors import InputError
from bfit.physics.decays.decay import Decay
from bfit.physics.decays.family import BR, Family, KernelCall
from bfit.physics.decays.spectra import Spectrum, Tabulated
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import Term
from bfit.physics.theory import Theory


def check_inputs(decay: Decay, theory: Theory, values: Mapping[str, float]) -> None:
    """Refuse a setting that the numbers would ignore."""
    inclusive = theory.transitions[decay.transition].inclusive
    for name, (low, high) in inclusive.holds_for.items() if inclusive else ():
        if not low <= values[name] <= high:
            allowed = f"{low:.7g}" if low == high else f"{low:g} to {high:g}"
            raise InputError(
                f"{decay} cannot follow {name} = {values[name]:.7g}: its numbers hold for {name} = {allowed}; "
                f"restore {name}, or leave out that decay"
            )


def _call(at: Nodes) -> KernelCall:
    inclusive = at.transition.inclusive
    assert inclusive
    rate = next(
        rate
        for rate in inclusive.rates
        if rate.final == at.decay.final
        and (not rate.bin or Tabulated.cut(rate.bin) == at.channel.segments[0][0])
    )
    names = {name for key in rate.terms for name in key.split()} - {"1"}
    delta = {name: at.coefficient(name) - inclusive.reference.get(name, 0.0) for name in sorted(names)}
    delta["1"] = Term.of(1)
    total = Term.of(0)
    for key, factor in rate.terms.items():
        first, second, *_ = *key.split(), "1"
        total += factor * (delta[first] * delta[second].conjugate()).real
    error = at.p[rate.error]
    # The rate with leptons has α_e(μ)²; the real photon has α_e(0), which is no input.
    unit = rate.unit * (
        (at.inputs["alpha_e"] / inclusive.reference["alpha_e"]) ** 2 if at.decay.lepton else 1
    )
    fields = {"rate": total * (1 + rate.relative * error) + rate.absolute * error}
    return KernelCall("inclusive", fields, unit, Term.of(1))


PHOTON = Family({"BR": BR}, Spectrum(), _call, ("arXiv:1503.01789",))
DILEPTON = replace(PHOTON, spectrum=Tabulated(), sources=("arXiv:1503.04849",))
