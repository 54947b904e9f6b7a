# A Student's t with three degrees of freedom in 15 dimensions; log Z = -95.9539.
likelihood: densities.py:heavy_tails
parameters:
  x1: {uniform: [-300, 300]}
  x2: {uniform: [-300, 300]}
  x3: {uniform: [-300, 300]}
  x4: {uniform: [-300, 300]}
  x5: {uniform: [-300, 300]}
  x6: {uniform: [-300, 300]}
  x7: {uniform: [-300, 300]}
  x8: {uniform: [-300, 300]}
  x9: {uniform: [-300, 300]}
  x10: {uniform: [-300, 300]}
  x11: {uniform: [-300, 300]}
  x12: {uniform: [-300, 300]}
  x13: {uniform: [-300, 300]}
  x14: {uniform: [-300, 300]}
  x15: {uniform: [-300, 300]}
