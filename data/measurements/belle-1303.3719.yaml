# Belle, hadronic tag: limits on B → K(*)νν.
#
# The limits, and the counts that give each likelihood its shape, are as flavio 2.7.1 tabulates them. The neutral kaon
# is a K0, whose rate is twice that of a KS.
experiment: Belle
source: arXiv:1303.3719
measurements:
  - observable: BR(B+->Knunu)
    upper_limit: 5.5e-5
    confidence: 0.9
    counts: {observed: 43, background: 29.7, background_error: 2.3}
  - observable: BR(B0->Knunu)
    upper_limit: 19.4e-5
    confidence: 0.9
    counts: {observed: 4, background: 2.2, background_error: 1}
  - observable: BR(B+->K*nunu)
    upper_limit: 4e-5
    confidence: 0.9
    counts: {observed: 21, background: 22.7, background_error: 1.5}
  - observable: BR(B0->K*nunu)
    upper_limit: 5.5e-5
    confidence: 0.9
    counts: {observed: 10, background: 12.3, background_error: 0.9}
