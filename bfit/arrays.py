"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Integers = NDArray[np.integer[Any]]
Number = Any
"""A real or complex scalar, or an array of them that broadcasts with the other arguments."""
