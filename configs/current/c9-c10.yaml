# Today's data: shifts of C9 and C10.
extends: c9.yaml
parameters:
  dC10: {uniform: [-3, 3]}
