# A funnel in 5 dimensions; log Z = -17.0060.
likelihood: densities.py:funnel
budget: 20000
prerun: {single_mode: true}
parameters:
  x1: {uniform: [-15, 15]}
  x2: {uniform: [-15, 15]}
  x3: {uniform: [-15, 15]}
  x4: {uniform: [-15, 15]}
  x5: {uniform: [-15, 15]}
