# The thesis' fit V: all measurements, with three times the theory uncertainties.
extends: all.yaml
parameters:  # thesis Table A.7; r_K_low is widened like the others
  zeta_V: {gaussian: {mean: 1, sigma: 0.45}, range: [-0.35, 2.35]}
  zeta_A1: {gaussian: {mean: 1, sigma: 0.45}, range: [-0.35, 2.35]}
  zeta_A2: {gaussian: {mean: 1, sigma: 0.45}, range: [-0.35, 2.35]}
  f_plus_0: {loggamma: {mode: 0.34, minus: 0.06, plus: 0.15}, range: [0, 0.79]}
  b1_plus: {loggamma: {mode: -2.1, minus: 4.8, plus: 2.7}, range: [-10, 3.7]}
  f_Bs: {gaussian: {mean: 0.2277, sigma: 0.0186}, range: [0.1719, 0.2835]}
  zeta_0_L: {gaussian: {mean: 1, sigma: 0.45}, range: [0, 2]}
  zeta_0_R: {gaussian: {mean: 1, sigma: 0.45}, range: [0, 2]}
  zeta_perp_L: {gaussian: {mean: 1, sigma: 0.45}, range: [0, 2]}
  zeta_perp_R: {gaussian: {mean: 1, sigma: 0.45}, range: [0, 2]}
  zeta_par_L: {gaussian: {mean: 1, sigma: 0.45}, range: [0, 2]}
  zeta_par_R: {gaussian: {mean: 1, sigma: 0.45}, range: [0, 2]}
  r_0: {gaussian: {mean: 0, sigma: 0.45}, range: [-1.35, 1.35]}
  r_perp: {gaussian: {mean: 0, sigma: 0.45}, range: [-1.35, 1.35]}
  r_par: {gaussian: {mean: 0, sigma: 0.45}, range: [-1.35, 1.35]}
  r_K: {gaussian: {mean: 0, sigma: 0.45}, range: [-1.35, 1.35]}
  r_K_low: {gaussian: {mean: 0, sigma: 1.5}, range: [-3, 3]}
