"""Fill the tables of docs/validation/thesis.md from the runs of `make thesis`: thesis_tables.py RUNS PAGE OUTPUT.

The long tables of predictions go into CSV files beside OUTPUT, to which the page links.
"""

import csv
import json
import re
import sys
from pathlib import Path

import numpy as np

import bfit
from bfit.config.load import load_config
from bfit.inference.analysis import evaluate
from bfit.physics.eft.shift_map import new_physics_scale
from bfit.report.cells import rounded
from bfit.stats.marginals import describe
from printing import markdown
from runs import reference, summary, weighted_sample

PRINTED = reference("thesis-printed")
COEFFICIENTS = ("C7", "C9", "C10")
FITS = {"I": "kll", "II": "kstar-low", "III": "kstar-high", "IV": "all", "V": "all-wide", "VI": "sm"}


def result(fit: str, stage: str) -> dict:
    return summary(Path(sys.argv[1], fit), stage) or sys.exit(f"{fit} has no {stage}.h5")


def beside(ours: float, printed: float, digits: int) -> str:
    return f"{ours:.{digits}f} ({printed:g})"


def table_7_1() -> str:
    gof, rows = result("all-as-fitted", "gof"), []
    fits = {
        "({})".format(",".join("+-"[f["point"][c] < 0] for c in COEFFICIENTS)): f
        for f in gof["modes"] + gof["boxes"]
    }
    standard = result("sm-as-fitted", "gof")["modes"][0]
    fits["SM"] = standard | {"point": result("sm-as-fitted", "pmc")["standard_model"]}
    for name, printed in PRINTED["7.1"].items():
        fit = fits[name]
        rows.append([
            name,
            *(beside(fit["point"][c], printed[c], 3 if c == "C7" else 2) for c in COEFFICIENTS),
            beside(fit["log_posterior"], printed["log_MAP"], 2),
            beside(fit["r_like"], printed["R_like"], 2),
            beside(100 * fit["p_like"], printed["p_like_percent"], 1),
            beside(fit["r_pull"], printed["R_pull"], 1),
            beside(100 * fit["p_pull"], printed["p_pull_percent"], 1),
            beside(fit["log_evidence"], printed["log_Z"], 2),
        ])  # fmt: skip
    return markdown(
        ["Signs", *COEFFICIENTS, "log MAP", "R_like", "p_like %", "R_pull", "p_pull %", "log Z"], rows
    )


def bayes_factors() -> str:
    factors = json.loads(Path(sys.argv[1], "figures/bayes/factors.json").read_text(encoding="utf-8"))[
        "bayes_factors"
    ]
    names = {None: ("both solutions", 750), 1: ("the SM-like solution", 1500)}
    rows = [
        [
            names[f["mode"]][0],
            f"{f['bayes_factor']:,.0f} ± {f['bayes_factor_error']:.0f} ({names[f['mode']][1]:,})",
        ]
        for f in factors
        if f["mode"] in names
    ]
    return markdown(["The SM against", "Bayes factor"], rows)


def table_7_2() -> str:
    rows = []
    for priors, fit in (("nominal", "all-as-fitted"), ("wide", "all-wide")):
        for name in COEFFICIENTS:
            intervals, digits = (
                result(fit, "marginals")["parameters"][name]["intervals"],
                3 if name == "C7" else 2,
            )
            for solution in ("SM-like", "sign-flipped"):
                printed, cells = PRINTED["7.2"][f"{priors} {solution}"], []
                for level, sets in intervals.items():
                    low, high = next(ends for ends in sets if ends[0] < printed[f"{name} mode"] < ends[1])
                    ours = f"[{low:.{digits}f}, {high:.{digits}f}]"
                    cells.append(
                        f"{ours} ([{printed[f'{name} low{level}']:g}, {printed[f'{name} high{level}']:g}])"
                    )
                rows.append([priors, name, solution, *cells])
    return markdown(["Priors", "Coefficient", "Solution", "68 %", "95 %"], rows)


def table_7_3() -> str:
    """The thesis gives a scale for each end of a set, even of one that holds the SM."""
    described, rows = result("all-as-fitted", "marginals")["parameters"], []
    analysis = bfit.load("thesis/all-as-fitted")
    for solution, printed in PRINTED["7.3"].items():
        cells = []
        for name in COEFFICIENTS:
            shifts = np.ravel(described[name]["intervals"]["95"]) - analysis.config.standard_model[name]
            ends = sorted(new_physics_scale(name, shift, analysis.central) for shift in shifts)
            low, high = ends[2:] if solution == "SM-like" else ends[:2]
            key = f"Lambda_{name[1:]}_TeV"
            cells.append(f"{low:.0f}, {high:.0f} ({printed[f'{key} lower']:g}, {printed[f'{key} upper']:g})")
        rows.append([solution, *cells])
    return markdown(["Solution", "Λ7 / TeV", "Λ9 / TeV", "Λ10 / TeV"], rows)


def table_7_4() -> str:
    rows = []
    for row, fit in FITS.items():
        pmc, printed = result(fit, "pmc"), PRINTED["7.4"][row]
        rows.append([
            f"{row} `thesis/{fit}`",
            beside(len(pmc["modes"][0]["mean"]), printed["d"], 0),
            beside(len(pmc["steps"]), printed["t_final"], 0),
            beside(100 * pmc["perplexity"], printed["perplexity_percent"], 0),
            beside(100 * pmc["ess_fraction"], printed["ESS_percent"], 0),
            f"{pmc['log_evidence']:.2f}",
        ])  # fmt: skip
    return markdown(["Fit", "d", "Updates", "Perplexity %", "ESS %", "log Z"], rows)


def interval(mode: float, low: float, high: float) -> str:
    return f"{rounded(mode, high - low, 2)} [{rounded(low, high - low, 2)}, {rounded(high, high - low, 2)}]"


def ours_and_printed(described: dict, printed: dict, factor: float = 1.0) -> list[str]:
    ends, mode = np.ravel(described["intervals"]["68"]), printed["mode"]
    return [
        interval(factor * described["mode"], factor * ends[0], factor * ends[-1]),
        interval(mode, mode - printed["err_down"], mode + printed["err_up"]),
    ]


def with_standard_coefficients(names: list[str]) -> dict[str, dict]:
    """Predictions from the nuisance parameters of the global fit, with C7, C9 and C10 put back to the SM."""
    columns, weights = weighted_sample(Path(sys.argv[1], "all"))
    standard = result("all", "pmc")["standard_model"]
    columns |= {name: np.full(len(weights), standard[name]) for name in COEFFICIENTS}
    kept = weights > 0
    values = bfit.load("thesis/all").predict(np.column_stack(list(columns.values()))[kept], names)
    return {name: describe(column, weights[kept])[0] for name, column in zip(names, values.T, strict=True)}


def tables_7_5_and_7_6() -> list[list[str]]:
    printed, rows = PRINTED["7.5"] | PRINTED["7.6"], []
    fits = [result(fit, "predict")["observables"] for fit in ("sm", "all")]
    for name, described in with_standard_coefficients(list(printed)).items():
        others = (ours_and_printed(fit[name], printed[name])[0] for fit in fits)
        rows.append([name, *ours_and_printed(described, printed[name])[::-1], *others])
    return rows


def table_b(number: int) -> list[list[str]]:
    described, rows = result(f"table-b{number}", "predict")["observables"], []
    central = evaluate(load_config(f"thesis/table-b{number}"), [], np.empty((1, 0)))
    for name, printed in PRINTED[f"B.{number}"].items():
        factor = 0.75 if name.startswith("J") else 1.0
        value = f"{factor * central[name][0]:.4g} ({printed['central']:g})" if "central" in printed else ""
        rows.append([name, value, *ours_and_printed(described[name], printed, factor)])
    return rows


def corrections() -> str:
    rows = []
    for fit in ("all", "all-corrected"):
        pmc, described = result(fit, "pmc"), result(fit, "marginals")["parameters"]
        like_sm = next(mode for mode in pmc["modes"] if mode["mean"]["C7"] < 0)
        sets = (
            next(e for e in described[c]["intervals"]["68"] if e[0] * like_sm["mean"][c] > 0)
            for c in COEFFICIENTS
        )
        cells = (f"[{rounded(low, high - low, 2)}, {rounded(high, high - low, 2)}]" for low, high in sets)
        rows.append(
            [f"`thesis/{fit}`", f"{100 * like_sm['mass']:.1f} %", *cells, f"{pmc['log_evidence']:.2f}"]
        )
    return markdown(
        ["Fit", "Mass of the SM-like solution", *(f"{c}, 68 %" for c in COEFFICIENTS), "log Z"], rows
    )


def write_csv(name: str, header: list[str], rows: list[list[str]]) -> None:
    with Path(sys.argv[3]).with_name(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main() -> None:
    write_csv(
        "thesis-predictions.csv",
        ["Observable", "Printed", "thesis/all, SM coefficients", "thesis/sm", "thesis/all"],
        tables_7_5_and_7_6(),
    )
    write_csv(
        "thesis-standard-model.csv",
        ["Observable", "At the central values (printed)", "bfit", "Printed"],
        table_b(1) + table_b(2),
    )
    tables = {
        "7.1": table_7_1(),
        "bayes": bayes_factors(),
        "7.2": table_7_2(),
        "7.3": table_7_3(),
        "7.4": table_7_4(),
        "corrections": corrections(),
    }
    page = Path(sys.argv[2]).read_text(encoding="utf-8")
    filled = re.sub(
        r"(<!-- table (\S+) -->\n).*?(<!-- end -->)",
        # Python-Markdown needs the blank lines around a table.
        lambda m: f"{m[1]}\n{tables[m[2]]}\n\n{m[3]}",
        page,
        flags=re.S,
    )
    Path(sys.argv[3]).write_text(filled, encoding="utf-8")


if __name__ == "__main__":
    main()
