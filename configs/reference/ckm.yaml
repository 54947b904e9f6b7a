# The CKM apex: a look-alike prior from |V_ub|, updated with the angle gamma.
parameters:
  rhobar: {uniform: [-1, 1]}
  etabar: {uniform: [-1, 1]}
reference:
  measured: {value: 1.50e-4, stat: 0.02e-4, syst: 0.05e-4}  # BR(B0 -> pi l nu): HFLAV, end of 2023
  # |V_ub|^2 = BR/(lifetime x rate), where the rate is the integral over the form factor.
  power: 2
  factors:
    lifetime: {gaussian: {mean: 1.519, sigma: 0.004}}  # ps, one over the width: PDG 2022
    # 1/ps: what HFLAV's |V_ub| = 3.75e-3 implies, with twice its relative theory error of 0.19/3.75
    rate: {gaussian: {mean: 7.02, sigma: 0.71}, range: [3.5, 10.5]}
  lookalike: {parameters: [rhobar, etabar], observable: ckm.py:vub}
likelihood: ckm.py:gamma
