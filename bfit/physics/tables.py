"""Until its importers have switched to theory.py."""

from bfit.physics.theory import MASS_LIMITS, Range, check_mass_range

__all__ = ["MASS_LIMITS", "Range", "check_mass_range"]
