"""The perturbative matrix elements. Most of these modules import SciPy, so the others import them late."""
