# Belle: the rate of Bs → φγ.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. `syst` includes the error of the number of Bs.
experiment: Belle
source: arXiv:1411.7771
measurements:
  - {observable: BR(Bs->phigamma), value: 3.6e-5, stat: 0.5e-5, syst: 0.671e-5}
