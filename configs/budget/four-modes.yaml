# The thesis' four skewed modes in 6 dimensions; log Z = -24.5661.
likelihood: ../targets/densities.py:toy
budget: 100000
parameters:
  x1: {uniform: [-30, 30]}
  x2: {uniform: [-30, 30]}
  x3: {uniform: [-30, 30]}
  x4: {uniform: [-30, 30]}
  x5: {uniform: [-30, 30]}
  x6: {uniform: [-30, 30]}
