"""Every family of decays, and which one serves a transition and a final state."""

from dataclasses import replace
from functools import cache

from bfit.errors import InputError, known_name
from bfit.physics.decays import baryon, inclusive, leptonic, neutrino, photon, pseudoscalar, thesis, vector
from bfit.physics.decays.decay import RATIO, Decay, Transition, reduced
from bfit.physics.decays.family import LIGHT_PAIRS, RATIO_STATE

FAMILIES = {
    "vector": vector.VECTOR,
    "untagged_vector": vector.UNTAGGED,
    "pseudoscalar": pseudoscalar.PSEUDOSCALAR,
    "baryon": baryon.BARYON,
    "photon": photon.PHOTON,
    "untagged_photon": photon.UNTAGGED,
    "leptonic": leptonic.LEPTONIC,
    "untagged_leptonic": leptonic.UNTAGGED,
    "vector_neutrino": neutrino.VECTOR,
    "pseudoscalar_neutrino": neutrino.PSEUDOSCALAR,
    "inclusive_photon": inclusive.PHOTON,
    "inclusive_dilepton": inclusive.DILEPTON,
    "soft_vector": thesis.VECTOR,
    "soft_pseudoscalar": thesis.PSEUDOSCALAR,
    "soft_photon": thesis.PHOTON,
}
KINDS = {family.kind.name: family.kind for family in FAMILIES.values()}
"""The values of `family` in a theory file."""


def families_of(kind: str, untagged: bool) -> dict[str, str]:
    """Return the key in `FAMILIES` for each final state of the transitions of this `kind`."""
    own = {key: f for key, f in FAMILIES.items() if f.kind.name == kind and f.untagged == untagged}
    return {final: key for key, family in own.items() for final in family.finals}


def decays_of(transition: Transition) -> list[Decay]:
    """Return a decay for each final state of `transition`, and one for the ratio of muons to electrons."""
    kind, quark, decays = transition.family, transition.quark, {}
    if quark not in transition.kind.quarks:
        known = ", ".join(name for name, other in KINDS.items() if quark in other.quarks)
        raise InputError(f"of b → {quark}, only {known} decays are known")
    parent, _, meson = transition.name.partition("->")
    spectator = transition.spectator if meson else quark
    for text in transition.finals:
        final = known_name(text, families_of(kind, False), f"final state of the family {kind}")
        if not (key := families_of(kind, bool(transition.mixing)).get(final)):
            raise InputError(f"the final state {final} of the family {kind} has no mixing")
        decays[final] = Decay(parent, meson, final, key, FAMILIES[key].spectrum.needs_bin, quark, spectator)
    if decays.keys() >= LIGHT_PAIRS.keys() and "R" in FAMILIES[decays["mumu"].family].formulas:
        decays[RATIO] = replace(decays["mumu"], final=RATIO)
    return list(decays.values())


@cache
def spellings(decay: Decay) -> set[str]:
    """Return the reduced names that mean `decay`. The daughter may carry its charge."""
    charge = "+" if decay.parent.endswith("+") else "0"
    finals = decay.final, *FAMILIES[decay.family].finals.get(decay.final, RATIO_STATE).spellings
    mesons = [decay.meson, decay.meson + charge] if decay.meson else [""]
    return {reduced(f"{decay.parent}->{meson}{final}") for meson in mesons for final in finals}
