"""`coefficients:`, a user's function from the parameters of a model to Wilson coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.config.document import Place
from bfit.config.resolve import Parameters
from bfit.config.rules import probe
from bfit.config.user_code import UserFunction
from bfit.derived import Rule, sources
from bfit.errors import InputError, at, known_name, refusal


@dataclass(frozen=True)
class CoefficientMap:
    function: UserFunction
    parts: dict[str, tuple[str, bool]]
    """For each coefficient, the function's key, and whether it is that value's imaginary part."""
    place: Place

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.function.columns

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.parts)

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        results = self.function.by_name(np.column_stack([values[name] for name in self.inputs]))
        complex_keys = {key for key, imaginary in self.parts.values() if imaginary}
        if results.keys() != {key for key, _ in self.parts.values()} or any(
            np.iscomplexobj(value) and key not in complex_keys for key, value in results.items()
        ):
            cause = "must return the same keys each time, each either always complex or never"
            raise refusal(self.place, f"{self.function} {cause}")
        return {
            name: results[key].imag if imaginary else results[key].real
            for name, (key, imaginary) in self.parts.items()
        }


def default_inputs(
    parameters: Parameters, formulas: Sequence[Rule], coefficients: Mapping[str, float]
) -> list[str]:
    """All that the config lists, but for what is computed from coefficients that the function may give."""
    unlisted = {name for name in coefficients if not parameters[name].place}
    return [
        name for name, p in parameters.items() if p.place and unlisted.isdisjoint(sources(formulas, [name]))
    ]


def coefficient_map(
    function: UserFunction,
    parameters: Parameters,
    formulas: Sequence[Rule],
    coefficients: Mapping[str, float],
    place: Place,
) -> CoefficientMap:
    """Call it on draws from the prior, to learn which coefficients it gives."""
    if not function.columns:
        raise InputError("the function needs parameters; list them under `parameters`")
    values = probe(parameters, formulas, function.columns)
    parts: dict[str, tuple[str, bool]] = {}
    for key, value in function.by_name(np.column_stack([values[name] for name in function.columns])).items():
        with at(f"{place}: in what {function.name} returns"):
            name = known_name(key, coefficients, "coefficient")
            if np.iscomplexobj(value) and f"{name}_im" not in coefficients:
                raise InputError(f"{key} must be real")
            for part in [name, f"{name}_im"][: 1 + np.iscomplexobj(value)]:
                if part in parts or parameters[part].place:
                    raise InputError(f"{part} is also given by {parameters[part].place or 'another key'}")
                parts[part] = key, part != name
    if not parts:
        raise InputError(f"{function} returns no coefficient")
    return CoefficientMap(function, parts, place)
