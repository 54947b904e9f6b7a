# To add: R_D and R_D*. With `extras: [FL, BR]`, also the D*'s polarisation and B+ → τν.
#
# All are second-hand. The values of R_D and R_D* were read in two third-party notes that quote HFLAV's average,
# and their correlation in one. Bc → τν has not been measured.
on_request:
  FL: {observables: FL}
  BR: {observables: BR}
measurements:
  - observables: [RD(B->Dlnu), RD*(B->D*lnu)]
    values: [0.358, 0.281]
    errors: [0.024, 0.011]
    correlation: [[1], [-0.374, 1]]
    experiment: HFLAV
    source: HFLAV, CKM 2025
  # Read in PDG 2026.
  - {observable: FL(B0->D*taunu), value: 0.41, stat: 0.06, syst: 0.03, experiment: LHCb, source: "doi:10.1103/PhysRevD.110.092007"}
  # Read in flavio 2.7.1.
  - {observable: FL(B0->D*taunu), value: 0.60, stat: 0.08, syst: 0.04, experiment: Belle, source: "arXiv:1901.06380"}
  - {observable: BR(B+->taunu), value: 1.12e-4, error: 0.19e-4, experiment: Belle+BaBar, source: PDG 2026}  # S041.184
