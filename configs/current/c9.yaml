# Today's data: a shift of C9, the same for muons and electrons.
extends: sm.yaml
parameters:
  dC9: {uniform: [-3, 3]}
