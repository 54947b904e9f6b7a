"""Correlations between Gaussian priors, from a theory or from a config."""

from collections.abc import Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from bfit.config.matrices import CorrelationMatrix
from bfit.config.parameters import ParameterEntry
from bfit.config.schema import Section
from bfit.errors import InputError, known_name
from bfit.stats.priors import Correlation


class CorrelationEntry(Section):
    parameters: Annotated[list[str], Field(min_length=2, max_length=200)]
    matrix: CorrelationMatrix
    source: str | None = None

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if len(self.matrix) != len(self.parameters):
            raise InputError(
                f"there are {len(self.parameters)} parameters, but the matrix has {len(self.matrix)} rows"
            )
        return self

    def names(self, entries: Mapping[str, ParameterEntry]) -> list[str]:
        names = [known_name(name, entries, "parameter") for name in self.parameters]
        if len(set(names)) < len(names):
            raise InputError("each of these parameters must be listed once")
        return names

    def among(self, entries: Mapping[str, ParameterEntry]) -> Correlation:
        """Of those members that can be correlated: the untruncated Gaussians."""
        names = self.names(entries)
        kept = [k for k, n in enumerate(names) if (e := entries[n]).gaussian and not e.range and e.correlated]
        return Correlation(tuple(names[k] for k in kept), np.array(self.matrix)[np.ix_(kept, kept)])
