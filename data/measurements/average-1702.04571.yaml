# Misiak and Steinhauser's world average of B → Xsγ.
#
# For photons above 1.6 GeV, as flavio 2.7.1 tabulates it.
experiment: world average
source: arXiv:1702.04571
measurements:
  - {observable: BR(B->Xsgamma), value: 3.27e-4, error: 0.14e-4}
