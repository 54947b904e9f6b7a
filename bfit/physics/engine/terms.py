"""Symbolic sums of products, in which families and models write what the kernels read.

A `Term` stands for one complex number for each point and each q² node of a decay. It can be added to and multiplied
by numbers, arrays over the nodes and other terms. Fixed parameters are plain numbers, so they cost nothing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bfit.arrays import Array, Number

PARTS = ("re", "im", "odd_re", "odd_im")
"""The odd parts change sign under CP conjugation. In an index, bit 0 stands for i and bit 1 for that sign."""


@dataclass(eq=False)
class Row:
    """A real number for each point, which the kernels keep in their pool."""

    source: Any
    """A parameter's name, a `Real`, or a `Call` and the index of its output."""
    parameters: frozenset[str]
    per_node: bool = False


class Real:
    """A sum of factors times no row, one row or two. A factor is a number, or an array over the nodes."""

    def __init__(self, summands: Mapping[tuple[Row, ...], Number]) -> None:
        self.summands = {
            rows: factor
            for rows, factor in summands.items()
            if (factor.any() if isinstance(factor, np.ndarray) else factor)
        }

    @cached_property
    def per_node(self) -> bool:
        return any(
            isinstance(factor, np.ndarray) or any(row.per_node for row in rows)
            for rows, factor in self.summands.items()
        )

    @property
    def parameters(self) -> frozenset[str]:
        return frozenset[str]().union(*(row.parameters for rows in self.summands for row in rows))

    def parameters_at(self, nodes: Array) -> set[str]:
        found = set[str]()
        for rows, factor in self.summands.items():
            if (where := nodes & (factor != 0)).any():
                for row in rows:
                    found |= row.source.parameters_at(where) if row.per_node else row.parameters
        return found

    @cached_property
    def row(self) -> Row:
        return Row(self, self.parameters, self.per_node)

    def __add__(self, other: "Real") -> "Real":
        total = dict(self.summands)
        for rows, factor in other.summands.items():
            total[rows] = total[rows] + factor if rows in total else factor
        return Real(total)

    def scaled(self, factor: Number) -> "Real":
        if not isinstance(factor, np.ndarray) and factor == 1:
            return self
        return Real({rows: factor * own for rows, own in self.summands.items()})

    def as_multiple(self) -> tuple[Number, Row]:
        if len(self.summands) == 1:
            ((rows, factor),) = self.summands.items()
            if len(rows) == 1:
                return factor, rows[0]
        return 1.0, self.row

    def __mul__(self, other: "Real") -> "Real":
        for a, b in ((self, other), (other, self)):
            if a.summands.keys() == {()}:
                return b.scaled(a.summands[()])
        (x, first), (y, second) = self.as_multiple(), other.as_multiple()
        return Real({(first, second): x * y})


class Term:
    __array_ufunc__ = None  # so that array × term is a term

    def __init__(self, parts: Mapping[int, Real]) -> None:
        self.parts = {index: real for index, real in parts.items() if real.summands}

    @classmethod
    def of(cls, value: "Term | Number") -> "Term":
        if isinstance(value, Term):
            return value
        if not isinstance(value, np.ndarray) or value.ndim == 0:
            value = complex(value)
        elif not np.iscomplexobj(value):
            return cls({0: Real({(): value})})
        return cls({0: Real({(): value.real}), 1: Real({(): value.imag})})

    @classmethod
    def of_row(cls, row: Row, part: str = "re") -> "Term":
        return cls({PARTS.index(part): Real({(row,): 1.0})})

    @property
    def parameters(self) -> frozenset[str]:
        """The free parameters on which it depends."""
        return frozenset[str]().union(*(real.parameters for real in self.parts.values()))

    def parameters_at(self, nodes: Array) -> set[str]:
        """Those on which it depends at the nodes that a mask picks."""
        return set[str]().union(*(real.parameters_at(nodes) for real in self.parts.values()))

    @property
    def real(self) -> "Term":
        return Term({index: real for index, real in self.parts.items() if not index & 1})

    def conjugate(self) -> "Term":
        return Term({index: real.scaled(-1.0) if index & 1 else real for index, real in self.parts.items()})

    def __bool__(self) -> bool:
        """False if it is zero whatever the free parameters are."""
        return bool(self.parts)

    def __add__(self, other: "Term | Number") -> "Term":
        parts = dict(self.parts)
        for index, real in Term.of(other).parts.items():
            parts[index] = parts[index] + real if index in parts else real
        return Term(parts)

    def __mul__(self, other: "Term | Number") -> "Term":
        parts: dict[int, Real] = {}
        for j, b in Term.of(other).parts.items():
            for i, a in self.parts.items():
                product = (a * b).scaled(-1.0 if i & j & 1 else 1.0)
                parts[i ^ j] = parts[i ^ j] + product if i ^ j in parts else product
        return Term(parts)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Term":
        return self * -1.0

    def __sub__(self, other: "Term | Number") -> "Term":
        return self + -other

    def __rsub__(self, other: Number) -> "Term":
        return -self + other

    def __truediv__(self, number: Number) -> "Term":
        return self * (1 / number)


WEAK_I = Term({PARTS.index("odd_im"): Real({(): 1.0})})
"""The imaginary unit of a weak phase, which CP conjugates. That of a strong phase is 1j."""

Fields = Mapping[str, Any]
"""A kernel's input: terms or numbers, in dicts nested like its structs."""


def flattened(fields: Fields, prefix: str = "") -> Iterable[tuple[str, Term]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, Term.of(value)


@dataclass(eq=False)
class Call:
    """A kernel that is a function, called once for all nodes."""

    kernel: str
    fields: Fields
    table: Any = None
    """The chebyshev.Table of a series."""

    def rows(self, count: int) -> list[Row]:
        parameters = frozenset[str]().union(*(term.parameters for _, term in flattened(self.fields)))
        return [Row((self, index), parameters) for index in range(count)]
