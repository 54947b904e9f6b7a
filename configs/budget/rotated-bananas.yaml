# Three rotated bananas in 10 dimensions; log Z = -34.0120.
likelihood: ../targets/densities.py:bananas
budget: 50000
prerun: {single_mode: true}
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
