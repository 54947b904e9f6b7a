# A bfit config. `bfit check` tests it, `bfit run` fits it, and `bfit list parameters` and
# `bfit list observables` show the names that it may use.
theory: thesis-corrected
convention: lhcb  # the signs of angular observables in all output: lhcb or theory
seed: 0

# Coefficients that are not named keep their SM values. The theory brings its nuisance parameters.
parameters:
  C9: {uniform: [-10, 10]}
  C10: {uniform: [-10, 10]}

measurements:
  - set: thesis-2012
  # Add your own like this. Rates are integrated over their bin.
  # - observable: AFB(B0->K*mumu)[2,4.3]
  #   value: -0.2
  #   error: {minus: 0.08, plus: 0.09}
  #   convention: lhcb

predict:
  - BR(Bs->mumu)
  - P5p(B0->K*mumu)[4,6]
