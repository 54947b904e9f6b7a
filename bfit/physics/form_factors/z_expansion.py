"""A meson's form factors are a pole times a polynomial in z: Bharucha, Straub, Zwicky, 1503.05534, eq. 15."""

from collections.abc import Callable
from dataclasses import dataclass

from bfit.arrays import Number
from bfit.errors import InputError
from bfit.physics.decays.decay import Kinematics, conformal
from bfit.physics.models import FormFactorModel, ModelParameter
from bfit.physics.theory import Inputs

POLES = {
    "vector": {"V": "vector", "A0": "pseudoscalar", "A1": "axial", "A12": "axial"}
    | {"T1": "vector", "T2": "axial", "T23": "axial"},
    "pseudoscalar": {"fplus": "vector", "f0": "scalar", "fT": "vector"},
}
AT_ZERO = {"A12": "A0", "T2": "T1", "f0": "fplus"}
"""At q² = 0 these are fixed by another form factor: eq. 16."""
_SYMBOLS = {"V": "V", "fplus": "f_+"}


class ZExpansion(FormFactorModel):
    """Expands the form factors of B → P and B → V in z(q²) − z(0)."""

    @dataclass(frozen=True)
    class Options:
        """The keys that may stand beside `model: z_expansion`."""

        masses: tuple[str, str]
        """The names of the inputs that are the two masses inside z."""
        prefix: str = "ff_"
        """The start of its parameters' names."""
        superscript: str = ""
        """The superscript of their labels, in LaTeX."""
        terms: int = 3
        """The number of terms of the expansion, from 1 to 10."""

        def __post_init__(self) -> None:
            if not 1 <= self.terms <= 10:
                raise InputError("the expansion has 1 to 10 terms")

    families = tuple(POLES)

    @property
    def _poles(self) -> dict[str, str]:
        return POLES[self.transitions[0].family]

    @property
    def parameters(self) -> list[ModelParameter]:
        """Return the independent coefficients, whose priors the theory file gives."""
        tag = f",{self.options.superscript}" if self.options.superscript else ""
        return [
            ModelParameter(
                f"{self.options.prefix}{name}_{k}",
                None,
                rf"\alpha_{k}^{{{_SYMBOLS.get(name, f'{name[0]}_{{{name[1:]}}}')}{tag}}}",
                f"z^{k} in {name.replace('plus', '+')}",
            )
            for name in self._poles
            for k in range(name in AT_ZERO, self.options.terms)
        ]

    @property
    def inputs(self) -> list[str]:
        """Return the names of the masses inside z and of the poles."""
        return [*self.options.masses, *(f"m_{pole}" for pole in self._poles.values())]

    def values(self, k: Kinematics, inputs: Inputs, parameter: Callable[[str], Number]) -> dict[str, Number]:
        """Return the form factors by name at the kinematics `k`, with the coefficients from `parameter`."""
        M, m = (inputs[name] for name in self.options.masses)
        t_plus, t_minus = (M + m) ** 2, (M - m) ** 2
        t_0 = t_plus - (t_plus * (t_plus - t_minus)) ** 0.5
        z = conformal(k.q2, t_plus, t_0) - conformal(0 * k.q2, t_plus, t_0)

        def alpha(name: str, power: int) -> Number:
            if power == 0 and name in AT_ZERO:
                return (k.Delta / (8 * k.M * k.m) if name == "A12" else 1) * alpha(AT_ZERO[name], 0)
            return parameter(f"{self.options.prefix}{name}_{power}")

        return {
            name: sum(
                z**power / (1 - k.q2 / inputs[f"m_{pole}"] ** 2) * alpha(name, power)
                for power in range(self.options.terms)
            )
            for name, pole in self._poles.items()
        }


MODEL = ZExpansion
