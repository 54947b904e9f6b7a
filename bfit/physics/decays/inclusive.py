"""B → Xsγ and B → Xsℓℓ are quadratic forms in the coefficients, whose numbers are in the theory's file."""

from bfit.physics.decays.decay import TransitionKind
from bfit.physics.decays.family import BR, GAMMA, LIGHT_PAIRS, Family, KernelCall, radiative_limits
from bfit.physics.decays.spectra import InclusiveBins, Spectrum
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import Term


def _call(at: Nodes) -> KernelCall:
    inclusive = at.transition.inclusive
    assert inclusive
    rate = next(
        rate
        for rate in inclusive.rates
        if rate.final == at.decay.final
        and (not rate.bin or InclusiveBins.cut(rate.bin) == at.channel.segments[0][0])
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


KIND = TransitionKind("inclusive", ("inclusive",))
PHOTON = Family(KIND, GAMMA, {"BR": BR}, Spectrum(), _call, ("arXiv:1503.01789",), limits=radiative_limits)
DILEPTON = Family(KIND, LIGHT_PAIRS, {"BR": BR}, InclusiveBins(), _call, ("arXiv:1503.04849",))
