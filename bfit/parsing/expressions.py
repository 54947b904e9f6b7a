"""Arithmetic in the names of parameters. It is parsed into a tree of NumPy functions, and never run as code."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfit.arrays import Number
from bfit.errors import InputError, find_name, known_name

MAX_LENGTH = 1000
MAX_DEPTH = 100

_AS_IN_NUMPY = "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot", "sign"
_INVERTED = "sin", "cos", "tan", "tan2"
FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY},
    **{prefix + name: getattr(np, f"arc{name}") for prefix in ("a", "arc") for name in _INVERTED},
    "ln": np.log,
    "abs": np.absolute,
    "min": np.minimum,
    "max": np.maximum,
}
CONSTANTS = {"pi": np.pi, "π": np.pi}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "^": "**", "²": "**2", "³": "**3"})
_WORD = re.compile(r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|[^\W\d][\w'′]*")
_WORD_OR_OBSERVABLE = re.compile(
    r"""(?i:flavio)\s*:\s*(?:<[^<>]+>|\w+)(?:\*?\((?:[^()]|\([^()]*\))*\))?(?:\s*\[[^]]*\])?
    | (?P<quantity>[^\W\d][\w'′]*) (?: \*?\s*\([^()]*(?:->|→)[^()]*\) | (?P<call>\(\w+\)) ) (?:\s*\[[^]]*\])?
    | """
    + _WORD.pattern,
    re.VERBOSE,
)
_GRAMMAR = "use numbers, names, + - * / **, brackets and functions such as sqrt"

Tree = float | str | tuple[Any, ...]
"""A number, a parameter's name, or a function followed by its arguments."""


@dataclass(frozen=True)
class Expression:
    """A parsed formula. Called with a mapping that has numbers or arrays for its `names`, it returns its value."""

    text: str
    tree: Tree
    names: tuple[str, ...]

    def __call__(self, values: Mapping[str, Number]) -> Number:
        with np.errstate(all="ignore"):
            return _value(self.tree, values)


def _value(tree: Tree, values: Mapping[str, Number]) -> Number:
    if isinstance(tree, tuple):
        return tree[0](*(_value(argument, values) for argument in tree[1:]))
    return values[tree] if isinstance(tree, str) else tree


def parse_expression(
    text: str, meaning: Callable[[str], str | float], observables: bool = False
) -> Expression:
    """Return the expression in a text, or refuse it.

    `meaning` turns a word into the proper name of a parameter or the value of a constant, or refuses it.
    With `observables`, a name such as RK*(B0->K*ll)[1.1,6] is one word.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has at most {MAX_LENGTH} characters; use `coefficients:` for more")
    words: dict[str, str] = {}
    numbers: dict[str, float] = {}
    names: dict[str, None] = {}

    def hide(match: re.Match[str]) -> str:
        # Python would reserve `lambda`, and stumble over a prime or a leading zero.
        if observables and match["call"] and find_name(match["quantity"], FUNCTIONS):
            return _WORD.sub(hide_word, match[0])
        return hide_word(match)

    def hide_word(match: re.Match[str]) -> str:
        words[key := f"_{len(words)}"] = match[0]
        if match["number"]:
            numbers[key] = float(match[0])
        return f" {key} "

    def tree(node: ast.AST, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            raise InputError(f"an expression has at most {MAX_DEPTH} levels or terms")
        match node:
            case ast.Name(key):
                leaf = numbers[key] if key in numbers else meaning(words[key])
                if isinstance(leaf, str):
                    names[leaf] = None
                return leaf
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)], tree(operand, depth + 1)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)], tree(left, depth + 1), tree(right, depth + 1)
            case ast.Call(ast.Name(key), arguments, []) if key not in numbers:
                function = FUNCTIONS[known_name(words[key], FUNCTIONS, "function")]
                if len(arguments) != function.nin:
                    raise InputError(f"{words[key]} takes {function.nin} argument(s)")
                return function, *(tree(argument, depth + 1) for argument in arguments)
        raise InputError(f"cannot read '{text[:80]}': {_GRAMMAR}")

    source = (
        (_WORD_OR_OBSERVABLE if observables else _WORD)
        .sub(hide, " ".join(text.translate(_TYPOGRAPHY).split()))
        .strip()
    )
    try:
        if not re.fullmatch(r"[_\d +\-*/(),]*", source):
            raise SyntaxError
        parsed = ast.parse(source, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(f"cannot read '{text[:80]}': {_GRAMMAR}, and write every *") from None
    return Expression(text, tree(parsed, 0), tuple(names))
