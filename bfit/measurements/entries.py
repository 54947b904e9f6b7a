"""The forms in which a config writes a measurement, each of which gives a likelihood."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from math import hypot
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy
from pydantic import AfterValidator, BeforeValidator, Field, model_serializer, model_validator

from bfit.arrays import Array
from bfit.errors import InputError, find_name, fold
from bfit.measurements.gaussians import MeasurementLikelihood, MultivariateGaussian, SplitGaussian
from bfit.measurements.normalisations import Normalisations
from bfit.measurements.tabulated import Amoroso, Tabulated
from bfit.parsing.matrices import CorrelationMatrix, CovarianceMatrix
from bfit.parsing.schema import AsList, Folded, Fraction, Positive, Probability, Real, Section
from bfit.physics.observables import Convention

NotNegative = Annotated[Real, Field(ge=0)]
TableAxis = Annotated[list[Real], Field(min_length=3)]
TableValues = Annotated[
    list[list[Real]],
    BeforeValidator(lambda v: [x if isinstance(x, list) else [x] for x in v] if isinstance(v, list) else v),
]
"""A row for each x. Without a y, a row is one number."""

HEIGHTS = ("likelihood", "log_likelihood", "chi2")


class AmorosoEntry(Section):
    """The key `amoroso`: the parameters of an Amoroso density, or three of its quantiles."""

    scale: Positive | None = None
    """The scale of the density, in the units of the observable. It needs `a` and `b`."""
    a: Positive | None = None
    """The first shape parameter: (x/scale)^b has a gamma distribution of this shape."""
    b: Positive | None = None
    """The second shape parameter, which is the power of x/scale."""
    quantiles: dict[Probability, Positive] | None = None
    """Three probabilities, each with its quantile, in place of `scale`, `a` and `b`."""

    def density(self) -> Amoroso:
        """Return the likelihood, solved from the quantiles if those are given."""
        if self.scale and self.a and self.b and not self.quantiles:
            return Amoroso(self.scale, self.a, self.b)
        if self.quantiles and len(self.quantiles) == 3 and not self.given("scale", "a", "b"):
            return Amoroso.from_quantiles(self.quantiles)
        raise InputError(
            "an Amoroso takes scale, a and b, or three quantiles such as {0.1: .., 0.5: .., 0.9: ..}"
        )


class TableEntry(Section):
    """The key `table`: a likelihood, its logarithm or χ² on a grid of one or two observables."""

    x: TableAxis
    """The values of the first observable, at least three. They may be unevenly spaced."""
    y: TableAxis | None = None
    """The values of the second observable, if there are two. The heights then have a row for each `x`."""
    likelihood: TableValues | None = None
    """L at each node, up to a factor. A zero is taken as zero: at that node, between such nodes and beyond them. If
    that excludes the SM, a scan has nothing to compare with, and is refused."""
    log_likelihood: TableValues | None = None
    """ln L at each node, up to a constant, in place of `likelihood`."""
    chi2: TableValues | None = None
    """−2 ln L at each node, up to a constant, in place of `likelihood`."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if len(kinds := self.given(*HEIGHTS)) != 1:
            raise InputError("a table has one of likelihood, log_likelihood and chi2 (which is −2 ln L)")
        for name in self.given("x", "y"):
            if len(set(getattr(self, name))) < len(getattr(self, name)):
                raise InputError(f"a value of {name} is repeated")
        rows, width = getattr(self, kinds[0]), len(self.y) if self.y else 1
        if [len(row) for row in rows] != [width] * len(self.x):
            each = f"a row of {width} numbers" if self.y else "a number"
            raise InputError(f"{kinds[0]} must have {each} for each of the {len(self.x)} values of x")
        if self.likelihood and np.min(rows) < 0:
            raise InputError("a likelihood cannot be negative; is it a log_likelihood?")
        if np.ptp(rows) == 0:
            raise InputError(f"{kinds[0]} is the same everywhere")
        return self

    @classmethod
    def of(cls, density: Tabulated) -> Self:
        """Return the entry that gives a tabulated likelihood of one observable."""
        x, chi2 = density.axes[0].tolist(), density.values[:, None]
        if np.isinf(chi2).any():
            return cls(x=x, likelihood=np.exp((chi2.min() - chi2) / 2).tolist())
        return cls(x=x, chi2=chi2.tolist())

    def density(self) -> Tabulated:
        """Return the interpolated likelihood, with its axes sorted."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.likelihood) if self.likelihood else self.log_likelihood
        chi2 = np.array(self.chi2) if logs is None else -2 * np.array(logs)
        axes = [np.array(axis) for axis in (self.x, self.y) if axis]
        ordered = (chi2 if self.y else chi2[:, 0])[np.ix_(*(axis.argsort() for axis in axes))]
        return Tabulated(tuple(np.sort(axis) for axis in axes), ordered)


class Counts(Section):
    """The key `counts`: the events behind an upper limit, and their expected background."""

    observed: Annotated[NotNegative, Field(le=1e9)]
    """The number of observed events."""
    background: Annotated[NotNegative, Field(le=1e9)]
    """The expected number of background events."""
    background_error: NotNegative = 0.0
    """The Gaussian error of the background."""

    def backgrounds(self) -> tuple[Array, Array]:
        """Return the nodes of the Gaussian background, and the logs of their weights."""
        error = self.background_error
        nodes = np.linspace(max(self.background - 8 * error, 0), self.background + 8 * error, 401)
        return nodes, -0.5 * ((nodes - self.background) / (error or 1)) ** 2

    def likelihood(self, n: float, lowest: float) -> Tabulated:
        """Return the likelihood of the signal events from `lowest` on: Poisson, averaged over a Gaussian background."""
        error = self.background_error
        width, excess = np.hypot(np.sqrt(n + 1), error), max(n - self.background, 0)
        signal = np.linspace(max(excess - 12 * width, lowest), excess + 16 * width, 241)
        if lowest == -self.background:
            # With few events, the likelihood rises steeply from a mean of zero.
            signal = signal[0] + np.ptp(signal) * np.linspace(0, 1, len(signal)) ** 3
        background, weights = self.backgrounds()
        mean = np.maximum(signal[:, None] + background, 0)
        logs = scipy.special.xlogy(n, mean) - mean + weights
        return Tabulated((signal,), -2 * np.logaddexp.reduce(logs, axis=1))

    def _rate_of_one_event(self, limit: float, confidence: float) -> Array:
        """Return the rate (1,) per signal event with which a flat prior gives the limit."""
        shape = self.likelihood(self.observed, 0.0)
        fine = np.linspace(shape.axes[0][0], shape.axes[0][-1], 4001)
        heights = np.exp(-shape.chi2(fine[None]) / 2)
        below = np.cumsum(heights) - (heights + heights[0]) / 2
        return np.array([limit / np.interp(confidence * below[-1], below, fine)])

    def density(self, limit: float, confidence: float) -> Tabulated:
        """Return the likelihood of the rate, scaled so that a flat prior gives this `limit` at this `confidence`."""
        return self.likelihood(self.observed, 0.0).scaled(self._rate_of_one_event(limit, confidence))

    def counted(self, limit: float, confidence: float, unit: float) -> "CountingExperiment":
        """Return the experiment behind this `limit` at this `confidence`, for rates that are `unit` times larger."""
        return CountingExperiment(self, unit * float(self._rate_of_one_event(limit, confidence)[0]))

    def expected(self, limit: float, confidence: float, rate: float) -> Tabulated:
        """Return the likelihood for the counts that a true `rate` gives on average, in the units that the limit sets.

        It goes on below zero, since a forecast may narrow it.
        """
        unit = self._rate_of_one_event(limit, confidence)
        return self.likelihood(self.background + rate / unit[0], -self.background).scaled(unit)


@dataclass(frozen=True)
class CountingExperiment:
    """A counting experiment, for toys."""

    counts: Counts
    rate: float
    """That of one signal event."""

    def events(self, rate: float, deviates: Array) -> Array:
        """Return the counts (n,) for a true `rate`, which are high where the standard normal `deviates` are low."""
        backgrounds, weights = self.counts.backgrounds()
        means = np.maximum(rate / self.rate + backgrounds, 0)
        counts = np.arange(int(means.max() + 12 * np.sqrt(means.max()) + 30))
        above = scipy.special.pdtrc(counts[:, None], means) @ np.exp(weights) / np.exp(weights).sum()
        return np.searchsorted(-above, -scipy.special.ndtr(deviates))

    @lru_cache(1024)  # noqa: B019
    def density(self, events: int) -> tuple[Tabulated, float]:
        """Return the likelihood of the rate for so many events, below zero too, and its least χ² above zero."""
        found = self.counts.likelihood(events, -self.counts.background).scaled(np.array([self.rate]))
        return found, found.chi2(np.maximum(found.centre, 0))


_ARXIV = re.compile(
    r"(?:(?:https?://)?(?:www\.)?arxiv\.org/(?:abs|pdf)/|(?:doi:|https?://doi\.org/)?10\.48550/arxiv\.|arxiv:?)?"
    r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(?:v\d+)?(?:\.pdf)?(?:\[[a-z.-]+\])?"
)


def _one_spelling(source: str) -> str:
    return f"arXiv:{match[1]}" if (match := _ARXIV.fullmatch(fold(source))) else source


def _point(data: Any) -> Any:
    if isinstance(data, str) and fold(data) != "sm":
        raise InputError("give the true point, as in {dC9: -1}, or SM")
    return {} if isinstance(data, str) else data


SignConvention = Annotated[Convention, Folded]
DataConvention = Annotated[Literal["lhcb", "theory", "cms"], Folded]
Citation = Annotated[str, AfterValidator(_one_spelling)]
Factor = Annotated[Real, Field(ge=1e-6, le=1e6)]


class AsymmetricError(Section):
    """An error, written as one number or as {minus, plus}."""

    minus: Positive
    """The lower error, as a positive number."""
    plus: Positive
    """The upper error."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, list):
            raise InputError("an asymmetric error is written {minus: .., plus: ..}")
        return data if isinstance(data, dict | Section) else {"minus": data, "plus": data}

    @model_serializer
    def _short(self) -> Any:
        return self.plus if self.minus == self.plus else {"minus": self.minus, "plus": self.plus}


class Systematic(AsymmetricError):
    """A systematic error, which beside a statistical one may have been rounded to zero."""

    minus: NotNegative
    """The lower error, without its sign. It may be zero."""
    plus: NotNegative
    """The upper error. It may be zero."""


class Forecast(Section):
    """The keys that turn a measurement into a forecast."""

    asimov: Annotated[dict[str, Real], BeforeValidator(_point)] | None = None
    """The true point of a forecast, such as `{dC9: -1}`, or `SM`. Each likelihood keeps its shape and is moved to
    peak at the predictions for this point, so the written values may be zeros. A limit from events gets the Poisson
    likelihood of the expected counts.

    The point may name coefficients, nuisance parameters, your model's parameters, or the value of an observable of
    your own. If it names one of a model's fitted parameters, it must name all that the coefficients need.
    Coefficients that it neither names nor moves through an expression or your model's map have their SM values, and
    nuisance parameters their central ones."""
    scale_errors: Factor | None = None
    """It multiplies all experimental errors, those of normalisations too. The theory's errors stay."""


class Labelled(Forecast):
    """The keys that any entry may have beside its numbers, and that a file may give as defaults."""

    experiment: str | None = None
    """The experiment's name, for the pulls, the filters and the check for double counting."""
    source: Citation | None = None
    """The paper, which is shown in the pulls and listed for citing. An arXiv number may be spelt in any usual way."""
    supersedes: Annotated[list[Citation], AsList] | None = None
    """The sources of older papers whose events this one uses again."""
    convention: DataConvention | None = None
    """The signs of the angular observables, required wherever a sign depends on it. `cms` is `lhcb` but for three
    observables, which bfit converts to LHCb's definitions: P4′ = P4′(CMS)/2, P6′ = −P6′(CMS) and P8′ = P8′(CMS)/2."""
    per_GeV2: bool | None = None
    """Whether the binned rates are divided by the width of their bin."""
    step: bool | None = None
    """Whether each half of a single asymmetric error is normalised as a whole Gaussian, as in the thesis, so that
    the likelihood jumps at the measured value by the ratio of the errors. It is there to reproduce earlier fits:
    `thesis-2012` has it, and so does one number of `b2s-2022`, whose errors differ by 1.4 %."""


def _gaussian(value: float, *errors: AsymmetricError) -> SplitGaussian:
    return SplitGaussian(value, hypot(*(e.minus for e in errors)), hypot(*(e.plus for e in errors)))


def _limit(limit: float, confidence: float) -> SplitGaussian:
    sigma = limit / NormalDist().inv_cdf((1 + confidence) / 2)
    return SplitGaussian(0.0, sigma, sigma)


FORMS: dict[tuple[str, ...], Callable[..., MeasurementLikelihood]] = {
    ("value", "error"): _gaussian,
    ("value", "stat"): _gaussian,
    ("value", "stat", "syst"): _gaussian,
    ("upper_limit", "confidence"): _limit,
    ("counts", "upper_limit", "confidence"): Counts.density,
    ("table",): TableEntry.density,
    ("amoroso",): AmorosoEntry.density,
}
"""The forms of one measured number: their keys in `Measured`, and the function of those keys' values, in this
order, that gives the likelihood. Any other combination of keys is refused."""


class Measured(Labelled):
    """One measured number, in any of the `FORMS`. It need not be of a built-in observable."""

    value: Real | None = None
    """The measured value, for a Gaussian likelihood. It needs `error`, or `stat`."""
    error: AsymmetricError | None = None
    """The total error, as one number or as `{minus: …, plus: …}`."""
    stat: AsymmetricError | None = None
    """The statistical error, in place of `error`."""
    syst: Systematic | None = None
    """The systematic error, which is added to `stat` in quadrature."""
    upper_limit: Positive | None = None
    """An upper limit. Without `counts`, the likelihood is a Gaussian at zero whose positive half has the
    probability `confidence` below the limit. An observable of your own must not be negative in the prior."""
    confidence: Annotated[Fraction, Field(ge=0.5)] | None = None
    """The confidence level of `upper_limit`, such as `95%`."""
    counts: Counts | None = None
    """The events behind `upper_limit`. The likelihood is then Poisson, averaged over a Gaussian background, and
    scaled to give the limit with a flat prior."""
    table: TableEntry | None = None
    """A likelihood on a grid, or a file that holds one, such as a scan that HEPData exports as CSV or YAML."""
    amoroso: AmorosoEntry | None = None
    """An Amoroso density, which is the thesis' form for a search."""

    def form(self) -> tuple[str, ...]:
        """Return the keys of its row in `FORMS`, or refuse the entry if it has none."""
        given = set(self.given(*Measured.model_fields)) - Labelled.model_fields.keys()
        if keys := next((keys for keys in FORMS if set(keys) == given), None):
            return keys
        raise InputError("give " + ", or ".join(" and ".join(keys) for keys in FORMS))

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        self.form()
        if type(self) is Measured and self.given("asimov", "scale_errors"):
            raise InputError("a forecast needs a built-in `observable`")
        if self.table and self.table.y:
            raise InputError("a table with x and y needs two `observables`")
        return self

    def density(self) -> MeasurementLikelihood:
        """Return the likelihood of the number as it is written, by its row of `FORMS`."""
        density = FORMS[self.form()](*(getattr(self, key) for key in self.form()))
        return replace(density, step=True) if self.step and isinstance(density, SplitGaussian) else density


class Observed(Labelled):
    """An entry whose numbers stand for built-in observables."""

    normalisation: Normalisations | None = None
    """A relative error that all rates of the entry have in common, in any bins and decays, such as `5%`. There may
    be a list of them. Predictions never include it. Pulls do, and so do the errors that bfit shows for a Gaussian
    entry."""
    rescale: Factor | None = None
    """It multiplies the rates and their errors, to bring them from the paper's normalising rate to today's."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of the observables, as they were written."""

    @model_validator(mode="after")
    def _sizes(self) -> Self:
        for source in self.normalisation or ():
            if source.errors is not None and len(source.errors) != len(self.names):
                raise InputError(
                    f"there are {len(self.names)} observables, but a normalisation has {len(source.errors)} errors"
                )
        named = [fold(source.name) for source in self.normalisation or () if source.name]
        if len(set(named)) < len(named):
            raise InputError("a normalisation is listed twice")
        return self

    def _sources_of(self, kept: list[int]) -> Normalisations | None:
        return self.normalisation and [
            source.model_copy(update={"errors": source.errors and [source.errors[k] for k in kept]})
            for source in self.normalisation
        ]


class Single(Measured, Observed):
    """An entry with one `observable`."""

    observable: str
    """The observable's name, with its bin, such as `BR(B+->Kmumu)[1.1,6]`."""

    @property
    def names(self) -> list[str]:
        return [self.observable]


class Several(Observed):
    """An entry with a list of `observables` and one joint likelihood."""

    observables: Annotated[list[str], Field(min_length=1, max_length=500)]
    """The names of the observables, with their bins. There may be 500."""
    scale_errors: Factor | list[Factor] | None = None  # type: ignore[assignment]
    """It multiplies all experimental errors, those of normalisations too. The theory's errors stay. A list has a
    factor for each observable."""

    @property
    def names(self) -> list[str]:
        return self.observables

    @abstractmethod
    def density(self) -> MeasurementLikelihood:
        """Return the likelihood of the numbers as they are written."""

    @abstractmethod
    def subset(self, kept: list[int]) -> "Entry":
        """Return the entry for the marginal likelihood of the observables with the indices `kept`."""

    def _check_lengths(self, *keys: str) -> None:
        for key in (*keys, "scale_errors"):
            if isinstance(own := getattr(self, key), list) and len(own) != len(self.names):
                raise InputError(f"there are {len(self.names)} observables, but {len(own)} entries in {key}")


class Surface(Several):
    """An entry with a likelihood of two observables on a grid."""

    table: TableEntry
    """The likelihood on a grid of the two observables, or a file that holds it."""

    @model_validator(mode="after")
    def _two(self) -> Self:
        if len(self.observables) != 2 or not self.table.y:
            raise InputError("a table has x for one `observable`, or x and y for two `observables`")
        self._check_lengths()
        return self

    def density(self) -> MeasurementLikelihood:
        return self.table.density()

    def subset(self, kept: list[int]) -> Single:
        labels = {key: getattr(self, key) for key in Observed.model_fields}
        if isinstance(self.scale_errors, list):
            labels["scale_errors"] = self.scale_errors[kept[0]]
        marginal = TableEntry.of(self.table.density().marginal(kept[0]))
        labels["normalisation"] = self._sources_of(kept)
        return Single(observable=self.observables[kept[0]], table=marginal, **labels)


ErrorList = Annotated[list[AsymmetricError], AsList]


class Correlated(Several):
    """An entry with correlated Gaussian errors."""

    values: list[Real]
    """The measured values, in the order of `observables`, for a multivariate Gaussian likelihood."""
    errors: ErrorList | None = None
    """The total error of each value, as a number or as `{minus: …, plus: …}`."""
    stat: ErrorList | None = None
    """The statistical error of each value, in place of `errors`."""
    syst: Annotated[list[Systematic], AsList] | None = None
    """The systematic error of each value, which is added to `stat` in quadrature."""
    correlation: CorrelationMatrix | None = None
    """The correlations of the whole errors: a matrix, its lower triangle with the diagonal, the name of a CSV file,
    or one number for a pair. With a `normalisation` it may be left out."""
    covariance: CovarianceMatrix | None = None
    """In place of errors and `correlation`: a matrix, its lower triangle with the diagonal, or a CSV file's name."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        errors = self.given("errors", "stat", "syst")
        if not (
            not errors and not self.correlation
            if self.covariance
            else errors in (["errors"], ["stat"], ["stat", "syst"])
            and (self.correlation or self.normalisation)
        ):
            raise InputError(
                "give errors (or stat and syst) with a correlation or a normalisation, or a covariance alone"
            )
        self._check_lengths("values", "errors", "stat", "syst")
        n = len(self.observables)
        for key in self.given("correlation", "covariance"):
            if len(getattr(self, key)) != n:
                raise InputError(f"there are {n} observables, so the {key} must be a matrix of {n} rows")
        return self

    def density(self) -> MultivariateGaussian:
        values = np.array(self.values)
        if self.covariance:
            return MultivariateGaussian(values, np.array(self.covariance))
        parts = [[(e.minus, e.plus) for e in part] for part in (self.errors, self.stat, self.syst) if part]
        sides = np.linalg.norm(parts, axis=0).T
        sigma = sides.mean(axis=0)
        covariance = np.array(self.correlation or np.eye(len(values))) * np.outer(sigma, sigma)
        return MultivariateGaussian.with_sides(values, covariance, sides)

    def subset(self, kept: list[int]) -> Self:
        """Return the entry with only the rows and columns `kept`, which is their marginal."""
        keys = "observables", "values", "errors", "stat", "syst", "scale_errors"
        changes: dict[str, Any] = {
            key: [own[i] for i in kept] for key in keys if isinstance(own := getattr(self, key), list)
        }
        for key in self.given("correlation", "covariance"):
            changes[key] = np.array(getattr(self, key))[np.ix_(kept, kept)].tolist()
        return self.model_copy(update=changes | {"normalisation": self._sources_of(kept)})


Entry = Single | Several


def entry_class(keys: Collection[str]) -> type[Entry]:
    """Return the class that reads an entry with these keys, however they are spelt."""
    if find_name("observables", keys) and find_name("table", keys):
        return Surface
    return Correlated if find_name("observables", keys) or find_name("values", keys) else Single
