# HFAG's averages for B → K*γ.
#
# As flavio 2.7.1 tabulates them. They predate Belle's full sample and Belle II.
experiment: world average
source: arXiv:1412.7515
on_request:
  cp: {observables: ACP}
measurements:
  - {observable: BR(B0->K*gamma), value: 4.33e-5, error: 0.15e-5}
  - {observable: BR(B+->K*gamma), value: 4.21e-5, error: 0.18e-5}
  - {observable: S(B0->K*gamma), value: -0.16, error: 0.22}  # online update of summer 2015
  - {observable: ACP(B0->K*gamma), value: -0.002, error: 0.015}  # online update of July 2016
