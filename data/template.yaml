# A bfit config. `bfit check` tests it, `bfit run` fits it, and `bfit list parameters` and
# `bfit list observables` show the names that it may use.
theory: current
convention: lhcb  # the signs of angular observables in all output: lhcb or theory
seed: 0

# Shifts from the SM. The theory brings its nuisance parameters and their priors.
parameters:
  dC9: {uniform: [-3, 3]}
  # dC10: -dC9  # any expression in other parameters

measurements:
  - set: current
  # Add your own like this:
  # - observable: AFB(B0->K*mumu)[2,4.3]
  #   experiment: mine
  #   value: -0.2
  #   error: {minus: 0.08, plus: 0.09}
  #   convention: lhcb

predict:
  - BR(Bs->mumu)
  - P5p(B0->K*mumu)[4,6]
