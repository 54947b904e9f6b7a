"""The covariance of an entry's values, from their errors and the record's matrices."""

import re
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError, at, error_at
from bfit.measurements.hepdata.cells import HepdataEntry, meets
from bfit.measurements.hepdata.matrices import Matrix
from bfit.measurements.hepdata.points import DataPoint, Shift
from bfit.measurements.hepdata.text import (
    bin_text,
    covariance_factor,
    is_rate,
    known_label,
    plain,
    quoted,
    unit_factor,
)

ROUNDING = 0.8
"""A covariance's error may be this share of the table's, which has few digits and unequal sides."""
MAX_NORMALISATION = 0.5
"""A shared error in plain numbers that is a larger part of a rate does not scale with it."""
MAX_RATIO = 10
"""A covariance whose errors are so much larger than the table's is in other units."""


@dataclass(frozen=True)
class _Block:
    matrix: Matrix
    members: list[int]
    numbers: Array
    is_covariance: bool

    @property
    def says(self) -> str:
        return plain(self.matrix.column.name) or plain(self.matrix.description) or plain(self.matrix.name)


def _block(matrix: Matrix, points: list[DataPoint], rows: int) -> _Block | None:
    found = matrix.rows_of([point.cell for point in points], rows)
    members = [k for k, row in enumerate(found) if row is not None]
    if not members:
        return None
    own = [row for row in found if row is not None]
    if len(set(own)) < len(own):
        raise error_at(
            matrix.name,
            "it does not tell these values apart; give an entry to each bin (with `bins:`) or to each observable",
        )
    with at(matrix.name):
        numbers, is_covariance = _interpreted(matrix, matrix.between(own), [points[k] for k in members])
    return _Block(matrix, members, numbers, is_covariance)


def _interpreted(matrix: Matrix, numbers: Array, points: list[DataPoint]) -> tuple[Array, bool]:
    """Its `numbers` for these points, as correlations or as a covariance in our units; and whether the latter."""
    header, diagonal = plain(matrix.column.name), np.diag(numbers)
    words = header if re.search("cov|corr", header) else plain(f"{matrix.name} {matrix.description}")
    if "corr" in words and np.isnan(diagonal).all():
        in_percent = unit_factor("", matrix.column.units) == 0.01 or "%" in header
        np.fill_diagonal(numbers, 100 if in_percent else 1)
    for i, j in np.argwhere(np.isnan(numbers))[:1]:
        raise InputError(f"it has no value for {points[i].cell} and {points[j].cell}")
    for i, j in np.argwhere(~np.isclose(numbers, numbers.T, rtol=1e-6, atol=0))[:1]:
        raise InputError(
            f"it is not symmetric: it has {numbers[i, j]:g} and {numbers[j, i]:g} "
            f"for {points[i].cell} and {points[j].cell}"
        )
    if (diagonal <= 0).any():
        raise InputError("its diagonal must be positive")
    normalised = any(np.allclose(diagonal, one, rtol=1e-3) for one in (1, 100))
    if normalised and ("corr" in words or "cov" not in words):
        return numbers / np.sqrt(np.outer(diagonal, diagonal)), False
    if "corr" in words and "cov" not in words:
        raise InputError("it is called a correlation, but its diagonal is neither 1 nor 100")
    if (stated := covariance_factor(matrix.column.name, matrix.column.units)) is None:
        raise InputError(
            "its header does not make clear what its numbers are to be multiplied by; "
            "give it a plain name, and a power of ten as `units`"
        )
    units = np.array([point.unit for point in points])
    return numbers * (stated if stated != 1 else np.outer(units, units)), True


def _blocks(
    entry: HepdataEntry, tables: list[list[Matrix]], points: list[DataPoint], rows: int
) -> list[_Block]:
    blocks = []
    for matrices in tables:
        if entry.correlation_column is not None:
            names = (matrix.column.name for matrix in matrices)
            kind = f"`correlation_column` of {matrices[0].name},"
            name = known_label(entry.correlation_column, names, kind)
            matrices = [matrix for matrix in matrices if matrix.column.name == name]
        chosen = [matrix for matrix in matrices if meets(matrix.column.qualifiers, entry.where)]
        own = [block for matrix in chosen if (block := _block(matrix, points, rows))]
        members = [k for block in own for k in block.members]
        if len(set(members)) < len(members):
            raise error_at(
                matrices[0].name,
                f"it holds several matrices ({quoted(block.matrix.column.name for block in own)}); "
                "choose one with `correlation_column:` or `where:`",
            )
        blocks += own
    covered = {k for block in blocks for k in block.members}
    for cell in (point.cell for k, point in enumerate(points) if k not in covered):
        bins = [edges for matrices in tables for matrix in matrices if (edges := matrix.bin)]
        other = f": it is of {', '.join(map(bin_text, bins))}" if bins and cell.bin not in bins else ""
        raise InputError(
            f"`correlation` has no row for {cell}{other}. Name its matrix there, "
            "or leave it out of `bins` or `observables`"
        )
    return blocks


def _check_covariances(blocks: list[_Block], point: DataPoint, error: float, entry: HepdataEntry) -> None:
    """A covariance takes the place of errors in the table, so it must be clear of which."""
    names, labels = " + ".join(block.matrix.name for block in blocks), quoted(s.label for s in point.shifts)
    sizes = f"it gives {point.cell} an error of {error:.3g}, and the table {point.error():.3g}"
    if not point.error() / MAX_RATIO**2 < error < MAX_RATIO * point.error():
        cause = f"{sizes}; they cannot be in the same units. Correct `units` in the matrix's header"
        raise error_at(names, cause)
    says = " ".join(block.says for block in blocks)
    is_part = ("stat" in says) != ("sys" in says) and "tot" not in says
    if entry.correlated_errors is None and (is_part or error < ROUNDING * point.error()):
        raise error_at(
            names,
            f"this may be a part of the covariance ({sizes}). Say with `correlated_errors:` which of {labels} "
            "it stands for, or [] for none; the others are added to it",
        )


@dataclass(frozen=True)
class SharedError:
    """A source of error that moves all values of a table together, and becomes a normalisation."""

    label: str
    occurrence: int
    """Errors of one cell that have the same label are sources of their own."""
    sizes: Array
    """Its size in each value, relative to that value."""


@dataclass(frozen=True)
class TableErrors:
    """The errors of the chosen values of a table, with their covariance (points, points)."""

    covariance: Array
    sides: Array
    """An array (2, points) of the errors below and above."""
    normalisations: list[SharedError]
    """The shared errors that multiply the predictions. The other arrays leave them out."""
    groups: list[list[int]]
    """The points that the covariance joins."""


def _is_normalisation(points: list[DataPoint], shifts: list[Shift | None], is_named: bool) -> bool:
    """An error in percent is one. So is a rate's, unless it is an offset: alike for unlike values, or too large."""
    pairs = zip(points, shifts, strict=True)
    own = [(p, shift) for p, shift in pairs if shift and (shift.mean or shift.share)]
    if not own or any(abs(s.share) >= 1 if s.share else abs(s.mean) >= abs(p.value) for p, s in own):
        return False
    if is_named or all(shift.share for _, shift in own):
        return True
    is_offset = len({shift.mean for _, shift in own}) == 1 < len({point.value for point, _ in own})
    return not is_offset and all(
        is_rate(p.cell.observable) and abs(s.mean) < MAX_NORMALISATION * p.value for p, s in own
    )


def _shared(
    entry: HepdataEntry, points: list[DataPoint], labels: dict[str, str]
) -> tuple[list[SharedError], Array]:
    """The normalisations, and a row of shifts for each other source. `labels` has the table's spelling of each."""
    normalisations, offsets, values = [], [], np.array([point.value for point in points])
    for written, label in labels.items():
        by_point = ([shift for shift in point.shifts if shift.label == label] for point in points)
        for occurrence, shifts in enumerate(zip_longest(*by_point)):
            means = np.array([shift.mean if shift else 0.0 for shift in shifts])
            if _is_normalisation(points, list(shifts), is_named := bool(entry.shared_errors[written])):
                shares = np.array([shift.share if shift else 0.0 for shift in shifts])
                sizes = np.where(means, means / np.where(means, values, 1), shares)
                normalisations.append(SharedError(written, occurrence, sizes))
            elif is_named and means.any():
                raise InputError(f"'{label}' exceeds a value, so it cannot be a named normalisation")
            else:
                offsets.append(means)
    return normalisations, np.reshape(offsets, (-1, len(points)))


def _refuse_contained(
    blocks: list[_Block], points: list[DataPoint], own: list[str], shared: list[str]
) -> None:
    """A covariance that is nearer to the errors with the shared ones would count those twice."""
    for block in (block for block in blocks if block.is_covariance):
        parts = [[points[k].error(own), points[k].error(shared)] for k in block.members]
        rest, common = np.transpose(parts) ** 2
        if common.any() and ((np.diag(block.numbers) - rest - common / 2) / (rest + common)).sum() > 0:
            raise error_at(
                block.matrix.name,
                f"it seems to contain {quoted(shared)}, which is shared as well. "
                f"Say with `correlated_errors:` which of {quoted(own + shared)} it stands for",
            )


def _in_blocks(
    blocks: list[_Block], points: list[DataPoint], normalisations: list[SharedError], offsets: Array
) -> Array:
    """What shared errors add to the elements of the covariance that the matrices have."""
    shifts = np.vstack([offsets, *(own.sizes * [point.value for point in points] for own in normalisations)])
    covered = np.zeros((len(points), len(points)), bool)
    for block in blocks:
        covered[np.ix_(block.members, block.members)] = True
    return shifts.T @ shifts * covered


def errors_of(
    entry: HepdataEntry, tables: list[list[Matrix]], points: list[DataPoint], rows: int
) -> TableErrors:
    """Return the errors of the points, from their own and from the matrices in each of the entry's `tables`.

    `rows` is the number of rows in the table of values.
    """
    labels = list(dict.fromkeys(shift.label for point in points for shift in point.shifts))
    shared = {label: known_label(label, labels, "label in `shared_errors`,") for label in entry.shared_errors}
    own_labels = [label for label in labels if label not in shared.values()]
    in_matrix = own_labels if tables else []
    if entry.correlated_errors is not None:
        in_matrix = [
            known_label(label, labels if tables else [], "label in `correlated_errors`,")
            for label in entry.correlated_errors
        ]
    apart = [label for label in own_labels if label not in in_matrix]
    normalisations, offsets = _shared(entry, points, shared)
    total = np.diag([point.error(apart) ** 2 for point in points]) + offsets.T @ offsets

    blocks = _blocks(entry, tables, points, rows) if tables else []
    given = np.zeros_like(total)
    for block in blocks:
        errors = [1 if block.is_covariance else points[k].error(in_matrix) for k in block.members]
        given[np.ix_(block.members, block.members)] += block.numbers * np.outer(errors, errors)
    if entry.correlated_errors is None and shared:
        _refuse_contained(blocks, points, own_labels, list(shared.values()))
    whole = np.diag(given)
    contained = {written: label for written, label in shared.items() if label in in_matrix}
    given = given - _in_blocks(blocks, points, *_shared(entry, points, contained))
    if (np.diag(given) < 0).any():
        raise InputError("the covariance is too small to contain the shared errors under `correlated_errors`")
    own_sides = np.transpose([point.sides(own_labels) for point in points])
    sides = np.hypot(own_sides, np.linalg.norm(offsets, axis=0))
    for k, point in enumerate(points):
        own = [block for block in blocks if k in block.members]
        # Covariances of several sources add up. Correlations do not, and neither does a total.
        if len(own) > 1 and (
            any(not block.is_covariance or "tot" in block.says for block in own)
            or len({block.matrix.name for block in own}) < len(own)
        ):
            raise InputError(
                f"{own[0].matrix.name} and {own[1].matrix.name} both cover {point.cell}; keep one in `correlation`"
            )
        if own and own[0].is_covariance:
            _check_covariances(own, point, np.sqrt(whole[k]), entry)
            sides[:, k] = np.hypot(point.sides(apart), np.sqrt(given[k, k] + offsets[:, k] @ offsets[:, k]))
        if not sides[:, k].all():
            raise InputError(f"{point.cell} needs an error on both sides that is not among `shared_errors`")

    members = [k for block in blocks for k in block.members]
    if shared or len(members) > len(points):
        groups = [list(range(len(points)))]
    else:
        groups = [block.members for block in blocks] or [[k] for k in range(len(points))]
    return TableErrors(total + given, sides, normalisations, groups)
