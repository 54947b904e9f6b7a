"""The rules that give the observables which a config defines, from its parameters and from other observables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bfit.arrays import Array, Number
from bfit.config.derived import ExpressionRule, Rule, apply, sources
from bfit.config.sections import ObservableEntry
from bfit.errors import InputError
from bfit.physics.flavio.tables import FlavioTables
from bfit.physics.observables import Observable, OwnObservable
from bfit.runtime.user_function import UserFunction


@dataclass(frozen=True)
class FunctionRule:
    """The rule that gives one observable by the user's function."""

    name: str
    function: UserFunction
    place: object

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that the function gets."""
        return self.function.columns

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the name of its one observable."""
        return (self.name,)

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        return self.function.by_name(np.column_stack([values[name] for name in self.inputs]), self.name)


@dataclass(frozen=True)
class HeldRule:
    """A rule with some of what it follows from held at `constants`, and with an `offset` added."""

    rule: Rule
    formulas: Sequence[Rule]
    """They lead from the constants to its inputs."""
    constants: Mapping[str, float]
    offset: float = 0.0

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """Return the names that it still reads."""
        given = {*self.constants, *(name for rule in self.formulas for name in rule.outputs)}
        return tuple(sorted(sources(self.formulas, self.rule.inputs) - given))

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return those of its rule."""
        return self.rule.outputs

    @property
    def place(self) -> object:
        """Return that of its rule."""
        return self.rule.place

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Number]:
        n = max((len(values[name]) for name in self.inputs), default=1)
        own = {**values, **{name: np.full(n, value) for name, value in self.constants.items()}}
        for rule in self.formulas:
            own |= {name: np.resize(value, n) for name, value in apply(rule, own).items()}
        return {name: value + self.offset for name, value in self.rule(own).items()}


@dataclass(frozen=True)
class Definitions:
    """The rules of a config's own observables and of flavio's, each after those that it reads."""

    rules: list[Rule] = field(default_factory=list)
    standard: list[Rule] = field(default_factory=list)
    """The same in the SM."""
    of_model: frozenset[str] = frozenset()
    """The user's parameters that they read, and that the SM does not have."""

    def in_standard_model(self) -> "Definitions":
        """Return those of the SM."""
        return Definitions(self.standard, self.standard)

    def behind(self, observables: Iterable[Observable], given: Collection[str] = ()) -> list[Rule]:
        """Return the rules that `observables` need, if the values of those named in `given` are known."""
        return self._needs(observables, given)[0]

    def inputs(self, observables: Iterable[Observable] | None = None) -> list[str]:
        """Return the names that move `observables` through its rules, by default all that those read."""
        if observables is None:
            return list(dict.fromkeys(name for rule in self.rules for name in rule.inputs))
        return sorted(self._needs(observables, ())[1])

    def _needs(
        self, observables: Iterable[Observable], given: Collection[str]
    ) -> tuple[list[Rule], set[str]]:
        needed, found = {str(o) for o in observables if isinstance(o, OwnObservable)}.difference(given), []
        if missing := needed.difference(*(rule.outputs for rule in self.rules)):
            raise InputError(f"{min(missing)} is tabulated as the config is read; list it under `predict`")
        for rule in reversed(self.rules):
            if needed.intersection(rule.outputs):
                inputs = rule.read_for(needed) if isinstance(rule, FlavioTables) else rule.inputs
                needed.update(name for name in inputs if name not in given)
                found.append(rule)
        return found[::-1], needed

    @property
    def functions(self) -> dict[str, UserFunction]:
        """Return the user's functions, by their observables."""
        rules = (rule.rule if isinstance(rule, HeldRule) else rule for rule in self.rules)
        return {rule.name: rule.function for rule in rules if isinstance(rule, FunctionRule)}

    def resolved(
        self, entries: Mapping[str, ObservableEntry | None]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the section `observables` that gives these rules, and the parameters that it holds for the SM."""
        section, held = dict[str, Any](), dict[str, Any]()
        for rule in self.rules:
            if not (entry := entries.get(name := rule.outputs[0])):
                continue
            if isinstance(rule, HeldRule):
                held |= {r.name: r.expression.text for r in rule.formulas if isinstance(r, ExpressionRule)}
                held, rule = held | dict(rule.constants), rule.rule
            section[name] = entry.model_dump(
                mode="json", exclude_defaults=True, exclude={"function", "parameters"}
            )
            if isinstance(rule, FunctionRule):
                section[name] |= {"function": str(rule.function), "parameters": list(rule.inputs)}
            elif isinstance(rule, ExpressionRule):
                section[name]["expression"] = rule.expression.text
        return section, held

    def packed(self, files: list[Path]) -> "Definitions":
        """Return a copy whose functions take their modules and these `files` to workers on other machines."""

        def packed(rule: Rule) -> Rule:
            if isinstance(rule, FunctionRule):
                return replace(rule, function=rule.function.packed(rule.function.local_modules() + files))
            return replace(rule, rule=packed(rule.rule)) if isinstance(rule, HeldRule) else rule

        return replace(self, rules=list(map(packed, self.rules)), standard=list(map(packed, self.standard)))
