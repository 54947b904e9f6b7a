"""A config derives parameters from others by these rules: expressions, a user's function and the SMEFT."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

import numpy as np

from bfit.arrays import Array
from bfit.config.derived import ExpressionRule, Rule, apply, sources
from bfit.config.parameters import Parameters, check_parameter
from bfit.errors import InputError, at, error_at, fold, known_name
from bfit.parsing.document import Place
from bfit.parsing.expressions import CONSTANTS, parse_expression
from bfit.physics.eft import running
from bfit.physics.eft.shift_map import ShiftMap
from bfit.physics.eft.smeft import smeft_map, warsaw_names
from bfit.physics.neglected import NeglectedOperators
from bfit.physics.operators import OPERATORS
from bfit.physics.theory_files import TheorySet
from bfit.runtime.user_function import UserFunction
from bfit.stats.priors import Correlation, JointPrior

PROBES = 256
ALLOWED_POINTS = 4096
END = 5.0
"""In standard deviations."""
LIKENESS = 0.75
"""A name this much like one of the theory's is taken for a slip."""


def _meaning(word: str, parameters: Parameters) -> str | float:
    if word not in parameters and word in CONSTANTS:
        return CONSTANTS[word]
    return known_name(word, parameters, "parameter")


def formulas(parameters: Parameters) -> list[Rule]:
    """Return a rule for each parameter that is an expression."""
    rules: list[Rule] = []
    for name, parameter in parameters.items():
        if text := parameter.entry.formula:
            with at(f"{parameter.place}: not a number, so read as an expression"):
                expression = parse_expression(text, partial(_meaning, parameters=parameters))
            rules.append(ExpressionRule(name, expression, parameter.place))
    return rules


def _at_points(
    parameters: Parameters, rules: Sequence[Rule], names: Collection[str], draw: Callable[[list[str]], Array]
) -> dict[str, Array]:
    """These parameters, where those with a prior that they follow from have the columns of `draw`."""
    needed = sources(rules, names)
    free = [name for name, parameter in parameters.items() if name in needed and parameter.prior]
    draws = draw(free)
    values = {name: np.full(len(draws), parameters[name].central) for name in needed}
    values |= dict(zip(free, draws.T, strict=True))
    for rule in rules:
        if needed.intersection(rule.outputs):
            values |= {name: np.resize(value, len(draws)) for name, value in apply(rule, values).items()}
    return {name: values[name] for name in names}


def joint_prior(
    parameters: Parameters, correlations: Sequence[Correlation], names: Sequence[str]
) -> JointPrior:
    """Return the marginal prior of the parameters in `names`."""
    marginals = [own for correlation in correlations if len((own := correlation.among(names)).names) > 1]
    priors = [prior for name in names if (prior := parameters[name].prior)]
    return JointPrior(priors, [([names.index(name) for name in own.names], own.matrix) for own in marginals])


def probe(parameters: Parameters, rules: Sequence[Rule], names: Collection[str]) -> dict[str, Array]:
    """Return a column for each of `names`, at some draws from the priors without their correlations."""
    rng = np.random.default_rng(0)
    return _at_points(
        parameters, rules, names, lambda free: joint_prior(parameters, (), free).sample(PROBES, rng)
    )


def centrals(parameters: Parameters, rules: Sequence[Rule], names: Collection[str]) -> dict[str, float]:
    """Return the central value of each of `names`, any of which the rules may give."""
    found = _at_points(
        parameters, rules, names, lambda free: np.array([[parameters[n].central for n in free]])
    )
    return {name: float(value[0]) for name, value in found.items()}


def allowed_points(
    parameters: Parameters, correlations: Sequence[Correlation], rules: Sequence[Rule], names: Collection[str]
) -> dict[str, Array]:
    """Return a column for each of `names`, at points that the prior allows, many on its edges.

    A prior without a range ends at 5σ.
    """

    def draw(free: list[str]) -> Array:
        prior, rng = joint_prior(parameters, correlations, free), np.random.default_rng(0)
        # From the bulk of the prior to its corners.
        spread = np.geomspace(1, 100 * END, ALLOWED_POINTS)[:, None]
        u = (spread * rng.standard_normal((ALLOWED_POINTS, len(free)))).clip(-END, END)
        for columns, _ in prior.roots:
            u[:, columns] *= np.minimum(1, END / np.linalg.norm(u[:, columns], axis=1, keepdims=True))
        return prior.from_normal(u)

    return _at_points(parameters, rules, names, draw)


def with_derived_centrals(
    parameters: Parameters, rules: Sequence[Rule], theory_set: TheorySet | None
) -> Parameters:
    """Return the parameters with central values for the derived ones.

    It refuses a rule that is undefined in the prior, or that would move what is inside the kernels' tables.
    """
    probed = probe(parameters, rules, [name for rule in rules for name in rule.outputs])
    values = {name: np.array([parameter.central]) for name, parameter in parameters.items()}
    for rule in rules:
        try:
            found = apply(rule, values)
        except InputError:
            # A ratio may be undefined at the centre alone, as dC10/dC9 is.
            found = {name: np.median(probed[name]) for name in rule.outputs}
        values |= {name: np.resize(value, 1) for name, value in found.items()}
        for name in rule.outputs if theory_set else ():
            assert theory_set
            with at(rule.place):
                if name in theory_set.content.inputs and np.ptp(probed[name]):
                    raise InputError(
                        f"{name} is inside the kernels' tables, so it cannot follow a fitted parameter"
                    )
                for extreme in (probed[name].min(), probed[name].max()):
                    check_parameter(name, float(extreme), theory_set)
    return parameters | {name: replace(parameters[name], central=float(values[name][0])) for name in probed}


def refuse_missed_shifts(columns: Sequence[str], parameters: Parameters, rules: Sequence[Rule]) -> None:
    """Refuse a function whose `columns` have a coefficient such as C10, but none of the shifts that the config adds."""
    read, derived = sources(rules, columns), {name for rule in rules for name in rule.outputs}
    for column in OPERATORS.keys() & columns:
        spellings = (f"d{column}{end}" for end in ("", "_mu", "_e", "_tau"))
        shifts = [name for name in spellings if name in parameters]
        moved = [
            name for name in shifts if name in derived or parameters[name].prior or parameters[name].central
        ]
        if moved and read.isdisjoint(shifts):
            raise InputError(f"{column} lacks the shift {moved[0]}; name that too, and add the two")


def check_own_names(
    parameters: Parameters, theory_set: TheorySet, rules: Sequence[Rule], read: Collection[str]
) -> list[str]:
    """Refuse a name that is not the theory's and that nothing reads. Return a notice for each that is only shown."""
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


@dataclass(frozen=True)
class CoefficientMap:
    """The rule that gives Wilson coefficients by the user's function."""

    function: UserFunction
    parts: dict[str, tuple[str, bool]]
    """For each coefficient, the function's key, and whether it is that value's imaginary part."""
    place: Place

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that the function gets."""
        return self.function.columns

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the names of the coefficients that it sets."""
        return tuple(self.parts)

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        results = self.function.by_name(np.column_stack([values[name] for name in self.inputs]))
        complex_keys = {key for key, imaginary in self.parts.values() if imaginary}
        if results.keys() != {key for key, _ in self.parts.values()} or any(
            np.iscomplexobj(value) and key not in complex_keys for key, value in results.items()
        ):
            cause = "must return the same keys each time, each either always complex or never"
            raise error_at(self.place, f"{self.function} {cause}")
        return {
            name: results[key].imag if imaginary else results[key].real
            for name, (key, imaginary) in self.parts.items()
        }


def default_inputs(
    parameters: Parameters, formulas: Sequence[Rule], coefficients: Mapping[str, float]
) -> list[str]:
    """Return all that the config lists, but for what is computed from coefficients that the function may give."""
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
    """Return the rule of a user's function. A call on draws from the prior shows which coefficients it gives."""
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


def matching(
    scale: float,
    parameters: Parameters,
    correlations: Sequence[Correlation],
    rules: Sequence[Rule],
    theory_set: TheorySet,
    place: Place,
) -> tuple[ShiftMap, NeglectedOperators]:
    """Return the rule from the Warsaw coefficients at `scale` to the theory's, and the operators that it neglects."""
    warsaw, read = warsaw_names(), {name for rule in rules for name in rule.inputs}
    names = [name for name in parameters if name in warsaw and name not in theory_set.parameters]
    for name in sorted(parameters.keys() - warsaw - theory_set.parameters.keys()):
        # Any other name is the user's own, but one that is shaped like these is a slip.
        if re.search(r"_\d\d(\d\d)?(_im)?$", name) and name not in read:
            with at(parameters[name].place):
                raise InputError(
                    f"write {running.known_coefficient(name, sorted(warsaw), 'Warsaw')}, in this case"
                )
    allowed = allowed_points(parameters, correlations, rules, names)
    constants = tuple(centrals(parameters, rules, running.CONSTANTS).items())
    return smeft_map(scale, allowed, theory_set.parameters, constants, place)
