# flavio 2.7.1 and wilson 2.5.2 at flavio's central inputs, under bfit's names, with two errors of flavio mended:
# a factor √2 in one tensor amplitude of B → D, and the sign of the C9-CS interference with unequal leptons.
# P1 and P2 are in the WET's basis flavio at 4.2 GeV, and P3 in the Warsaw basis at 2000 GeV, matched at tree level.
# `error` is the standard deviation in the SM. Rates below 1e-18 are written as 0.
points:
  P1:
    CVLL_bsbs: {Re: -6.0e-12, Im: 3.0e-12}
    CVRR_bsbs: -2.0e-12
    CVLR_bsbs: -5.0e-13
    CVLL_bdbd: {Re: 0, Im: 2.0e-13}
    CVL_bctaunutau: 0.07
    CVR_bctaunutau: -0.03
    CVL_butaunutau: 0.1
    C9_bstaumu: 10
    C10_bstaumu: -10
    C9p_bsmutau: 6
    C10p_bsmutau: 4
    C9_bsemu: 0.3
    C10p_bsmue: 0.2
    CL_bsnumunutau: 8
    CR_bsnutaunutau: -5
  P2:
    CSLL_bsbs: {Re: 0, Im: 2.0e-12}
    CSRR_bsbs: -1.0e-12
    CTLL_bsbs: 5.0e-13
    CTRR_bsbs: {Re: 0, Im: -3.0e-13}
    CSLR_bsbs: {Re: 1.0e-12, Im: 1.0e-12}
    CSL_bctaunutau: {Re: -0.08, Im: 0.5}
    CT_bctaunutau: {Re: -0.01, Im: 0.06}
    CSR_bctaunutau: 0.05
    CSR_butaunutau: 0.05
    C9_bstaumu: 5
    CS_bstaumu: 1
    CP_bstaumu: {Re: 0, Im: -1}
    C9_bsmutau: 5
    CS_bsmutau: 1
    CSp_bsemu: 0.05
    CPp_bsemu: 0.05
  P3:
    lq1_3323: -4.0e-08
    lq3_3323: -4.0e-08
    lq1_3333: -2.0e-07
    lq3_3333: -2.0e-07
    lq1_2323: 4.0e-09
    lq3_2323: 4.0e-09
    ledq_3332: 1.0e-08
    qq1_2323: -5.0e-12
values:
  "DeltaM(Bs)": {SM: 17.3394, P1: 19.0673, P2: 16.4261, P3: 18.2129, error: 0.77}
  "S(Bs->J/psiphi)": {SM: 0.0362614, P1: 0.0704493, P2: 0.02339, P3: 0.0345259, error: 0.0019}
  "DeltaGamma(Bs)": {SM: 0.0834087, P1: 0.083373, P2: 0.0833969, P3: 0.0834079, error: 0.015}
  "afs(Bs)": {SM: 2.21201e-05, P1: -0.000129641, P2: 8.87346e-05, P3: 2.90121e-05, error: 2.7e-06}
  "DeltaM(B0)": {SM: 0.52492, P1: 0.502518, P2: 0.52492, P3: 0.52492, error: 0.036}
  "S(B0->J/psiKS)": {SM: 0.696691, P1: 0.662082, P2: 0.696691, P3: 0.696691, error: 0.027}
  "RD(B->Dlnu)": {SM: 0.294987, P1: 0.318873, P2: 0.35727, P3: 0.331386, error: 0.0059}
  "RD*(B->D*lnu)": {SM: 0.245059, P1: 0.294843, P2: 0.281288, P3: 0.279611, error: 0.0062}
  "FL(B0->D*taunu)": {SM: 0.470191, P1: 0.472235, P2: 0.465538, P3: 0.469388, error: 0.012}
  "BR(Bc->taunu)": {SM: 0.0236475, P1: 0.0285752, P2: 0.167751, P3: 0.0244639, error: 0.0018}
  "BR(B+->taunu)": {SM: 8.38587e-05, P1: 0.000101332, P2: 0.000118026, P3: 8.82298e-05, error: 7.7e-06}
  "BR(B+->Ktau-mu+)": {SM: 0, P1: 2.28647e-06, P2: 5.11052e-07, P3: 4.74241e-07, error: 0}
  "BR(B+->Kmu-tau+)": {SM: 0, P1: 5.8996e-07, P2: 7.92068e-07, P3: 0, error: 0}
  "BR(B+->Ktau-e+)": {SM: 0, P1: 0, P2: 0, P3: 0, error: 0}
  "BR(B+->Ke-tau+)": {SM: 0, P1: 0, P2: 0, P3: 0, error: 0}
  "BR(B+->Ke-mu+)": {SM: 0, P1: 1.65352e-09, P2: 2.20507e-09, P3: 0, error: 0}
  "BR(B+->Kmu-e+)": {SM: 0, P1: 7.34905e-10, P2: 0, P3: 0, error: 0}
  "BR(B0->K*tau-mu+)": {SM: 0, P1: 3.98642e-06, P2: 5.62979e-07, P3: 8.2683e-07, error: 0}
  "BR(B0->K*mu-tau+)": {SM: 0, P1: 1.05062e-06, P2: 7.00023e-07, P3: 0, error: 0}
  "BR(B0->K*tau-e+)": {SM: 0, P1: 0, P2: 0, P3: 0, error: 0}
  "BR(B0->K*e-tau+)": {SM: 0, P1: 0, P2: 0, P3: 0, error: 0}
  "BR(B0->K*e-mu+)": {SM: 0, P1: 3.44552e-09, P2: 9.07918e-10, P3: 0, error: 0}
  "BR(B0->K*mu-e+)": {SM: 0, P1: 1.53131e-09, P2: 0, P3: 0, error: 0}
  "BR(Bs->phitaumu)": {SM: 0, P1: 5.2521e-06, P2: 1.33705e-06, P3: 8.6231e-07, error: 0}
  "BR(Bs->phimue)": {SM: 0, P1: 5.32591e-09, P2: 1.06075e-09, P3: 0, error: 0}
  "BR(Bs->taumu)": {SM: 0, P1: 2.74907e-06, P2: 8.81402e-06, P3: 4.57356e-07, error: 0}
  "BR(Bs->taue)": {SM: 0, P1: 0, P2: 0, P3: 0, error: 0}
  "BR(Bs->mue)": {SM: 0, P1: 6.3322e-12, P2: 1.76149e-08, P3: 0, error: 0}
  "BR(B+->Knunu)": {SM: 4.70612e-06, P1: 1.03839e-05, P2: 4.70612e-06, P3: 6.03808e-06, error: 2.2e-07}
  "BR(B0->K*nunu)": {SM: 9.8127e-06, P1: 1.33075e-05, P2: 9.8127e-06, P3: 1.259e-05, error: 9.2e-07}
  "BR(Bs->tautau)": {SM: 7.6968e-07, P3: 4.93883e-05, error: 2.2e-08}
  "flavio:BR(tau->mumumu)": {SM: 0, P3: 2.20771e-16, error: 0}
  "flavio:BR(tau->phimu)": {SM: 0, P3: 2.91512e-14, error: 0}
  "flavio:BR(K+->pinunu)": {SM: 8.13944e-11, P3: 8.09457e-11, error: 4.7e-12}
  "flavio:Gamma(Z->tautau)": {SM: 0.0837697, P3: 0.0837907, error: 1.5e-05}
  "flavio:m_W": {SM: 80.3551, P3: 80.3547, error: 0.0084}
