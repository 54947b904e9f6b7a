# CMS, 140/fb: the effective lifetime of Bs → μμ.
#
# In ps. The paper's rates are part of average-2212.10497.
experiment: CMS
source: arXiv:2212.10311
measurements:
  - {observable: taueff(Bs->mumu), value: 1.83, stat: {minus: 0.2, plus: 0.23}, syst: 0.04}
