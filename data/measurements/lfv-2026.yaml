# To add: the searches for b → s with two unequal charged leptons.
#
# All are second-hand: the best limit on each rate, as the Particle Data Group lists it in 2026.
# Each assumes a shape of the signal, most often that of phase space.
measurements:
  - {observable: BR(B+->Kmu-tau+), upper_limit: 0.59e-5, confidence: 90%, experiment: Belle, source: "doi:10.1103/PhysRevLett.130.261802"}
  - {observable: BR(B+->Ktau-mu+), upper_limit: 2.45e-5, confidence: 90%, experiment: Belle, source: "doi:10.1103/PhysRevLett.130.261802"}
  - {observable: BR(B+->Ke-tau+), upper_limit: 1.51e-5, confidence: 90%, experiment: Belle, source: "doi:10.1103/PhysRevLett.130.261802"}
  - {observable: BR(B+->Ktau-e+), upper_limit: 1.53e-5, confidence: 90%, experiment: Belle, source: "doi:10.1103/PhysRevLett.130.261802"}
  - {observable: BR(B+->Ke-mu+), upper_limit: 6.4e-9, confidence: 90%, experiment: LHCb, source: "doi:10.1103/PhysRevLett.123.241802"}
  - {observable: BR(B+->Kmu-e+), upper_limit: 7.0e-9, confidence: 90%, experiment: LHCb, source: "doi:10.1103/PhysRevLett.123.241802"}
  - {observable: BR(B0->K*mu-tau+), upper_limit: 1.0e-5, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP06(2023)143"}
  - {observable: BR(B0->K*tau-mu+), upper_limit: 8.2e-6, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP06(2023)143"}
  - {observable: BR(B0->K*e-tau+), upper_limit: 4.9e-6, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP11(2025)172"}
  - {observable: BR(B0->K*tau-e+), upper_limit: 5.9e-6, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP11(2025)172"}
  - {observable: BR(B0->K*e-mu+), upper_limit: 5.7e-9, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP06(2023)073"}
  - {observable: BR(B0->K*mu-e+), upper_limit: 6.8e-9, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP06(2023)073"}
  - {observable: BR(Bs->phimue), upper_limit: 1.6e-8, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP06(2023)073"}
  - {observable: BR(Bs->phitaumu), upper_limit: 1.0e-5, confidence: 90%, experiment: LHCb, source: "doi:10.1103/PhysRevD.110.072014"}
  - {observable: BR(Bs->taumu), upper_limit: 4.2e-5, confidence: 95%, experiment: LHCb, source: "doi:10.1103/PhysRevLett.123.211801"}
  - {observable: BR(Bs->taue), upper_limit: 1.4e-3, confidence: 90%, experiment: Belle, source: "doi:10.1007/JHEP08(2023)178"}
  - {observable: BR(Bs->mue), upper_limit: 5.4e-9, confidence: 90%, experiment: LHCb, source: "doi:10.1007/JHEP03(2018)078"}
