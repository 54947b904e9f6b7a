"""Dataclasses whose fields are arrays with a row for each point."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bfit.arrays import Array


@dataclass(frozen=True)
class RowWise:
    """The base of such a dataclass, which selects and joins the rows of all its fields at once."""

    def take(self, rows: Array | slice) -> Self:
        """Return these rows."""
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all parts, in their order."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
