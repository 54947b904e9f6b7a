# LHCb, 9/fb: the effective lifetime of Bs → μμ.
#
# In ps. The paper's rates are part of average-2212.10497.
experiment: LHCb
source: arXiv:2108.09284
measurements:
  - {observable: taueff(Bs->mumu), value: 2.07, stat: 0.29, syst: 0.03}
