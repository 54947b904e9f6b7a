"""The perturbative matrix elements. These modules import SciPy, so the others import them late."""
