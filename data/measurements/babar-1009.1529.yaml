# BaBar, semileptonic tag: limits on B → Kνν.
#
# The limits, and the counts that give each likelihood its shape, are as flavio 2.7.1 tabulates them. The neutral kaon
# is a K0, whose rate is twice that of a KS.
experiment: BaBar
source: arXiv:1009.1529
measurements:
  - observable: BR(B+->Knunu)
    upper_limit: 1.3e-5
    confidence: 0.9
    counts: {observed: 19.4, background: 17.6, background_error: 0.9}
  - observable: BR(B0->Knunu)
    upper_limit: 5.6e-5
    confidence: 0.9
    counts: {observed: 6.1, background: 3.9, background_error: 0.4}
