"""Numbers with as many digits as mean something."""

from collections.abc import Mapping
from math import floor, log10
from typing import Any


def rounded(value: float, scale: float, digits: int = 3, like: float = 0.0) -> str:
    """The value, to the decimal place of the last of `digits` digits of the scale.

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
    error = max(error, 1e-4)
    return f"{rounded(value, error, 2)} ± {rounded(error, error, 2)}"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f} %" if fraction >= 5e-4 or fraction == 0 else f"{100 * fraction:.1e} %"


def sets(description: Mapping[str, Any]) -> list[str]:
    """The smallest 68 % and 95 % sets."""
    scale = max(high - low for low, high in description["intervals"]["68"])
    return [
        " ∪ ".join(f"[{rounded(low, scale)}, {rounded(high, scale)}]" for low, high in intervals)
        for intervals in description["intervals"].values()
    ]


def probability(p: float, equals: str = "") -> str:
    """A p value. `equals` goes before it, unless it is too small to compute."""
    if p < 1e-300:
        return "< 1e-300"
    return equals + (f"{100 * p:.1f} %" if p >= 0.01 else f"{100 * p:.2f} %" if p >= 1e-3 else f"{p:.1e}")
