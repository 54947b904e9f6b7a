"""What `bfit.fit` returns: a weighted sample of a posterior, with its figures."""

from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bfit.arrays import Array
from bfit.config.figures import DATA_AXES, figure_entry
from bfit.errors import InputError, known_name, probability
from bfit.inference.descriptions import (
    PriorEnds,
    columns_of,
    fit_warnings,
    prior_ends,
    range_warnings,
    sample_warnings,
    with_prior_ends,
)
from bfit.inference.fit import Fit, start_rows
from bfit.inference.frequentist import Planes, profile_fit
from bfit.inference.influence import influence_on
from bfit.inference.marks import marks_of, plane_columns, plane_keys
from bfit.inference.series import bands_and_derived
from bfit.inference.summaries import (
    MAX_SHOWN,
    BestFit,
    InfluenceSummary,
    Marks,
    ModeSummary,
    PmcSummary,
    ProfileSummary,
    row_efficiency,
)
from bfit.inference.unmeasured import unmeasured_warnings
from bfit.parsing.document import ORIGIN
from bfit.pipeline import gof
from bfit.pipeline.finished import Run
from bfit.pipeline.profile import read_planes
from bfit.report import tables
from bfit.report.cells import Table, with_error
from bfit.report.drawing import Drawing, Layer, Plane, drawn, png_of
from bfit.report.markup import aligned
from bfit.report.refits import profile_layer
from bfit.report.series import MeasuredData, by_decay
from bfit.report.text import basin_text, pull_text
from bfit.stats.marginals import MarginalDensity, credible_set, describe, estimate_density
from bfit.stats.weights import effective_size, normalised
from bfit.storage.artifacts import open_artifact, restore_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PLOTTED = 12
T = TypeVar("T")


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The posterior of one fit. `result[name]` is the draws of a sampled or a derived parameter.

    Attributes
    ----------
    names : list of str
        The sampled parameters, nuisances included.
    samples : array (n, d)
        The draws, with the columns `names`. They are weighted: never average them without `weights`.
    weights : array (n,)
        They sum to one.
    derived : dict of arrays (n,)
        The parameters that the config derives from others.
    log_evidence, log_evidence_error, ess : float
        ln Z, its Monte Carlo error, and the effective sample size.
    missable_basin : float or None
        A mode that attracts a larger share of the starts was found with a probability above 95 %.
    modes : list of dict
        Heaviest first, each with `mass`, `log_evidence`, `log_evidence_error` and `mean`.
    best_fit : dict or None
        That of the heaviest mode, as in the summary of `gof`: `point`, `chi2`, `p_value` and so on.
    warnings : list of str
        What the verdict of a report would name.
    profile, influence : dict or None
        The summaries of those stages. `bfit.fit` has each if the config has its section.
    planes : dict
        For each pair of names under `profile.planes`, its `axes` and its Δχ² as `values`.
    """

    title: str
    names: list[str]
    samples: Array
    weights: Array
    derived: dict[str, Array]
    log_evidence: float
    log_evidence_error: float
    ess: float
    missable_basin: float | None
    modes: list[ModeSummary]
    best_fit: BestFit | None
    warnings: list[str]
    shown: list[str]
    """The parameters that a table or a plot has by default."""
    fitted: list[str]
    marks: Marks
    data: MeasuredData | None
    prior_ends: PriorEnds = field(default_factory=dict)
    profile: ProfileSummary | None = None
    planes: Planes = field(default_factory=dict)
    influence: InfluenceSummary | None = None

    def __getitem__(self, name: str) -> Array:
        name = self._proper(name)
        return self.derived[name] if name in self.derived else self.samples[:, self.names.index(name)]

    def interval(self, name: str, probability: float = 0.68) -> list[tuple[float, float]]:
        """Return a parameter's smallest set that holds this probability, as (low, high) in ascending order."""
        if not 0 < probability < 1:
            raise InputError(f"a probability lies between 0 and 1, such as 0.68; not {probability}")
        return credible_set(self[name], self.weights, probability, self._efficiency)

    def plot(
        self,
        *names: str,
        ax: "Axes | None" = None,
        sigma: Sequence[float] | None = None,
        regions: str | None = None,
        range: Mapping[str, Sequence[float]] | None = None,
        label: str = "",
    ) -> "Figure":
        """Draw the regions of these parameters, and return the figure.

        With names alone it is the triangle plot. With an `ax` or an option, two names give their plane, and one its
        density. `sigma`, `regions` and `range` are as under `figures`. A `label` names this fit among others on `ax`.
        """
        chosen = list(dict.fromkeys(map(self._proper, names))) or self.shown
        if len(chosen) > MAX_PLOTTED:
            raise InputError(f"plot at most {MAX_PLOTTED} parameters")
        if len(chosen) == 2 and (ax or sigma is not None or regions or range or label):
            entry = figure_entry("plot", plane=chosen, sigma=sigma, regions=regions, range=range)
            layer = (
                self.layer(chosen, "", self.marks["logarithmic"])
                if entry.regions == "posterior"
                else self._profile_layer()
            )
            plane = Plane(
                [replace(layer, label=label)], chosen, self.marks, (), entry.sigma, entry.ranges(chosen)
            )
            return drawn(Drawing("planes.draw_plane", plane), ax, Drawing("planes.plot_plane", plane))
        if sigma is not None or regions or (ax and len(chosen) > 1):
            raise InputError("`sigma` and `regions` are for two parameters, and an `ax` for one or two")
        limits = {
            known_name(name, chosen, "plotted parameter"): tuple(ends) for name, ends in (range or {}).items()
        }
        arguments = [self.layer(chosen, label)], chosen, self.marks, limits
        return drawn(
            Drawing("densities.draw_triangle", *arguments), ax, Drawing("densities.plot_marginal", *arguments)
        )

    def plot_data(
        self, observable: str, ax: "Axes | None" = None, range: Mapping[str, Sequence[float]] | None = None
    ) -> "Figure":
        """Draw an observable, named without its bin, over q²: every experiment, the SM and the fit."""
        data = self._needed(self.data, "measurements, and the stage `gof`")
        ranges = figure_entry("plot_data", data=observable, range=range).ranges(DATA_AXES)
        whole = Drawing("binned.draw_data", data, [observable], ranges)
        return drawn(whole, ax, Drawing("binned.plot_data", data, observable, ranges))

    def plot_profile(self, name: str, ax: "Axes | None" = None, posterior: bool = False) -> "Figure":
        """Draw Δχ² of a parameter with its intervals or, with `posterior`, the profile beside the marginal."""
        profiles = self._needed(self.profile, "the section `profile`")["parameters"]
        own = profiles[name := known_name(name, profiles, "profiled parameter")]
        if not posterior:
            whole = Drawing("refits.draw_profiles", {name: own}, self.marks)
            return drawn(whole, ax, Drawing("refits.plot_profile", own, name, self.marks))
        arguments = self.layer([name]).singles[name], own, name, self.marks
        whole = Drawing("refits.draw_beside_posteriors", [("", *arguments)])
        return drawn(whole, ax, Drawing("refits.plot_beside_posterior", *arguments))

    def plot_influence(self, name: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Draw what the result rests on. An `ax` gets a parameter's best fit after each change, or else the pull."""
        summary, labels = self._needed(self.influence, "the section `influence`"), self.marks["labels"]
        name = name and known_name(name, summary["best_fit"], "fitted parameter")
        whole = Drawing("refits.draw_influence", summary, labels, name and [name])
        return drawn(whole, ax, Drawing("refits.plot_influence", summary, name, labels))

    def plot_pulls(self, decay: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Draw the pull of each measured number, or of those of one `decay`, against the SM and the best fit."""
        data = self._needed(self.data, "measurements, and the stage `gof`")
        decays = by_decay(self.best_fit["observables"] if self.best_fit else [])
        names = [known_name(decay, decays, "measured decay")] if decay else decays
        arguments = [row for name in names for row in decays[name]], data.experiments, data.labels
        return drawn(Drawing("pulls.draw_pulls", *arguments), ax, Drawing("pulls.plot_pulls", *arguments))

    def _needed(self, part: T | None, what: str) -> T:
        if part is None:
            raise InputError(f"this figure needs a fit with {what}")
        return part

    def _profile_layer(self) -> Layer:
        own = self._needed(self.profile, "this plane under `profile.planes`")
        return profile_layer(own["parameters"], self.planes, own["best_fit"], own["sigma"])

    def layer(self, names: list[str], label: str = "", logarithmic: Collection[str] = ()) -> Layer:
        """Return the densities of these parameters, or of the logarithms of some, and of their pairs."""
        columns = plane_columns(plane_keys(names, logarithmic), self.__getitem__)

        def density(*keys: str) -> MarginalDensity | None:
            return estimate_density([columns[key] for key in keys], self.weights, efficiency=self._efficiency)

        pairs = {(x, y): density(x, y) for x, y in combinations(columns, 2)}
        return Layer(
            label, {key: density(key) for key in columns}, pairs, [self._best_point] if self.best_fit else []
        )

    def __repr__(self) -> str:
        warnings = [f"warning: {text}" for text in self.warnings]
        return "\n".join([self.title, *self._facts(), aligned(self._intervals().rows), *warnings])

    def _repr_html_(self) -> str:
        return "".join(
            [
                f"<h4>{escape(self.title)}</h4>",
                *(f"<p><b>Warning:</b> {escape(text)}.</p>" for text in self.warnings),
                f"<p>{'<br>'.join(map(escape, self._facts()))}</p>",
                self._intervals().html(),
                f'<img alt="smallest sets" src="data:image/png;base64,{b64encode(png_of(self.plot())).decode()}">',
            ]
        )

    def _proper(self, name: str) -> str:
        return known_name(name, [*self.names, *self.derived], "sampled or derived parameter")

    @cached_property
    def _efficiency(self) -> float:
        """Below one for the states of chains. The rounding keeps it at one for independent draws."""
        return round(self.ess / effective_size(self.weights), 6)

    @property
    def _best_point(self) -> dict[str, float]:
        return tables.best_point(self.best_fit) if self.best_fit else {}

    def _facts(self) -> list[str]:
        facts = [
            f"log Z = {with_error(self.log_evidence, self.log_evidence_error)}, "
            f"effective sample size {self.ess:,.0f}, {len(self.modes)} mode{'s' * (len(self.modes) > 1)}"
        ]
        if (fit := self.best_fit) and (p_value := fit.get("p_value")) is not None:
            p = probability(p_value, "= ")
            facts.append(f"best fit: χ² = {fit['chi2']:.1f} for {fit['dof']} degrees of freedom, p {p}")
        if fit and (pull := pull_text(fit)):
            facts.append(pull)
        if self.missable_basin is not None:
            facts.append(basin_text(self.missable_basin))
        return facts

    def _intervals(self) -> Table:
        described = {
            name: describe(self[name], self.weights, efficiency=self._efficiency)[0]
            for name in self.fitted + self.shown
        }
        return tables.intervals_table(
            with_prior_ends(described, self.prior_ends, self.marks["logarithmic"]),
            self.best_fit,
            self.marks["labels"],
        )


def fitted(fit: Fit) -> Result:
    """Run a fit, and return its result."""
    analysis, config = fit.analysis, fit.analysis.config
    sections, best, profile, planes, influence = config.sections, None, None, Planes(), None
    done = fit.run(maximise=gof.STAGE.is_wanted(config) or sections.profile is not None)
    data, first = None, start_rows(done.rows, len(done.modes))
    if done.maxima:
        best = fit.described(best_fits := fit.best_fits(done.maxima, first), done.modes, 1)[0]
        if analysis.measurements:
            bands, derived = bands_and_derived(
                analysis, fit.goodness.standard.draws, first.samples, first.weights
            )
            data = MeasuredData([*best["observables"], *derived], bands, sections.convention, config.labels)
        if sections.profile:
            profile, planes = profile_fit(best_fits, sections.profile, fit.context)
        if sections.influence:
            influence = influence_on(best_fits, sections.influence, fit.context)
    samples, weights = done.rows.samples, done.rows.weights
    columns = columns_of(analysis, samples, weights)
    ends = prior_ends(analysis, columns, weights, row_efficiency(vars(done.importance)))
    short = sample_warnings(done.importance.ess, config.sections)
    of_best = fit_warnings(best) + unmeasured_warnings(analysis, samples, weights) if best else []
    return Result(
        title=config.sections.title or ("fit" if config.source.file == ORIGIN else str(config.source)),
        names=analysis.names,
        samples=samples,
        weights=weights,
        derived={name: columns[name] for name in analysis.derived_names},
        log_evidence=done.importance.log_evidence,
        log_evidence_error=done.importance.log_evidence_error,
        ess=done.importance.ess,
        modes=done.modes,
        best_fit=best,
        warnings=short + of_best + range_warnings(analysis, ends) + (profile["warnings"] if profile else []),
        profile=profile,
        planes=planes,
        influence=influence,
        missable_basin=done.missable_basin,
        prior_ends=ends,
        shown=(analysis.of_interest + analysis.derived_names)[:MAX_SHOWN] or analysis.names[:2],
        fitted=analysis.of_interest,
        marks=marks_of(analysis, columns),
        data=data,
    )


def read_result(path: Path) -> Result:
    """Return the result in a run folder, given as for `Run.at`."""
    run = Run.at(path)
    summary: PmcSummary = run.require_sample().summary
    with open_artifact(run.folder / "pmc.h5") as file:
        names, samples, log_weights = restore_names(file), file["samples"][:], file["log_weights"][:]
        derived = {}
        if "derived" in file:
            derived = dict(zip(restore_names(file, "derived_names"), file["derived"][:].T, strict=True))
    later = {
        s: header.summary for s in ("gof", "marginals", "profile", "influence") if (header := run.header(s))
    }
    convention = run.config.get("convention", "lhcb")
    described = later.get("marginals", {}).get("parameters", {})
    return Result(
        title=run.config.get("title", str(path)),
        names=names,
        samples=samples.astype(float, copy=False),
        weights=normalised(log_weights),
        derived=derived,
        log_evidence=summary["log_evidence"],
        log_evidence_error=summary["log_evidence_error"],
        ess=summary["ess"],
        missable_basin=summary.get("missable_basin"),
        prior_ends={name: own["prior_ends"] for name, own in described.items() if "prior_ends" in own},
        modes=summary["modes"],
        best_fit=later["gof"]["modes"][0] if "gof" in later else None,
        warnings=run.warnings()
        + [text for stage in (summary, *later.values()) for text in stage.get("warnings", [])],
        shown=list(dict.fromkeys([*summary["shown"], *derived]))[:MAX_SHOWN] or names[:2],
        fitted=later.get("marginals", {}).get("fitted", []),
        marks=run.marks,
        data=MeasuredData.of(later["gof"], convention, run.labels)
        if "bands" in later.get("gof", ())
        else None,
        profile=later.get("profile"),
        planes=read_planes(run.folder / "profile.h5", later["profile"]) if "profile" in later else {},
        influence=later.get("influence"),
    )
