# The 50 numbers of 2022 in the Standard Model.
extends: sm.yaml
measurements:
  - set: b2s-2022
