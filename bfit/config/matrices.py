"""Symmetric matrices as users write them: whole, as a lower triangle, or as the one correlation of a pair."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from bfit.config.schema import Real
from bfit.errors import InputError
from bfit.stats.measurements import MultivariateGaussian

Rows = list[list[float]]


def _filled(rows: Rows) -> Rows:
    n, lengths = len(rows), [len(row) for row in rows]
    if n == 0 or lengths not in ([n] * n, list(range(1, n + 1))):
        expected = [n] * n if lengths[:1] == [n] else list(range(1, n + 1))
        odd = next((i for i in range(n) if lengths[i] != expected[i]), None)
        cause = (
            "it is empty"
            if odd is None
            else "this is an upper triangle"
            if lengths == list(range(n, 0, -1))
            else f"row {odd + 1} of {n} has {lengths[odd]} numbers"
        )
        raise InputError(f"the matrix must be square, or a lower triangle with its diagonal; {cause}")
    return [row + [rows[j][i] for j in range(len(row), n)] for i, row in enumerate(rows)]


def _of_a_pair(data: Any) -> Any:
    return [[1], [data, 1]] if isinstance(data, str | float | int) else data


def _correlations(rows: Rows) -> Rows:
    if not np.allclose(np.diag(rows), 1):
        advice = "; divide percentages by 100" if np.allclose(np.diag(rows), 100) else ""
        raise InputError(f"the diagonal of a correlation matrix must be 1{advice}")
    MultivariateGaussian(np.zeros(len(rows)), np.array(rows))
    return rows


Matrix = Annotated[list[list[Real]], AfterValidator(_filled)]
CorrelationMatrix = Annotated[Matrix, BeforeValidator(_of_a_pair), AfterValidator(_correlations)]
