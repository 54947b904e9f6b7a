# A thin parabola and a thin saddle in 6 dimensions; log Z = -20.4072.
likelihood: densities.py:banana
budget: 50000
prerun: {single_mode: true}
parameters:
  x1: {uniform: [-15, 15]}
  x2: {uniform: [-15, 15]}
  x3: {uniform: [-15, 15]}
  x4: {uniform: [-15, 15]}
  x5: {uniform: [-15, 15]}
  x6: {uniform: [-15, 15]}
