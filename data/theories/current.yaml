# Today's inputs: all form factors in the z expansion, and charm-loop nuisance terms.
#
# Units are GeV and seconds. "flavio 2.7" means that program's defaults: PDG 2022, FLAG 2023, and SM
# coefficients at 4.2 GeV with electroweak corrections (hep-ph/0512066), which belong with its alpha_e.
extends: ../common-inputs.yaml
large_recoil: [0.0007, 8.68]
ratios_from: 14  # as LHCb publishes them
resonances: {K: [rho, omega, phi]}
operators: [C7, C9, C10, C7p, C9p, C10p, C8, C8p, CS, CP, CSp, CPp, CL, CR,
  CVLL, CVRR, CVLR, CSLL, CSRR, CSLR, CTLL, CTRR, CVL, CVR, CSL, CSR, CT]
flavours: [mu, e, tau, bd, nue, numu, nutau, bsbs, bdbd,
  bctaunutau, bctaunumu, bctaunue, butaunutau, butaunumu, butaunue,
  bcmunutau, bcmunumu, bcmunue, bcenutau, bcenumu, bcenue,
  bsemu, bsmue, bsetau, bstaue, bsmutau, bstaumu,
  bsnuenumu, bsnumunue, bsnuenutau, bsnutaunue, bsnumunutau, bsnutaunumu]
observables: {meson_mixing: mixing, charged_currents: charged, flavour_violation: lfv}

decays:
  B0->K*: &kstar
    family: vector
    parent: B0
    daughter: K*
    spectator: d
    finals: [mumu, ee, tautau, gamma, nunu]
    form_factors: {model: z_expansion, masses: [z_M_B, z_M_K*]}
    charm: polynomial
    sources: arXiv:1503.05534
  B+->K*: {<<: *kstar, parent: B+, daughter: K*+, spectator: u}
  B0->K: &kaon
    family: pseudoscalar
    parent: B0
    daughter: K0
    spectator: d
    finals: [mumu, ee, tautau, nunu]
    form_factors: {model: z_expansion, masses: [z_M_B, z_M_K]}
    charm: polynomial
    sources: arXiv:2305.06301
  B+->K: {<<: *kaon, parent: B+, daughter: K, spectator: u}
  Bs->phi:
    family: vector
    parent: Bs
    daughter: phi
    spectator: s
    decay_constant: f_Bs_spectator
    mixing: y_s
    finals: [mumu, ee, tautau, gamma]
    form_factors: {model: z_expansion, masses: [M_Bs, M_phi], prefix: ff_phi_, superscript: \phi}
    charm: polynomial
    sources: arXiv:1503.05534
  Lb->L:
    family: baryon
    parent: Lb
    daughter: L
    asymmetry: alpha_L
    finals: [mumu, ee]
    form_factors: {model: baryon_z_expansion, name: Lb}
    charm: polynomial
    sources: [arXiv:1602.01399, arXiv:1808.08917]
  Bs: {family: leptonic, parent: Bs, decay_constant: f_Bs, mixing: y_s, quark_mass_ratio: 0.0185, finals: [mumu, ee, tautau]}
  B0: {family: leptonic, parent: B0, decay_constant: f_Bd, quark: d, quark_mass_ratio: 0.0009, finals: [mumu, ee, tautau]}
  # Quadratic forms fitted to the CP average of flavio 2.7.1: for the photon above 1.6 GeV after arXiv:1503.01789,
  # and for leptons, with QED logarithms and no cut on the hadronic mass, after arXiv:1503.04849.
  # With leptons, the terms of C8p are those of C8, by parity, and the term C8 C8 of electrons is that of muons.
  B->Xs:
    family: inclusive
    finals: [gamma, mumu, ee]
    sources: arXiv:1810.08132
    inclusive:
      reference: {C7: -0.323817, C7p: -0.006, C8: -0.176272, C9: 4.113891, C10: -4.171295, alpha_e: 0.007558007709167864}
      holds_for:
        mu: [4.2, 4.2]
        C1: [-0.294197, -0.294197]
        C2: [1.016813, 1.016813]
        C3: [-0.0059, -0.0059]
        C4: [-0.087235, -0.087235]
        C5: [0.000413, 0.000413]
        C6: [0.001112, 0.001112]
        # What these change is part of the rates' errors.
        alpha_s_mZ: [0.117, 0.12]
        m_b: [4.111, 4.279]
        m_c: [1.213, 1.333]
      rates:
        - {final: gamma, unit: 1e-4, error: xs_gamma, absolute: 0.22, terms: {
            1: 3.31, C7: -15.41, C7p: -0.31, C7 C7: 19.56, C7p C7p: 19.56,
            C8: -0.868, C8p: -0.017, C7 C8: 1.685, C7p C8p: 1.685, C8 C8: 0.446, C8p C8p: 0.446}}
        - {final: mumu, bin: [1, 6], unit: 1e-6, error: xs_ll_low, relative: 0.1, terms: {
            1: 1.6672, C7: 0.1771, C8: 0.0232, C9: 0.3206, C10: -0.4762, C7 C7: 2.5779, C7 C9: 0.4843,
            C7 C8: 0.1707, C8 C9: 0.0229, C9 C9: 0.0568, C10 C10: 0.0571, C7p: -0.0320, C9p: -0.0028,
            C7p C7p: 2.8571, C7p C9p: 0.5010, C9p C9p: 0.0561, C10p C10p: 0.0561, CS CS: 0.1845, CP CP: 0.1845,
            CSp CSp: 0.1845, CPp CPp: 0.1845, CP: -0.1098, CP C10: 0.0271, CPp C10p: 0.0271, C8 C8: 0.0123,
            C8p C8p: 0.0123, C7p C8p: 0.1707, C8p C9p: 0.0229}}
        - {final: ee, bin: [1, 6], unit: 1e-6, error: xs_ll_low, relative: 0.1, terms: {
            1: 1.7320, C7: 0.2727, C8: 0.0226, C9: 0.3370, C10: -0.4947, C7 C7: 2.5069, C7 C9: 0.4941,
            C7 C8: 0.1742, C8 C9: 0.0229, C9 C9: 0.0588, C10 C10: 0.0594, C7p: -0.0317, C9p: -0.0028,
            C7p C7p: 2.8546, C7p C9p: 0.5008, C9p C9p: 0.0562, C10p C10p: 0.0562, CS CS: 0.1869, CP CP: 0.1869,
            CSp CSp: 0.1869, CPp CPp: 0.1869, CP: -0.0009, CP C10: 0.0006, CPp C10p: 0.0006, C8 C8: 0.0123,
            C8p C8p: 0.0123, C7p C8p: 0.1742, C8p C9p: 0.0229}}
        - {final: mumu, bin: [14.2, 25], unit: 1e-6, error: xs_ll_high, relative: 0.1, terms: {
            1: 0.3492, C7: 0.1257, C8: 0.0120, C9: 0.0681, C10: -0.1051, C7 C7: 0.0282, C7 C9: 0.0337,
            C7 C8: 0.0058, C8 C9: 0.0026, C9 C9: 0.0090, C10 C10: 0.0126, C7p: -0.0010, C9p: -0.0004,
            C7p C7p: 0.0755, C7p C9p: 0.0614, C9p C9p: 0.0134, C10p C10p: 0.0134, CS CS: 0.1108, CP CP: 0.1108,
            CSp CSp: 0.1108, CPp CPp: 0.1108, CP: -0.0134, CP C10: 0.0030, CPp C10p: 0.0030, C8 C8: 0.0003,
            C8p C8p: 0.0003, C7p C8p: 0.0058, C8p C9p: 0.0026}}
        - {final: ee, bin: [14.2, 25], unit: 1e-6, error: xs_ll_high, relative: 0.1, terms: {
            1: 0.3029, C7: 0.0933, C8: 0.0124, C9: 0.0569, C10: -0.0939, C7 C7: 0.0176, C7 C9: 0.0263,
            C7 C8: 0.0062, C8 C9: 0.0027, C9 C9: 0.0077, C10 C10: 0.0113, C7p: -0.0010, C9p: -0.0004,
            C7p C7p: 0.0751, C7p C9p: 0.0613, C9p C9p: 0.0134, C10p C10p: 0.0134, CS CS: 0.1111, CP CP: 0.1111,
            CSp CSp: 0.1111, CPp CPp: 0.1111, CP: -0.0002, CP C10: -0.0002, CPp C10p: -0.0002, C8 C8: 0.0003,
            C8p C8p: 0.0003, C7p C8p: 0.0062, C8p C9p: 0.0027}}

coefficients:
  C7: {value: -0.323817, meaning: "C7 (not C7eff) at 4.2 GeV", source: flavio 2.7}
  C9: {value: 4.113891, meaning: "C9 at 4.2 GeV", source: flavio 2.7}
  C10: {value: -4.171295, meaning: "C10", source: flavio 2.7}
  C7p: {value: -0.006, meaning: "chirality-flipped partner of C7: C7 m_s/m_b", source: flavio 2.7}
  C8: {value: -0.176272, meaning: "C8 (not C8eff) at 4.2 GeV", source: flavio 2.7}
  C8_im: {value: 0, meaning: "imaginary part of C8", source: Standard Model}
  C8p: {value: 0, meaning: "chirality-flipped partner of C8", source: Standard Model}
  C8p_im: {value: 0, meaning: "imaginary part of C8p", source: Standard Model}
  CL_nu: {value: -6.538, meaning: "C_L of all neutrinos at X_t = 1.462, for this alpha_e", source: arXiv:2105.02868}

nuisances:
  ckm_A: {gaussian: {mean: 0.8305, sigma: 0.0085}, group: CKM, label: '$A$', meaning: "Wolfenstein A", source: flavio 2.7}
  ckm_lambda: {gaussian: {mean: 0.2248, sigma: 0.0006}, group: CKM, label: '$\lambda$', meaning: "Wolfenstein lambda", source: flavio 2.7}
  ckm_rhobar: {gaussian: {mean: 0.1537, sigma: 0.022}, group: CKM, label: '$\bar\rho$', meaning: "Wolfenstein rho-bar", source: flavio 2.7}
  ckm_etabar: {gaussian: {mean: 0.3433, sigma: 0.018}, group: CKM, label: '$\bar\eta$', meaning: "Wolfenstein eta-bar", source: flavio 2.7}
  m_c:
    {gaussian: {mean: 1.273, sigma: 0.01}, range: [1.213, 1.333], group: quark masses, label: '$\overline{m}_c$', meaning: "MSbar mass m_c(m_c)", source: flavio 2.7}
  m_b:
    {gaussian: {mean: 4.195, sigma: 0.014}, range: [4.111, 4.279], group: quark masses, label: '$\overline{m}_b$', meaning: "MSbar mass m_b(m_b)", source: flavio 2.7}
  f_Bs: {gaussian: {mean: 0.2303, sigma: 0.0013}, group: decay constants, label: '$f_{B_s}$', meaning: "Bs decay constant", source: flavio 2.7}
  xs_gamma:
    {gaussian: {mean: 0, sigma: 1}, group: inclusive rates, label: '$x_{s\gamma}$', meaning: "theory error of BR(B->Xsgamma), in units of 0.22e-4", source: arXiv:1503.01789}
  xs_ll_low:
    {gaussian: {mean: 0, sigma: 1}, group: inclusive rates, label: '$x_{s\ell\ell}^\mathrm{low}$', meaning: "theory error of BR(B->Xsll) in [1, 6], in units of 10 %", source: flavio 2.7}
  xs_ll_high:
    {gaussian: {mean: 0, sigma: 1}, group: inclusive rates, label: '$x_{s\ell\ell}^\mathrm{high}$', meaning: "theory error of BR(B->Xsll) above 14.2, in units of 10 %", source: flavio 2.7}
  f_Bd: {gaussian: {mean: 0.192, sigma: 0.0016}, group: decay constants, label: '$f_{B_d}$', meaning: "B0 decay constant in B0->ll, mixing and B+->taunu", source: flavio 2.7}
  alpha_L: {gaussian: {mean: 0.75, sigma: 0.01}, group: form factors, label: '$\alpha_\Lambda$', meaning: "asymmetry of Lambda -> p pi", source: arXiv:1808.08917}
  X_t: {gaussian: {mean: 1.462, sigma: 0.017}, group: SM coefficients, label: '$X_t$', meaning: "top-quark loop in C_L", source: arXiv:2105.02868}
  # With flavio's coefficients, C9eff at 3 GeV² runs from 4.28 to 4.36 for scales from 2.5 to 5.5 GeV.
  sm_C9:
    {gaussian: {mean: 0, sigma: 0.05}, group: SM coefficients, meaning: "error of the SM's C9, added to it", label: '$\delta\mathcal{C}_9^\mathrm{SM}$', source: bfit's choice}
  qed_K:
    {gaussian: {mean: 0, sigma: 0.01}, group: QED, meaning: "relative QED error of RK", label: '$\delta_{K}^\mathrm{QED}$', source: arXiv:1605.07633}
  qed_Kstar:
    {gaussian: {mean: 0, sigma: 0.01}, group: QED, meaning: "relative QED error of RK*", label: '$\delta_{K^*}^\mathrm{QED}$', source: arXiv:1605.07633}
  qed_phi:
    {gaussian: {mean: 0, sigma: 0.01}, group: QED, meaning: "relative QED error of Rphi", label: '$\delta_{\phi}^\mathrm{QED}$', source: arXiv:1605.07633}
  # At the root mean square |c| = 0.69, 4.5 and 13.4, each term alone gives BR(B+ → K+V) BR(V → ee). The former are
  # 3.74e-6, 6.47e-6 and 8.83e-6 (PDG 2026, S041.7, S041.251 and S041.8). The phases are unknown.
  res_K_rho:
    {gaussian: {mean: 0, sigma: 0.488}, group: light resonances, meaning: "Re c of the rho in B->Kll", label: '$\mathrm{Re}\,c_\rho$', source: PDG 2026}
  res_K_rho_im:
    {gaussian: {mean: 0, sigma: 0.488}, group: light resonances, meaning: "Im c of the rho in B->Kll", label: '$\mathrm{Im}\,c_\rho$', source: PDG 2026}
  res_K_omega:
    {gaussian: {mean: 0, sigma: 3.18}, group: light resonances, meaning: "Re c of the omega in B->Kll", label: '$\mathrm{Re}\,c_\omega$', source: PDG 2026}
  res_K_omega_im:
    {gaussian: {mean: 0, sigma: 3.18}, group: light resonances, meaning: "Im c of the omega in B->Kll", label: '$\mathrm{Im}\,c_\omega$', source: PDG 2026}
  res_K_phi:
    {gaussian: {mean: 0, sigma: 9.48}, group: light resonances, meaning: "Re c of the phi in B->Kll", label: '$\mathrm{Re}\,c_\phi$', source: PDG 2026}
  res_K_phi_im:
    {gaussian: {mean: 0, sigma: 9.48}, group: light resonances, meaning: "Im c of the phi in B->Kll", label: '$\mathrm{Im}\,c_\phi$', source: PDG 2026}
  ff_V_0: {gaussian: {mean: 0.376313, sigma: 0.0332944}, source: arXiv:1503.05534}
  ff_V_1: {gaussian: {mean: -1.16597, sigma: 0.261268}, source: arXiv:1503.05534}
  ff_V_2: {gaussian: {mean: 2.42443, sigma: 1.53102}, source: arXiv:1503.05534}
  ff_A0_0: {gaussian: {mean: 0.369196, sigma: 0.0289419}, source: arXiv:1503.05534}
  ff_A0_1: {gaussian: {mean: -1.36584, sigma: 0.256849}, source: arXiv:1503.05534}
  ff_A0_2: {gaussian: {mean: 0.128191, sigma: 1.63438}, source: arXiv:1503.05534}
  ff_A1_0: {gaussian: {mean: 0.29725, sigma: 0.026356}, source: arXiv:1503.05534}
  ff_A1_1: {gaussian: {mean: 0.392378, sigma: 0.187894}, source: arXiv:1503.05534}
  ff_A1_2: {gaussian: {mean: 1.18916, sigma: 1.02531}, source: arXiv:1503.05534}
  ff_A12_1: {gaussian: {mean: 0.533638, sigma: 0.128772}, source: arXiv:1503.05534}
  ff_A12_2: {gaussian: {mean: 0.483166, sigma: 0.656273}, source: arXiv:1503.05534}
  ff_T1_0: {gaussian: {mean: 0.312055, sigma: 0.027496}, source: arXiv:1503.05534}
  ff_T1_1: {gaussian: {mean: -1.00893, sigma: 0.189575}, source: arXiv:1503.05534}
  ff_T1_2: {gaussian: {mean: 1.5272, sigma: 1.63965}, source: arXiv:1503.05534}
  ff_T2_1: {gaussian: {mean: 0.496846, sigma: 0.166219}, source: arXiv:1503.05534}
  ff_T2_2: {gaussian: {mean: 1.61431, sigma: 0.803783}, source: arXiv:1503.05534}
  ff_T23_0: {gaussian: {mean: 0.667412, sigma: 0.0633333}, source: arXiv:1503.05534}
  ff_T23_1: {gaussian: {mean: 1.31812, sigma: 0.222129}, source: arXiv:1503.05534}
  ff_T23_2: {gaussian: {mean: 3.82334, sigma: 2.20338}, source: arXiv:1503.05534}
  ff_fplus_0: {gaussian: {mean: 0.33196382, sigma: 0.0103066702}, source: arXiv:2305.06301}
  ff_fplus_1: {gaussian: {mean: -0.96403506, sigma: 0.0667045064}, source: arXiv:2305.06301}
  ff_fplus_2: {gaussian: {mean: -0.30273752, sigma: 0.0898593109}, source: arXiv:2305.06301}
  ff_f0_1: {gaussian: {mean: 0.33478906, sigma: 0.0775275267}, source: arXiv:2305.06301}
  ff_f0_2: {gaussian: {mean: 0.00372445, sigma: 0.146550336}, source: arXiv:2305.06301}
  ff_fT_0: {gaussian: {mean: 0.32361471, sigma: 0.021538584}, source: arXiv:2305.06301}
  ff_fT_1: {gaussian: {mean: -1.02911783, sigma: 0.174448113}, source: arXiv:2305.06301}
  ff_fT_2: {gaussian: {mean: -0.39954681, sigma: 0.343881683}, source: arXiv:2305.06301}
  ff_phi_V_0: {gaussian: {mean: 0.364478, sigma: 0.0141353}, source: arXiv:1503.05534}
  ff_phi_V_1: {gaussian: {mean: -1.22389, sigma: 0.164176}, source: arXiv:1503.05534}
  ff_phi_V_2: {gaussian: {mean: 3.74061, sigma: 1.72682}, source: arXiv:1503.05534}
  ff_phi_A0_0: {gaussian: {mean: 0.421328, sigma: 0.0240514}, source: arXiv:1503.05534}
  ff_phi_A0_1: {gaussian: {mean: -0.976454, sigma: 0.23757}, source: arXiv:1503.05534}
  ff_phi_A0_2: {gaussian: {mean: 3.2714, sigma: 1.35909}, source: arXiv:1503.05534}
  ff_phi_A1_0: {gaussian: {mean: 0.288007, sigma: 0.0105759}, source: arXiv:1503.05534}
  ff_phi_A1_1: {gaussian: {mean: 0.350826, sigma: 0.103813}, source: arXiv:1503.05534}
  ff_phi_A1_2: {gaussian: {mean: 1.69688, sigma: 0.790297}, source: arXiv:1503.05534}
  ff_phi_A12_1: {gaussian: {mean: 0.954402, sigma: 0.125879}, source: arXiv:1503.05534}
  ff_phi_A12_2: {gaussian: {mean: 2.15263, sigma: 0.47881}, source: arXiv:1503.05534}
  ff_phi_T1_0: {gaussian: {mean: 0.299475, sigma: 0.0120688}, source: arXiv:1503.05534}
  ff_phi_T1_1: {gaussian: {mean: -1.1013, sigma: 0.0835241}, source: arXiv:1503.05534}
  ff_phi_T1_2: {gaussian: {mean: 0.58459, sigma: 1.00324}, source: arXiv:1503.05534}
  ff_phi_T2_1: {gaussian: {mean: 0.403564, sigma: 0.0803563}, source: arXiv:1503.05534}
  ff_phi_T2_2: {gaussian: {mean: 1.03987, sigma: 0.608872}, source: arXiv:1503.05534}
  ff_phi_T23_0: {gaussian: {mean: 0.65233, sigma: 0.0357469}, source: arXiv:1503.05534}
  ff_phi_T23_1: {gaussian: {mean: 2.09622, sigma: 0.330082}, source: arXiv:1503.05534}
  ff_phi_T23_2: {gaussian: {mean: 6.73572, sigma: 1.79526}, source: arXiv:1503.05534}
  ff_Lb_fplus_0: {gaussian: {mean: 0.422899446, sigma: 0.0273787178}, source: arXiv:1602.01399}
  ff_Lb_fplus_1: {gaussian: {mean: -1.37281049, sigma: 0.306783596}, source: arXiv:1602.01399}
  ff_Lb_fplus_2: {gaussian: {mean: 1.79720275, sigma: 1.15063407}, source: arXiv:1602.01399}
  ff_Lb_fperp_0: {gaussian: {mean: 0.514815001, sigma: 0.0352842074}, source: arXiv:1602.01399}
  ff_Lb_fperp_1: {gaussian: {mean: -1.47810628, sigma: 0.402956038}, source: arXiv:1602.01399}
  ff_Lb_fperp_2: {gaussian: {mean: 1.24964399, sigma: 1.63958152}, source: arXiv:1602.01399}
  ff_Lb_gplus_0: {gaussian: {mean: 0.352156365, sigma: 0.0205424322}, source: arXiv:1602.01399}
  ff_Lb_gplus_1: {gaussian: {mean: -1.29677312, sigma: 0.273194973}, source: arXiv:1602.01399}
  ff_Lb_gplus_2: {gaussian: {mean: 2.7105908, sigma: 1.06654838}, source: arXiv:1602.01399}
  ff_Lb_gperp_1: {gaussian: {mean: -1.36073538, sigma: 0.294890655}, source: arXiv:1602.01399}
  ff_Lb_gperp_2: {gaussian: {mean: 2.46213491, sigma: 1.37113978}, source: arXiv:1602.01399}
  ff_Lb_hplus_0: {gaussian: {mean: 0.475313953, sigma: 0.042277604}, source: arXiv:1602.01399}
  ff_Lb_hplus_1: {gaussian: {mean: -0.883985394, sigma: 0.399691602}, source: arXiv:1602.01399}
  ff_Lb_hplus_2: {gaussian: {mean: -0.819015621, sigma: 1.67595656}, source: arXiv:1602.01399}
  ff_Lb_hperp_0: {gaussian: {mean: 0.374496337, sigma: 0.031250648}, source: arXiv:1602.01399}
  ff_Lb_hperp_1: {gaussian: {mean: -0.943936208, sigma: 0.276647886}, source: arXiv:1602.01399}
  ff_Lb_hperp_2: {gaussian: {mean: 1.16058421, sigma: 1.07573817}, source: arXiv:1602.01399}
  ff_Lb_htildeplus_0: {gaussian: {mean: 0.325579802, sigma: 0.0247773336}, source: arXiv:1602.01399}
  ff_Lb_htildeplus_1: {gaussian: {mean: -0.960313407, sigma: 0.230346213}, source: arXiv:1602.01399}
  ff_Lb_htildeplus_2: {gaussian: {mean: 2.97798094, sigma: 1.00406923}, source: arXiv:1602.01399}
  ff_Lb_htildeperp_1: {gaussian: {mean: -0.963386079, sigma: 0.226798659}, source: arXiv:1602.01399}
  ff_Lb_htildeperp_2: {gaussian: {mean: 2.47823253, sigma: 0.954869104}, source: arXiv:1602.01399}

correlations:  # lower triangles
  B1: {source: arXiv:2212.10497, parameters: [bag_Bs_1, bag_B0_1], matrix: [[1], [0.976, 1]]}
  B2: {source: arXiv:2212.10497, parameters: [bag_Bs_2, bag_B0_2], matrix: [[1], [0.983, 1]]}
  B3: {source: arXiv:2212.10497, parameters: [bag_Bs_3, bag_B0_3], matrix: [[1], [0.921, 1]]}
  B4: {source: arXiv:2212.10497, parameters: [bag_Bs_4, bag_B0_4], matrix: [[1], [0.984, 1]]}
  B5: {source: arXiv:2212.10497, parameters: [bag_Bs_5, bag_B0_5], matrix: [[1], [0.951, 1]]}
  RD: {source: flavio 2.7, parameters: [RD_SM, RDstar_SM], matrix: [[1], [0.26, 1]]}
  B->K*:
    source: arXiv:1503.05534v2, light-cone sum rules and lattice
    parameters: [ff_V_0, ff_V_1, ff_V_2, ff_A0_0, ff_A0_1, ff_A0_2, ff_A1_0, ff_A1_1, ff_A1_2, ff_A12_1, ff_A12_2, ff_T1_0, ff_T1_1, ff_T1_2, ff_T2_1, ff_T2_2, ff_T23_0, ff_T23_1, ff_T23_2]
    matrix:
      - [1]
      - [0.757379, 1]
      - [-0.397005, 0.0346143, 1]
      - [0.0393316, 0.178168, 0.195421, 1]
      - [0.280475, 0.553833, 0.0752289, 0.633689, 1]
      - [0.545574, 0.731129, 0.00860747, 0.0575305, 0.486314, 1]
      - [0.922982, 0.731071, -0.35833, 0.0615373, 0.300568, 0.515475, 1]
      - [0.678427, 0.862475, -0.0633373, 0.169044, 0.472167, 0.743538, 0.702494, 1]
      - [0.194572, 0.517205, 0.253395, 0.240647, 0.321569, 0.661689, 0.153604, 0.747682, 1]
      - [-0.0140921, 0.350603, 0.234661, 0.609495, 0.756564, 0.326536, 0.0105278, 0.284455, 0.316222, 1]
      - [0.196602, 0.485841, 0.139392, 0.0355029, 0.46913, 0.665149, 0.205325, 0.480939, 0.535592, 0.700096, 1]
      - [0.901557, 0.709376, -0.354268, 0.0164883, 0.241261, 0.475401, 0.899902, 0.630965, 0.135433, -0.0243359, 0.173373, 1]
      - [0.716437, 0.906137, -0.0783557, 0.0452644, 0.448732, 0.674459, 0.68101, 0.760031, 0.400555, 0.234436, 0.402833, 0.713877, 1]
      - [-0.400738, -0.236675, 0.338328, -0.158457, -0.182566, -0.125613, -0.468536, -0.373063, -0.127614, -0.0609604, -0.0779755, -0.473872, 0.00093065, 1]
      - [0.702845, 0.916209, -0.0541063, 0.150264, 0.495428, 0.701034, 0.692637, 0.915195, 0.59715, 0.28577, 0.422339, 0.686349, 0.881232, -0.239308, 1]
      - [-0.147198, 0.261192, 0.38493, 0.0311554, 0.181197, 0.273928, -0.202092, 0.226359, 0.402339, 0.248484, 0.253397, -0.229853, 0.365115, 0.626511, 0.382807, 1]
      - [0.573778, 0.70266, 0.016202, 0.451075, 0.573536, 0.663092, 0.564524, 0.695868, 0.553618, 0.386552, 0.403006, 0.515437, 0.601021, -0.27088, 0.658722, 0.0969361, 1]
      - [0.277866, 0.480664, 6.71602e-05, 0.104911, 0.53356, 0.426721, 0.30614, 0.457217, 0.252273, 0.537224, 0.571118, 0.236189, 0.427022, -0.105814, 0.46875, 0.216438, 0.327243, 1]
      - [-0.360324, -0.355976, 0.0569126, -0.347452, -0.19402, -0.318126, -0.362387, -0.440385, -0.40495, -0.0377692, -0.0276853, -0.310316, -0.210129, 0.447129, -0.326765, 0.27039, -0.711856, 0.287454, 1]
  B->K:
    source: arXiv:2305.06301
    parameters: [ff_fplus_0, ff_fplus_1, ff_fplus_2, ff_f0_1, ff_f0_2, ff_fT_0, ff_fT_1, ff_fT_2]
    matrix:
      - [1]
      - [0.81512163, 1]
      - [0.61824632, 0.74439474, 1]
      - [0.92696114, 0.88355474, 0.66518389, 1]
      - [0.82778398, 0.82801247, 0.69391981, 0.96489183, 1]
      - [0.41195618, 0.33890088, 0.22759218, 0.38576977, 0.33720271, 1]
      - [0.27892481, 0.36143682, 0.20744153, 0.32193192, 0.29167987, 0.90111853, 1]
      - [0.14094415, 0.18933456, 0.15836106, 0.16389744, 0.16157169, 0.79172382, 0.93367134, 1]
  Bs->phi:
    source: arXiv:1503.05534v2, light-cone sum rules and lattice
    parameters: [ff_phi_V_0, ff_phi_V_1, ff_phi_V_2, ff_phi_A0_0, ff_phi_A0_1, ff_phi_A0_2, ff_phi_A1_0, ff_phi_A1_1, ff_phi_A1_2, ff_phi_A12_1, ff_phi_A12_2, ff_phi_T1_0, ff_phi_T1_1, ff_phi_T1_2, ff_phi_T2_1, ff_phi_T2_2, ff_phi_T23_0, ff_phi_T23_1, ff_phi_T23_2]
    matrix:
      - [1]
      - [0.247761, 1]
      - [-0.123124, 0.739804, 1]
      - [0.187815, -0.422447, -0.456553, 1]
      - [0.0174825, -0.52219, -0.662488, 0.687348, 1]
      - [0.207248, -0.0243012, -0.0754036, -0.349657, 0.121069, 1]
      - [0.406354, 0.180876, 0.109717, 0.206736, 0.0064726, 0.091877, 1]
      - [-0.00746984, 0.642019, 0.552109, -0.554941, -0.609677, 0.0390177, 0.250919, 1]
      - [0.0402144, 0.47354, 0.497547, -0.597622, -0.668983, 0.272613, -0.105449, 0.78406, 1]
      - [-0.0661659, -0.502237, -0.553914, 0.772589, 0.791667, -0.290877, -0.13586, -0.662113, -0.716176, 1]
      - [0.0196031, -0.450477, -0.475719, 0.42463, 0.646183, 0.166971, -0.146239, -0.589264, -0.453332, 0.803423, 1]
      - [0.526268, 0.218671, -0.099119, 0.0865627, 0.0545029, 0.182472, 0.267591, 0.142301, 0.156373, -0.148005, -0.124325, 1]
      - [-0.0393931, 0.571275, 0.323867, -0.297008, -0.247063, -0.00649649, 0.101937, 0.571088, 0.388671, -0.406181, -0.459704, 0.448903, 1]
      - [-0.415068, -0.444945, -0.0726924, 0.0671143, -0.0128991, -0.220386, -0.164558, -0.22105, -0.169048, 0.0686011, -0.0415268, -0.56142, -0.169757, 1]
      - [-0.0392003, 0.633854, 0.50992, -0.457242, -0.525849, -0.0908376, 0.190196, 0.794425, 0.548463, -0.597757, -0.651114, 0.189067, 0.660917, -0.137407, 1]
      - [-0.368212, -0.0725463, 0.213584, -0.196984, -0.32988, -0.260704, -0.0562319, 0.195856, 0.124908, -0.236414, -0.338525, -0.51613, -0.00861968, 0.711765, 0.410351, 1]
      - [0.160071, -0.617296, -0.677613, 0.703702, 0.640094, -0.255547, 0.0931432, -0.601549, -0.652782, 0.629096, 0.369588, 0.106616, -0.321698, 0.220799, -0.455203, -0.0306923, 1]
      - [0.0458389, -0.617176, -0.651525, 0.728003, 0.775898, -0.197701, -0.0724199, -0.673956, -0.693798, 0.8456, 0.656874, -0.176712, -0.487256, 0.232593, -0.62091, -0.114741, 0.777787, 1]
      - [0.0186265, -0.629361, -0.547041, 0.602114, 0.645661, -0.0842799, -0.155631, -0.681441, -0.569813, 0.733289, 0.656771, -0.210211, -0.54514, 0.364997, -0.661853, 0.00905559, 0.573289, 0.899178, 1]
  Lb->L:
    source: arXiv:1602.01399, the fit with terms of order z^2
    parameters: [ff_Lb_fplus_0, ff_Lb_fplus_1, ff_Lb_fplus_2, ff_Lb_fperp_0, ff_Lb_fperp_1, ff_Lb_fperp_2, ff_Lb_gplus_0, ff_Lb_gplus_1, ff_Lb_gplus_2, ff_Lb_gperp_1, ff_Lb_gperp_2, ff_Lb_hplus_0, ff_Lb_hplus_1, ff_Lb_hplus_2, ff_Lb_hperp_0, ff_Lb_hperp_1, ff_Lb_hperp_2, ff_Lb_htildeplus_0, ff_Lb_htildeplus_1, ff_Lb_htildeplus_2, ff_Lb_htildeperp_1, ff_Lb_htildeperp_2]
    matrix:
      - [1]
      - [-0.7339, 1]
      - [0.231132, -0.673157, 1]
      - [0.693787, -0.435196, 0.0784191, 1]
      - [-0.384599, 0.341523, -0.100121, -0.710615, 1]
      - [0.0292243, -0.0397151, 0.0886499, 0.163614, -0.595056, 1]
      - [0.470972, -0.305951, -0.00583625, 0.437494, -0.254023, -0.00623054, 1]
      - [-0.259353, 0.211191, 0.0161285, -0.232338, 0.175992, 0.00121046, -0.669959, 1]
      - [-0.0053632, 0.0168795, 0.0399353, -0.0216758, 0.0317448, 0.0708679, 0.25882, -0.722099, 1]
      - [-0.261701, 0.212011, 0.0179424, -0.235766, 0.177444, 0.00823836, -0.639325, 0.644691, -0.300104, 1]
      - [0.0270104, -0.0266187, 0.0410611, 0.02343, -0.0206347, 0.023727, 0.167291, -0.194227, 0.20127, -0.600172, 1]
      - [0.43196, -0.295688, 0.0442355, 0.451929, -0.284158, 0.0132582, 0.33611, -0.175339, -0.0183594, -0.179278, 0.0130149, 1]
      - [-0.291638, 0.256323, -0.0691801, -0.321154, 0.278895, -0.0261341, -0.229123, 0.151298, 0.0285018, 0.154612, -0.0169414, -0.617571, 1]
      - [-0.035747, 0.0141525, 0.0351652, -0.0374031, 0.00731456, 0.0703974, -0.0407066, 0.0179425, 0.0450733, 0.0228138, 0.0192856, 0.0510895, -0.524329, 1]
      - [0.448473, -0.312269, 0.0453516, 0.456019, -0.287044, 0.0148285, 0.355157, -0.192116, -0.0112818, -0.194433, 0.0157715, 0.797957, -0.340905, -0.0408134, 1]
      - [-0.383078, 0.327652, -0.0853541, -0.404734, 0.324981, -0.0402802, -0.289045, 0.188137, 0.012462, 0.189402, -0.0237935, -0.436852, 0.316551, 0.00504031, -0.670699, 1]
      - [0.0148787, -0.0428815, 0.0851897, 0.0197271, -0.047272, 0.089789, -0.0163664, 0.00575203, 0.0544583, 0.010565, 0.0270644, 0.0428841, -0.0456975, 0.0878871, 0.152814, -0.589215, 1]
      - [0.355351, -0.225797, -0.00571326, 0.327696, -0.18497, -0.00295654, 0.406623, -0.243797, 0.0268093, -0.234065, 0.0153146, 0.643781, -0.25025, -0.0405628, 0.686428, -0.328266, 0.0151331, 1]
      - [-0.248883, 0.184611, 0.00628163, -0.225027, 0.151418, 0.000618667, -0.300486, 0.282779, -0.0926579, 0.279286, -0.0596431, -0.274576, 0.155025, 0.026082, -0.299701, 0.205287, 0.00172758, -0.5627, 1]
      - [-0.00855367, 0.018806, 0.0368703, -0.0160173, 0.0276257, 0.0148241, -0.0209572, 0.00739583, 0.0700078, 0.00276732, 0.0755933, 0.0256321, 0.0208881, 0.0127895, 0.0313014, 0.0143347, 0.0198693, 0.111503, -0.462673, 1]
      - [-0.254646, 0.196185, 0.00396299, -0.228385, 0.163795, 0.000340262, -0.31726, 0.295204, -0.089437, 0.29141, -0.058538, -0.282397, 0.171034, 0.0249097, -0.30785, 0.21674, 5.83734e-05, -0.584955, 0.712972, -0.163018, 1]
      - [-0.011427, 0.0174453, 0.0358078, -0.0200761, 0.0250166, 0.0212394, -0.0198216, -0.00270849, 0.0853433, -0.00518328, 0.0801476, 0.0178229, 0.0192453, 0.0180477, 0.0255023, 0.00987589, 0.0245533, 0.117536, -0.202477, 0.432789, -0.518916, 1]

inputs:
  C1: {value: -0.294197, signed: true, meaning: "C1 at 4.2 GeV", source: flavio 2.7}
  C2: {value: 1.016813, signed: true, meaning: "C2 at 4.2 GeV", source: flavio 2.7}
  C3: {value: -0.0059, signed: true, meaning: "C3 at 4.2 GeV", source: flavio 2.7}
  C4: {value: -0.087235, signed: true, meaning: "C4 at 4.2 GeV", source: flavio 2.7}
  C5: {value: 0.000413, signed: true, meaning: "C5 at 4.2 GeV", source: flavio 2.7}
  C6: {value: 0.001112, signed: true, meaning: "C6 at 4.2 GeV", source: flavio 2.7}
  hbar: {value: 6.582119569e-25, meaning: "reduced Planck constant", source: flavio 2.7}
  G_F: {value: 1.1663788e-5, meaning: "Fermi constant", source: flavio 2.7}
  alpha_e: {value: 0.007558007709167864, meaning: "1/132.31", source: flavio 2.7}
  alpha_s_mZ: {value: 0.1184, meaning: "strong coupling at m_Z", source: flavio 2.7}
  M_B0: {value: 5.27966, meaning: "B0 mass", source: flavio 2.7}
  M_B+: {value: 5.27934, meaning: "B+ mass", source: flavio 2.7}
  M_Bs: {value: 5.36692, meaning: "Bs mass", source: flavio 2.7}
  M_Bc: {value: 6.27447, meaning: "Bc mass", source: flavio 2.7}
  m_s: {value: 0.0778, meaning: "MSbar mass m_s(4.2 GeV)", source: flavio 2.7}
  m_d: {value: 0.0039, meaning: "MSbar mass m_d(4.2 GeV)", source: flavio 2.7}
  eta_EW: {value: 1.0071, meaning: "the SM's coefficient of charged currents at 4.2 GeV", source: flavio 2.7}
  f_Bu_over_f_Bd: {value: 0.97917, meaning: "isospin breaking of the decay constant in B+->taunu", source: flavio 2.7}
  M_K*: {value: 0.89555, meaning: "K*0 mass", source: flavio 2.7}
  M_K*+: {value: 0.89555, meaning: "K*+ mass, taken equal to that of the K*0", source: flavio 2.7}
  M_K: {value: 0.493677, meaning: "K+ mass", source: flavio 2.7}
  M_K0: {value: 0.497611, meaning: "K0 mass", source: flavio 2.7}
  M_phi: {value: 1.019461, meaning: "phi mass", source: flavio 2.7}
  Gamma_phi: {value: 0.004249, meaning: "phi width", source: PDG 2026}
  M_rho: {value: 0.77526, meaning: "rho mass", source: PDG 2026}
  Gamma_rho: {value: 0.1474, meaning: "rho width", source: PDG 2026}
  M_omega: {value: 0.78266, meaning: "omega mass", source: PDG 2026}
  Gamma_omega: {value: 0.00868, meaning: "omega width", source: PDG 2026}
  M_Lb: {value: 5.6196, meaning: "Lambda_b mass", source: flavio 2.7}
  M_L: {value: 1.115683, meaning: "Lambda mass", source: flavio 2.7}
  m_tau: {value: 1.77686, meaning: "tau mass", source: flavio 2.7}
  tau_B0: {value: 1.519e-12, meaning: "B0 lifetime", source: flavio 2.7}
  tau_B+: {value: 1.638e-12, meaning: "B+ lifetime", source: flavio 2.7}
  tau_Bs: {value: 1.52e-12, meaning: "Bs lifetime", source: flavio 2.7}
  tau_Lb: {value: 1.471e-12, meaning: "Lambda_b lifetime", source: flavio 2.7}
  y_s: {value: 0.0645, signed: true, meaning: "half the relative Bs width difference", source: flavio 2.7}
  beta_s:
    {value: 0.018, signed: true, meaning: "the Bs mixing angle, which enters S(B0->K*gamma)", source: flavio 2.7}
  f_B: {value: 0.19, meaning: "B decay constant in the spectator terms", source: flavio 2.7}
  f_K*_par: {value: 0.204, meaning: "longitudinal K* decay constant", source: flavio 2.7}
  f_K*_perp: {value: 0.145, meaning: "transverse K* decay constant", source: flavio 2.7}
  f_Bs_spectator: {value: 0.2303, meaning: "Bs decay constant in the spectator terms", source: flavio 2.7}
  f_phi_par: {value: 0.231, meaning: "longitudinal phi decay constant", source: flavio 2.7}
  f_phi_perp: {value: 0.175, meaning: "transverse phi decay constant at 2 GeV", source: flavio 2.7}
  a1_phi_par: {value: 0, signed: true, meaning: "Gegenbauer moment", source: flavio 2.7}
  a2_phi_par: {value: 0.23, signed: true, meaning: "Gegenbauer moment", source: flavio 2.7}
  a1_phi_perp: {value: 0, signed: true, meaning: "Gegenbauer moment", source: flavio 2.7}
  a2_phi_perp: {value: 0.14, signed: true, meaning: "Gegenbauer moment", source: flavio 2.7}
  z_M_B: {value: 5.27966, meaning: "B mass inside z(q2)", source: flavio 2.7}
  z_M_K*: {value: 0.89555, meaning: "K* mass inside z(q2)", source: flavio 2.7}
  z_M_K: {value: 0.497611, meaning: "K mass inside z(q2)", source: flavio 2.7}
  m_pseudoscalar: {value: 5.367, meaning: "pole of A0", source: flavio 2.7}
  m_vector: {value: 5.415, meaning: "pole of V, T1, f+ and fT", source: flavio 2.7}
  m_axial: {value: 5.83, meaning: "pole of A1, A12, T2 and T23", source: flavio 2.7}
  m_scalar: {value: 5.63, meaning: "pole of f0", source: flavio 2.7}
  m_threshold_Lb: {value: 5.773017, meaning: "B+ and K+ masses together, inside z(q2) of Lb->L", source: arXiv:1602.01399}
  m_vector_Lb: {value: 5.416, meaning: "pole of f and h of Lb->L", source: arXiv:1602.01399}
  m_axial_Lb: {value: 5.75, meaning: "pole of g and h-tilde of Lb->L", source: arXiv:1602.01399}
