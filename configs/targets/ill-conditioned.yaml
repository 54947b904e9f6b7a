# A Gaussian with widths from 1 to 1e-4 in 20 dimensions; log Z = -59.9146.
likelihood: densities.py:ill_conditioned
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
  x13: {uniform: [-10, 10]}
  x14: {uniform: [-10, 10]}
  x15: {uniform: [-10, 10]}
  x16: {uniform: [-10, 10]}
  x17: {uniform: [-10, 10]}
  x18: {uniform: [-10, 10]}
  x19: {uniform: [-10, 10]}
  x20: {uniform: [-10, 10]}
