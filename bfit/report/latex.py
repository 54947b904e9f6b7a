"""Lay out a table for a text width of 17 cm, in LaTeX that needs no package."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from bfit.report.markup import latex_of

Pieces = Sequence[str]
"""A cell's text and mathematics in turn."""

TEXT_WIDTH, GAP, NARROW = 52.0, 0.9, 8.0
"""In em of the 9-point font: 17 cm, the space between columns, and the width below which none is wrapped."""
LINES, MOST_LINES = 30, 37
"""A tabular cannot break over pages. It ends at the first new entry after so many lines, and by then at the latest."""
LONGEST_WORD = 24
OPENING = r"{\fontsize{9}{11}\selectfont\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.25}%"
_WIDTHS = {" \xa0()fjrt-": 0.39, ".,:;[]|!'il": 0.29, "mw%&#+−@<>±×∪": 0.84, "MW→": 1.03, "\u200b": 0.0}
"""Those of Computer Modern, rounded up. Other capitals and letters beyond ASCII take 0.78 em, and the rest 0.52."""
_EMS = {character: width for characters, width in _WIDTHS.items() for character in characters}
ITALIC, SCRIPT = 1.08, 0.8


def _text_width(text: str) -> float:
    # A character that LaTeX lacks is written as its number.
    missing = 4 * latex_of([text]).count("(U+")
    return missing + sum(_EMS.get(c, 0.52 if c.isascii() and not c.isupper() else 0.78) for c in text)


@cache
def _math_width(formula: str) -> float:
    formula = re.sub(r"\\(math[a-z]+|bar|overline|hat|tilde|rm)| ", "", formula)
    formula = re.sub(r"\\(to|leq|geq|rightarrow)|[=<>]", "→..", formula)
    formula = re.sub(r"\\(log|ln|exp|sin|cos|tan|arg|min|max|quad)", r"\1 ", formula)
    formula = re.sub(r"\\(times|pm)|-", "+", formula)
    formula = re.sub(r"\\[A-Z][a-z]+", "A", formula)
    formula = re.sub(r"\\[a-z]+", "o", formula)
    script = r"[_^]\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"

    def plain(text: str) -> float:
        return _text_width(re.sub(r"[{}$\\_^]", "", text))

    stacks = (max(map(plain, re.findall(script, own))) for own in re.findall(f"(?:{script})+", formula))
    line = re.sub(script, "", formula)
    return ITALIC * (plain(line) + sum(SCRIPT * own + 0.1 for own in stacks)) + 0.45 * line.count("+")


def _breakable(cell: Pieces) -> list[str]:
    pattern = rf"[A-Za-z]{{3}}\+(?=[A-Z])|[^\s+]{{{LONGEST_WORD}}}(?=\S)"
    return [piece if k % 2 else re.sub(pattern, "\\g<0>\u200b", piece) for k, piece in enumerate(cell)]


def _words(cell: Pieces) -> list[float]:
    """The widths between the places at which a line may break, each with the space that follows."""
    widths = [0.0]
    for k, piece in enumerate(cell):
        first, *others = (
            [_math_width(piece)] if k % 2 else map(_text_width, re.split("(?<=[ \u200b])", piece))
        )
        widths[-1:] = widths[-1] + first, *others
    return widths


def _lines(words: Sequence[float], width: float) -> int:
    count, used = 1, 0.0
    for word in words:
        count, used = (count + 1, word) if used and used + word > width + 1e-9 else (count, used + word)
    return count


def _parts(least: np.ndarray) -> Iterator[list[int]]:
    """The columns of each tabular. All repeat the first."""
    columns = [0]
    for k in range(1, len(least)):
        if len(columns) > 1 and (least[[*columns, k]] + GAP).sum() > TEXT_WIDTH:
            yield columns
            columns = [0]
        columns.append(k)
    yield columns


def _fitted(least: np.ndarray, natural: np.ndarray) -> np.ndarray:
    """The widest columns give way, until all fit."""
    choices = np.clip(np.arange(TEXT_WIDTH, -1, -0.25)[:, None], least, natural)
    return choices[min(np.count_nonzero((choices + GAP).sum(axis=1) > TEXT_WIDTH), len(choices) - 1)]


def _line(
    cells: Sequence[Pieces], widths: Sequence[float], sides: str, is_header: bool = False
) -> tuple[str, int]:
    """A row, and its height in lines."""
    texts, heights = [], [_lines(_words(cell), width) for cell, width in zip(cells, widths, strict=True)]
    for cell, width, side, height in zip(cells, widths, sides, heights, strict=True):
        ragged = r"\raggedright" if side == "l" else r"\raggedleft"
        box = (
            rf"\parbox[{'b' if is_header else 't'}]{{{width:.1f}em}}{{{ragged}\strut {latex_of(cell)}\strut}}"
        )
        texts.append(box if height > 1 else latex_of(cell))
    # The braces keep a row that starts with [ or * from being read as an option of \\.
    return "{}" + " & ".join(texts), max(heights)


def tabulars(rows: Sequence[Sequence[Pieces]], sides: str) -> str:
    """Return a table, whose columns are set to these `sides`, as several tabulars if it is too long or too wide.

    The first row is the header. A later one with a single cell spans the table.
    """
    header, *body = cells = [list(map(_breakable, row)) for row in rows]
    words = [list(map(_words, row)) for row in cells if len(row) == len(header)]
    natural = np.max([list(map(sum, row)) for row in words], axis=0)
    entries = np.max([list(map(sum, row)) for row in words[1:] or words], axis=0)
    least = np.maximum(np.max([list(map(max, row)) for row in words], axis=0), np.minimum(entries, NARROW))
    texts = []
    for columns in _parts(least):
        widths, own = _fitted(least[columns], natural[columns]).tolist(), "".join(sides[k] for k in columns)
        head, used = _line([header[k] for k in columns], widths, own, True)
        pages, spans = [list[str]()], False
        for row in body:
            follows, spans = spans, len(row) < len(header)
            text, height = (
                _line(row, [TEXT_WIDTH - GAP], "l")
                if spans
                else _line([row[k] for k in columns], widths, own)
            )
            if pages[-1] and used + height > (LINES if any(row[0]) and not follows else MOST_LINES):
                pages, used = [*pages, []], 1
            rule = "\\hline\n" * bool(spans and pages[-1] and not follows)
            pages[-1].append(
                rule + (rf"\multicolumn{{{len(columns)}}}{{l}}{{{text}}}" if spans else text) + " \\\\\n"
            )
            used += height
        texts += [
            f"{OPENING}\n\\noindent\\begin{{tabular}}{{{own}}}\n\\hline\n{head} \\\\\n\\hline\n{''.join(page)}"
            "\\hline\n\\end{tabular}}\n"
            for page in pages
        ]
    return "\n\\medskip\n".join(texts)
