# The 50 numbers of 2022: a shift of C9, the same for muons and electrons.
extends: sm-2022.yaml
parameters:
  dC9: {uniform: [-3, 3]}
