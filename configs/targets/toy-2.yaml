# The thesis' four modes in 2 dimensions; log Z = -7.6009.
likelihood: densities.py:toy
parameters:
  x1: {uniform: [-30, 20]}
  x2: {uniform: [-20, 20]}
