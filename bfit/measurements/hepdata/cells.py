"""The keys of a HEPData entry, and the cells of a table that they choose by label, qualifier and bin."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bfit.errors import InputError, fold
from bfit.measurements.entries import Labelled
from bfit.measurements.hepdata.tables import Column, HepdataTable, Setting, is_empty
from bfit.measurements.hepdata.text import (
    Bin,
    bin_text,
    is_half_rate,
    is_q2,
    known_label,
    may_be_q2,
    plain,
    quoted,
    same_value,
)
from bfit.measurements.normalisations import Name
from bfit.parsing.document import Entries
from bfit.parsing.schema import Interval, Names, Positive


def _unnamed(labels: Any) -> Any:
    labels = [labels] if isinstance(labels, str) else labels
    return dict.fromkeys(map(str, labels)) if isinstance(labels, list) else labels


class HepdataEntry(Labelled):
    """An entry with the key `hepdata`, which takes its numbers from one table of a record."""

    hepdata: str
    """A table's file, or a whole record."""
    table: str | None = None
    observables: Annotated[dict[str, str], Field(min_length=1, max_length=500)]
    """Our name for each label of the table that is wanted."""
    bins: list[Interval] | None = None
    bin_variable: str | None = None
    where: dict[str, str | list[str]] = {}
    """The value that a qualifier, or an independent variable other than q², must have."""
    unit: Positive | dict[str, Positive] | None = None
    errors: Names | None = None
    shared_errors: Annotated[dict[str, Name | None], BeforeValidator(_unnamed)] = {}
    """Those that move all the values together, each with the name of its normalisation, if it has one."""
    correlation: Annotated[Names, Field(max_length=500)] = []
    correlation_column: str | None = None
    correlated_errors: Names | None = None
    """Those that the matrix stands for. The others are independent."""


@dataclass(frozen=True)
class TableCell:
    """One value of a table that an entry has chosen, with its bin and its row's and column's settings."""

    label: str
    """As the table spells it."""
    observable: str
    """Our name, as the entry gives it."""
    bin: Bin | None
    row: int
    column: Column
    settings: list[Setting]
    content: Entries
    reactions: list[str]
    """Those of its table."""

    def __str__(self) -> str:
        return f"'{self.label}'" + (f" in {bin_text(self.bin)}" if self.bin else "")

    @property
    def is_half_rate(self) -> bool:
        """Whether it is a rate to K_S or K_L, by its qualifiers, its label or the table's `reactions`."""
        qualifiers = (str(qualifier.value) for qualifier in self.column.qualifiers)
        return is_half_rate(self.observable, [*qualifiers, self.label, *self.reactions])

    @property
    def name(self) -> str:
        """The observable's name with its bin."""
        if not self.bin:
            return self.observable
        return f"{self.observable}[{self.bin[0]!r},{self.bin[1]!r}]"


def labels_of(table: HepdataTable) -> list[str]:
    """Return the labels that an entry can choose: the names of the columns, and of the rows that are not bins."""
    rows = [setting.value for row in table.rows for setting in row if not setting.bin]
    return list(dict.fromkeys([column.name for column in table.columns] + [str(value) for value in rows]))


def q2_of(settings: list[Setting], variable: str | None) -> Bin | None:
    """Return the q² bin among a cell's settings, or None. `variable` names the one that is q², if the user said so."""
    binned = [setting for setting in settings if setting.bin]
    if variable is not None:
        found = [setting for setting in binned if setting.name == variable]
    else:
        found = [s for s in binned if is_q2(s.name)] or [s for s in binned if may_be_q2(s.name, s.units)]
    # A qualifier may give the range of the whole table, and the rows its bins.
    names = list(dict.fromkeys(setting.name for setting in found))
    if len(names) > 1 and not all(is_q2(name) for name in names):
        raise InputError(f"any of {quoted(names)} may be q²; name the one that is with `bin_variable:`")
    return found[0].bin if found else None


def has_value(content: Entries) -> bool:
    """Return whether a cell holds a value. A zero without errors holds the place of something that was not fitted."""
    return not is_empty(content["value"]) and bool(
        content.get("errors") or not same_value(content["value"], "0")
    )


def meets(settings: list[Setting], where: dict[str, str | list[str]]) -> bool:
    """Return whether each condition in `where` holds for one of the settings of that name, if there are any."""
    for name, wanted in where.items():
        values = [setting.value for setting in settings if plain(setting.name) == plain(name)]
        text = wanted if isinstance(wanted, str) else ",".join(wanted)
        if values and not any(same_value(value, text) for value in values):
            return False
    return True


def _shown(setting: Setting) -> str:
    return f"'{setting.value}'" if isinstance(setting.value, str) else bin_text(setting.value)


def _parent(name: str | None) -> str | None:
    """Of a decay or an observable. The B⁰ and the B⁺ may stand for each other."""
    match = re.search(r"(bs|lb|b)[0+]?->", fold(name or ""))
    return match[1] if match else None


def _candidates(entry: HepdataEntry, table: HepdataTable, wanted: dict[str, str]) -> Iterator[TableCell]:
    qualifiers = [q for c in table.columns for q in c.qualifiers]
    every = [setting for row in table.rows for setting in row] + qualifiers
    names = [setting.name for setting in every]
    variable = entry.bin_variable and known_label(entry.bin_variable, names, "`bin_variable`")
    fixed = {known_label(name, names, "name in `where`,") for name in entry.where}
    for name, value in entry.where.items():
        known = [setting for setting in every if plain(setting.name) == plain(name)]
        if not meets(known, {name: value}):
            choices = ", ".join(list(dict.fromkeys(map(_shown, known)))[:12])
            raise InputError(f"`where` asks for a value that '{name}' never has; choose from {choices}")
    for column in table.columns:
        for row, (variables, content) in enumerate(zip(table.rows, column.cells, strict=True)):
            settings = variables + column.qualifiers
            candidates = (column.name, *(v.value for v in variables))
            label = next((str(key) for key in candidates if key in wanted), None)
            if label is None or not has_value(content) or not meets(settings, entry.where):
                continue
            if (theirs := _parent(column.decay)) and (ours := _parent(wanted[label])) and theirs != ours:
                continue
            edges = q2_of(settings, variable)
            unclear = [v.name for v in variables if v.bin and v.name not in fixed]
            if not edges and unclear and "[" not in wanted[label]:
                raise InputError(
                    f"{table.name} has bins in '{unclear[0]}'. If that is q², say so with `bin_variable:`; "
                    "if not, choose one bin with `where:`"
                )
            if edges and "[" in wanted[label]:
                raise InputError(
                    f"the table gives the bins, so write {wanted[label].partition('[')[0]} without one"
                )
            if not entry.bins or edges in entry.bins:
                yield TableCell(label, wanted[label], edges, row, column, settings, content, table.reactions)


def _only(cells: list[TableCell]) -> TableCell:
    """Among cells of one label and bin, the one whose reaction is the observable's decay."""
    matching = [cell for cell in cells if fold(f"({cell.column.decay})") in fold(cell.observable)]
    if len(cells := matching or cells) == 1:
        return cells[0]
    differing = [setting for setting in cells[0].settings if setting not in cells[1].settings]
    if not differing:
        raise InputError(f"the table has {len(cells)} values of {cells[0]}, and nothing tells them apart")
    raise InputError(
        f"the table has {len(cells)} values of {cells[0]}; choose one, "
        f"as with `where: {{'{differing[0].name}': {_shown(differing[0])}}}`"
    )


def chosen_cells(entry: HepdataEntry, table: HepdataTable) -> list[TableCell]:
    """Return the table's cell for each label and bin that the entry asks for, or refuse an unclear choice."""
    labels = labels_of(table)
    wanted = {
        known_label(label, labels, f"label in {table.name},"): name
        for label, name in entry.observables.items()
    }
    if len(wanted) < len(entry.observables):
        raise InputError("`observables` has one label in two spellings")
    alike = defaultdict(list)
    for cell in _candidates(entry, table, wanted):
        alike[cell.label, cell.bin].append(cell)
    labels_found, bins_found = {label for label, _ in alike}, {edges for _, edges in alike}
    for edges in entry.bins or []:
        if edges not in bins_found:
            raise InputError(
                f"`bins` asks for {bin_text(edges)}, in which {table.name} has no value under these labels"
            )
    for label in wanted:
        if label not in labels_found:
            raise InputError(
                f"{table.name} has no value of '{label}' for the decay of {wanted[label]}"
                + " in these `bins`" * bool(entry.bins)
            )
    return [_only(cells) for cells in alike.values()]
