"""The rules by which a config derives parameters from others, and the names that only they give a meaning."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from functools import partial

import numpy as np

from bfit.config.expressions import CONSTANTS, parse_expression
from bfit.config.resolve import Parameters, check_parameter, with_centrals
from bfit.config.theories import TheorySet
from bfit.derived import Derivation, Formula, Rule, apply, sources
from bfit.errors import InputError, at, fold, known_name
from bfit.stats.priors import JointPrior

PROBES = 256
LIKENESS = 0.75
"""A name this much like one of the theory's is taken for a slip."""


def _meaning(word: str, parameters: Parameters) -> str | float:
    if word not in parameters and word in CONSTANTS:
        return CONSTANTS[word]
    return known_name(word, parameters, "parameter")


def formulas(parameters: Parameters) -> list[Rule]:
    rules: list[Rule] = []
    for name, parameter in parameters.items():
        if text := parameter.entry.formula:
            with at(f"{parameter.place}: not a number, so read as an expression"):
                expression = parse_expression(text, partial(_meaning, parameters=parameters))
            rules.append(Formula(name, expression, parameter.place))
    return rules


def with_derived_centrals(
    parameters: Parameters, rules: Sequence[Rule], theory_set: TheorySet | None
) -> Parameters:
    """Refuse a rule that is undefined in the prior, or that would move what is inside the kernels' tables."""
    free = [name for name in sources(rules, (n for r in rules for n in r.inputs)) if parameters[name].prior]
    free.sort()
    prior = JointPrior([prior for name in free if (prior := parameters[name].prior)])
    draws = prior.sample(PROBES, np.random.default_rng(0)) if free else np.empty((1, 0))

    central = {name: parameter.central for name, parameter in parameters.items()}
    values = {name: np.array([value]) for name, value in central.items()}
    for rule in rules:
        varies = not sources(rules, rule.inputs).isdisjoint(free)
        # A ratio may be undefined at the centre alone, as dC10/dC9 is. It then has no central value.
        outputs = rule(values) if varies else apply(rule, values)
        values |= {name: np.resize(value, 1).astype(float) for name, value in outputs.items()}
        central |= {name: float(values[name][0]) for name in outputs}

    derivation = Derivation.of(rules, free, central)
    columns = dict(zip(derivation.names, derivation(draws).T, strict=True))
    for rule in rules if theory_set else ():
        assert theory_set
        for name in rule.outputs:
            with at(rule.place):
                if name in columns and name in theory_set.content.inputs:
                    raise InputError(
                        f"{name} is inside the kernels' tables, so it cannot follow a fitted parameter"
                    )
                for extreme in (np.min, np.max):
                    check_parameter(name, float(extreme(columns.get(name, central[name]))), theory_set)
    return with_centrals(parameters, central)


def check_own_names(
    parameters: Parameters, theory_set: TheorySet, rules: Sequence[Rule], read: Collection[str]
) -> list[str]:
    """Refuse a name that is not the theory's and that nothing reads. Returns a notice for each that is only shown."""
    known = theory_set.parameters
    used, notices = sources(rules, [*known, *read]), []
    inputs = {name for rule in rules for name in rule.inputs}
    for name, parameter in parameters.items():
        if name in used:
            continue
        resembles = get_close_matches(fold(name), map(fold, known), 1, LIKENESS) and not parameter.entry.label
        if not parameter.entry.formula and name not in inputs:
            with at(parameter.place):
                known_name(name, known, "parameter")
        elif parameter.entry.formula and resembles:
            with at(f"{parameter.place}: if it is a name of your own, give it a `label`"):
                known_name(name, known, "parameter")
        elif parameter.entry.formula:
            notices.append(f"{name} is not a parameter of the theory: it is shown, and nothing depends on it")
    return notices
