"""Names for the array types in signatures, and the cutting of arrays into blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Integers = NDArray[np.integer[Any]]
Number = Any
"""A real or complex scalar, or an array of them that broadcasts with the other arguments."""


def slices(n: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
