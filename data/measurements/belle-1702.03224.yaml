# Belle, semileptonic tag: limits on B → K(*)νν.
#
# The limits, and the counts that give each likelihood its shape, are as flavio 2.7.1 tabulates them. The neutral kaon
# is a K0, whose rate is twice that of a KS.
experiment: Belle
source: arXiv:1702.03224
measurements:
  - observable: BR(B+->Knunu)
    upper_limit: 1.9e-5
    confidence: 0.9
    counts: {observed: 83, background: 65.3, background_error: 3.4}
  - observable: BR(B0->Knunu)
    upper_limit: 2.6e-5
    confidence: 0.9
    counts: {observed: 18, background: 17.4, background_error: 1.4}
  - observable: BR(B+->K*nunu)
    upper_limit: 6.1e-5
    confidence: 0.9
    counts: {observed: 55, background: 38.8, background_error: 1.8}
  - observable: BR(B0->K*nunu)
    upper_limit: 1.8e-5
    confidence: 0.9
    counts: {observed: 13, background: 15, background_error: 1.8}
