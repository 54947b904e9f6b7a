# Three rotated bananas in 30 dimensions; log Z = -102.0359.
likelihood: densities.py:bananas
parameters:
  x1: {uniform: [-15, 15]}
  x2: {uniform: [-15, 15]}
  x3: {uniform: [-15, 15]}
  x4: {uniform: [-15, 15]}
  x5: {uniform: [-15, 15]}
  x6: {uniform: [-15, 15]}
  x7: {uniform: [-15, 15]}
  x8: {uniform: [-15, 15]}
  x9: {uniform: [-15, 15]}
  x10: {uniform: [-15, 15]}
  x11: {uniform: [-15, 15]}
  x12: {uniform: [-15, 15]}
  x13: {uniform: [-15, 15]}
  x14: {uniform: [-15, 15]}
  x15: {uniform: [-15, 15]}
  x16: {uniform: [-15, 15]}
  x17: {uniform: [-15, 15]}
  x18: {uniform: [-15, 15]}
  x19: {uniform: [-15, 15]}
  x20: {uniform: [-15, 15]}
  x21: {uniform: [-15, 15]}
  x22: {uniform: [-15, 15]}
  x23: {uniform: [-15, 15]}
  x24: {uniform: [-15, 15]}
  x25: {uniform: [-15, 15]}
  x26: {uniform: [-15, 15]}
  x27: {uniform: [-15, 15]}
  x28: {uniform: [-15, 15]}
  x29: {uniform: [-15, 15]}
  x30: {uniform: [-15, 15]}
