# Today's data: a shift of C9, and muonic scalar operators related as in the SMEFT. They are in 1/GeV.
extends: c9.yaml
parameters:
  dCS_mu: {uniform: [-0.06, 0.06]}
  dCP_mu: -dCS_mu
  dCSp_mu: {uniform: [-0.06, 0.06]}
  dCPp_mu: dCSp_mu
