"""Read the section `observables`, and find each one's value in the Standard Model."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isclose
from typing import Any

import numpy as np

from bfit.arrays import Array
from bfit.config.definitions import Definitions, FunctionRule, HeldRule
from bfit.config.derived import ExpressionRule, Rule, apply, in_order, sources
from bfit.config.parameters import Parameters
from bfit.config.rules import probe, refuse_missed_shifts
from bfit.config.sections import MEASURED, ObservableEntry
from bfit.errors import InputError, at, error_at, find_name, known_name, listed
from bfit.parsing.expressions import CONSTANTS, FUNCTIONS, Expression, parse_expression
from bfit.physics.decays.family import ANY, FRACTION, POSITIVE
from bfit.physics.observables import (
    Convention,
    Observable,
    OwnObservable,
    name_parts,
    parse_name,
    parse_observable,
    shipped_parts,
)
from bfit.physics.predictor import build_predictor
from bfit.physics.theory import MASS_LIMITS, Theory
from bfit.runtime.user_function import UserFunction, may_run

RESERVED = ("weight", "log_likelihood", "log_prior", "mode", MEASURED, *CONSTANTS, *FUNCTIONS)
SAME = 0.01
"""The relative difference within which a stated SM value is a rounded one of the formula's."""
_NAME = re.compile(r"[^\W\d]\w*(\*?\([^\s()]*->[^\s()]*\)(\[[^\s\]]+\])?|\(\w+\))?")

Entries = Mapping[str, ObservableEntry]
PlaceOf = Callable[..., object]


def _expression(text: str | float, meaning: Callable[[str], str | float]) -> Expression:
    return parse_expression(str(text), meaning, observables=True)


def _is_observable(word: str, theory: Theory) -> bool:
    return bool(set(word) & set("(:")) or any(model.observable(word) for model in theory.models)


def _check_name(name: str, others: Collection[str], theory: Theory) -> None:
    quantity, process, edges = name_parts(name)
    if not _NAME.fullmatch(name) or len(name) > 64 or str(Observable(quantity, process, edges)) != name:
        raise InputError("write a name like ratio, Q5 or Q5(B0->K*ll)[1.1,6], in at most 64 characters")
    taken = find_name(name, others) or name in RESERVED
    with suppress(InputError):
        taken = taken or bool(parse_name(name, theory))
    if taken:
        raise InputError(f"the name {name} has a meaning already; choose another")


def declared(entries: Entries, theory: Theory, signs: Convention, place: PlaceOf) -> dict[str, Observable]:
    """Return the observables of the section by name. This needs no parameters, so measurements can be read with it."""
    known, rules = dict[str, Observable](), list[Rule]()

    def meaning(word: str) -> str:
        if own := find_name(word, entries):
            return own
        if not _is_observable(word, theory):
            return word
        part = parse_name(word, theory).in_convention(signs)
        known[str(part)] = part
        return str(part)

    for name, entry in entries.items():
        with at(place(name)):
            _check_name(name, entries.keys() - {name}, theory)
            read = [
                n
                for key in entry.given("expression", "sm")
                for n in _expression(getattr(entry, key), meaning).names
            ]
            rules.append(ExpressionRule(name, Expression("", 0.0, tuple(read)), place(name)))
    for rule in in_order(rules):
        entry, direct = entries[name := rule.outputs[0]], [known[n] for n in rule.inputs if n in known]
        parts = tuple(dict.fromkeys(inner for part in direct for inner in (*part.parts, part)))
        quantity, process, edges = name_parts(name)
        low, high = entry.range or (FRACTION if quantity == "BR" else POSITIVE if entry.rate else ANY)
        known[name] = OwnObservable(
            quantity,
            process,
            edges,
            range=(-inf if low is None else low, inf if high is None else high),
            is_rate=entry.rate or quantity == "BR",
            parts=parts,
            signs=signs if any(part.flips for part in parts) else None,
        )
    return {name: known[name] for rule in in_order(rules) for name in rule.outputs}


@dataclass(frozen=True)
class DefinitionReader:
    """Turns the entries of the section into rules, once the parameters are known."""

    entries: Entries
    theory: Theory
    parameters: Parameters
    rules: Sequence[Rule]
    """Those of the parameters."""
    standard_model: Mapping[str, float]
    """With any coefficients of the SMEFT."""
    place: PlaceOf
    notices: list[str]

    def definitions(self, functions: Mapping[str, UserFunction], first: Sequence[Rule]) -> Definitions:
        """Return the rules of all, after the `first`, which hold in the SM too. `functions` are the entries'."""
        rules, standard, of_model = list(first), list(first), set[str]()
        for name in self.theory.own:
            with at(place := self.place(name)):
                if other := find_name(name, self.parameters):
                    raise InputError(f"{other} is a parameter; give the observable another name")
                rule = (
                    FunctionRule(name, functions[name], place)
                    if name in functions
                    else self._rule(name, "expression")
                )
                if isinstance(rule, FunctionRule) and not rule.inputs:
                    raise InputError("the function needs parameters; list them under `parameters`")
                refuse_missed_shifts(rule.inputs, self.parameters, self.rules)
                own = self._of_model(rule)
                rules.append(rule)
                standard.append(self._in_standard_model(rule, own, standard))
                of_model.update(own)
        return Definitions(rules, standard, frozenset(of_model))

    def _meaning(self, word: str) -> str | float:
        if word not in self.parameters and word in CONSTANTS:
            return CONSTANTS[word]
        if _is_observable(word, self.theory):
            return str(parse_observable(word, self.theory))
        return known_name(word, [*self.parameters, *self.theory.own], "parameter or observable")

    def _rule(self, name: str, key: str) -> ExpressionRule:
        with at(place := self.place(name, key)):
            return ExpressionRule(name, _expression(getattr(self.entries[name], key), self._meaning), place)

    @cached_property
    def _formulas(self) -> list[Rule]:
        """The expressions for the user's own parameters."""
        known = {*self.theory.defaults, *self.standard_model}
        return [rule for rule in self.rules if rule.outputs and known.isdisjoint(rule.outputs)]

    def _of_model(self, rule: Rule) -> list[str]:
        """The parameters behind a rule of which bfit cannot know the SM's value."""
        read = sources(self._formulas, rule.inputs) - self.theory.defaults.keys() - self.standard_model.keys()
        return [n for n, p in self.parameters.items() if n in read and not (p.nuisance or p.entry.formula)]

    def _in_standard_model(self, rule: Rule, own: list[str], earlier: list[Rule]) -> Rule:
        entry = self.entries[name := rule.outputs[0]]
        if entry.sm is None:
            if own:
                cause = f"it depends on {listed(own)}, whose SM value bfit cannot know"
                raise InputError(f"{cause}; give the observable's as `sm`, as in {{expression: …, sm: 1}}")
            return rule
        stated = self._rule(name, "sm")
        if fitted := [other for other in self._of_model(stated) if self.parameters[other].prior]:
            raise error_at(
                stated.place, f"the SM's value cannot depend on {fitted[0]}, which is fitted and no nuisance"
            )
        if stated.inputs or not may_run() or (own and not self._has_error(rule)):
            return stated
        value, centre = float(apply(stated, {})[name]), self._centre(rule, earlier)
        for constants in self._zeros(own):
            moved = [r for r in self._formulas if sources(self._formulas, rule.inputs).issuperset(r.outputs)]
            held = HeldRule(rule, moved, constants)
            with suppress(InputError):
                found = np.ravel(apply(held, centre)[name])[0]
                agrees = isclose(found, value, rel_tol=SAME, abs_tol=1e-300)
                if not (own or agrees):
                    self.notices.append(
                        f"{stated.place}: this is not used, since the formula gives {found:.4g} in the SM"
                    )
                if not own or agrees:
                    return replace(held, offset=value - found) if own else rule
        if not own:
            return stated
        raise error_at(
            stated.place,
            "a number would leave the SM without the error that this observable has from nuisance parameters, and "
            f"{listed(own)} = 0 does not give it. Write `sm` as an expression of those, or of other observables",
        )

    def _has_error(self, rule: Rule) -> bool:
        """Whether the rule reads another observable, or is moved by a nuisance parameter."""
        if not self.parameters.keys() >= set(rule.inputs):
            return True
        nuisances = {name for name, p in self.parameters.items() if p.nuisance and p.prior}
        values = probe(self.parameters, self.rules, rule.inputs)
        mixed = {n: x[::-1] for n, x in values.items() if nuisances & sources(self._formulas, [n])}
        return not np.array_equal(*(apply(rule, values | own)[rule.outputs[0]] for own in ({}, mixed)))

    def _zeros(self, own: list[str]) -> list[dict[str, float]]:
        """The points that may be the SM: with zero for each fitted one of `own` that allows it, then for fixed ones."""
        priors = {name: self.parameters[name].prior for name in own}
        point = {name: self.parameters[name].central for name in own}
        point |= {name: 0.0 for name, prior in priors.items() if prior and prior.low <= 0 <= prior.high}
        return [point, point | {name: 0.0 for name, prior in priors.items() if not prior}]

    def _centre(self, rule: Rule, earlier: list[Rule]) -> dict[str, Array]:
        """All that a rule reads, in the SM with central nuisance parameters."""
        central: dict[str, Any] = {n: p.central for n, p in self.parameters.items()} | {**self.standard_model}
        values = {name: np.array([value]) for name, value in central.items()}
        observable = self.theory.own[rule.outputs[0]]
        if parts := shipped_parts([observable]):
            ranges = {name: (central[name], central[name]) for name in MASS_LIMITS}
            found = build_predictor(self.theory, parts, central, ranges)(np.empty((1, 0)))
            values |= zip(map(str, parts), found, strict=True)
        for other in Definitions(earlier).behind(observable.parts):
            values |= {name: np.resize(value, 1) for name, value in apply(other, values).items()}
        return values
