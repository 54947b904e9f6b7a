"""The form factors of Λb → Λ are a pole times a polynomial in z: Detmold, Meinel, 1602.01399, eqs. 7, 8 and 34."""

from collections.abc import Callable
from dataclasses import dataclass

from bfit.arrays import Number
from bfit.physics.decays.decay import Kinematics, conformal
from bfit.physics.models import FormFactorModel, ModelParameter
from bfit.physics.theory import Inputs

TERMS = 3
POLES = {"f": "vector", "g": "axial", "h": "vector", "htilde": "axial"}
POLARISATIONS = {"plus": "+", "perp": r"\perp"}
AT_END_POINT = {"gperp": "gplus", "htildeperp": "htildeplus"}
"""The form factors that are equal at the end point, where z = 0."""


class BaryonZExpansion(FormFactorModel):
    """Expands a baryon's form factors to second order in z."""

    @dataclass(frozen=True)
    class Options:
        """The keys that may stand beside `model: baryon_z_expansion`."""

        name: str
        """The word that stands in the names of its parameters and inputs."""

    families = ("baryon",)

    @property
    def parameters(self) -> list[ModelParameter]:
        """Return the independent coefficients, whose priors the theory file gives."""
        return [
            ModelParameter(
                f"ff_{self.options.name}_{kind}{polarisation}_{k}",
                None,
                f"a_{k}^{{{symbol}_{{{index}}}}}",
                f"z^{k} in {kind}_{polarisation}",
            )
            for kind, symbol in zip(POLES, ("f", "g", "h", r"\tilde{h}"), strict=True)
            for polarisation, index in POLARISATIONS.items()
            for k in range(kind + polarisation in AT_END_POINT, TERMS)
        ]

    @property
    def inputs(self) -> list[str]:
        """Return the names of the masses of the threshold and the poles."""
        return [f"m_{kind}_{self.options.name}" for kind in ("threshold", "vector", "axial")]

    def values(self, k: Kinematics, inputs: Inputs, parameter: Callable[[str], Number]) -> dict[str, Number]:
        """Return the form factors by name at the kinematics `k`, with the coefficients from `parameter`."""
        own = self.options.name
        z = conformal(k.q2, inputs[f"m_threshold_{own}"] ** 2, (k.M - k.m) ** 2)

        def a(name: str, power: int) -> Number:
            return parameter(f"ff_{own}_{name if power else AT_END_POINT.get(name, name)}_{power}")

        return {
            kind + polarisation: sum(
                z**power / (1 - k.q2 / inputs[f"m_{pole}_{own}"] ** 2) * a(kind + polarisation, power)
                for power in range(TERMS)
            )
            for kind, pole in POLES.items()
            for polarisation in POLARISATIONS
        }


MODEL = BaryonZExpansion
