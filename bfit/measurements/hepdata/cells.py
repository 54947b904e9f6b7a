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
    """The file of one table, or a record: a folder or an archive (`.zip`, `.tar`, `.tar.gz`, `.tgz`) with a
    `submission.yaml`, or one YAML file of several documents. A table or a record in one file has at most 5 MB. An
    archive is read in memory, and has at most 10,000 files and 200 MB, packed or unpacked."""
    table: str | None = None
    """The name or the file of the table, in a record."""
    observables: Annotated[dict[str, str], Field(min_length=1, max_length=500)]
    """bfit's name for each label that you want. A label is the name of a column or of a row. TeX, case and spaces
    do not matter: `P4p` finds `$P'_{4}$`. Of columns with one name, that whose reaction is the observable's decay
    is taken, and never one of another b hadron."""
    bins: list[Interval] | None = None
    """The bins to take, such as `[[1.1, 6]]`. By default all are taken."""
    bin_variable: str | None = None
    """The variable or qualifier that is q², if neither its name nor its units say so."""
    where: dict[str, str | list[str]] = {}
    """The value that a qualifier, or an independent variable other than q², must have, as in `{SQRT(S): 13000,
    m(Kpi): [0.796, 0.996]}`."""
    unit: Positive | dict[str, Positive] | None = None
    """The factor of values and errors, if the header does not make it clear. One number must agree with a factor in
    the header; `{label: factor}` overrules it."""
    errors: Names | None = None
    """The labels of the errors to add in quadrature. The default is the total alone where there is one, and else
    all; one that equals the others in quadrature is then refused as a likely total. An error without a label is
    called `error`. Errors of one cell that have the same label are separate sources."""
    shared_errors: Annotated[dict[str, Name | None], BeforeValidator(_unnamed)] = {}
    """The labels of the errors that move all the entry's values together. The two sides of each are averaged.
    `{norm: Jpsi_Kplus}` makes the error `norm` the normalisation of that name, with the table's size. Without a
    name, it is shared by all entries that read the table."""
    correlation: Annotated[Names, Field(max_length=500)] = []
    """A correlation or covariance matrix, or a list of them: a table or resource of the record, or a path, which
    may lead to a CSV file. Every value of the entry needs a row in some matrix, and at most 500 are correlated.

    A triangle is enough, with or without zeros in the other, and correlations may be in percent. Bin numbers count
    the rows of the table of values, from 0 if there is a bin 0 and from 1 otherwise. A matrix that names its bin,
    in a qualifier, its description or its name, applies to that bin alone, and a resource to the table that lists
    it. A covariance is in the square of the table's unit, unless its header has a factor. Several covariances add
    up."""
    correlation_column: str | None = None
    """The dependent variable to take, if the table of the matrix has several."""
    correlated_errors: Names | None = None
    """The labels of the errors that the matrix stands for, by default all that are not shared. The others are
    independent. A shared error that is listed here is taken out of the matrix. The key is required if a covariance
    is called statistical or systematic, or is clearly smaller than the table's errors."""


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
