"""The schema of a config."""

from contextlib import suppress
from dataclasses import fields
from math import inf
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model, model_validator

from bfit.config.figures import FigureEntries, TablesSection
from bfit.errors import InputError, find_name, fold
from bfit.measurements.entries import SignConvention
from bfit.measurements.filters import Selection
from bfit.parsing.document import Entries, PythonCallable
from bfit.parsing.priors import ParameterEntry
from bfit.parsing.schema import (
    AsList,
    Folded,
    Interval,
    Names,
    Positive,
    Real,
    Section,
    TextOrCallable,
    Whole,
    WithoutNulls,
    proper_keys,
    read_number,
)
from bfit.physics.eft.smeft import SmeftSection
from bfit.reference_priors.section import ReferenceSection
from bfit.sampling.settings import THESIS_RECIPE, ClusterSettings, McmcSettings, PmcSettings, PrerunSettings
from bfit.stages import STAGES

MAX_PREDICTIONS = 1000
MAX_OWN = 200
MEASURED = "measured"


def _pairs(data: Any) -> Any:
    if isinstance(data, list) and len(data) == 2 and not any(isinstance(own, list) for own in data):
        return [data]
    if not isinstance(data, list) or any(not isinstance(own, list) or len(own) != 2 for own in data):
        raise InputError("expected a list of pairs, as in [[a, b], [a, c]]")
    return data


Pairs = BeforeValidator(_pairs)


class DensitySection(Section):
    """The sections that estimate densities share these keys."""

    per_mode: bool = False
    histogram: Annotated[Whole, Field(ge=5, le=500)] | None = None


class MarginalsSection(DensitySection):
    """The section `marginals`."""

    parameters: Annotated[Names, Field(min_length=1, max_length=12)] | None = None
    panels: Names = []
    """Further parameters to draw beside their priors, or `all`."""
    crop: Annotated[Whole, Field(ge=0)] = 0


class PredictSection(DensitySection):
    """The section `predict`."""

    observables: Annotated[list[str | None], AsList, Field(max_length=MAX_PREDICTIONS)] = []
    """`measured` among them stands for all that the config measures."""
    planes: Annotated[list[tuple[str, str]], Pairs, Field(max_length=20)] = []
    samples: Annotated[Whole, Field(ge=1000, le=10**8)] = 100_000

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return the section as a mapping, where it was written as just the observables."""
        return data if isinstance(data, dict) else {"observables": data}


class GofSection(Section):
    """The section `gof`."""

    thesis: bool = False
    """Whether to add the statistics of the thesis' section 7.3."""


Toys = Annotated[Whole, Field(ge=100, le=10**6)]


class ProfileSection(Section):
    """The section `profile`."""

    parameters: Annotated[Names, Field(max_length=40)] | None = None
    planes: Annotated[list[tuple[str, str]], Pairs, Field(max_length=20)] = []
    grid: Annotated[Whole, Field(ge=5, le=201)] = 21
    toys: Toys | None = None


class InfluenceSection(Section):
    """The section `influence`."""

    tension: Annotated[list[tuple[Selection, Selection]], Pairs, Field(max_length=20)] = []
    toys: Toys = 2000


MAX_PARAMETERS = 2000


def _setting(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        return float(value)
    return None if fold(value) == "none" else fold(value)


def _settings(kind: type) -> BeforeValidator:
    def read(data: Any) -> Any:
        data = proper_keys(data, [field.name for field in fields(kind)])
        return {key: _setting(value) for key, value in data.items()} if isinstance(data, dict) else data

    return BeforeValidator(read)


class FunctionSection(Section):
    """A user's function and its parameters, as in the section `coefficients`."""

    function: TextOrCallable
    parameters: Annotated[Names, Field(max_length=MAX_PARAMETERS)] | None = None
    """Those that it gets; by default all that the config lists."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return the section as a mapping, where it was written as just the function."""
        return {"function": data} if isinstance(data, str | PythonCallable) else data


class LikelihoodSection(FunctionSection):
    """The section `likelihood`, whose function may get predictions too."""

    observables: Annotated[Names, Field(max_length=MAX_PREDICTIONS)] = []


def _open_end(value: Any) -> Any:
    return None if value is None or abs(read_number(value)) == inf else value


End = Annotated[Real | None, BeforeValidator(_open_end)]


class ObservableEntry(Section):
    """An entry of the section `observables`."""

    expression: str | float | None = None
    function: TextOrCallable | None = None
    parameters: Annotated[Names, Field(max_length=MAX_PARAMETERS)] | None = None
    """Those that the function gets; by default all that the config lists."""
    sm: str | float | None = None
    label: Annotated[str, Field(max_length=200)] | None = None
    range: tuple[End, End] | None = None
    rate: bool = False

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return the entry as a mapping, where it was written as just the expression or the function."""
        is_function = isinstance(data, PythonCallable) or (isinstance(data, str) and ".py:" in data)
        return data if isinstance(data, dict) else {"function" if is_function else "expression": data}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.given("expression", "function", "parameters") not in (
            ["expression"],
            ["function"],
            ["function", "parameters"],
        ):
            raise InputError("give an expression, or a function and perhaps its parameters")
        if self.range and None not in self.range and sorted(set(self.range)) != list(self.range):  # type: ignore[type-var]
            raise InputError("the range is empty or reversed; write [low, high]")
        return self


class ConfigFile(Section):
    """The top-level keys of a config."""

    extends: None = None
    title: Annotated[str, Field(max_length=500)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    theory: str | None = None
    models: Any = None
    """The theory reads it."""
    convention: SignConvention = "lhcb"
    parameters: Annotated[dict[str, ParameterEntry | None], Field(max_length=MAX_PARAMETERS)] = {}
    correlations: Any = None
    """`read_correlations` reads it."""
    wcxf: str | None = None
    smeft: SmeftSection | None = None
    scale_priors: Annotated[dict[str, Positive | None], Field(max_length=100), WithoutNulls] = {}
    coefficients: FunctionSection | None = None
    observables: Annotated[dict[str, ObservableEntry | None], Field(max_length=MAX_OWN), WithoutNulls] = {}
    theory_errors: Annotated[Literal["sampled", "fixed"], Folded] = "sampled"
    measurements: list[Any] = []
    add_measurements: None = None
    likelihood: LikelihoodSection | None = None
    depends: Names = []
    predict: PredictSection | None = None
    scan: Any = None
    """`bfit scan` reads it."""
    boxes: Annotated[dict[str, dict[str, Interval] | None], Field(max_length=50), WithoutNulls] = {}
    reference: ReferenceSection | None = None
    budget: Annotated[Whole, Field(ge=1)] | None = None
    sampler: Annotated[Literal["default", "thesis"], Folded] = "default"
    prerun: Annotated[PrerunSettings, _settings(PrerunSettings)] = PrerunSettings()
    cluster: Annotated[ClusterSettings, _settings(ClusterSettings)] = ClusterSettings()
    pmc: Annotated[PmcSettings, _settings(PmcSettings)] = PmcSettings()
    marginals: MarginalsSection = MarginalsSection()
    gof: GofSection = GofSection()
    profile: ProfileSection | None = None
    influence: InfluenceSection | None = None
    figures: FigureEntries = {}
    tables: TablesSection = TablesSection()
    mcmc: Annotated[McmcSettings, _settings(McmcSettings)] | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return the entries with the thesis' recipe filled in, where the config asks for it."""
        if isinstance(data, Entries) and fold(str(data.get(find_name("sampler", data) or ""))) == "thesis":
            for name, recipe in THESIS_RECIPE.items():
                key = find_name(name, data) or name
                if data.get(key) is None:
                    data.put(key, Entries(data.place), data.place)
                for setting, value in recipe.items() if isinstance(data[key], Entries) else ():
                    if data[key].get(given := find_name(setting, data[key]) or setting) is None:
                        data[key].put(given, value, data.place)
        return data


STAGE_KEYS = {name: (Any, None) for name in STAGES if name not in ConfigFile.model_fields}
"""Every other stage has a key too, which its own `section` checks."""
if STAGE_KEYS and not TYPE_CHECKING:
    ConfigFile = create_model("ConfigFile", __base__=ConfigFile, __module__=__name__, **STAGE_KEYS)
