# A ring in 4 dimensions; log Z = -13.6048.
likelihood: ../targets/densities.py:ring
budget: 50000
parameters:
  x1: {uniform: [-15, 15]}
  x2: {uniform: [-15, 15]}
  x3: {uniform: [-15, 15]}
  x4: {uniform: [-15, 15]}
