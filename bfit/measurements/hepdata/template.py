"""Write a config for a record, with the names, bins and matrices that its tables suggest."""

import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from bfit.errors import InputError
from bfit.measurements.hepdata.cells import HepdataEntry, TableCell, chosen_cells, has_value, labels_of
from bfit.measurements.hepdata.matrices import Matrix, matrices_in
from bfit.measurements.hepdata.points import error_labels
from bfit.measurements.hepdata.reader import DEFINED_OTHERWISE
from bfit.measurements.hepdata.record import HepdataRecord
from bfit.measurements.hepdata.scans import holds_likelihood, variables_of
from bfit.measurements.hepdata.tables import HepdataTable
from bfit.measurements.hepdata.text import Bin, bin_text, decay_in, is_half_rate, plain, quoted, ranges_in
from bfit.measurements.reader import check_bins, read_measurements
from bfit.parsing.document import parse_documents
from bfit.physics.observables import parse_observable
from bfit.physics.theory import Theory
from bfit.physics.theory_files import load_theory

HEAD = """\
# Written by `bfit init --hepdata`, from the record's labels. Confirm each name and the convention against
# the paper, and give its arXiv number as `source`. `bfit check` then says what would be fitted.
theory: current
parameters:
  dC9: {uniform: [-3, 3]}

measurements:
"""
DOUBLED = "The rates are to K_S or K_L. bfit doubles them, since its K is the K0."
USUAL_DECAY = "B0->K*mumu"
_ALIASES = {"p4": "P4p", "p5": "P5p", "p6": "P6p", "p8": "P8p", "a6": "A6s", "s6": "S6s"}
_ALIASES |= {"r(k)": "RK", "r(k*)": "RK*", "r(k*0)": "RK*", "rk*0": "RK*"}
_RATE = re.compile(
    r"(?:frac)?d?(?:br|bf|b|branching(?:fraction|ratio))(?:\([^()]*\))?(?:/?dq(?:\*\*)?2)?(?:[\[(].*10.*)?"
)
_NORMALISATION = re.compile("norm|branching|lumi")


def _line(content: Any, flow: bool = False) -> str:
    text = yaml.safe_dump(content, default_flow_style=flow, allow_unicode=True, width=100)
    return text.strip().replace("\n", "\n  ")


@dataclass
class _Draft:
    content: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    obstacle: str | None = None
    """Why it is written as a comment."""

    def entry(self) -> str:
        """A line for each key, and for each observable."""
        lines = []
        for key, value in self.content.items():
            if key == "observables":
                lines += [f"{key}:", *(f"  {_line({label: name})}" for label, name in value.items())]
            elif key == "correlation" and isinstance(value, list):
                lines += [f"{key}:", *(f"  {_line([name])}" for name in value)]
            else:
                lines.append(
                    f"{key}: {_line(value, flow=True)}" if isinstance(value, list) else _line({key: value})
                )
        return "- " + textwrap.indent("\n".join(lines), "  ").lstrip() + "\n"

    def __str__(self) -> str:
        notes = self.notes + ([f"Not in use: {self.obstacle}"] if self.obstacle else [])
        lines = [line for note in notes for line in textwrap.wrap(note, 106)]
        entry = textwrap.indent(self.entry(), "  # " if self.obstacle else "  ")
        return "".join(f"  # {line}\n" for line in lines) + entry


def _name(label: str, decay: str, theory: Theory) -> str | None:
    """The observable that the theory knows under this label, without a bin."""
    quantity = "BR" if _RATE.fullmatch(plain(label)) else _ALIASES.get(plain(label), plain(label))
    for final in (decay, re.sub("(mumu|ee)$", "ll", decay)):
        for edges in ("[1,2]", "[15,16]", ""):
            with suppress(InputError):
                return str(parse_observable(f"{quantity}({final}){edges}", theory)).partition("[")[0]
    return None


def _is_predicted(cell: TableCell, theory: Theory) -> bool:
    with suppress(InputError):
        return bool(parse_observable(cell.name, theory))
    return False


def _one_binning(bins: set[Bin]) -> list[Bin]:
    """The narrowest that do not overlap."""
    chosen: list[Bin] = []
    for low, high in sorted(bins, key=lambda edges: (edges[1] - edges[0], edges)):
        if all(high <= other[0] or low >= other[1] for other in chosen):
            chosen.append((low, high))
    return sorted(chosen)


def _covered(family: list[Matrix], cells: list[TableCell], rows: int) -> dict[int, str]:
    """The name of the matrix for each cell that has one."""
    found: dict[int, str] = {}
    for matrix in family:
        with suppress(InputError):
            found |= {k: matrix.name for k, row in enumerate(matrix.rows_of(cells, rows)) if row is not None}
    return found


def _groups(
    cells: list[TableCell], families: list[list[Matrix]], rows: int
) -> Iterator[tuple[list[TableCell], list[str]]]:
    """The cells that go into one entry, and their matrices. The S and P bases never share an entry."""
    left = {cell.label for cell in cells}
    coverings = [_covered(family, cells, rows) for family in families]
    while coverings:
        covered = max(coverings, key=lambda covering: sum(cells[k].label in left for k in covering))
        labels = {cells[k].label for k in covered}
        new = labels & left
        # F_L is in the matrices of the CP asymmetries too, but these add to the averages.
        if all(plain(label).startswith("a") for label in new):
            labels = new
        members = [k for k in sorted(covered) if cells[k].label in labels]
        names = list(dict.fromkeys(covered[k] for k in members))
        if (
            len(members) <= len(names)
            or not new
            or any(cell.label in labels for k, cell in enumerate(cells) if k not in covered)
        ):
            coverings.remove(covered)
            continue
        left -= labels
        yield [cells[k] for k in members], [covered[k] for k in members]
    rest = [cell for cell in cells if cell.label in left]
    for optimised in (False, True):
        if group := [cell for cell in rest if cell.observable.startswith(("P", "AT")) == optimised]:
            yield group, []


class _ConfigTemplate:
    def __init__(self, record: HepdataRecord, config: Path, theory: Theory) -> None:
        self.record, self.config, self.theory = record, config, theory
        self.path = (
            str(record.path) if record.path.is_absolute() else os.path.relpath(record.path, config.parent)
        )
        self.unused: list[str] = []
        self.tables: list[HepdataTable] = []
        self.scans: list[HepdataTable] = []
        # Matrices of one kind differ only in the numbers of their descriptions.
        self.families: dict[object, list[Matrix]] = defaultdict(list)
        for name in record.names:
            try:
                if (table := record.table(name)).has_errors:
                    self.tables.append(table)
                elif any(holds_likelihood(column.name) for column in table.columns):
                    self.scans.append(table)
                else:
                    matrix, kind = matrices_in(table)[0], re.sub(r"[\d.]", "", plain(table.description))
                    self.families[kind, frozenset(matrix.keys)].append(matrix)
            except InputError as error:
                self.unused.append(f"{name}: {error}")

    def _own_matrices(self, table: HepdataTable) -> list[list[Matrix]]:
        """Among the table's resources, that of the total errors, or the only one."""
        listing = self.record.listing(table.name)
        names = [
            name for name in (listing.resources if listing else ()) if re.search("corr|cov", name.lower())
        ]
        names = [name for name in names if "tot" in name.lower()] or names
        if len({Path(name).stem for name in names}) == 1:
            for name in sorted(filter(self.record.holds, names), reverse=True):
                with suppress(InputError):
                    return [self.record.matrices(name)]
        return []

    def _cells(self, table: HepdataTable, notes: list[str]) -> tuple[list[TableCell], bool]:
        """Those that the theory predicts, and whether the record names their decay."""
        cells, unknown, named, lacking = [], [], True, dict[str, None]()
        for label in labels_of(table):
            columns = [column for column in table.columns if column.name == label] or table.columns
            reactions = [label, *table.reactions]
            decay = columns[0].decay or next(filter(None, map(decay_in, reactions)), None)
            is_filled = any(has_value(content) for column in columns for content in column.cells)
            if is_filled and (name := _name(label, decay or USUAL_DECAY, self.theory)):
                found = chosen_cells(HepdataEntry(hepdata="", observables={label: name}), table)
                cells += [cell for cell in found if cell.content.get("errors")]
                named = named and bool(decay)
                if others := {c.decay for c in columns if c.name == label and c.decay} - {decay}:
                    notes.append(
                        f"'{label}' is also given for {', '.join(sorted(others))}; copy this entry for that."
                    )
            elif decay and decay not in self.theory.decays:
                lacking[decay] = None
            else:
                unknown.append(label)
        if lacking:
            notes.append(f"bfit has no decay {', '.join(lacking)}.")
        if unknown:
            notes.append(f"No observable of bfit was recognised in {quoted(unknown)}.")
        if refused := sorted(
            {cell.bin for cell in cells if cell.bin and not _is_predicted(cell, self.theory)}
        ):
            notes.append(f"The theory does not hold in {', '.join(map(bin_text, refused))}.")
        return [cell for cell in cells if _is_predicted(cell, self.theory)], named

    def _draft(self, table: HepdataTable, observables: dict[str, str], notes: list[str]) -> _Draft:
        about = " ".join(re.split(r"(?<=\.)\s", table.description)[0].split())[:300]
        content: dict[str, Any] = {"hepdata": self.path} | ({} if self.record.lone else {"table": table.name})
        return _Draft(content | {"observables": observables}, [f"{table.name}: {about}".rstrip(": "), *notes])

    @property
    def _origin(self) -> dict[str, str]:
        return {key: text for key in ("experiment", "source") if (text := getattr(self.record, key))}

    def scan_draft(self, table: HepdataTable) -> _Draft:
        """Its bin is that of a qualifier, or the only one in its description."""
        ranges, observables = ranges_in(table.description), {}
        edges = table.columns[0].q2 or (ranges.pop() if len(ranges) == 1 else None)
        reactions = [table.columns[0].decay, *map(decay_in, table.reactions)]
        for label in (setting.name for setting in table.rows[0]):
            decay = next(filter(None, [decay_in(label), *reactions]), None)
            if not (name := decay and _name(label, decay, self.theory)):
                raise InputError(f"No observable of bfit was recognised in the likelihood scan of '{label}'.")
            observables[label] = name + (bin_text(edges).replace(" ", "") if edges else "")
        axes = variables_of(table)[0]
        is_half = any(is_half_rate(observables[axis.name], [axis.name, *axis.reactions]) for axis in axes)
        draft = self._draft(table, observables, [DOUBLED] * is_half)
        draft.content |= self._origin
        return draft

    def drafts(self, table: HepdataTable) -> Iterator[_Draft]:
        notes = list[str]()
        cells, named = self._cells(table, notes)
        if not cells:
            raise InputError(" ".join(notes) or "it has no values")
        bins = {cell.bin for cell in cells if cell.bin}
        chosen = _one_binning(bins)
        if others := sorted(bins - set(chosen)):
            notes.append(f"It also has {', '.join(map(bin_text, others))}, which overlap the bins below.")
        cells = [cell for cell in cells if not cell.bin or cell.bin in chosen]
        families = self._own_matrices(table) + list(self.families.values())
        for group, matrices in _groups(cells, families, len(table.rows)):
            draft = self._draft(table, {cell.label: cell.observable for cell in group}, notes)
            content = draft.content
            if own := sorted({cell.bin for cell in group if cell.bin}):
                content["bins"] = [list(edges) for edges in own]
            if names := list(dict.fromkeys(matrices)):
                if self.record.lone:
                    names = [str(Path(self.path).with_name(name)) for name in names]
                content["correlation"] = names if len(names) > 1 else names[0]
            elif shared := [label for label in error_labels(group) if _NORMALISATION.search(plain(label))]:
                content["shared_errors"] = shared
            if any(cell.is_half_rate for cell in group):
                draft.notes.append(DOUBLED)
            is_ambiguous = any(
                plain(cell.observable.partition("(")[0]) in DEFINED_OTHERWISE for cell in group
            )
            if (experiment := self.record.experiment) or not is_ambiguous:
                content["convention"] = "cms" if experiment == "CMS" else "lhcb"
            else:
                draft.notes.append(
                    "The record names no experiment: add `convention: lhcb` or `convention: cms`."
                )
            content |= self._origin
            if not named:
                draft.obstacle = f"the record names no decay that bfit knows, so {USUAL_DECAY} is a guess."
            yield draft

    def problem(self, drafts: list[_Draft]) -> str | None:
        """What a config with these entries would be refused for."""
        try:
            text = "".join(draft.entry() for draft in drafts)
            data = read_measurements(parse_documents(text.encode(), self.config)[0], self.theory)
            check_bins(data.measurements, self.theory)
        except InputError as error:
            return re.sub(rf"{re.escape(str(self.config))}, line \d+, \[\d+\]\S*: ", "", str(error))
        return None


def config_template(path: Path, config: Path) -> tuple[str, int, int]:
    """Return the text of a file `config` for the record at `path`, its entries in use, and all its entries.

    Entries with correlations come first. One that shares events with those before it is a comment.
    """
    current = load_theory("current")
    theory = current.theory({name: entry.central() for name, entry in current.parameters.items()})
    template, drafts = _ConfigTemplate(HepdataRecord(path), config, theory), list[_Draft]()
    for table in template.tables + template.scans:
        try:
            drafts += template.drafts(table) if table.has_errors else [template.scan_draft(table)]
        except InputError as error:
            template.unused.append(f"{table.name}: {error}")
    if not drafts:
        raise InputError(
            f"{path} has no table that bfit can propose names for. " + " ".join(template.unused[:3])
        )
    drafts.sort(key=lambda draft: "correlation" not in draft.content)
    used: list[_Draft] = []
    for draft in drafts:
        draft.obstacle = draft.obstacle or template.problem([draft])
        if not draft.obstacle and used and template.problem([*used, draft]):
            draft.obstacle = "it shares events with an entry above, so use one or the other."
        used += [] if draft.obstacle else [draft]
    entries = [str(draft) for draft in used + [draft for draft in drafts if draft.obstacle]]
    rest = "".join(
        f"# {line}\n" for note in template.unused for line in textwrap.wrap(note, 108, subsequent_indent="  ")
    )
    text = HEAD + "\n".join(entries) + (f"\n# Tables without an entry:\n{rest}" if rest else "")
    return text, len(used), len(drafts)
