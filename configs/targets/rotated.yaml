# The toy in 22 dimensions, rotated; log Z = -81.1553.
likelihood: densities.py:rotated
parameters:
  x1: {uniform: [-20, 20]}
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
