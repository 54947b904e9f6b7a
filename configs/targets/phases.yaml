# One peak across the ends of two phases; log Z = -7.8162.
likelihood: densities.py:phases
parameters:
  a: {uniform: [-3.141592653589793, 3.141592653589793], periodic: true}
  b: {uniform: [-3.141592653589793, 3.141592653589793], periodic: true}
  c: {uniform: [-3.141592653589793, 3.141592653589793], periodic: true}
  x: {uniform: [-5, 5]}
