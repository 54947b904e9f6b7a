"""Large tables of numbers as text."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic_core import to_json

from bfit.arrays import Array, slices

NUMBERS_AT_ONCE = 50_000


def csv_lines(columns: Sequence[Array] | Array, separator: str = ",") -> Iterator[str]:
    """Yield the rows of these columns, some at a time, with the fewest digits that give each number back exactly.

    A JSON encoder writes them seven times as fast as Python does.
    """
    for rows in slices(len(columns[0]), 1 + NUMBERS_AT_ONCE // len(columns)):
        block = np.array([column[rows] for column in columns], dtype=float).T + 0.0
        text = to_json(block.tolist())[2:-2].decode().replace("],[", "\n")
        if not np.isfinite(block).all():
            text = text.replace("Infinity", "inf").replace("NaN", "nan")
        yield (text if separator == "," else text.replace(",", separator)) + "\n"
