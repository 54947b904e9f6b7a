# A correlated Gaussian in 10 dimensions; log Z = -29.9573.
likelihood: densities.py:gaussian
budget: 12500
prerun: {single_mode: true}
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
