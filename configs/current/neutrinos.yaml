# B → K(*)νν: shifts of the left- and right-handed coefficients, the same for the three neutrinos.
theory: current
measurements:
  - set: neutrinos-2026
parameters:
  dCL_nu: {uniform: [-25, 35]}
  dCR_nu: {uniform: [-25, 25]}
predict:
  - BR(B+->Knunu)
  - BR(B0->K*nunu)
