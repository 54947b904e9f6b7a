# The thesis' Table B.1: SM predictions at low q2, from the priors alone.
theory: thesis-2012
convention: theory
parameters:  # the SM fit of the CKM matrix, with the widths of Table A.5
  ckm_A: {gaussian: {mean: 0.812, sigma: 0.01}, range: [0.782, 0.842]}
  ckm_lambda: {gaussian: {mean: 0.22543, sigma: 0.00065}, range: [0.22348, 0.22738]}
  ckm_rhobar: {gaussian: {mean: 0.144, sigma: 0.07}, range: [-0.066, 0.354]}
  ckm_etabar: {gaussian: {mean: 0.342, sigma: 0.03}, range: [0.252, 0.432]}
predict:
  samples: 100000
  observables:
    - BR(B+->Kmumu)[2,4.3]
    - BR(B+->Kmumu)[1,6]
    - BR(B0->K*mumu)[2,4.3]
    - BR(B0->K*mumu)[1,6]
    - AFB(B0->K*mumu)[2,4.3]
    - AFB(B0->K*mumu)[1,6]
    - FL(B0->K*mumu)[2,4.3]
    - FL(B0->K*mumu)[1,6]
    - J1s(B0->K*mumu)[2,4.3]
    - J1s(B0->K*mumu)[1,6]
    - J1c(B0->K*mumu)[2,4.3]
    - J1c(B0->K*mumu)[1,6]
    - J2s(B0->K*mumu)[2,4.3]
    - J2s(B0->K*mumu)[1,6]
    - J2c(B0->K*mumu)[2,4.3]
    - J2c(B0->K*mumu)[1,6]
    - J4(B0->K*mumu)[2,4.3]
    - J4(B0->K*mumu)[1,6]
    - J5(B0->K*mumu)[2,4.3]
    - J5(B0->K*mumu)[1,6]
    - J6s(B0->K*mumu)[2,4.3]
    - J6s(B0->K*mumu)[1,6]
    - J7(B0->K*mumu)[2,4.3]
    - J7(B0->K*mumu)[1,6]
    - J8(B0->K*mumu)[2,4.3]
    - J8(B0->K*mumu)[1,6]
    - AT3(B0->K*mumu)[2,4.3]
    - AT3(B0->K*mumu)[1,6]
    - AT4(B0->K*mumu)[2,4.3]
    - AT4(B0->K*mumu)[1,6]
    - AT5(B0->K*mumu)[2,4.3]
    - AT5(B0->K*mumu)[1,6]
    - ATre(B0->K*mumu)[2,4.3]
    - ATre(B0->K*mumu)[1,6]
    - HT1(B0->K*mumu)[2,4.3]
    - HT1(B0->K*mumu)[1,6]
    - HT2(B0->K*mumu)[2,4.3]
    - HT2(B0->K*mumu)[1,6]
