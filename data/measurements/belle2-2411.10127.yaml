# Belle II: rates and CP asymmetries of B → K*γ.
#
# From the abstract. They have not been compared with version 3 of the paper.
experiment: Belle II
source: arXiv:2411.10127
on_request:
  cp: {observables: ACP}
measurements:
  - {observable: BR(B0->K*gamma), value: 4.14e-5, stat: 0.1e-5, syst: 0.11e-5}
  - {observable: BR(B+->K*gamma), value: 4.02e-5, stat: 0.13e-5, syst: 0.13e-5}
  - {observable: ACP(B0->K*gamma), value: -0.033, stat: 0.023, syst: 0.004}
  - {observable: ACP(B+->K*gamma), value: -0.007, stat: 0.029, syst: 0.006}
