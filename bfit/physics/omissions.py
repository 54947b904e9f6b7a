"""The coefficients that a decay depends on but whose terms its formulas lack, and how much that can matter."""

from collections.abc import Mapping, Sequence

from bfit.errors import InputError
from bfit.physics.decays.decay import Decay
from bfit.physics.observables import Observable
from bfit.physics.operators import SCALARS, coefficient_of
from bfit.physics.theory import Range, Theory

TOLERATED = 0.25
"""Of a rate: about the error with which that of Λb → Λμμ is measured."""


def scalar_share(theory: Theory, decay: Decay, q2: float, sizes: Sequence[float]) -> float:
    """The most that scalar coefficients of these moduli change a rate, relative to the SM.

    This is the decay of a free quark at tree level: Fukae et al., hep-ph/9807254.
    """
    C9, C10, s = theory.standard_model["C9"], theory.standard_model["C10"], q2 / theory.defaults["m_b"] ** 2
    interference = 6 * decay.lepton_mass(theory.inputs) * abs(C10) * max(sizes)
    return (1.5 * q2 * sum(size**2 for size in sizes) + interference) / ((1 + 2 * s) * (C9**2 + C10**2))


def _moduli(parameters: Sequence[str], ranges: Mapping[str, Range]) -> Range:
    """The least and the greatest modulus of a coefficient."""
    least = greatest = 0.0
    for suffix in ("", "_im"):
        low, high = (sum(ranges.get(name + suffix, (0, 0))[end] for name in parameters) for end in (0, 1))
        least, greatest = least + max(low, -high, 0) ** 2, greatest + max(-low, high) ** 2
    return least**0.5, greatest**0.5


def omissions(theory: Theory, observables: Sequence[Observable], ranges: Mapping[str, Range]) -> list[str]:
    """A note for each decay that leaves out a coefficient, or a refusal where that matters.

    `ranges` has the extent of each fitted coefficient, and (value, value) for a fixed one.
    """
    integrals = [integral for observable in observables for integral in observable.integrals]
    found = []
    for decay in dict.fromkeys(i.decay for i in integrals if i.decay.family == "baryon"):
        coefficients = [coefficient_of(operator, decay.lepton).parameters for operator in SCALARS]
        least, greatest = zip(*(_moduli(parameters, ranges) for parameters in coefficients), strict=True)
        if not any(greatest):
            continue
        q2 = max(sum(i.bin) / 2 for i in integrals if i.decay == decay and i.bin)
        smallest, largest = (scalar_share(theory, decay, q2, sizes) for sizes in (least, greatest))
        names = [
            n + s for own in coefficients for n in own for s in ("", "_im") if any(ranges.get(n + s, ()))
        ]
        text = (
            f"{decay} has no scalar operators, so it does not follow {', '.join(names)}; "
            f"what is left out is up to about {100 * largest:.2g} % of its rate"
            + (", at the ends of their ranges" if least != greatest else "")
        )
        # Bs → ℓℓ holds a scalar coefficient near zero, however wide its prior is.
        held = any(
            i.decay.family == "untagged_leptonic" and i.decay.lepton == decay.lepton for i in integrals
        )
        if (smallest if held else largest) > TOLERATED:
            raise InputError(f"{text}. Keep them smaller, or leave out that decay")
        found.append(text)
    return found
