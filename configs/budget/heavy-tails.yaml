# Student's t with three degrees of freedom in 6 dimensions; log Z = -35.9488.
likelihood: ../targets/densities.py:heavy_tails
budget: 20000
prerun: {single_mode: true}
parameters:
  x1: {uniform: [-200, 200]}
  x2: {uniform: [-200, 200]}
  x3: {uniform: [-200, 200]}
  x4: {uniform: [-200, 200]}
  x5: {uniform: [-200, 200]}
  x6: {uniform: [-200, 200]}
