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
    """Whether to give the densities for each mode too."""
    histogram: Annotated[Whole, Field(ge=5, le=500)] | None = None
    """The number of bins of a histogram that replaces the kernel estimate."""


class MarginalsSection(DensitySection):
    """The section `marginals`."""

    parameters: Annotated[Names, Field(min_length=1, max_length=12)] | None = None
    """The parameters of the triangle plot, sampled or derived. By default they are the first six that are not
    nuisances."""
    panels: Names = []
    """Further parameters to draw beside their priors, or `all`. Without it, the figure has the parameters of
    interest, twelve derived ones, and the twelve nuisances that the data moved most."""
    crop: Annotated[Whole, Field(ge=0)] = 0
    """How many of the heaviest draws to drop from the densities, as the thesis did. The evidence is never
    cropped."""


class PredictSection(DensitySection):
    """The section `predict`."""

    observables: Annotated[list[str | None], AsList, Field(max_length=MAX_PREDICTIONS)] = []
    """Any [observables](observables.md). `measured` stands for all that the config measures, and is what `bfit
    predict` takes without this section."""
    planes: Annotated[list[tuple[str, str]], Pairs, Field(max_length=20)] = []
    """Pairs of observables to draw against each other, as `predictions-plane-…`."""
    samples: Annotated[Whole, Field(ge=1000, le=10**8)] = 100_000
    """The largest number of points to use."""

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
    """The sampled parameters to profile, nuisances included; by default the first six fitted ones. To profile a
    derived parameter, fit it and derive another."""
    planes: Annotated[list[tuple[str, str]], Pairs, Field(max_length=20)] = []
    """Pairs of sampled parameters to profile together."""
    grid: Annotated[Whole, Field(ge=5, le=201)] = 21
    """The number of nodes along each axis of a plane."""
    sigma: Annotated[Real, Field(ge=3, le=5)] = 3.0
    """The profiles are followed out to the contour of so many standard deviations in a plane."""
    toys: Toys | None = None
    """The number of pseudo-experiments for each test. Without it, none are made."""


class InfluenceSection(Section):
    """The section `influence`."""

    tension: Annotated[list[tuple[Selection, Selection]], Pairs, Field(max_length=20)] = []
    """Pairs of [filters](#filters). The two sets of measurements in each pair are tested for tension."""
    toys: Toys = 2000
    """The number of pseudo-experiments for the p value of a tension."""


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
    """The function, as `file.py:function`. From Python it may be any callable."""
    parameters: Annotated[Names, Field(max_length=MAX_PARAMETERS)] | None = None
    """The parameters that the function gets, which may include the theory's. By default they are all that the
    config lists, whether fitted, fixed or derived."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return the section as a mapping, where it was written as just the function."""
        return {"function": data} if isinstance(data, str | PythonCallable) else data


class LikelihoodSection(FunctionSection):
    """The section `likelihood`, whose function may get predictions too."""

    observables: Annotated[Names, Field(max_length=MAX_PREDICTIONS)] = []
    """Observables whose predictions the function gets as a second argument, an array (n, observables) with the
    signs of `convention`. The nuisance parameters on which they depend are sampled."""


def _open_end(value: Any) -> Any:
    return None if value is None or abs(read_number(value)) == inf else value


End = Annotated[Real | None, BeforeValidator(_open_end)]


class ObservableEntry(Section):
    """An entry of the section `observables`."""

    expression: str | float | None = None
    """Arithmetic in parameters, shipped observables, flavio's and your other ones, with the signs of
    `convention`."""
    function: TextOrCallable | None = None
    """A `file.py:function` that is called like that of [`coefficients`](#coefficients), and returns one real
    array."""
    parameters: Annotated[Names, Field(max_length=MAX_PARAMETERS)] | None = None
    """The parameters that the function gets; by default all that the config lists."""
    sm: str | float | None = None
    """Its SM value: a number, or an expression in nuisance parameters and observables. It is required if the
    observable reads a parameter of your own that is not a nuisance."""
    label: Annotated[str, Field(max_length=200)] | None = None
    """Its name in figures and tables."""
    range: tuple[End, End] | None = None
    """The values that it can take, such as `[0, .inf]`."""
    rate: bool = False
    """Whether `normalisation`, `rescale` and `per_GeV2` apply to it. A `BR(…)` is always a rate."""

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
    """A path or a [shipped config](sets.md#configs) to start from. Sections merge key by key. A list, or one
    parameter's entry, is replaced whole, and `null` removes a key."""
    title: Annotated[str, Field(max_length=500)] | None = None
    """The heading of the report."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The seed of all random numbers."""
    theory: str | None = None
    """The [formulas, fixed inputs and nuisance priors](../methods/physics.md): a [shipped theory](sets.md#theories)
    such as `current`, or [a file of your own](theory-files.md)."""
    models: Any = None
    """Models that replace the theory's, as in `{charm: dispersive}`. Each decay may have its own, and a decay's
    name without its charge covers both. [The charm loop](../methods/charm.md) has its models and their options."""
    convention: SignConvention = "lhcb"
    """The signs of angular observables in all output."""
    parameters: Annotated[dict[str, ParameterEntry | None], Field(max_length=MAX_PARAMETERS)] = {}
    """[What to fit and what to fix](config.md#parameters), by name. An entry replaces the theory's prior or fixed
    input of that name. A bare number stands for `value`, and bare text for `expression`."""
    correlations: Any = None
    """A list of sets of [correlated priors](config.md#correlated-priors)."""
    wcxf: str | None = None
    """A [WCxf file](../guide/smeft.md), in YAML or JSON, that fixes the shifts of the Wilson coefficients. A shift
    that it sets cannot be under `parameters` too."""
    smeft: SmeftSection | None = None
    """With this section, parameters may be [coefficients of the SMEFT](../guide/smeft.md) in the Warsaw basis. It
    needs the package wilson."""
    scale_priors: Annotated[dict[str, Positive | None], Field(max_length=100), WithoutNulls] = {}
    """Factors for the widths of all `gaussian` and `loggamma` priors whose names match a pattern, as in
    `{"charm_*": 2}`. Patterns take `*`, `?` and `[…]`, and the last one that matches counts. Modes, ranges and
    correlations stay as they are."""
    coefficients: FunctionSection | None = None
    """[A function of your own](../guide/models.md) that gets a dict with an array for each parameter, and returns a
    dict of Wilson coefficients. Bare text stands for `function`."""
    observables: Annotated[dict[str, ObservableEntry | None], Field(max_length=MAX_OWN), WithoutNulls] = {}
    """[Observables of your own](../guide/models.md), by name. A name is a word, or is shaped like
    `Q5(B0->K*ll)[1.1,6]`. Bare text stands for `expression` or `function`."""
    theory_errors: Annotated[Literal["sampled", "fixed"], Folded] = "sampled"
    """`sampled` fits the nuisance parameters. `fixed` holds them at their central values, and adds [their
    covariance in the SM](../guide/models.md) to that of the measurements."""
    measurements: list[Any] = []
    """[The data](../guide/measurements.md), as a list of entries in the forms below. They replace those of the
    config that this one extends, and bfit says so."""
    add_measurements: None = None
    """Entries as under [`measurements`](#measurements), which are added to the inherited ones."""
    likelihood: LikelihoodSection | None = None
    """[A likelihood of your own](../guide/own-likelihood.md), which multiplies that of the measurements. Its
    function takes an array (n, d) and returns ln L as an array (n,). Bare text stands for `function`."""
    depends: Names = []
    """Further files that your functions read. `bfit check --deps` lists them, they travel to a cluster, and an edit
    of one makes the results stale."""
    predict: PredictSection | None = None
    """The observables [to predict](../guide/results.md). A bare list stands for `observables`."""
    scan: Any = None
    """[Many fits against the SM](../guide/scans.md), at most 2,000. It needs a `theory` and `measurements`. Under
    `extends`, each of its three keys is replaced whole."""
    boxes: Annotated[dict[str, dict[str, Interval] | None], Field(max_length=50), WithoutNulls] = {}
    """Named regions, each with ranges of fitted parameters, as in `{mixed: {C7: [-1, 0], C9: [-10, 0]}}`. `gof`
    fits each box on its own, and reports its evidence and best fit. The prior is not renormalised."""
    reference: ReferenceSection | None = None
    """[A reference posterior and a look-alike prior](../guide/reference-priors.md). Give either `counting` or
    `measured`."""
    budget: Annotated[Whole, Field(ge=1)] | None = None
    """The largest number of points at which `prerun`, `cluster` and `pmc` together evaluate [a slow
    likelihood](../guide/slow-likelihoods.md)."""
    sampler: Annotated[Literal["default", "thesis"], Folded] = "default"
    """`thesis` swaps the defaults of `prerun`, `cluster` and `pmc` for [those of the thesis](#recipe). Few fits
    need any setting but `pmc.ess` and `prerun.single_mode`. In the sampler's sections, d is the number of sampled
    parameters, and `none` unsets a number. [The sampler's page](../methods/sampler.md) explains the terms."""
    prerun: Annotated[PrerunSettings, _settings(PrerunSettings)] = PrerunSettings()
    """The search for modes. Setting `steps`, `round_steps` or `max_evaluations`, or `ascent: false`, asks for the
    thesis' random walks in place of each mode's own chains. They start at the maxima or, with `ascent: false`, from
    the prior, and are grouped by the Gelman-Rubin R. Above 40 parameters they are slow."""
    cluster: Annotated[ClusterSettings, _settings(ClusterSettings)] = ClusterSettings()
    """How the chains become the first proposal density."""
    pmc: Annotated[PmcSettings, _settings(PmcSettings)] = PmcSettings()
    """The adaptation of the proposal, and the final sample."""
    marginals: MarginalsSection = MarginalsSection()
    """The marginal densities and [their figures](../guide/results.md)."""
    gof: GofSection = GofSection()
    """The [goodness of fit](../methods/goodness-of-fit.md)."""
    profile: ProfileSection | None = None
    """[Profile likelihoods and toys](../methods/profiles.md). `bfit run` computes them if the config has this
    section. A fit under a `budget` has none."""
    influence: InfluenceSection | None = None
    """Tests of [what a result rests on](../methods/profiles.md)."""
    figures: FigureEntries = {}
    """[Figures of your own choice](../guide/figures.md), each under the name of its files. They change no
    result."""
    tables: TablesSection = TablesSection()
    """What LaTeX and HTML show of [the tables](../guide/figures.md) `intervals` and `scan`. Their CSV files keep
    everything."""
    mcmc: Annotated[McmcSettings, _settings(McmcSettings)] | None = None
    """A cross-check by Markov chains. `bfit run` makes it if the config has this section."""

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

    def with_profiles_of_figures(self) -> Self:
        """Return it with the planes that its figures need in the section `profile`."""
        entries = [entry for entry in self.figures.values() if entry and entry.regions == "profile"]
        if not entries:
            return self
        own, planes = self.profile or ProfileSection(), [tuple(entry.plane or ()) for entry in entries]
        sigma = max(own.sigma, *(entry.sigma[-1] for entry in entries))
        changes = {"planes": list(dict.fromkeys([*own.planes, *planes])), "sigma": sigma}
        return self.model_copy(update={"profile": own.model_copy(update=changes)})


STAGE_KEYS = {name: (Any, None) for name in STAGES if name not in ConfigFile.model_fields}
"""Every other stage has a key too, which its own `section` checks."""
if STAGE_KEYS and not TYPE_CHECKING:
    ConfigFile = create_model("ConfigFile", __base__=ConfigFile, __module__=__name__, **STAGE_KEYS)
