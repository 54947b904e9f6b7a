# LHCb: RK at high q².
#
# From the abstract, which gives the bin as q² > 14.3 GeV².
experiment: LHCb
source: arXiv:2505.03483
measurements:
  - {observable: "RK(B+->Kll)[14.3,22.9]", value: 1.08, stat: {minus: 0.09, plus: 0.11}, syst: 0.04}
