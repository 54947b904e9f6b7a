# For `bfit scan`: a Z′ of mass M in TeV, with a left-handed b-s coupling g and a vector coupling of 1 to e and μ.
# It gives dC9 = −π g/(√2 G_F α V_tb V_ts* M²) and, at the scale M, CVLL_bsbs = −g²/2M².
# The first two factors run that to 4.2 GeV, and follow wilson 2.5 to 1 % from 1 to 15 TeV.
title: A Z′ against Bs mixing
theory: current
measurements:
  - set: current
  - set: mixing-2026
pmc: {ess: 30000}
scan:
  scenarios:
    Z′:
      M: {uniform: [1, 15], label: "$M_{Z'}$ [TeV]"}
      g: {uniform: [-0.1, 0], label: "$g_{bs}$"}
      dC9: 1224 * g / M**2
      CVLL_bsbs: -0.73 * (M / 2)**-0.035 * g**2 / (2e6 * M**2)
  subsets:
    b → sℓℓ: {exclude: {experiments: [HFLAV]}}
    mixing: {experiments: [HFLAV]}
figures:
  constraints: {plane: [M, g], regions: profile, excluded: [mixing]}
