"""Until its importers have switched to loops/two_loop.py."""

from bfit.physics.loops.two_loop import F19_charm, F27_charm, F29_charm

__all__ = ["F19_charm", "F27_charm", "F29_charm"]
