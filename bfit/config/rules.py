"""The rules by which a config derives parameters from others, and the names that only they give a meaning."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from functools import partial

import numpy as np

from bfit.arrays import Array
from bfit.config.expressions import CONSTANTS, parse_expression
from bfit.config.resolve import Parameters, check_parameter, with_centrals
from bfit.config.theories import TheorySet
from bfit.derived import Formula, Rule, apply, sources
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


def probe(parameters: Parameters, rules: Sequence[Rule], names: Collection[str]) -> dict[str, Array]:
    """These parameters at some draws from the priors, each on its own."""
    needed = sources(rules, names)
    priors = {name: p.prior for name, p in parameters.items() if name in needed and p.prior}
    draws = JointPrior(list(priors.values())).sample(PROBES, np.random.default_rng(0))
    values = {name: np.full(PROBES, parameters[name].central) for name in needed}
    values |= dict(zip(priors, draws.T, strict=True))
    for rule in rules:
        if needed.intersection(rule.outputs):
            values |= {name: np.resize(value, PROBES) for name, value in apply(rule, values).items()}
    return {name: values[name] for name in names}


def extents(
    parameters: Parameters, rules: Sequence[Rule], names: Collection[str]
) -> dict[str, tuple[float, float]]:
    """The lowest and the highest value of each. A prior without a range is taken to end at 5σ."""
    found = {name: (float(x.min()), float(x.max())) for name, x in probe(parameters, rules, names).items()}
    for name in names:
        if prior := parameters[name].prior:
            edges = [prior.low, prior.high]
            low, high = np.where(np.isfinite(edges), edges, prior.from_normal(np.array([-5.0, 5.0]))).tolist()
            found[name] = low, high
    return found


def with_derived_centrals(
    parameters: Parameters, rules: Sequence[Rule], theory_set: TheorySet | None
) -> Parameters:
    """Refuse a rule that is undefined in the prior, or that would move what is inside the kernels' tables."""
    probed = probe(parameters, rules, [name for rule in rules for name in rule.outputs])
    values = {name: np.array([parameter.central]) for name, parameter in parameters.items()}
    for rule in rules:
        try:
            centrals = apply(rule, values)
        except InputError:
            # A ratio may be undefined at the centre alone, as dC10/dC9 is.
            centrals = {name: np.median(probed[name]) for name in rule.outputs}
        values |= {name: np.resize(value, 1) for name, value in centrals.items()}
        for name in rule.outputs if theory_set else ():
            assert theory_set
            with at(rule.place):
                if name in theory_set.content.inputs and np.ptp(probed[name]):
                    raise InputError(
                        f"{name} is inside the kernels' tables, so it cannot follow a fitted parameter"
                    )
                for extreme in (probed[name].min(), probed[name].max()):
                    check_parameter(name, float(extreme), theory_set)
    return with_centrals(parameters, {name: float(values[name][0]) for name in probed})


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
