"""What the figures of a scan show of its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bfit.config.figures import FigureEntry, RowsOfFigure, rows_of_figure
from bfit.errors import InputError
from bfit.inference.frequentist import Planes
from bfit.inference.summaries import NO_MARKS, ScanRow
from bfit.report.drawing import Layer, Plane
from bfit.report.labels import parameter_label
from bfit.report.refits import profile_layer
from bfit.report.scan import labels_of, shown_of

RowDensities = Callable[[int], tuple[Layer, Planes]]
"""Returns the marginals and the profiled planes of the row with this index."""


@dataclass(frozen=True)
class IntervalLine:
    """One parameter's sets in one fit, for the figure of intervals."""

    label: str
    fit: tuple[str, ...]
    kind: str
    """`base`, `subset` or `variation`."""
    intervals: dict[str, list[list[float]]]
    best: float
    standard: float | None
    pull: float | None
    """Only if the fit has no other parameter, which would share it."""
    prior_ends: Sequence[str] = ()
    """The sides on which only the prior's range ends its 95 % set."""


def interval_lines(rows: Sequence[ScanRow]) -> list[IntervalLine]:
    """Return the lines of the figure of intervals: by parameter, and for each by scenario."""
    scenarios = list(dict.fromkeys(row["scenario"] for row in rows))
    lines = [
        IntervalLine(
            parameter_label(name, labels_of(row)),
            tuple(filter(None, (row["scenario"], row["subset"], row["variation"]))),
            "subset" if row["subset"] else "variation" if row["variation"] else "base",
            row["parameters"][name]["intervals"],
            best,
            row["marks"]["standard_model"].get(name),
            row["pull_sigma"] if row["fitted"] == [name] else None,
            row["parameters"][name].get("prior_ends", {}).get("95", ()),
        )
        for row in sorted(rows, key=lambda row: scenarios.index(row["scenario"]))
        for name in shown_of(row)
        if (best := row["best_fit"][name]) is not None
    ]
    labels = list(dict.fromkeys(line.label for line in lines))
    return sorted(lines, key=lambda line: labels.index(line.label))


def row_layer(
    rows: Sequence[ScanRow], densities: RowDensities, index: int, is_profile: bool = False
) -> Layer:
    """Return one row's marginals or profiles, without the parameters that its data leave free."""
    row, (layer, planes) = rows[index], densities(index)
    best = {name: value for name, value in row["best_fit"].items() if value is not None}
    if is_profile:
        if "profiles" not in row:
            raise InputError(
                f"'{row['subset'] or row['scenario']}' has no profile; list this plane under `figures`"
            )
        return profile_layer(row["profiles"], planes, best, row.get("profile_sigma", 3))
    singles = {name: own for name, own in layer.singles.items() if name not in row["unconstrained"]}
    return replace(layer, singles=singles, best_fits=[best])


def scan_plane(rows: Sequence[ScanRow], densities: RowDensities, entry: FigureEntry) -> Plane:
    """Return the plane that an entry of `figures` asks of a scan's rows. A subset that failed is left out."""
    good = {
        (row["scenario"], row["subset"]): k
        for k, row in enumerate(rows)
        if row["parameters"] and not row["variation"]
    }
    choices = {
        scenario: RowsOfFigure(
            rows[k]["fitted"], [*rows[k]["parameters"]], [s for own, s in good if s and own == scenario]
        )
        for (scenario, subset), k in good.items()
        if not subset
    }
    entry, is_profile = rows_of_figure(entry, choices), entry.regions == "profile"
    assert entry.plane and entry.scenario
    (x, y), main, subsets = entry.plane, good[entry.scenario, None], []
    for name in entry.subsets or ():
        row, layer = rows[k := good[entry.scenario, name]], row_layer(rows, densities, k, is_profile)
        # Data that see one combination of the two parameters have one degree of freedom.
        dof = min(2, row["pull_dof"] or 2) if {x, y} <= set(row["fitted"]) else 2
        subsets.append(
            replace(
                layer, label=name, is_limit=name in entry.excluded or row.get("only_limits", False), dof=dof
            )
        )
    fit = replace(row_layer(rows, densities, main, is_profile), label="all data" * bool(subsets))
    if not (is_profile or fit.pair(x, y)):
        raise InputError(f"the scan has kept no density of {x} and {y}; list this plane under `figures`")
    return Plane(
        [fit], entry.plane, rows[main].get("marks", NO_MARKS), subsets, entry.sigma, entry.ranges(entry.plane)
    )
