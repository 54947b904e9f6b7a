"""Numbers with as many digits as mean something, and tables of them as text, CSV, LaTeX and HTML."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from math import floor, log10

from bfit.errors import probability
from bfit.report.labels import parameter_math
from bfit.report.latex import tabulars
from bfit.report.markup import csv_text, html_of, pieces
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


def sets(description: Description, digits: Callable[[float, float], str] = rounded) -> list[str]:
    """Return the smallest 68 % and 95 % sets of a distribution as text, with `digits` of a value and its scale.

    If the prior's range ends an interval, it becomes a one-sided limit of that probability.
    """
    width, texts = _width(description), []
    for level, intervals in description["intervals"].items():
        sides, parts = description.get("prior_ends", {}).get(level, ()), []
        if len(intervals) == len(sides) == 1 and "limits" in description:
            intervals = [description["limits"][level]]
        for k, ends in enumerate(intervals):
            below, above = k == 0 and "lower" in sides, k == len(intervals) - 1 and "upper" in sides
            has_own_digits = below or above or description.get("logarithmic")
            low, high = (
                digits(end, min(width, 2 * abs(end) or width) if has_own_digits else width) for end in ends
            )
            parts.append([[f"[{low}, {high}]", f"> {low}"], [f"< {high}", "no limit"]][below][above])
        texts.append(" ∪ ".join(parts))
    return texts


Labels = Mapping[str, str]
"""The users' own, for some parameters."""


@dataclass(frozen=True)
class Number:
    """Rounded for people, whole for programs. Its text may hold mathematics."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Symbol:
    """A name, and what is typeset in its place: text with mathematics between dollar signs."""

    name: str
    math: str | None
    suffix: str = ""
    """Typeset after either."""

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
    printed: Sequence[Sequence[Cell]] | None = None
    """What is typeset, if that differs from the `rows`. A row of one cell among longer ones is a heading."""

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
        """Return it as LaTeX, at most 17 cm wide."""
        rows = [list(map(_pieces, row)) for row in self.printed or self.rows]
        return tabulars(rows, "".join("r" if numeric else "l" for numeric in self.numeric))

    def html(self) -> str:
        """Return it as HTML."""
        (header, *rows), kinds = self.printed or self.rows, [" class=n" * numeric for numeric in self.numeric]

        def line(row: Sequence[Cell], tag: str) -> str:
            marks = kinds if len(row) == len(header) else [f" class=span colspan={len(header)}"]
            cells = (
                f"<{tag}{mark}>{html_of(_pieces(cell))}</{tag}>"
                for cell, mark in zip(row, marks, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>\n"

        body = "".join(line(row, "td") for row in rows)
        return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"

    def files(self) -> dict[str, bytes]:
        """Return its files by their names."""
        texts = {"csv": self.csv()} | ({"tex": self.latex()} if self.printable else {})
        return {f"{self.name}.{suffix}": text.encode() for suffix, text in texts.items()}

    @property
    def numeric(self) -> list[bool]:
        """Whether each column that is typeset holds numbers."""
        rows = self.printed or self.rows
        columns = zip(*(row for row in rows if len(row) == len(rows[0])), strict=True)
        return [any(isinstance(cell, Number) for cell in column) for column in columns]


def _csv(cell: Cell) -> str:
    if isinstance(cell, Number):
        return "" if cell.value is None else f"{cell.value:.10g}"
    return csv_text(str(cell))


def _pieces(cell: Cell) -> list[str]:
    if isinstance(cell, str):
        return [cell]
    if isinstance(cell, Symbol):
        (*own, last), (first, *rest) = pieces(cell.math) if cell.math else [cell.name], pieces(cell.suffix)
        return [*own, last + first, *rest]
    text = re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r"$\\times10^{\1\2}$", cell.text).replace("-", "−")
    # A set may break between its intervals alone.
    return pieces(re.sub("(?<!∪) ", "\xa0", text))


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


@dataclass(frozen=True)
class Digits:
    """The numbers of a printed row share a `power` of ten, and end at the second digit of their `error`."""

    error: float
    power: int
    logarithmic: bool = False
    """Whether a number below that error keeps two digits of its own."""

    @classmethod
    def of(cls, error: float, size: float) -> "Digits":
        """Return those for numbers of about this `size`."""
        largest = max(abs(size), error)
        power = floor(log10(largest)) if 0 < largest < float("inf") else 0
        return cls(error, 0 if -3 < power < 4 else power)

    @classmethod
    def of_distribution(cls, description: Description) -> "Digits":
        """Return those for a distribution, whose error is half the widest interval of its 68 % set."""
        ends = (abs(end) for pair in description["intervals"]["68"] for end in pair)
        return replace(
            cls.of(_width(description) / 2, max(ends)), logarithmic=description.get("logarithmic", False)
        )

    def __call__(self, value: float) -> str:
        """Return a value as text, in units of the power of ten."""
        unit = 10.0**self.power
        if not 0 < self.error < float("inf"):
            return f"{value / unit + 0:.4g}"
        error = min(self.error, abs(value)) if self.logarithmic and value else self.error
        decimals = 1 - floor(log10(error / unit) + 1e-9)
        return f"{round(value / unit, decimals):z.{min(max(decimals, 0), 16)}f}"

    def name(self, symbol: Symbol) -> Symbol:
        """Return the row's name, with its power of ten."""
        return replace(symbol, suffix=f"\xa0/\xa0$10^{{{self.power}}}$") if self.power else symbol

    def cell(self, value: float | None, minus: float | None = None, plus: float | None = None) -> Number:
        """Return the cell of a value, which is empty for None, with one error or two."""
        if value is None or not (minus or plus):
            return Number(value, "" if value is None else self(value))
        down, up = self(minus or 0), self((minus or 0) if plus is None else plus)
        return Number(
            value, f"{self(value)} ± {up}" if down == up else f"{self(value)}$^{{+{up}}}_{{-{down}}}$"
        )

    def sets(self, description: Description) -> list[Cell]:
        """Return the cells of a distribution's smallest 68 % and 95 % sets."""
        return [
            Number(None, text)
            for text in sets(description, lambda x, width: replace(self, error=width / 2)(x))
        ]

    def estimate(self, description: Description) -> Cell:
        """Return the cell of the median with the central 68 %, or of the smallest set where that would mislead."""
        median, intervals = description["median"], description["intervals"]["68"]
        is_limit = (
            description.get("prior_ends", {}).get("68") or not intervals[0][0] <= median <= intervals[0][1]
        )
        if len(intervals) > 1 or is_limit:
            return self.sets(description)[0]
        return self.cell(median, median - description["q16"], description["q84"] - median)
