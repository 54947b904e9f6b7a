# One mode of the toy in 12 dimensions, two of them flat; log Z = -44.4897.
likelihood: densities.py:toy_flat
parameters:
  x1: {uniform: [-30, 20]}
  x2: {uniform: [-20, 20]}
  x3: {uniform: [-20, 20]}
  x4: {uniform: [-20, 20]}
  x5: {uniform: [-20, 20]}
  x6: {uniform: [-20, 20]}
  x7: {uniform: [-20, 20]}
  x8: {uniform: [-20, 20]}
  x9: {uniform: [-20, 20]}
  x10: {uniform: [-20, 20]}
  x11: {uniform: [-20, 20]}
  x12: {uniform: [-20, 20]}
