# Today's data with the CP asymmetries: complex shifts of C9 and C10.
extends: c9-c10.yaml
measurements:
  - {set: current, extras: cp}
parameters:
  dC9_im: {uniform: [-3, 3]}
  dC10_im: {uniform: [-3, 3]}
