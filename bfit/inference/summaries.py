"""The types of the summaries that fits return, artifacts store and `--json` prints."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from bfit.stats.marginals import Description

MAX_SHOWN = 6
"""Parameters in a short table or a triangle plot."""

Point = dict[str, float]
"""A value for each of some parameters."""
Described = Mapping[str, Description]
"""The marginal distribution of each of some parameters or observables."""


class Summary(TypedDict, total=False):
    """What any stage may report: `problems` if it has quality checks, and `warnings` for the verdict."""

    problems: list[str]
    warnings: list[str]


class Marks(TypedDict):
    """What figures need to know of some parameters. `ranges` are those of flat priors."""

    standard_model: Point
    labels: dict[str, str]
    ranges: dict[str, list[float]]
    logarithmic: list[str]


NO_MARKS = Marks(standard_model={}, labels={}, ranges={}, logarithmic=[])


class Evidence(TypedDict):
    """ln Z and its Monte Carlo error."""

    log_evidence: float
    log_evidence_error: float


class GroupSummary(TypedDict):
    """A group of chains that lie in one mode."""

    chains: int
    starts: int
    log_mass: float
    mean: Point


class PrerunSummary(Summary):
    """The search for modes."""

    starts: int
    rounds: int
    evaluations: int
    single_mode: bool
    missable_basin: float
    missable_basin_nuisances: float
    groups: list[GroupSummary]


class ClusterSummary(Summary):
    """The first proposal, with an entry in each list for each group."""

    groups: int
    components: list[int]
    mixture_dimensions: list[int]


class ModeSummary(Evidence):
    """One mode of the posterior."""

    mass: float
    mean: Point


class PmcSummary(Summary, Evidence):
    """The final sample, as in `ImportanceResult`. `data` has the digests that a Bayes factor compares."""

    modes: list[ModeSummary]
    samples: int
    draws: int
    ess: float
    ess_fraction: float
    perplexity: float
    pareto_k: float | None
    largest_chain_weight: float
    evaluations: int
    attempts: int
    chains: int
    missable_basin: float
    steps: list[dict[str, float]]
    shown: list[str]
    standard_model: Point
    marks: NotRequired[Marks]
    data: dict[str, str]


def row_efficiency(summary: Mapping[str, Any]) -> float:
    """Return a sample's effective size over that of its weights, which is below one for the states of chains."""
    return summary["ess"] / summary["samples"] if summary.get("chains") else 1.0


class McmcSummary(Summary):
    """The Markov chains, and for each parameter their distance from the importance sample."""

    moves: str
    chains: int
    states: int
    evaluations: int
    acceptance: float
    jump_acceptance: float | None
    r_max: float
    r: Point
    max_distance_to_pmc: float | None
    distance_to_pmc: Point | None
    tolerated_distance: Point | None


class NewPhysicsScale(TypedDict):
    """The scale that one end of a coefficient's 95 % set stands for."""

    value: float
    shift: float
    scale_TeV: float
    lower_limit: bool


class BinShift(Description):
    """The shift of C9 in one bin of the binned charm model."""

    parameter: str
    label: str
    meson: str
    amplitude: str
    bin: list[float]


class CharmShifts(TypedDict):
    """The shift of C9 that all bins share, and that of each."""

    common: Description
    bins: list[BinShift]


class ModeMarginals(TypedDict):
    """The marginals within one mode."""

    mode: int
    parameters: Described


class MarginalsSummary(Summary):
    """The marginals of every sampled and derived parameter."""

    shown: list[str]
    fitted: list[str]
    derived: list[str]
    panels: list[str]
    cropped: int
    parameters: Described
    modes: list[ModeMarginals]
    new_physics_scales: dict[str, list[NewPhysicsScale]]
    charm_shifts: NotRequired[CharmShifts]


class Prediction(Description):
    """An observable's distribution, the SM's mean and error under the priors, and the error from each group alone."""

    sm: float
    sm_error: float
    budget: dict[str, float]


class ModePredictions(TypedDict):
    """The predictions within one mode."""

    mode: int
    observables: Described


class PredictSummary(Summary):
    """The predictions from the `source`, which is the prior or the posterior."""

    source: str
    convention: str
    ess: float
    drawn_from_prior: list[str]
    observables: dict[str, Prediction]
    planes: list[list[str]]
    modes: list[ModePredictions]


class LookalikeSummary(TypedDict):
    """The look-alike prior."""

    parameters: list[str]
    surface: str
    range: list[float]
    reachable: float
    cdf_difference: float


class ReferenceSummary(Summary):
    """The reference posterior of a signal."""

    mode: float
    mean: float
    quantiles: dict[str, float]
    lookalike: NotRequired[LookalikeSummary]


class SourceChi2(TypedDict):
    """One paper's share of χ²."""

    source: str
    experiment: str
    numbers: int
    chi2: float


class PlottedNumber(TypedDict):
    """One number, with the sign of the config's convention. It was published, or is `derived` from such numbers."""

    name: str
    experiment: str
    measured: float
    error_minus: float
    error_plus: float
    limit: float | None
    derived: NotRequired[bool]


Bands = dict[str, dict[str, list[float]]]
"""Each observable's central 68 % in the `sm` and in the `fit`."""


class NumberPull(PlottedNumber):
    """One measured number against the SM and a fit. `error` is that on the side of the SM."""

    source: str
    error: float
    sm: float
    sm_error: float
    sm_pull: float
    fit: float
    fit_pull: float


class NuisancePull(TypedDict):
    """A nuisance parameter against its own prior."""

    name: str
    prior: float
    width: float
    fit: float
    pull: float


class AgainstStandard(TypedDict):
    """A best fit's gain over the SM's. It has no pull unless the SM is a point of its scenario."""

    delta_chi2: float
    pull_dof: int
    pull_sigma: float | None


class BestFit(Evidence, total=False):
    """The best fit in a `mode`, or in the box of this `name`. The keys from `chi2` on need measurements."""

    mode: int
    mass: float
    name: str
    ranges: dict[str, tuple[float, float]]
    point: Point
    derived: Point
    log_posterior: float
    converged: bool
    wcxf: dict[str, Any]
    chi2: float
    chi2_data: float
    chi2_nuisance: float
    dof: int
    p_value: float | None
    delta_chi2: float
    pull_dof: int
    pull_sigma: float | None
    observables: list[NumberPull]
    sources: list[SourceChi2]
    nuisances: list[NuisancePull]
    pulls: list[float]
    r_like: float
    r_pull: float
    p_like: float | None
    p_pull: float | None


class MeasurementLabel(TypedDict):
    """What one of a best fit's `pulls` belongs to."""

    observables: list[str]
    experiment: str


class GofSummary(Summary):
    """The best fits, and what the figures over q² show beside their numbers."""

    shown: list[str]
    widths: Point
    modes: list[BestFit]
    boxes: list[BestFit]
    measurements: list[MeasurementLabel]
    bands: NotRequired[Bands]
    derived_data: NotRequired[list[PlottedNumber]]


Intervals = dict[str, list[list[float]]]
"""Lists of [low, high] under "68" and "95"."""


class Profile(TypedDict):
    """The profile likelihood of one parameter, and its confidence intervals."""

    best_fit: float
    values: list[float]
    delta_chi2: list[float]
    intervals: Intervals
    range_ends: NotRequired[dict[str, list[str]]]
    """For each interval, the sides on which the parameter's range ends it, and not the data."""
    logarithmic: NotRequired[bool]
    feldman_cousins: NotRequired[Intervals]
    feldman_cousins_error: NotRequired[Intervals]


class ToySummary(TypedDict):
    """The goodness of fit and the pull against the SM, from so many toys for each."""

    count: int
    p_value: float | None
    p_value_error: float | None
    pull_sigma: float | None
    pull_sigma_error: float | None


class ProfileSummary(Summary):
    """The profiles. The keys of `AgainstStandard` are there if the config says what the SM is."""

    parameters: dict[str, Profile]
    best_fit: Point
    planes: list[list[str]]
    sigma: float
    delta_chi2: NotRequired[float]
    pull_dof: NotRequired[int]
    pull_sigma: NotRequired[float | None]
    toys: NotRequired[ToySummary]


class InfluenceRow(TypedDict):
    """A refit after one change. A parameter that no data constrain any more has no best fit."""

    best_fit: dict[str, float | None]
    pull_sigma: float | None


class SourceRow(InfluenceRow):
    """That without the numbers of one paper."""

    source: str
    experiment: str
    numbers: int


class PriorRow(InfluenceRow):
    """That with the priors of one group twice as wide."""

    group: str


class Tension(TypedDict):
    """What fitting two sets of data together costs, and how often toys cost as much."""

    sets: list[str]
    delta_chi2: float
    p_value: float
    p_value_error: float


class InfluenceSummary(Summary, InfluenceRow):
    """The fit itself, with its standard deviations, and its refits."""

    widths: Point
    sources: list[SourceRow]
    priors: list[PriorRow]
    tension: list[Tension]
    headline: str


class RowFit(TypedDict):
    """One fit of a scan. If it has `problems`, its numbers are None. The last three serve the comparison alone."""

    problems: list[str]
    warnings: list[str]
    log_evidence: float | None
    log_evidence_error: float | None
    ess: float | None
    chi2: float | None
    dof: int | None
    p_value: float | None
    numbers: int | None
    fitted: list[str]
    unconstrained: list[str]
    best_fit: dict[str, float | None]
    parameters: Described
    profiles: NotRequired[dict[str, Profile]]
    toys: NotRequired[ToySummary]
    influence: NotRequired[InfluenceSummary]
    data: NotRequired[list[PlottedNumber]]
    bands: NotRequired[Bands]
    marks: NotRequired[Marks]
    profile_sigma: NotRequired[float]
    directions: NotRequired[int]
    objective: NotRequired[float]
    nested: NotRequired[bool]


class ScanRow(RowFit):
    """That fit, named and set against the SM. Tables have its `shown` parameters."""

    scenario: str
    subset: str | None
    variation: str | None
    delta_chi2: float | None
    pull_sigma: float | None
    pull_dof: int | None
    log_bayes_factor: float | None
    log_bayes_factor_error: float | None
    shown: NotRequired[list[str]]
    only_limits: NotRequired[bool]


class ScanSummary(Summary):
    """All rows of a scan."""

    rows: list[ScanRow]


BayesFactor = TypedDict(
    "BayesFactor",
    {
        "for": str,
        "against": str,
        "mode": int | None,
        "log_bayes_factor": float,
        "log_bayes_factor_error": float,
        "bayes_factor": float | None,
        "bayes_factor_error": float | None,
    },
)
"""Of one run against another, or against one mode of it."""
