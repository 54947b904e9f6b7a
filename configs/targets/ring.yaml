# A ring in 30 dimensions; log Z = -89.8720.
likelihood: densities.py:ring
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
  x21: {uniform: [-10, 10]}
  x22: {uniform: [-10, 10]}
  x23: {uniform: [-10, 10]}
  x24: {uniform: [-10, 10]}
  x25: {uniform: [-10, 10]}
  x26: {uniform: [-10, 10]}
  x27: {uniform: [-10, 10]}
  x28: {uniform: [-10, 10]}
  x29: {uniform: [-10, 10]}
  x30: {uniform: [-10, 10]}
