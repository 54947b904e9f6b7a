"""Numbers with as many digits as mean something, and tables of them as text, CSV and LaTeX."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from math import floor, log10

from bfit.errors import probability
from bfit.report.labels import parameter_math
from bfit.report.markup import csv_text, latex_label, latex_text
from bfit.stats.marginals import Description


def rounded(value: float, scale: float, digits: int = 3, like: float = 0.0) -> str:
    """Return the value as text, to the decimal place of the last of `digits` digits of the scale.

    Its power of ten is at least that of `like`, so that numbers side by side can share one.
    """
    if not scale > 0:
        return f"{value + 0:.6g}"
    last = floor(log10(scale)) - digits + 1
    first = floor(log10(max(abs(value), scale, like)))
    if -4 <= first < 7:
        return f"{value:z.{min(max(0, -last), 16)}f}"
    return f"{value / 10**first:z.{min(first - last, 16)}f}e{first}"


def with_error(value: float, error: float) -> str:
    """Return `value ± error`, with two digits of the error, which is taken to be at least 1e-4."""
    error = max(error, 1e-4)
    return f"{rounded(value, error, 2)} ± {rounded(error, error, 2)}"


def percent(fraction: float) -> str:
    """Return a fraction as text in percent, with a power of ten if it would round to zero."""
    return f"{100 * fraction:.1f} %" if fraction >= 5e-4 or fraction == 0 else f"{100 * fraction:.1e} %"


def _width(description: Description) -> float:
    """Of the widest interval in the 68 % set. It says how many digits mean something."""
    return max(high - low for low, high in description["intervals"]["68"])


def sets(description: Description) -> list[str]:
    """Return the smallest 68 % and 95 % sets of a distribution as text. An end that the prior's range sets is open."""
    scale, texts = _width(description), []
    for level, intervals in description["intervals"].items():
        sides, parts = description.get("prior_ends", {}).get(level, ()), []
        for k, (low, high) in enumerate([rounded(end, scale) for end in ends] for ends in intervals):
            below, above = k == 0 and "lower" in sides, k == len(intervals) - 1 and "upper" in sides
            parts.append([[f"[{low}, {high}]", f"> {low}"], [f"< {high}", "no limit"]][below][above])
        texts.append(" ∪ ".join(parts))
    return texts


def aligned(rows: Iterable[Sequence[object]], indent: str = "  ") -> str:
    """Return rows of equal length as indented lines, with their columns aligned to the left."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


ROWS_PER_PAGE = 42

Labels = Mapping[str, str]
"""The users' own, for some parameters."""


@dataclass(frozen=True)
class Number:
    """Rounded for people, whole for programs."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Symbol:
    """A name, and what LaTeX shows in its place: text with mathematics between dollar signs."""

    name: str
    math: str | None

    def __str__(self) -> str:
        return self.name


Cell = str | Number | Symbol


@dataclass(frozen=True)
class Table:
    """Rows of cells, with the name of their files and the caption that a page shows."""

    name: str
    caption: str
    rows: Sequence[Sequence[Cell]]
    """The first is the header."""
    printable: bool = True
    """False if it is too large for anything but CSV."""

    def csv(self) -> str:
        """Return it as CSV, with ten digits of each number. A repeated heading gets a count."""
        stream, header = StringIO(), list[str]()
        for heading in map(_csv, self.rows[0]):
            candidates = (heading, *(f"{heading} ({k + 2})" for k in range(len(header))))
            header.append(next(name for name in candidates if name not in header))
        rows = [[_csv(cell) for cell in row] for row in self.rows[1:]]
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])
        return stream.getvalue()

    def latex(self) -> str:
        """Return it as LaTeX. A tabular cannot break over pages, so a long table becomes several."""
        # The braces keep a row that starts with [ or * from being read as an option of \\.
        header, *rows = ("{}" + " & ".join(map(_latex, row)) + " \\\\\n" for row in self.rows)
        columns = "".join("r" if numeric else "l" for numeric in self.numeric)
        return "\n".join(
            f"\\begin{{tabular}}{{{columns}}}\n\\hline\n{header}\\hline\n"
            f"{''.join(rows[start : start + ROWS_PER_PAGE])}\\hline\n\\end{{tabular}}\n"
            for start in range(0, max(len(rows), 1), ROWS_PER_PAGE)
        )

    @property
    def numeric(self) -> list[bool]:
        """Whether each column holds numbers."""
        return [any(isinstance(cell, Number) for cell in column) for column in zip(*self.rows, strict=True)]


def _csv(cell: Cell) -> str:
    if isinstance(cell, Number):
        return "" if cell.value is None else f"{cell.value:.10g}"
    return csv_text(str(cell))


def _latex(cell: Cell) -> str:
    if isinstance(cell, Symbol) and cell.math:
        return latex_label(cell.math)
    text = latex_text(str(cell))
    if isinstance(cell, Number) or re.fullmatch(r"[\[<>][-\d.e,\[\]<> ∪]+", str(cell)):
        text = re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r"$\\times10^{\1\2}$", text)
        return re.sub(r"(?<!\{)-", "$-$", text)
    return text


def number(value: float | None, form: str) -> Number:
    """Return the cell of a value in the format `form`, which is empty for None."""
    return Number(value, "" if value is None else format(value, form))


def p_cell(p: float | None) -> Number:
    """Return the cell of a p value, which is empty for None."""
    return Number(p, "" if p is None else probability(p))


def best_fit_cell(value: float | None, description: Description) -> Number:
    """Return the cell of a best fit, with as many digits as the `sets` of its distribution, or empty for None."""
    return Number(value, "" if value is None else rounded(value, _width(description)))


def parameter(name: str, labels: Labels | None = None) -> Symbol:
    """Return the cell of a parameter's name, with its label from `labels` or else the shipped one."""
    return Symbol(name, (labels or {}).get(name) or parameter_math(name))
