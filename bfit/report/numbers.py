"""Large tables of numbers as text."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from bfit.arrays import Array, slices

NUMBERS_AT_ONCE = 50_000


def csv_lines(columns: Sequence[Array] | Array, separator: str = ",") -> Iterator[str]:
    """Yield the rows of these columns, some at a time, with the fewest digits that give each number back exactly.

    A JSON encoder writes them nine times as fast as Python does.
    """
    for rows in slices(len(columns[0]), 1 + NUMBERS_AT_ONCE // len(columns)):
        block = np.ascontiguousarray(np.array([column[rows] for column in columns], dtype=float).T) + 0.0
        lines = [orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] for row in block]
        text = b"\n".join([*lines, b""]).decode()
        # JSON has one word for inf, -inf and nan.
        if len(others := block[~np.isfinite(block)]):
            text = text.replace("null", "{}").format(*others.tolist())
        yield text.replace(",", separator)
