# The formulas of the papers, with the inputs and priors of F. Beaujean's 2012 thesis.
#
# Units are GeV and seconds. The source "2012 program" is EOS of October 2012, which ran the thesis' fits:
# its inputs have more digits than Table A.1. "NNLL running" is the Standard Model value at 4.2 GeV in the
# Chetyrkin-Misiak-Muenz basis, matched at 80 GeV (charm) and 120 GeV (top) with m_t = 173.3 GeV,
# m_W = 80.399 GeV and sin^2(theta_W) = 0.23116.
extends: ../common-inputs.yaml
large_recoil: [1, 6]
operators: [C7, C9, C10, C7p, C9p, C10p]
flavours: [mu, e]

decays:
  B0->K*: {family: soft_vector, parent: B0, daughter: K*, spectator: d, finals: [mumu, ee, gamma]}
  B+->K*: {family: soft_vector, parent: B+, daughter: K*, spectator: u, finals: [mumu, ee, gamma]}
  B0->K: {family: soft_pseudoscalar, parent: B0, daughter: K, spectator: d, finals: [mumu, ee]}
  B+->K: {family: soft_pseudoscalar, parent: B+, daughter: K, spectator: u, finals: [mumu, ee]}
  Bs: {family: leptonic, parent: Bs, decay_constant: f_Bs, mixing: y_s, finals: [mumu]}

coefficients:
  C7: {value: -0.33613067, meaning: "C7 (not C7eff) at 4.2 GeV", source: NNLL running}
  C9: {value: 4.2745058, meaning: "C9 at 4.2 GeV", source: NNLL running}
  C10: {value: -4.16020202, meaning: "C10", source: NNLL running}

nuisances:
  ckm_A:
    {gaussian: {mean: 0.804, sigma: 0.01}, range: [0.774, 0.834], group: CKM, label: '$A$', meaning: "Wolfenstein A", source: thesis Table A.5}
  ckm_lambda:
    {gaussian: {mean: 0.22535, sigma: 0.00065}, range: [0.2234, 0.2273], group: CKM, label: '$\lambda$', meaning: "Wolfenstein lambda", source: thesis Table A.5}
  ckm_rhobar:
    {gaussian: {mean: 0.111, sigma: 0.07}, range: [-0.099, 0.321], group: CKM, label: '$\bar\rho$', meaning: "Wolfenstein rho-bar", source: thesis Table A.5}
  ckm_etabar:
    {gaussian: {mean: 0.381, sigma: 0.03}, range: [0.291, 0.471], group: CKM, label: '$\bar\eta$', meaning: "Wolfenstein eta-bar", source: thesis Table A.5}
  m_c:
    {loggamma: {mode: 1.27, minus: 0.09, plus: 0.07}, range: [1, 1.48], group: quark masses, label: '$\overline{m}_c$', meaning: "MSbar mass m_c(m_c)", source: thesis Table A.5}
  m_b:
    {loggamma: {mode: 4.19, minus: 0.06, plus: 0.18}, range: [4.01, 4.73], group: quark masses, label: '$\overline{m}_b$', meaning: "MSbar mass m_b(m_b)", source: thesis Table A.5}
  zeta_V:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: form factors, label: '$\zeta_V$', meaning: "factor on the B->K* form factor V", source: thesis Table A.7}
  zeta_A1:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: form factors, label: '$\zeta_{A_1}$', meaning: "factor on the B->K* form factor A1", source: thesis Table A.7}
  zeta_A2:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: form factors, label: '$\zeta_{A_2}$', meaning: "factor on the B->K* form factor A2", source: thesis Table A.7}
  f_plus_0:
    {loggamma: {mode: 0.34, minus: 0.02, plus: 0.05}, range: [0.28, 0.49], group: form factors, label: '$f_+(0)$', meaning: "B->K form factor f+ at q2 = 0", source: thesis Table A.7}
  b1_plus:
    {loggamma: {mode: -2.1, minus: 1.6, plus: 0.9}, range: [-6.9, 0.6], group: form factors, label: '$b_1^+$', meaning: "slope of f+ in z", source: thesis Table A.7}
  f_Bs:
    {gaussian: {mean: 0.2277, sigma: 0.0062}, range: [0.2091, 0.2463], group: decay constants, label: '$f_{B_s}$', meaning: "Bs decay constant", source: thesis Table A.7}
  zeta_0_L:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: power corrections, label: '$\zeta_{0}^L$', meaning: "factor on A_0^L at large recoil", source: thesis Table A.7}
  zeta_0_R:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: power corrections, label: '$\zeta_{0}^R$', meaning: "factor on A_0^R at large recoil", source: thesis Table A.7}
  zeta_perp_L:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: power corrections, label: '$\zeta_{\perp}^L$', meaning: "factor on A_perp^L at large recoil and in B->K*gamma", source: thesis Table A.7}
  zeta_perp_R:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: power corrections, label: '$\zeta_{\perp}^R$', meaning: "factor on A_perp^R at large recoil and in B->K*gamma", source: thesis Table A.7}
  zeta_par_L:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: power corrections, label: '$\zeta_{\parallel}^L$', meaning: "factor on A_par^L at large recoil", source: thesis Table A.7}
  zeta_par_R:
    {gaussian: {mean: 1, sigma: 0.15}, range: [0.55, 1.45], group: power corrections, label: '$\zeta_{\parallel}^R$', meaning: "factor on A_par^R at large recoil", source: thesis Table A.7}
  r_0:
    {gaussian: {mean: 0, sigma: 0.15}, range: [-0.45, 0.45], group: power corrections, label: '$r_{0}$', meaning: "subleading B->K* (A2 term) at low recoil", source: thesis Table A.7}
  r_perp:
    {gaussian: {mean: 0, sigma: 0.15}, range: [-0.45, 0.45], group: power corrections, label: '$r_{\perp}$', meaning: "subleading B->K* (V term) at low recoil", source: thesis Table A.7}
  r_par:
    {gaussian: {mean: 0, sigma: 0.15}, range: [-0.45, 0.45], group: power corrections, label: '$r_{\parallel}$', meaning: "subleading B->K* (A1 term) at low recoil", source: thesis Table A.7}
  r_K:
    {gaussian: {mean: 0, sigma: 0.15}, range: [-0.45, 0.45], group: power corrections, label: '$r_{K}$', meaning: "subleading B->K at low recoil", source: thesis Table A.7}
  phase_0:
    {uniform: [-1.570796326794897, 1.570796326794897], group: power corrections, label: '$\theta_{0}$', meaning: "strong phase of r_0", source: thesis Table A.7}
  phase_perp:
    {uniform: [-1.570796326794897, 1.570796326794897], group: power corrections, label: '$\theta_{\perp}$', meaning: "strong phase of r_perp", source: thesis Table A.7}
  phase_par:
    {uniform: [-1.570796326794897, 1.570796326794897], group: power corrections, label: '$\theta_{\parallel}$', meaning: "strong phase of r_par", source: thesis Table A.7}
  phase_K:
    {uniform: [-1.570796326794897, 1.570796326794897], group: power corrections, label: '$\theta_{K}$', meaning: "strong phase of r_K", source: thesis Table A.7}
  r_K_low:
    {gaussian: {mean: 0, sigma: 0.5}, range: [-1, 1], group: power corrections, label: '$r_{K,\mathrm{low}}$', meaning: "subleading B->K at large recoil", source: the authors' fit scripts}
  phase_K_low:
    {uniform: [-1.570796326794897, 1.570796326794897], group: power corrections, label: '$\theta_{K,\mathrm{low}}$', meaning: "strong phase of r_K_low", source: the authors' fit scripts}

inputs:
  hbar: {value: 6.58211899e-25, meaning: "reduced Planck constant", source: 2012 program}
  G_F: {value: 1.16637e-5, meaning: "Fermi constant", source: 2012 program}
  alpha_e:
    {value: 0.007518796992481203, meaning: "1/133, also for the real photon", source: 2012 program}
  alpha_s_mZ: {value: 0.11762, meaning: "strong coupling at m_Z", source: 2012 program}
  C1: {value: -0.28768333, signed: true, meaning: "C1 at 4.2 GeV", source: NNLL running}
  C2: {value: 1.0101325, signed: true, meaning: "C2 at 4.2 GeV", source: NNLL running}
  C3: {value: -0.00600697, signed: true, meaning: "C3 at 4.2 GeV", source: NNLL running}
  C4: {value: -0.08597076, signed: true, meaning: "C4 at 4.2 GeV", source: NNLL running}
  C5: {value: 0.00041824, signed: true, meaning: "C5 at 4.2 GeV", source: NNLL running}
  C6: {value: 0.0011241, signed: true, meaning: "C6 at 4.2 GeV", source: NNLL running}
  C8: {value: -0.18205267, signed: true, meaning: "C8 at 4.2 GeV", source: NNLL running}
  m_s: {value: 0.101, signed: true, meaning: "MSbar mass at 2 GeV; low recoil only", source: 2012 program}
  M_B0: {value: 5.2795, meaning: "B0 mass", source: 2012 program}
  M_B+: {value: 5.27917, meaning: "B+ mass", source: 2012 program}
  M_Bs: {value: 5.3663, meaning: "Bs mass", source: 2012 program}
  M_K*: {value: 0.89594, meaning: "K* mass, both charges", source: 2012 program}
  M_K: {value: 0.497614, meaning: "K mass, both charges", source: 2012 program}
  tau_B0: {value: 1.525e-12, meaning: "B0 lifetime", source: 2012 program}
  tau_B+: {value: 1.638e-12, meaning: "B+ lifetime", source: 2012 program}
  tau_Bs: {value: 1.472e-12, meaning: "Bs lifetime", source: 2012 program}
  y_s: {value: 0.088, signed: true, meaning: "half the relative Bs width difference", source: thesis eq. 6.30}
  f_B: {value: 0.212, meaning: "B decay constant", source: 2012 program}
  f_K*_par: {value: 0.217, meaning: "longitudinal K* decay constant", source: 2012 program}
  f_K*_perp:
    {value: 0.173, meaning: "transverse K* decay constant at 2 GeV", source: 2012 program}
  V_r1: {value: 0.923, signed: true, meaning: "residue in V", source: hep-ph/0412079 Table 8}
  V_r2: {value: -0.511, signed: true, meaning: "residue in V", source: hep-ph/0412079 Table 8}
  V_mR2: {value: 28.3024, meaning: "squared pole mass in V", source: hep-ph/0412079 Table 8}
  V_mfit2: {value: 49.4, meaning: "squared pole mass in V", source: hep-ph/0412079 Table 8}
  A0_r1: {value: 1.364, signed: true, meaning: "residue in A0", source: hep-ph/0412079 Table 8}
  A0_r2: {value: -0.99, signed: true, meaning: "residue in A0", source: hep-ph/0412079 Table 8}
  A0_mR2: {value: 27.8784, meaning: "squared pole mass in A0", source: hep-ph/0412079 Table 8}
  A0_mfit2: {value: 36.78, meaning: "squared pole mass in A0", source: hep-ph/0412079 Table 8}
  A1_r2: {value: 0.29, signed: true, meaning: "residue in A1", source: hep-ph/0412079 Table 8}
  A1_mfit2: {value: 40.38, meaning: "squared pole mass in A1", source: hep-ph/0412079 Table 8}
  A2_r1: {value: -0.084, signed: true, meaning: "residue in A2", source: hep-ph/0412079 Table 8}
  A2_r2: {value: 0.342, signed: true, meaning: "residue in A2", source: hep-ph/0412079 Table 8}
  A2_mfit2: {value: 52.0, meaning: "squared pole mass in A2", source: hep-ph/0412079 Table 8}
  xi_perp_gamma:
    {value: 0.319464, meaning: "xi_perp(0)/zeta_V in B->K*gamma", source: thesis section A.1.2}
  f_plus_pole: {value: 5.412, meaning: "pole mass in f+", source: arXiv:1006.4945}
  z_M_B: {value: 5.27917, meaning: "B mass inside z(q2)", source: 2012 program}
  z_M_K: {value: 0.493677, meaning: "K mass inside z(q2)", source: 2012 program}
  f_zero_0: {value: 0.34, meaning: "f0 at q2 = 0", source: arXiv:1006.4945}
  b1_zero: {value: -4.3, signed: true, meaning: "slope of f0 in z", source: arXiv:1006.4945}
