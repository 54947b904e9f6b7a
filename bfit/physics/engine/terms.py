"""Families and models write what the kernels read as these symbolic sums of products.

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
class PoolRow:
    """A row stands for a real number for each point, which the kernels keep in their pool."""

    source: Any
    """A parameter's name, a `RealTerm`, or a `Call` and the index of its output."""
    parameters: frozenset[str]
    per_node: bool = False


class RealTerm:
    """A sum of factors times no row, one row or two. A factor is a number, or an array over the nodes."""

    def __init__(self, summands: Mapping[tuple[PoolRow, ...], Number]) -> None:
        self.summands = {
            rows: factor
            for rows, factor in summands.items()
            if (factor.any() if isinstance(factor, np.ndarray) else factor)
        }

    @cached_property
    def per_node(self) -> bool:
        """Return whether it depends on q²."""
        return any(
            isinstance(factor, np.ndarray) or any(row.per_node for row in rows)
            for rows, factor in self.summands.items()
        )

    @property
    def parameters(self) -> frozenset[str]:
        """Return the free parameters on which it depends."""
        return frozenset[str]().union(*(row.parameters for rows in self.summands for row in rows))

    def parameters_at(self, nodes: Array) -> set[str]:
        """Return the free parameters on which it depends at the nodes that the mask `nodes` picks."""
        found = set[str]()
        for rows, factor in self.summands.items():
            if (where := nodes & (factor != 0)).any():
                for row in rows:
                    found |= row.source.parameters_at(where) if row.per_node else row.parameters
        return found

    @cached_property
    def row(self) -> PoolRow:
        """Return the row that holds its value."""
        return PoolRow(self, self.parameters, self.per_node)

    def __add__(self, other: "RealTerm") -> "RealTerm":
        total = dict(self.summands)
        for rows, factor in other.summands.items():
            total[rows] = total[rows] + factor if rows in total else factor
        return RealTerm(total)

    def scaled(self, factor: Number) -> "RealTerm":
        """Return it times `factor`, a number or an array over the nodes."""
        if not isinstance(factor, np.ndarray) and factor == 1:
            return self
        return RealTerm({rows: factor * own for rows, own in self.summands.items()})

    def as_multiple(self) -> tuple[Number, PoolRow]:
        """Return a factor and a row whose product it is."""
        if len(self.summands) == 1:
            ((rows, factor),) = self.summands.items()
            if len(rows) == 1:
                return factor, rows[0]
        return 1.0, self.row

    def __mul__(self, other: "RealTerm") -> "RealTerm":
        for a, b in ((self, other), (other, self)):
            if a.summands.keys() == {()}:
                return b.scaled(a.summands[()])
        (x, first), (y, second) = self.as_multiple(), other.as_multiple()
        return RealTerm({(first, second): x * y})


class Term:
    """A term is a symbolic complex number, made of a real sum for each of `PARTS`."""

    __array_ufunc__ = None  # so that array × term is a term

    def __init__(self, parts: Mapping[int, RealTerm]) -> None:
        self.parts = {index: real for index, real in parts.items() if real.summands}

    @classmethod
    def of(cls, value: "Term | Number") -> "Term":
        """Return `value`, which is a term, a number or an array over the nodes, as a term."""
        if isinstance(value, Term):
            return value
        if not isinstance(value, np.ndarray) or value.ndim == 0:
            value = complex(value)
        elif not np.iscomplexobj(value):
            return cls({0: RealTerm({(): value})})
        return cls({0: RealTerm({(): value.real}), 1: RealTerm({(): value.imag})})

    @classmethod
    def of_row(cls, row: PoolRow, part: str = "re") -> "Term":
        """Return the term that has `row` as its only `part`."""
        return cls({PARTS.index(part): RealTerm({(row,): 1.0})})

    @property
    def parameters(self) -> frozenset[str]:
        """Return the free parameters on which it depends."""
        return frozenset[str]().union(*(real.parameters for real in self.parts.values()))

    def parameters_at(self, nodes: Array) -> set[str]:
        """Return the free parameters on which it depends at the nodes that the mask `nodes` picks."""
        return set[str]().union(*(real.parameters_at(nodes) for real in self.parts.values()))

    @property
    def real(self) -> "Term":
        """Return its real part."""
        return Term({index: real for index, real in self.parts.items() if not index & 1})

    def conjugate(self) -> "Term":
        """Return its complex conjugate."""
        return Term({index: real.scaled(-1.0) if index & 1 else real for index, real in self.parts.items()})

    def for_b_quark(self) -> "Term":
        """Return its value in the decay of the b quark, as a term that CP conjugation leaves alone."""
        return sum((Term({index & 1: real}) for index, real in self.parts.items()), Term({}))

    def __bool__(self) -> bool:
        """False if it is zero whatever the free parameters are."""
        return bool(self.parts)

    def __add__(self, other: "Term | Number") -> "Term":
        parts = dict(self.parts)
        for index, real in Term.of(other).parts.items():
            parts[index] = parts[index] + real if index in parts else real
        return Term(parts)

    def __mul__(self, other: "Term | Number") -> "Term":
        parts: dict[int, RealTerm] = {}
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


WEAK_I = Term({PARTS.index("odd_im"): RealTerm({(): 1.0})})
"""The imaginary unit of a weak phase, which CP conjugates. That of a strong phase is 1j."""

Fields = Mapping[str, Any]
"""A kernel's input: terms or numbers, in dicts nested like its structs."""


def flattened(fields: Fields, prefix: str = "") -> Iterable[tuple[str, Term]]:
    """Yield each term of the nested `fields` with its dotted path, which starts with `prefix`."""
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, Term.of(value)


def rephased(fields: Fields, phase: Term) -> dict[str, Any]:
    """Return the nested `fields`, each times `phase`."""
    return {name: rephased(x, phase) if isinstance(x, Mapping) else phase * x for name, x in fields.items()}


@dataclass(eq=False)
class Call:
    """A call of a kernel that is a function, made once for all nodes."""

    kernel: str
    fields: Fields
    table: Any = None
    """The ChebyshevTable of a series."""

    def rows(self, count: int) -> list[PoolRow]:
        """Return the rows of its first `count` outputs."""
        parameters = frozenset[str]().union(*(term.parameters for _, term in flattened(self.fields)))
        return [PoolRow((self, index), parameters) for index in range(count)]
