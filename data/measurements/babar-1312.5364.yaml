# BaBar: rates of B → Xs ee and B → Xs μμ.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. `syst` includes the error of the hadronic model.
experiment: BaBar
source: arXiv:1312.5364
measurements:
  - {observable: "BR(B->Xsee)[1,6]", value: 1.93e-6, stat: {minus: 0.45e-6, plus: 0.47e-6}, syst: {minus: 0.241e-6, plus: 0.277e-6}}
  - {observable: "BR(B->Xsee)[14.2,25]", value: 0.56e-6, stat: {minus: 0.18e-6, plus: 0.19e-6}, syst: 0.03e-6}
  - {observable: "BR(B->Xsmumu)[1,6]", value: 0.66e-6, stat: {minus: 0.76e-6, plus: 0.82e-6}, syst: {minus: 0.25e-6, plus: 0.308e-6}}
  - {observable: "BR(B->Xsmumu)[14.2,25]", value: 0.6e-6, stat: {minus: 0.29e-6, plus: 0.31e-6}, syst: {minus: 0.04e-6, plus: 0.05e-6}}
