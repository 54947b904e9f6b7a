"""The sections that say what to make of the sample."""

from typing import Annotated, Any

from pydantic import Field

from bfit.config.schema import AsList, Names, Section, Whole

MAX_PREDICTIONS = 1000


class DensitySection(Section):
    per_mode: bool = False
    histogram: Annotated[Whole, Field(ge=5, le=500)] | None = None


class MarginalsSection(DensitySection):
    parameters: Annotated[Names, Field(min_length=1, max_length=12)] | None = None
    panels: Names = []
    """Further parameters to draw beside their priors, or `all`."""
    crop: Annotated[Whole, Field(ge=0)] = 0


class PredictSection(DensitySection):
    observables: Annotated[list[str | None], AsList, Field(max_length=MAX_PREDICTIONS)]
    samples: Annotated[Whole, Field(ge=1000, le=10**8)] = 100_000

    @classmethod
    def expand(cls, data: Any) -> Any:
        return data if isinstance(data, dict) else {"observables": data}


class GofSection(Section):
    thesis: bool = False
    """Whether to add the statistics of the thesis' section 7.3."""
