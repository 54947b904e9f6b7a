"""Until its importers have switched to operators.py."""

from collections.abc import Mapping

from bfit.physics import operators

Ties = Mapping[str, tuple[str, float]]


def wilson_shifts(
    values: Mapping[str, float], ties: Ties, standard: Mapping[str, float]
) -> dict[str, complex]:
    shifts = operators.wilson_shifts(values, standard)
    old = {"dC7", "dC7p"} | {f"dC{n}{p}_{f}" for n in (9, 10) for p in ("", "p") for f in ("mu", "e")}
    return {name: shift for name, shift in shifts.items() if name in old}
