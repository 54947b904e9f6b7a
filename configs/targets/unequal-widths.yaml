# Three modes of unequal width in 12 dimensions; log Z = -35.9488.
likelihood: densities.py:unequal_widths
parameters:
  x1: {uniform: [-10, 10]}
  x2: {uniform: [-10, 10]}
  x3: {uniform: [-10, 10]}
  x4: {uniform: [-10, 10]}
  x5: {uniform: [-10, 10]}
  x6: {uniform: [-10, 10]}
  x7: {uniform: [-10, 10]}
  x8: {uniform: [-10, 10]}
  x9: {uniform: [-10, 10]}
  x10: {uniform: [-10, 10]}
  x11: {uniform: [-10, 10]}
  x12: {uniform: [-10, 10]}
