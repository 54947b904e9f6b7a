# BaBar, hadronic tag: limits on B → K(*)νν.
#
# The limits, and the counts that give each likelihood its shape, are as flavio 2.7.1 tabulates them. The neutral kaon
# is a K0, whose rate is twice that of a KS.
experiment: BaBar
source: arXiv:1303.7465
measurements:
  - observable: BR(B+->Knunu)
    upper_limit: 3.7e-5
    confidence: 0.9
    counts: {observed: 6, background: 2.9, background_error: 0.1}
  - observable: BR(B0->Knunu)
    upper_limit: 8.1e-5
    confidence: 0.9
    counts: {observed: 3, background: 2.9, background_error: 0.2}
  - observable: BR(B+->K*nunu)
    upper_limit: 11.6e-5
    confidence: 0.9
    counts: {observed: 6, background: 4.3, background_error: 0.14}
  - observable: BR(B0->K*nunu)
    upper_limit: 9.3e-5
    confidence: 0.9
    counts: {observed: 9, background: 7.7, background_error: 0.5}
