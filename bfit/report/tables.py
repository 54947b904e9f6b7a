"""The stages' summaries as tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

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
from bfit.report.labels import observable_label

MODES_WITH_PULLS = 4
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
    return Symbol(name, observable_label(name, labels))


def modes_table(pmc: PmcSummary, names: Sequence[str], labels: Labels | None = None) -> Table:
    """Return the table of modes, with the means of these parameters."""
    rows: list[list[Cell]] = [["mode", "mass", *LOG_Z, *(parameter(name, labels) for name in names)]]
    for index, mode in enumerate(pmc["modes"], 1):
        means = (number(mode["mean"][name], ".4g") for name in names)
        rows.append([str(index), Number(mode["mass"], percent(mode["mass"])), *_evidence(mode), *means])
    return Table("modes", "Modes, with the mean of the first parameters in each", rows)


def _distribution_rows(label: str, described: Described, symbol: Callable[[str], Symbol]) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[label, "median", "16 %", "84 %", "smallest 68 % set", "smallest 95 % set"]]
    for name, d in described.items():
        quantiles = (Number(q, rounded(q, d["q84"] - d["q16"])) for q in (d["median"], d["q16"], d["q84"]))
        rows.append([symbol(name), *quantiles, *sets(d)])
    return rows


def parameters_table(described: Described, suffix: str = "", labels: Labels | None = None) -> Table:
    """Return the table of these parameters' quantiles and sets. `suffix` ends its name."""
    rows = _distribution_rows("parameter", described, lambda name: parameter(name, labels))
    return Table(f"parameters{suffix}", "Parameters" + suffix.replace("-", " "), rows)


def intervals_table(described: Described, best: Mapping[str, float], labels: Labels | None = None) -> Table:
    """Return what a paper quotes of these parameters. `best` is empty where no best fit was sought."""
    header: list[Cell] = ["parameter", *["best fit"] * bool(best), "smallest 68 % set", "smallest 95 % set"]
    rows = [header]
    for name, d in described.items():
        fit = best_fit_cell(best.get(name), d)
        rows.append([parameter(name, labels), *[fit] * bool(best), *sets(d)])
    return Table("intervals", "Intervals", rows)


def predictions_table(described: Described, suffix: str = "", labels: Labels | None = None) -> Table:
    """Return the table of these observables' quantiles and sets. `suffix` ends its name."""
    rows = _distribution_rows("observable", described, lambda name: observable(name, labels))
    for row, own in zip(rows[1:], cast(Iterable[Prediction], described.values()), strict=True):
        if "sm" in own:
            rows[0][6:] = "SM", "SM error"
            row += [
                Number(x, rounded(x, own["sm_error"], 2, abs(own["sm"])))
                for x in (own["sm"], own["sm_error"])
            ]
    return Table(f"predictions{suffix}", "Predictions" + suffix.replace("-", " "), rows)


def budget_table(predictions: Mapping[str, Prediction], labels: Labels | None = None) -> Table:
    """Return the table of each prediction's standard deviation, and of that from each group of parameters alone."""
    groups = list(dict.fromkeys(group for own in predictions.values() for group in own["budget"]))
    rows: list[list[Cell]] = [["observable", "total", *groups]]
    for name, own in predictions.items():
        errors = [own["sd"], *(own["budget"].get(group, 0.0) for group in groups)]
        rows.append(
            [observable(name, labels), *(Number(x, rounded(x, own["sd"], 2) if x else "") for x in errors)]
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


def _fit_name(fit: BestFit) -> str:
    return f"box {fit['name']}" if "name" in fit else f"mode {fit['mode']}"


def _statistics(fit: Mapping[str, Any], columns: Mapping[str, tuple[Symbol, str | None]]) -> list[Cell]:
    return [number(fit.get(key), form) if form else p_cell(fit[key]) for key, (_, form) in columns.items()]


def gof_table(gof: GofSummary, names: Sequence[str], labels: Labels | None = None) -> Table:
    """Return the table of the best fits in each mode and box, with these parameters."""
    columns = STATISTICS if gof["measurements"] else {"log_posterior": THESIS_STATISTICS["log_posterior"]}
    if any(fit.get("pull_dof") for fit in gof["modes"]):
        columns = columns | AGAINST_SM
    headings = [heading for heading, _ in columns.values()]
    rows: list[list[Cell]] = [["in", *LOG_Z, *(parameter(name, labels) for name in names), *headings]]
    for fit in gof["modes"] + gof["boxes"]:
        point = best_point(fit)
        values = (Number(point[name], rounded(point[name], gof["widths"][name])) for name in names)
        rows.append([_fit_name(fit), *_evidence(fit), *values, *_statistics(fit, columns)])
    return Table("best-fits", "Best fits and their goodness", rows)


def thesis_table(gof: GofSummary) -> Table:
    """Return the table of the thesis' statistics of each best fit."""
    rows: list[list[Cell]] = [["in", *(heading for heading, _ in THESIS_STATISTICS.values())]]
    rows += [[_fit_name(fit), *_statistics(fit, THESIS_STATISTICS)] for fit in gof["modes"] + gof["boxes"]]
    return Table("thesis-statistics", "The thesis' statistics", rows)


def _measured(row: NumberPull) -> list[Cell]:
    """The value and its error, the SM and its error, and the fit. Those of one size share their power of ten."""
    measured, sm, fit = row["measured"], row["sm"], row["fit"]
    minus, plus = row["error_minus"], row["error_plus"]
    size, standard = abs(measured) + plus, abs(sm) + row["sm_error"]
    alike = standard == 0 or 1 / 30 < size / standard < 30
    theory = min(plus, max(row["sm_error"], plus / 10)) if alike else row["sm_error"] or standard / 100
    size, standard = (max(abs(measured), abs(sm)),) * 2 if alike else (abs(measured), abs(sm))
    value, error = (rounded(x, plus, 2, size) for x in (measured, row["error"]))
    if row["limit"] is not None:
        value, error = f"< {row['limit']:.3g}".replace("e-0", "e-"), ""
    elif (down := rounded(minus, plus, 2, size)) != (up := rounded(plus, plus, 2, size)):
        error = f"-{down} +{up}"
    cells: list[Cell] = [Number(measured, value), Number(row["error"], error)]
    cells += [Number(x, rounded(x, theory, 2, standard)) for x in (sm, row["sm_error"])]
    return [*cells, Number(fit, rounded(fit, plus if alike else abs(fit) / 10, 2, standard))]


def pulls_table(gof: GofSummary, labels: Labels | None = None) -> Table:
    """Return the table with a row for each measured number."""
    first, *others = gof["modes"][:MODES_WITH_PULLS]
    header: list[Cell] = ["observable", "experiment", "measured", "error", "SM", "SM error", "SM pull", "fit"]
    rows = [[*header, "fit pull", *(f"pull in mode {fit['mode']}" for fit in others)]]
    for index, row in enumerate(first["observables"]):
        *numbers, fit = _measured(row)
        pulls = (_pull(mode["observables"][index]["fit_pull"]) for mode in (first, *others))
        name = observable(row["name"], labels)
        rows.append([name, row["experiment"], *numbers, _pull(row["sm_pull"]), fit, *pulls])
    return Table("pulls", "Each measured number against the SM and the best fit", rows)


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
        values = (Number(x, rounded(x, row["width"], 2)) for x in (row["prior"], row["fit"]))
        rows.append([parameter(row["name"], labels), *values, _pull(row["pull"])])
    return Table("nuisance-pulls", "The most pulled nuisance parameters", rows)


def gof_tables(gof: GofSummary, labels: Labels | None = None) -> list[Table]:
    """Return all tables of `gof` that have something to show."""
    best, found = gof["modes"][0], [gof_table(gof, gof["shown"], labels)]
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
