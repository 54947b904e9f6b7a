"""Derived parameters follow from others, and are computed before the kernels or the user's likelihood see a point."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Protocol

import numpy as np

from bfit.arrays import Array, Number
from bfit.errors import error_at, point_text
from bfit.parsing.expressions import Expression


class Rule(Protocol):
    """A rule gives some parameters as a function of others."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that it reads."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that it gives."""

    @property
    def place(self) -> object:
        """Return where it was written, for a message."""

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Number]:
        """Take a column for each input by its name, and return one for each output."""


@dataclass(frozen=True)
class ExpressionRule:
    """The rule that gives one parameter by an arithmetic expression."""

    name: str
    expression: Expression
    place: object

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names in the expression."""
        return self.expression.names

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the name of its one parameter."""
        return (self.name,)

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Number]:
        return {self.name: self.expression(values)}


def in_order(rules: Sequence[Rule]) -> list[Rule]:
    """Return the rules with each after those that give its inputs. A loop raises an InputError."""
    giver = {name: k for k, rule in enumerate(rules) for name in rule.outputs}
    graph = {k: [giver[name] for name in rule.inputs if name in giver] for k, rule in enumerate(rules)}
    try:
        return [rules[k] for k in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        loop = [rules[k] for k in error.args[1]]
        names = " → ".join(rule.outputs[0] for rule in loop)
        raise error_at(loop[0].place, f"these are tied to each other in a loop: {names}") from None


def sources(rules: Sequence[Rule], names: Iterable[str]) -> set[str]:
    """Return these names, and all from which the rules compute them. The rules must be in order."""
    found = set(names)
    for rule in reversed(rules):
        if found.intersection(rule.outputs):
            found.update(rule.inputs)
    return found


@dataclass(frozen=True)
class Derivation:
    """Appends to points the parameters that follow from their columns. One that is a column stays as it is."""

    rules: tuple[Rule, ...]
    columns: tuple[str, ...]
    derived: tuple[str, ...]
    constants: dict[str, float]

    @classmethod
    def of(
        cls,
        rules: Sequence[Rule],
        columns: Sequence[str],
        central: Mapping[str, float],
        wanted: Collection[str] | None = None,
    ) -> "Derivation":
        """Return the derivation of all that varies with `columns`, or of the `wanted`. The rest stay `central`."""
        varying, used = dict.fromkeys(columns), []
        needed = None if wanted is None else sources(rules, wanted)
        for rule in rules:
            new = [
                name for name in rule.outputs if name not in varying and (needed is None or name in needed)
            ]
            if new and varying.keys() & rule.inputs:
                used.append(rule)
                varying |= dict.fromkeys(new)
        constants = {name: central[name] for rule in used for name in rule.inputs if name not in varying}
        return cls(tuple(used), tuple(columns), tuple(varying)[len(columns) :], constants)

    @property
    def names(self) -> tuple[str, ...]:
        """Return the names of the columns of its result."""
        return self.columns + self.derived

    def __call__(self, points: Array) -> Array:
        """Take points (n, columns), and return an array (n, names)."""
        if not self.rules:
            return points
        result = np.empty((len(points), len(self.names)))
        result[:, : len(self.columns)] = points
        values = dict(zip(self.names, result.T, strict=True))
        values |= {name: np.full(len(points), value) for name, value in self.constants.items()}
        for rule in self.rules if len(points) else ():
            for name, column in apply(rule, values).items():
                if name in self.derived:
                    values[name][:] = column
        return result


def apply(rule: Rule, values: Mapping[str, Array]) -> Mapping[str, Number]:
    """Return the rule's outputs for these columns. One that is not finite raises an InputError."""
    outputs = rule(values)
    for name, column in outputs.items():
        if not (finite := np.atleast_1d(np.isfinite(column))).all():
            where = point_text(rule.inputs, (values[other][finite.argmin()] for other in rule.inputs))
            raise error_at(rule.place, f"{name} is undefined or infinite" + f" at {where}" * bool(where))
    return outputs
