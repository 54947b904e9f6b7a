"""Correlations between Gaussian priors, from a theory or from a config."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from bfit.config.parameters import ParameterEntry
from bfit.config.schema import Real, Section
from bfit.errors import InputError, known_name
from bfit.stats.measurements import MultivariateGaussian
from bfit.stats.priors import Correlation


class CorrelationEntry(Section):
    parameters: Annotated[list[str], Field(min_length=2, max_length=200)]
    matrix: list[list[Real]]
    source: str | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(rho := data.get("matrix"), str):
            data["matrix"] = [[1], [rho, 1]]
        return data

    @model_validator(mode="after")
    def _valid(self) -> Self:
        n = len(self.parameters)
        if [len(row) for row in self.matrix] not in ([n] * n, list(range(1, n + 1))):
            raise InputError(f"the matrix must have {n} rows of {n} numbers, or be their lower triangle")
        if not np.allclose(np.diag(self.full), 1):
            raise InputError("the diagonal of a correlation matrix must be 1")
        MultivariateGaussian(np.zeros(n), self.full)
        return self

    @property
    def full(self) -> np.ndarray:
        n = len(self.matrix)
        return np.array(
            [
                [row[j] if j < len(row) else self.matrix[j][i] for j in range(n)]
                for i, row in enumerate(self.matrix)
            ]
        )

    def names(self, entries: Mapping[str, ParameterEntry]) -> list[str]:
        names = [known_name(name, entries, "parameter") for name in self.parameters]
        if len(set(names)) < len(names):
            raise InputError("each of these parameters must be listed once")
        return names

    def among(self, entries: Mapping[str, ParameterEntry]) -> Correlation:
        """Of those members that can be correlated: the untruncated Gaussians."""
        names = self.names(entries)
        kept = [k for k, n in enumerate(names) if (e := entries[n]).gaussian and not e.range and e.correlated]
        return Correlation(tuple(names[k] for k in kept), self.full[np.ix_(kept, kept)])
