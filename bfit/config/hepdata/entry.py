"""The keys of a measurement that is read from HEPData."""

from typing import Annotated

from pydantic import Field

from bfit.config.measurement_entries import Labelled
from bfit.config.schema import Interval, Names, Positive


class HepdataEntry(Labelled):
    hepdata: str
    """A table's file, or a whole record."""
    table: str | None = None
    observables: Annotated[dict[str, str], Field(min_length=1, max_length=500)]
    """Our name for each label of the table that is wanted."""
    bins: list[Interval] | None = None
    bin_variable: str | None = None
    where: dict[str, str | list[str]] = {}
    """The value that a qualifier, or an independent variable other than q², must have."""
    unit: Positive | dict[str, Positive] | None = None
    errors: Names | None = None
    shared_errors: Names = []
    """Those that move all the values together, as a normalisation does."""
    correlation: Annotated[Names, Field(max_length=500)] = []
    correlation_column: str | None = None
    correlated_errors: Names | None = None
    """Those that the matrix stands for. The others are independent."""
