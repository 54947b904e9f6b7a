"""The stages' summaries as tables."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bfit.arrays import Array
from bfit.inference.summaries import (
    BayesFactor,
    BestFit,
    Described,
    Evidence,
    GofSummary,
    MarginalsSummary,
    NumberPull,
    PmcSummary,
    Prediction,
    ReferenceSummary,
)
from bfit.report.cells import (
    Cell,
    Digits,
    Labels,
    Number,
    Symbol,
    Table,
    best_fit_cell,
    number,
    p_cell,
    parameter,
    percent,
    rounded,
    sets,
    with_error,
)
from bfit.report.labels import observable_math
from bfit.stats.marginals import Description

MODES_WITH_PULLS = 4
MARKED_MASS = 1e-3
PRINTED_COVARIANCE = 6
LOG_Z: list[Cell] = [Symbol("log Z", r"$\ln Z$"), "error"]
LOG_B: list[Cell] = [Symbol("log B", r"$\ln B$"), "error"]
STATISTICS = {
    "chi2": (Symbol("χ²", r"$\chi^2$"), ".1f"),
    "chi2_data": (Symbol("χ² data", r"$\chi^2_\mathrm{data}$"), ".1f"),
    "chi2_nuisance": (Symbol("χ² nuisances", r"$\chi^2_\mathrm{nuis}$"), ".1f"),
    "dof": (Symbol("dof", r"$N_\mathrm{dof}$"), "d"),
    "p_value": (Symbol("p", "$p$"), None),
}
AGAINST_SM = {
    "delta_chi2": (Symbol("Δχ²", r"$\Delta\chi^2$"), "z.1f"),
    "pull_sigma": (Symbol("pull / σ", r"pull / $\sigma$"), ".1f"),
}
HEADINGS: dict[str, Cell] = {
    "best_fit": "best fit",
    "estimate": "median, 68 %",
    "68": "68 % set",
    "95": "95 % set",
    "delta_chi2": AGAINST_SM["delta_chi2"][0],
    "pull": AGAINST_SM["pull_sigma"][0],
    "p": STATISTICS["p_value"][0],
    "ln_B": Symbol("ln B", r"$\ln B$"),
    "checks": "checks",
}
"""Of the columns that `tables.columns` can choose."""
THESIS_STATISTICS = {
    "log_posterior": (Symbol("log MAP", r"$\ln P_\mathrm{max}$"), ".2f"),
    "r_like": (Symbol("R_like", r"$R_\mathrm{like}$"), ".2f"),
    "p_like": (Symbol("p_like", r"$p_\mathrm{like}$"), None),
    "r_pull": (Symbol("R_pull", r"$R_\mathrm{pull}$"), ".1f"),
    "p_pull": (Symbol("p_pull", r"$p_\mathrm{pull}$"), None),
}


def _estimate(value: float, error: float) -> list[Cell]:
    """The cells of a logarithm, such as ln Z, and of its error."""
    return list(map(Number, (value, error), with_error(value, error).split(" ± ")))


def _evidence(entry: Evidence) -> list[Cell]:
    return _estimate(entry["log_evidence"], entry["log_evidence_error"])


def _pull(value: float) -> Number:
    return number(value, "+z.1f")


def observable(name: str, labels: Labels | None = None) -> Symbol:
    """Return the cell of an observable's name."""
    return Symbol(name, observable_math(name, labels))


def modes_table(pmc: PmcSummary, names: Sequence[str], labels: Labels | None = None) -> Table:
    """Return the table of modes, with the means of these parameters."""
    rows: list[list[Cell]] = [["mode", "mass", *LOG_Z, *(parameter(name, labels) for name in names)]]
    for index, mode in enumerate(pmc["modes"], 1):
        means = (number(mode["mean"][name], ".4g") for name in names)
        rows.append([str(index), Number(mode["mass"], percent(mode["mass"])), *_evidence(mode), *means])
    return Table("modes", "Modes, with the mean of the first parameters in each", rows)


def distribution_cells(description: Description, best: float | None = None) -> tuple[Digits, dict[str, Cell]]:
    """Return the digits of a distribution's printed row, and its cells by their HEADINGS."""
    digits = Digits.of_distribution(description)
    cells = [digits.cell(best), digits.estimate(description), *digits.sets(description)]
    return digits, dict(zip(HEADINGS, cells, strict=False))


def fit_cells(fit: Mapping[str, Any]) -> dict[str, Cell]:
    """Return the cells of a best fit, or of a scan's row, by their HEADINGS."""
    return {
        "delta_chi2": number(fit.get("delta_chi2"), "z.1f"),
        "pull": number(fit.get("pull_sigma"), ".1f"),
        "p": p_cell(fit.get("p_value")),
    }


def _distributions(
    table: Table, described: Mapping[str, Any], symbol: Callable[[str], Symbol], hidden: Collection[str] = ()
) -> Table:
    """The `table`, whose only cell heads the names, with the quantiles and sets, and the SM if they have it."""
    [[label]], keys = table.rows, ("estimate", "68", "95")
    rows: list[list[Cell]] = [[label, "median", "16 %", "84 %", "smallest 68 % set", "smallest 95 % set"]]
    printed = [[label, *map(HEADINGS.__getitem__, keys)]]
    for name, d in described.items():
        quantiles = (Number(q, rounded(q, d["q84"] - d["q16"])) for q in (d["median"], d["q16"], d["q84"]))
        rows.append([symbol(name), *quantiles, *sets(d)])
        digits, cells = distribution_cells(d)
        line = [digits.name(symbol(name)), *map(cells.__getitem__, keys)]
        if "sm" in d:
            rows[0][6:], printed[0][4:] = ("SM", "SM error"), ["SM"]
            rows[-1] += [
                Number(x, rounded(x, d["sm_error"], 2, abs(d["sm"]))) for x in (d["sm"], d["sm_error"])
            ]
            line.append(_beside(digits, d["sm"], d["sm_error"]))
        printed += [line] * (name not in hidden)
    return replace(table, rows=rows, printed=printed)


def _beside(digits: Digits, value: float, error: float) -> Number:
    """A value with an error of its own, in a row's power of ten unless that would take too many zeros."""
    unit, finest = 10.0**digits.power, replace(digits, error=max(error, digits.error / 10))
    if not value or 1e-3 < max(abs(value), error) / unit < 1e5:
        return finest.cell(value, error if error > finest.error / 10 else None)
    return Number(value, f"{value / unit:.2g}")


def parameters_table(
    described: Described, suffix: str = "", labels: Labels | None = None, hidden: Collection[str] = ()
) -> Table:
    """Return the table of these parameters' quantiles and sets. `suffix` ends its name. Its CSV has the `hidden`."""
    table = Table(f"parameters{suffix}", "Parameters" + suffix.replace("-", " "), [["parameter"]])
    return _distributions(table, described, lambda name: parameter(name, labels), hidden)


def intervals_table(
    described: Described,
    fit: BestFit | None,
    labels: Labels | None = None,
    columns: Sequence[str] | None = None,
    hidden: Collection[str] = (),
) -> Table:
    """Return what a paper quotes of these parameters, in these `columns`. Only its CSV has the `hidden` ones."""
    best, statistics = (best_point(fit), fit_cells(fit)) if fit else ({}, {})
    rows: list[list[Cell]] = [
        ["parameter", *["best fit"] * bool(best), "smallest 68 % set", "smallest 95 % set"]
    ]
    possible = {*["best_fit"] * bool(best), "estimate", "68", "95", *statistics}
    keys = [key for key in columns or ("best_fit", "estimate", "68", "95") if key in possible]
    printed = [["parameter", *map(HEADINGS.__getitem__, keys)]]
    for name, d in described.items():
        rows.append([parameter(name, labels), *[best_fit_cell(best.get(name), d)] * bool(best), *sets(d)])
        if name not in hidden:
            digits, cells = distribution_cells(d, best.get(name))
            printed.append(
                [digits.name(parameter(name, labels)), *((cells | statistics).get(key, "") for key in keys)]
            )
            statistics = {}
    return Table("intervals", "Intervals", rows, printed=printed)


def predictions_table(described: Described, suffix: str = "", labels: Labels | None = None) -> Table:
    """Return the table of these observables' quantiles and sets. `suffix` ends its name."""
    table = Table(f"predictions{suffix}", "Predictions" + suffix.replace("-", " "), [["observable"]])
    return _distributions(table, described, lambda name: observable(name, labels))


def budget_table(predictions: Mapping[str, Prediction], labels: Labels | None = None) -> Table:
    """Return the table of each prediction's standard deviation, and of that from each group of parameters alone."""
    groups = list(dict.fromkeys(group for own in predictions.values() for group in own["budget"]))
    rows: list[list[Cell]] = [["observable", "total", *groups]]
    for name, own in predictions.items():
        errors, digits = (
            [own["sd"], *(own["budget"].get(g, 0.0) for g in groups)],
            Digits.of(own["sd"], own["mean"]),
        )
        rows.append(
            [digits.name(observable(name, labels)), *(Number(x, digits(x) if x else "") for x in errors)]
        )
    return Table(
        "error-budget", "The standard deviation of each prediction, and that from each group alone", rows
    )


def covariance_table(names: Sequence[str], covariance: Array, labels: Labels | None = None) -> Table:
    """Return the table of the predictions' covariance."""
    rows: list[list[Cell]] = [["observable", *(observable(name, labels) for name in names)]]
    rows += [
        [cell, *(number(x, ".3g") for x in row)]
        for cell, row in zip(rows[0][1:], covariance.tolist(), strict=True)
    ]
    return Table("covariance", "The covariance of the predictions", rows, len(names) <= PRINTED_COVARIANCE)


def scales_table(marginals: MarginalsSummary, labels: Labels | None = None) -> Table:
    """Return the table of the scales of new physics."""
    rows: list[list[Cell]] = [["coefficient", "end of the 95 % set", "shift from the SM", "Λ / TeV", "kind"]]
    for name, entries in marginals["new_physics_scales"].items():
        for e in entries:
            is_limit, scale = e.get("lower_limit", False), number(e["scale_TeV"], ".0f")
            ends = number(e["value"], ".3g"), number(e["shift"], ".3g")
            shown = Number(scale.value, "> " * is_limit + scale.text)
            kind = "lower limit" if is_limit else "end of a range"
            rows.append([parameter(name, labels), *ends, shown, kind])
    return Table("scales", "The scale of tree-level new physics that the 95 % sets stand for", rows)


def best_point(fit: BestFit) -> dict[str, float]:
    """Return a best fit's sampled parameters and those derived from them."""
    return {**fit["point"], **fit.get("derived", {})}


def best_points(gof: GofSummary) -> list[dict[str, float]]:
    """Return the best fits that a figure marks, which are those of all but the lightest modes."""
    return [best_point(mode) for mode in gof["modes"] if mode["mass"] > MARKED_MASS]


def _fit_name(fit: BestFit) -> str:
    return f"box {fit['name']}" if "name" in fit else f"mode {fit['mode']}"


def _statistics(fit: Mapping[str, Any], columns: Mapping[str, tuple[Symbol, str | None]]) -> list[Cell]:
    return [number(fit.get(key), form) if form else p_cell(fit[key]) for key, (_, form) in columns.items()]


def gof_table(
    gof: GofSummary, names: Sequence[str], labels: Labels | None = None, hidden: Collection[str] = ()
) -> Table:
    """Return the table of the best fits in each mode and box, with these parameters. Its CSV has the `hidden`."""
    columns = STATISTICS if gof["measurements"] else {"log_posterior": THESIS_STATISTICS["log_posterior"]}
    if any(fit.get("pull_dof") for fit in gof["modes"]):
        columns = columns | AGAINST_SM
    headings = [heading for heading, _ in columns.values()]
    rows: list[list[Cell]] = [["in", *LOG_Z, *(parameter(name, labels) for name in names), *headings]]
    for fit in gof["modes"] + gof["boxes"]:
        point = best_point(fit)
        values = (Number(point[name], rounded(point[name], gof["widths"][name])) for name in names)
        rows.append([_fit_name(fit), *_evidence(fit), *values, *_statistics(fit, columns)])
    printed = [
        [cell for cell, head in zip(row, rows[0], strict=True) if str(head) not in hidden] for row in rows
    ]
    return Table("best-fits", "Best fits and their goodness", rows, printed=printed)


def thesis_table(gof: GofSummary) -> Table:
    """Return the table of the thesis' statistics of each best fit."""
    rows: list[list[Cell]] = [["in", *(heading for heading, _ in THESIS_STATISTICS.values())]]
    rows += [[_fit_name(fit), *_statistics(fit, THESIS_STATISTICS)] for fit in gof["modes"] + gof["boxes"]]
    return Table("thesis-statistics", "The thesis' statistics", rows)


def _measured(row: NumberPull, labels: Labels | None) -> tuple[list[Cell], Cell]:
    """The printed cells from the name to the SM, and that of the fit."""
    limit, plus = row["limit"], row["error_plus"]
    digits = Digits.of(limit or min(plus, row["error_minus"]) or plus, limit or row["measured"])
    measured = (
        digits.cell(row["measured"], row["error_minus"], plus)
        if limit is None
        else Number(limit, f"< {digits(limit)}")
    )
    name = digits.name(observable(row["name"], labels))
    fit = digits.cell(row["fit"]) if limit is None else _beside(digits, row["fit"], 0)
    return [name, row["experiment"], measured, _beside(digits, row["sm"], row["sm_error"])], fit


def pulls_table(gof: GofSummary, labels: Labels | None = None) -> Table:
    """Return the table with a row for each measured number."""
    first, *others = gof["modes"][:MODES_WITH_PULLS]
    last: list[Cell] = ["SM pull", "fit", "fit pull", *(f"pull in mode {fit['mode']}" for fit in others)]
    rows = [["observable", "experiment", "measured", "error", "SM", "SM error", *last]]
    printed = [["observable", "experiment", "measured", "SM", *last]]
    for index, row in enumerate(first["observables"]):
        (front, fit), values = (
            _measured(row, labels),
            (row["measured"], row["error"], row["sm"], row["sm_error"]),
        )
        rest = [
            _pull(row["sm_pull"]),
            fit,
            *(_pull(mode["observables"][index]["fit_pull"]) for mode in (first, *others)),
        ]
        rows.append([*front[:2], *(number(x, "g") for x in values), *rest])
        printed.append(front + rest)
    return Table("pulls", "Each measured number against the SM and the best fit", rows, printed=printed)


def largest_pulls_table(fit: BestFit, count: int, labels: Labels | None = None) -> Table:
    """Return the table of the `count` numbers farthest from the SM, and of those farthest from the fit."""
    numbers = fit["observables"]
    pulls = [(row["sm_pull"], row["fit_pull"]) for row in numbers]
    rows: list[list[Cell]] = [["observable", "experiment", "SM pull", "fit pull"]]
    for k in dict.fromkeys(np.argsort(-np.abs(pulls), axis=0, kind="stable")[:count].T.flat):
        rows.append([observable(numbers[k]["name"], labels), numbers[k]["experiment"], *map(_pull, pulls[k])])
    return Table("largest-pulls", "Farthest from the SM, and from the best fit", rows)


def sources_table(fit: BestFit) -> Table:
    """Return the table of each paper's share of a best fit's χ²."""
    rows: list[list[Cell]] = [["source", "experiment", "numbers", STATISTICS["chi2"][0]]]
    for s in fit["sources"]:
        rows.append([s["source"], s["experiment"], number(s["numbers"], "d"), number(s["chi2"], ".1f")])
    return Table("chi2-by-source", "Each paper's share of χ² at the best fit, the least probable first", rows)


def nuisances_table(fit: BestFit, labels: Labels | None = None) -> Table:
    """Return the table of a best fit's most pulled nuisance parameters."""
    rows: list[list[Cell]] = [["parameter", "prior's peak", "best fit", "pull"]]
    for row in fit["nuisances"]:
        digits = Digits.of(row["width"], row["prior"])
        values = map(digits.cell, (row["prior"], row["fit"]))
        rows.append([digits.name(parameter(row["name"], labels)), *values, _pull(row["pull"])])
    return Table("nuisance-pulls", "The most pulled nuisance parameters", rows)


def gof_tables(gof: GofSummary, labels: Labels | None = None, hidden: Collection[str] = ()) -> list[Table]:
    """Return all tables of `gof` that have something to show."""
    best, found = gof["modes"][0], [gof_table(gof, gof["shown"], labels, hidden)]
    if "r_like" in best:
        found.append(thesis_table(gof))
    if gof["measurements"]:
        found += [pulls_table(gof, labels), largest_pulls_table(best, 4, labels)]
    if len(best.get("sources", ())) > 1:
        found.append(sources_table(best))
    if best.get("nuisances"):
        found.append(nuisances_table(best, labels))
    return found


def papers_table(papers: Sequence[tuple[str, str, str]]) -> Table:
    """Return the table of what to cite, from triples of a source, its origin and its use."""
    rows: list[Sequence[Cell]] = [["source", "from", "used for"], *papers]
    return Table("papers", "The sources of the measurements and of the theory", rows)


def bayes_table(factors: Sequence[BayesFactor]) -> Table:
    """Return the table of these Bayes factors."""
    rows: list[list[Cell]] = [["for", "against", *LOG_B, Symbol("B", "$B$"), Symbol("B error", "error")]]
    for f in factors:
        against = f["against"] + (f", mode {f['mode']}" if f["mode"] else "")
        logs = _estimate(f["log_bayes_factor"], f["log_bayes_factor_error"])
        factor = number(f["bayes_factor"], ".4g"), number(f["bayes_factor_error"], ".2g")
        rows.append([f["for"], against, *logs, *factor])
    return Table("bayes-factors", "Bayes factors", rows)


def reference_table(reference: ReferenceSummary) -> Table:
    """Return the table of the reference posterior's mode, mean and quantiles."""
    quantiles = reference["quantiles"]
    header: list[Cell] = ["mode", "mean", *(f"{100 * float(p):.0f} %" for p in quantiles)]
    values = (reference["mode"], reference["mean"], *quantiles.values())
    row: list[Cell] = [Number(v, rounded(v, quantiles["0.84"] - quantiles["0.16"], 4)) for v in values]
    return Table("reference", "The reference posterior of the signal, with its quantiles", [header, row])
