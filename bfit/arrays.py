"""Names for the array types in signatures, and the cutting and joining of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from operator import is_
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Integers = NDArray[np.integer[Any]]
Number = Any
"""A real or complex scalar, or an array of them that broadcasts with the other arguments."""


def slices(n: int, size: int) -> list[slice]:
    """Return the slices that cut `n` rows into blocks of this size."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def c_ordered(value: Any) -> Any:
    """Return a value with every array in it in C order, as a file gives it back. Sums round by the order."""
    if isinstance(value, np.ndarray):
        return np.asarray(value, order="C")
    if isinstance(value, list | tuple):
        items = [c_ordered(item) for item in value]
        return value if all(map(is_, items, value)) else type(value)(items)
    if is_dataclass(value) and not isinstance(value, type):
        old = {field.name: getattr(value, field.name) for field in fields(value)}
        changes = {name: new for name, item in old.items() if (new := c_ordered(item)) is not item}
        return replace(value, **changes) if changes else value
    return value


@dataclass(frozen=True)
class RowWise:
    """The base of a dataclass whose fields have a row for each point. It selects and joins those of all at once."""

    def take(self, rows: Array | slice) -> Self:
        """Return these rows."""
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all parts, in their order."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
