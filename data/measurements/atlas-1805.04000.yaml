# ATLAS, 8 TeV: angular observables of B0 → K*μμ.
#
# The numbers are the paper's, as EOS 1.0.21 tabulates them. flavio's entries for ATLAS differ, and have no
# correlations.
experiment: ATLAS
source: arXiv:1805.04000
convention: lhcb
measurements:
  - observables:
      [
        "FL(B0->K*mumu)[2,4]", "S3(B0->K*mumu)[2,4]", "S4(B0->K*mumu)[2,4]", "S5(B0->K*mumu)[2,4]",
        "S7(B0->K*mumu)[2,4]", "S8(B0->K*mumu)[2,4]",
      ]
    values: [0.64, -0.15, -0.37, -0.16, 0.15, 0.52]
    stat: [0.11, 0.1, 0.15, 0.15, 0.14, 0.2]
    syst: [0.05, 0.07, 0.1, 0.06, 0.09, 0.19]
    correlation:
      - [1]
      - [0.27, 1]
      - [0.35, -0.08, 1]
      - [-0.04, -0.44, 0.6, 1]
      - [-0.15, -0.09, -0.02, -0.11, 1]
      - [-0.37, -0.2, -0.12, -0.2, 0.63, 1]
  - observables:
      [
        "FL(B0->K*mumu)[4,6]", "S3(B0->K*mumu)[4,6]", "S4(B0->K*mumu)[4,6]", "S5(B0->K*mumu)[4,6]",
        "S7(B0->K*mumu)[4,6]", "S8(B0->K*mumu)[4,6]",
      ]
    values: [0.42, 0, 0.32, 0.13, 0.03, -0.12]
    stat: [0.13, 0.12, 0.16, 0.18, 0.13, 0.21]
    syst: [0.12, 0.07, 0.09, 0.09, 0.07, 0.05]
    correlation:
      - [1]
      - [0.33, 1]
      - [-0.18, 0.15, 1]
      - [0.04, 0.23, 0.52, 1]
      - [0.22, 0.6, 0.03, 0.28, 1]
      - [0.28, 0.05, 0.01, 0.27, 0.6, 1]
