"""The decays that we predict, and their kinematics."""

from dataclasses import dataclass
from typing import Literal

from bfit.arrays import Number
from bfit.physics.theory import E_DOWN, E_UP, Inputs

Family = Literal["K*ll", "Kll", "K*gamma", "ll", "Xsgamma"]


@dataclass(frozen=True)
class Decay:
    parent: str
    meson: str
    final: str

    def __str__(self) -> str:
        return f"{self.parent}->{self.meson}{self.final}"

    @property
    def family(self) -> Family:
        if self.final == "gamma":
            return "K*gamma" if self.meson == "K*" else "Xsgamma"
        return "K*ll" if self.meson == "K*" else "Kll" if self.meson == "K" else "ll"

    @property
    def binned(self) -> bool:
        return self.family in ("K*ll", "Kll")

    @property
    def spectator_charge(self) -> float:
        return E_UP if self.parent == "B+" else E_DOWN

    def masses(self, inputs: Inputs) -> tuple[float, float]:
        """M of the B meson and m of the kaon."""
        return inputs[f"M_{self.parent}"], inputs[f"M_{self.meson}"] if self.meson else 0.0

    def lepton_mass(self, inputs: Inputs) -> float:
        return {"mumu": inputs["m_mu"], "ee": inputs["m_e"], "gamma": 0.0}[self.final]

    def end_point(self, inputs: Inputs) -> float:
        M, m = self.masses(inputs)
        return (M - m) ** 2


_ALL = [
    *(Decay(parent, "K*", "gamma") for parent in ("B0", "B+")),
    *(Decay(b, kaon, pair) for kaon in ("K*", "K") for b in ("B0", "B+") for pair in ("mumu", "ee", "ll")),
    Decay("Bs", "", "mumu"),
    Decay("B", "Xs", "gamma"),
]
DECAYS = {str(decay): decay for decay in _ALL}


def kallen(M: float, m: float, q2: Number) -> Number:
    """λ(M², m², q²), in the form that stays accurate at the end point."""
    return ((M + m) ** 2 - q2) * ((M - m) ** 2 - q2)


def recoil_energy(M: float, m: float, q2: Number) -> Number:
    return (M**2 + m**2 - q2) / (2 * M)
