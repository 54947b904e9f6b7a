# Priors that are far wider than the posterior; log Z = -48.1311.
likelihood: densities.py:wide_ranges
parameters:
  x1: {uniform: [-1e9, 1e9]}
  x2: {uniform: [-1e9, 3e9]}
  x3: {uniform: [-50, 50]}
