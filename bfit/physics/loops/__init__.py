"""These modules compute the perturbative matrix elements. Most import SciPy, so the others import them late."""
