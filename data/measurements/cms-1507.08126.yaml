# CMS, 7 and 8 TeV: rates of B0 → K*μμ.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. The first two bins combine both energies; the last is
# from 8 TeV alone.
experiment: CMS
source: arXiv:1507.08126
per_GeV2: true
measurements:
  - {observable: "BR(B0->K*mumu)[1,2]", value: 4.7e-8, error: 0.7e-8}
  - {observable: "BR(B0->K*mumu)[2,4.3]", value: 3.4e-8, error: 0.5e-8}
  - {observable: "BR(B0->K*mumu)[4.3,6]", value: 3.4e-8, stat: 0.5e-8, syst: 0.3e-8}
