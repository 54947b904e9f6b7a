# The points of all-decays.csv, for scripts/decays_reference.py and tests/validation/test_decays.py.
# These are chosen inputs: shifts of the Wilson coefficients at 4.8 GeV, under bfit's names.
sm: {}
"1": {dC9: -1, dCL_nu: -3}
"2":
  {
    dC7: 0.03-0.04j, dC7p: 0.05+0.04j, dC9_mu: -0.8+0.6j, dC10_mu: 0.4-0.3j, dC9p_mu: 0.5, dC10p_mu: -0.3+0.2j,
    dC9_e: 0.4, dC10_e: -0.5, dC9p_e: -0.3j, dCL_nu: 1+2j, dCR_nu: -3+1j,
  }
"3":
  {
    dCS_mu: 0.02+0.01j, dCSp_mu: -0.005, dCP_mu: 0.015-0.01j, dCPp_mu: 0.005j, dC8: 0.15-0.1j, dC8p: 0.1,
    dCL_nutau: -8, dCR_nutau: -6, dC9_tau: 20, dC10_tau: -20,
  }
"4":
  {
    dCS_mu: 0.3+0.1j, dCSp_mu: -0.1, dCP_mu: -0.2+0.1j, dCPp_mu: 0.15j, dCS_e: 0.1, dCPp_e: 0.1, dC7p: -0.08,
    dC9: -0.5, dC10: 0.3, dCR_numu: 4,
  }
