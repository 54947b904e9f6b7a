"""Judge whether the operators that a theory or a family leaves out would show."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from bfit.arrays import Array, Number
from bfit.errors import InputError, error_at
from bfit.physics.decays.decay import Decay
from bfit.physics.observables import Observable
from bfit.physics.operators import COEFFICIENTS, SCALARS, coefficient_of
from bfit.physics.registry import FAMILIES
from bfit.physics.theory import Theory


@cache
def noticeable(name: str) -> float:
    """Return the smallest value of the WCxf coefficient `name` that shows in any family of decays or sector."""
    if (coefficient := COEFFICIENTS.get(name)) and coefficient.sector:
        return coefficient.noticeable
    each = [f.limits(q, final) for f in FAMILIES.values() for q in f.kind.quarks for final in f.finals]
    return min((size for own in each for key, size in own.items() if re.fullmatch(key, name)), default=np.inf)


def negligible(name: str) -> float:
    """Return the size of the traces that running may leave in the WCxf coefficient `name`."""
    return 1e-5 * min(noticeable(name), 1)


def moves(name: str, observables: Iterable[Observable]) -> bool:
    """Return whether the WCxf coefficient `name` may move any of `observables`. A model's may read any."""

    def matches(pattern: str) -> bool:
        return bool(re.fullmatch(pattern.removesuffix("_im"), name))

    return any(not (o.integrals or o.parts) or any(map(matches, o.limits)) for o in observables)


@dataclass(frozen=True)
class NeglectedOperators:
    """The coefficients that a WCxf file or the SMEFT gives and the theory lacks."""

    sizes: Mapping[str, float]
    """The largest modulus of each and, under its name with `_im`, of its imaginary part."""
    origin: str
    """Where the coefficients come from, for the message."""
    _largest: dict[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, values: Mapping[str, Number], origin: str) -> "NeglectedOperators":
        """Build it from the complex `values`, one or many, that each coefficient takes."""
        parts = {n + s: part for n, v in values.items() for s, part in (("", v), ("_im", np.imag(v)))}
        return cls({name: float(np.abs(part).max()) for name, part in parts.items()}, origin)

    def check(self, observables: Iterable[Observable]) -> None:
        """Refuse an operator that would noticeably move one of `observables`."""
        for observable in observables:
            for pattern, limit in observable.limits.items():
                if pattern not in self._largest:
                    names = (name for name in self.sizes if re.fullmatch(pattern, name))
                    self._largest[pattern] = max(names, key=self.sizes.__getitem__, default="")
                if (value := self.sizes.get(name := self._largest[pattern], 0)) > limit:
                    raise error_at(
                        self.origin,
                        f"{name} reaches {value:.2g} at the b scale, which would move {observable}, but this "
                        f"theory has no such operator. It can be neglected up to {limit:.2g}",
                    )


TOLERATED = 0.25
"""Of a rate: about the error with which that of Λb → Λμμ is measured."""


def scalar_share(theory: Theory, decay: Decay, q2: float, sizes: Array) -> Array:
    """Return the most that scalar coefficients of these `sizes` (4, n) change the rate of `decay`, as a share.

    This is the decay of a free quark at tree level: Fukae et al., hep-ph/9807254.
    """
    C9, C10, s = theory.standard_model["C9"], theory.standard_model["C10"], q2 / theory.defaults["m_b"] ** 2
    interference = 6 * decay.lepton_mass(theory.inputs) * abs(C10) * sizes.max(axis=0)
    return (1.5 * q2 * np.square(sizes).sum(axis=0) + interference) / ((1 + 2 * s) * (C9**2 + C10**2))


def _decays(observables: Sequence[Observable], scalars: str) -> list[Decay]:
    """The b → s decays whose families treat the scalar operators in this way."""
    decays = dict.fromkeys(i.decay for observable in observables for i in observable.integrals)
    return [decay for decay in decays if FAMILIES[decay.family].scalars == scalars and decay.quark == "s"]


def scalar_parameters(observables: Sequence[Observable]) -> list[str]:
    """Return the names of the coefficients that `omissions` reads for `observables`."""
    return list(dict.fromkeys(n for d in _decays(observables, "omitted") for n in _parameters(d.lepton)))


def _parameters(lepton: str) -> list[str]:
    return [name for operator in SCALARS for name in coefficient_of(operator, lepton).parts]


def omissions(theory: Theory, observables: Sequence[Observable], allowed: Mapping[str, Array]) -> list[str]:
    """Return a note for each decay of `observables` that leaves out a coefficient, or refuse it where that matters.

    `allowed` has the coefficients at points that span the prior.
    """
    integrals = [integral for observable in observables for integral in observable.integrals]
    found = []
    for decay in _decays(observables, "omitted"):
        values = (coefficient_of(o, decay.lepton).value(lambda n: allowed.get(n, 0)) for o in SCALARS)
        sizes = np.abs(np.broadcast_arrays(*values))
        if not sizes.any():
            continue
        q2 = max(sum(i.bin) / 2 for i in integrals if i.decay == decay and i.bin)
        shares = scalar_share(theory, decay, q2, sizes)
        smallest, largest = shares.min(), shares.max()
        names = [name for name in _parameters(decay.lepton) if np.any(allowed.get(name, 0))]
        text = (
            f"{decay} has no scalar operators, so it does not follow {', '.join(names)}; "
            f"what is left out is up to about {100 * largest:.2g} % of its rate"
            + (", at the ends of their ranges" if smallest != largest else "")
        )
        # Bs → ℓℓ holds a scalar coefficient near zero, however wide its prior is.
        held = any(other.lepton == decay.lepton for other in _decays(observables, "bounded"))
        if (smallest if held else largest) > TOLERATED:
            raise InputError(f"{text}. Keep them smaller, or leave out that decay")
        found.append(text)
    return found
