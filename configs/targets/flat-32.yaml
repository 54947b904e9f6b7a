# One mode of the toy in 32 dimensions, two of them flat; log Z = -118.2673.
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
  x13: {uniform: [-20, 20]}
  x14: {uniform: [-20, 20]}
  x15: {uniform: [-20, 20]}
  x16: {uniform: [-20, 20]}
  x17: {uniform: [-20, 20]}
  x18: {uniform: [-20, 20]}
  x19: {uniform: [-20, 20]}
  x20: {uniform: [-20, 20]}
  x21: {uniform: [-20, 20]}
  x22: {uniform: [-20, 20]}
  x23: {uniform: [-20, 20]}
  x24: {uniform: [-20, 20]}
  x25: {uniform: [-20, 20]}
  x26: {uniform: [-20, 20]}
  x27: {uniform: [-20, 20]}
  x28: {uniform: [-20, 20]}
  x29: {uniform: [-20, 20]}
  x30: {uniform: [-20, 20]}
  x31: {uniform: [-20, 20]}
  x32: {uniform: [-20, 20]}
