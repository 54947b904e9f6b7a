# Belle II: the rate of B+ → Kνν.
#
# From the abstract. It assumes the SM's shape in q², which vector operators keep. Averages that are quoted with it
# contain the older limits, so do not add one.
experiment: Belle II
source: arXiv:2311.14647
measurements:
  - {observable: BR(B+->Knunu), value: 2.3e-5, stat: 0.5e-5, syst: {minus: 0.4e-5, plus: 0.5e-5}}
