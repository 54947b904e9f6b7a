# To add: Bs and B0 mixing. With `extras: S(B0->J/psiKS)`, also sin 2β.
#
# All are second-hand: HFLAV's averages as the Particle Data Group lists them in 2026, under the numbers beside them.
# The theory's CKM priors come from tree-level decays, so none of these is counted twice.
experiment: HFLAV
source: PDG 2026
on_request:
  S(B0->J/psiKS): {observables: S(B0->J/psiKS)}
measurements:
  - {observable: DeltaM(Bs), value: 17.766, error: 0.006}  # S086D
  - {observable: DeltaGamma(Bs), value: 0.0783, error: 0.0035}  # S086DGS
  - {observable: S(Bs->J/psiphi), value: 0.054, error: 0.014}  # S086PHS: sin 2β_s, for β_s = 0.027(7)
  - {observable: afs(Bs), value: -0.6e-3, error: 2.8e-3}  # S086EPS: four times Re ε
  - {observable: DeltaM(B0), value: 0.5068, error: 0.0019}  # S042D
  - {observable: S(B0->J/psiKS), value: 0.710, error: 0.011}  # S042BET
