# A thin band along a sine in 4 dimensions; log Z = -13.6048.
likelihood: densities.py:wave
budget: 20000
prerun: {single_mode: true}
parameters:
  x1: {uniform: [-15, 15]}
  x2: {uniform: [-15, 15]}
  x3: {uniform: [-15, 15]}
  x4: {uniform: [-15, 15]}
