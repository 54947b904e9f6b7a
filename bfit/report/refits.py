"""The tables and the text of `profile` and `influence`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy

from bfit.errors import probability
from bfit.inference.frequentist import Planes
from bfit.inference.summaries import (
    InfluenceRow,
    InfluenceSummary,
    Profile,
    ProfileSummary,
    ToySummary,
)
from bfit.report.cells import (
    Cell,
    Digits,
    Labels,
    Number,
    Table,
    best_fit_cell,
    number,
    p_cell,
    parameter,
    rounded,
    sets,
)
from bfit.report.drawing import Layer
from bfit.report.markup import aligned
from bfit.report.tables import AGAINST_SM, STATISTICS
from bfit.report.text import pull_text
from bfit.stats.marginals import MarginalDensity


def profile_curve(profile: Profile) -> MarginalDensity:
    """Return a profile's Δχ² on its nodes."""
    return MarginalDensity([np.array(profile["values"])], np.array(profile["delta_chi2"]))


def smooth_curve(profile: Profile) -> MarginalDensity:
    """Return it on a finer axis, by cubics that are exact for a parabola and stay between their ends at a cliff."""
    (nodes, heights), is_log = profile_curve(profile).curve, profile.get("logarithmic")
    if len(nodes) < 3:
        return profile_curve(profile)
    nodes, heights = np.log(nodes) if is_log else nodes, np.minimum(heights, 1e4)
    x = np.linspace(nodes[:-1], nodes[1:], 8)
    values = scipy.interpolate.CubicHermiteSpline(nodes, heights, np.gradient(heights, nodes, edge_order=2))(
        x
    )
    values = values.clip(*np.sort([heights[:-1], heights[1:]], axis=0))
    return MarginalDensity([(np.exp(x) if is_log else x).T.ravel()], values.T.ravel())


def profile_layer(
    profiles: Mapping[str, Profile], planes: Planes, best_fit: Mapping[str, float], sigma: float
) -> Layer:
    """Return a fit's profiles for a figure. They were followed to so many standard deviations."""
    singles = {name: smooth_curve(own) for name, own in profiles.items()}
    return Layer("", {**singles}, dict(planes.items()), [dict(best_fit)], profile_sigma=sigma)


def _intervals_table(profiles: dict[str, Profile], labels: Labels | None) -> Table:
    rows: list[list[Cell]] = [["parameter", "best fit", "68 %, Wilks", "95 %, Wilks"]]
    printed = rows[:]
    for name, own in profiles.items():
        wilks: Any = own
        digits, symbol = Digits.of_distribution(wilks), parameter(name, labels)
        rows.append([symbol, best_fit_cell(own["best_fit"], wilks), *sets(wilks)])
        printed.append([digits.name(symbol), digits.cell(own["best_fit"]), *digits.sets(wilks)])
        if "feldman_cousins" in own:
            toys: Any = own | {"intervals": own["feldman_cousins"]}
            error = max(
                end for ends in own["feldman_cousins_error"].values() for pair in ends for end in pair
            )
            rows[0][4:] = "68 %, Feldman-Cousins", "95 %, Feldman-Cousins", "their error"
            rows[-1] += [*sets(toys), number(error, ".1g")]
            printed[-1] += [*digits.sets(toys), number(error / 10.0**digits.power, ".1g")]
    return Table(
        "confidence-intervals", "Confidence intervals from the profile likelihood", rows, printed=printed
    )


def profile_tables(
    profiles: dict[str, Profile], toys: ToySummary | None, labels: Labels | None = None
) -> list[Table]:
    """Return the tables of `profile` that have something to show."""
    found = [_intervals_table(profiles, labels)] if profiles else []
    if toys:
        rows: list[list[Cell]] = [["", "value", "Monte Carlo error"]]
        rows.append(
            [STATISTICS["p_value"][0], number(toys["p_value"], ".3g"), number(toys["p_value_error"], ".1g")]
        )
        rows.append(
            [
                AGAINST_SM["pull_sigma"][0],
                number(toys["pull_sigma"], ".2f"),
                number(toys["pull_sigma_error"], ".2f"),
            ]
        )
        found.append(
            Table(
                "toys",
                f"The goodness of fit and the pull against the SM, from {toys['count']:,} toys each",
                rows,
            )
        )
    return found


def profile_text(summary: ProfileSummary) -> str:
    """Return the confidence intervals, the pull, and what the toys give."""
    parts = [
        f"{table.caption.lower().replace('sm', 'SM')}\n{aligned(table.rows)}"
        for table in profile_tables(summary["parameters"], summary.get("toys"))
    ]
    if pull := pull_text(summary):
        parts.insert(min(1, len(parts)), pull)
    return "\n  ".join(parts) or "there is no fitted parameter"


def changes_of(summary: InfluenceSummary) -> list[tuple[str, InfluenceRow]]:
    """Return each row with its name, the one that lowers the pull most first."""
    rows: list[tuple[str, InfluenceRow]] = [(f"{row['group']} priors × 2", row) for row in summary["priors"]]
    rows += [
        (f"without {row['experiment']} {row['source']}".replace("  ", " "), row) for row in summary["sources"]
    ]
    return sorted(rows, key=lambda pair: pair[1]["pull_sigma"] or 0)


def influence_tables(summary: InfluenceSummary, labels: Labels | None = None) -> list[Table]:
    """Return the tables of `influence` that have something to show."""
    names, found = list(summary["best_fit"]), []
    rows: list[list[Cell]] = [
        ["change", *(parameter(name, labels) for name in names), AGAINST_SM["pull_sigma"][0]]
    ]
    for change, row in [("none", summary), *changes_of(summary)]:
        values = ((row["best_fit"][name], summary["widths"][name]) for name in names)
        cells = (Number(value, "" if value is None else rounded(value, width, 2)) for value, width in values)
        rows.append([change, *cells, number(row["pull_sigma"], ".2f")])
    if names:
        found.append(
            Table("influence", "The best fit and its pull without each paper, and with wider priors", rows)
        )
    if summary["tension"]:
        rows = [["data", "against", AGAINST_SM["delta_chi2"][0], STATISTICS["p_value"][0], "error"]]
        for own in summary["tension"]:
            rows.append(
                [
                    *own["sets"],
                    number(own["delta_chi2"], "z.1f"),
                    p_cell(own["p_value"]),
                    p_cell(own["p_value_error"]),
                ]
            )
        found.append(Table("tension", "The tension between sets of data, with p from toys", rows))
    return found


def influence_text(summary: InfluenceSummary) -> str:
    """Return what the result rests on most, and the tensions."""
    tensions = [
        f"{' against '.join(own['sets'])}: Δχ² = {own['delta_chi2']:z.1f}, p {probability(own['p_value'], '= ')}"
        for own in summary["tension"]
    ]
    return "\n  ".join(filter(None, [summary["headline"], *tensions])) or "there is no fitted parameter"
