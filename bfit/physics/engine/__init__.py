"""From formulas to a program for the compiled kernels: q² nodes, Chebyshev tables and sums."""
