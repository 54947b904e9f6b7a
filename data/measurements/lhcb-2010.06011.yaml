# LHCb, 9/fb: angular observables of B0 → K*ee at very low q².
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. P1 is its AT2, and P2 is half its ATRe. Its ATIm is a CP
# asymmetry.
experiment: LHCb
source: arXiv:2010.06011
convention: lhcb
measurements:
  - observables:
      [
        "FL(B0->K*ee)[0.000784,0.257]", "P2(B0->K*ee)[0.000784,0.257]", "P1(B0->K*ee)[0.000784,0.257]",
        "ATimCP(B0->K*ee)[0.000784,0.257]",
      ]
    values: [0.044, -0.03, 0.11, 0.02]
    stat: [0.026, 0.04, 0.1, 0.1]
    syst: [0.014, 0.01, 0.02, 0.01]
    correlation:
      - [1]
      - [-0.02, 1]
      - [-0.01, 0.05, 1]
      - [0.02, 0.02, 0.1, 1]
