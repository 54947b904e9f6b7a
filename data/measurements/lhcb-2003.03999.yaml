# LHCb: the search for Bs → ee.
#
# The fitted rate, as flavio 2.7.1 tabulates it.
experiment: LHCb
source: arXiv:2003.03999
measurements:
  - {observable: BR(Bs->ee), value: 2.4e-9, error: 4.4e-9}
