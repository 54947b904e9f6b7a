"""Until its importers have switched to loops/qcd.py."""

from bfit.physics.loops.qcd import alpha_s

__all__ = ["alpha_s"]
