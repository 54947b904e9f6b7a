# Today's inputs: all form factors in the z expansion, and charm-loop nuisance terms.
#
# Units are GeV and seconds. "flavio 2.7" means that program's defaults: PDG 2022, FLAG 2023, and SM
# coefficients at 4.2 GeV with electroweak corrections (hep-ph/0512066), which belong with its alpha_e.
extends: ../common-inputs.yaml
large_recoil: [0.1, 6]
variant: {full_form_factors: true}

coefficients:
  C7: {value: -0.323817, meaning: "C7 (not C7eff) at 4.2 GeV", source: flavio 2.7}
  C9: {value: 4.113891, meaning: "C9 at 4.2 GeV", source: flavio 2.7}
  C10: {value: -4.171295, meaning: "C10", source: flavio 2.7}
  C7p: {value: -0.006, meaning: "chirality-flipped partner of C7: C7 m_s/m_b", source: flavio 2.7}

nuisances:
  ckm_A: {gaussian: {mean: 0.8305, sigma: 0.0085}, meaning: "Wolfenstein A", source: flavio 2.7}
  ckm_lambda: {gaussian: {mean: 0.2248, sigma: 0.0006}, meaning: "Wolfenstein lambda", source: flavio 2.7}
  ckm_rhobar: {gaussian: {mean: 0.1537, sigma: 0.022}, meaning: "Wolfenstein rho-bar", source: flavio 2.7}
  ckm_etabar: {gaussian: {mean: 0.3433, sigma: 0.018}, meaning: "Wolfenstein eta-bar", source: flavio 2.7}
  m_c:
    {gaussian: {mean: 1.273, sigma: 0.01}, range: [1.213, 1.333], meaning: "MSbar mass m_c(m_c)", source: flavio 2.7}
  m_b:
    {gaussian: {mean: 4.195, sigma: 0.014}, range: [4.111, 4.279], meaning: "MSbar mass m_b(m_b)", source: flavio 2.7}
  f_Bs: {gaussian: {mean: 0.2303, sigma: 0.0013}, meaning: "Bs decay constant", source: flavio 2.7}
  xs_gamma:
    {gaussian: {mean: 0, sigma: 1}, meaning: "theory error of BR(B->Xsgamma), in units of 0.22e-4", source: arXiv:1503.01789}
  ff_V_0: {gaussian: {mean: 0.376313, sigma: 0.0332944}, meaning: "z^0 in V", source: arXiv:1503.05534}
  ff_V_1: {gaussian: {mean: -1.16597, sigma: 0.261268}, meaning: "z^1 in V", source: arXiv:1503.05534}
  ff_V_2: {gaussian: {mean: 2.42443, sigma: 1.53102}, meaning: "z^2 in V", source: arXiv:1503.05534}
  ff_A0_0: {gaussian: {mean: 0.369196, sigma: 0.0289419}, meaning: "z^0 in A0", source: arXiv:1503.05534}
  ff_A0_1: {gaussian: {mean: -1.36584, sigma: 0.256849}, meaning: "z^1 in A0", source: arXiv:1503.05534}
  ff_A0_2: {gaussian: {mean: 0.128191, sigma: 1.63438}, meaning: "z^2 in A0", source: arXiv:1503.05534}
  ff_A1_0: {gaussian: {mean: 0.29725, sigma: 0.026356}, meaning: "z^0 in A1", source: arXiv:1503.05534}
  ff_A1_1: {gaussian: {mean: 0.392378, sigma: 0.187894}, meaning: "z^1 in A1", source: arXiv:1503.05534}
  ff_A1_2: {gaussian: {mean: 1.18916, sigma: 1.02531}, meaning: "z^2 in A1", source: arXiv:1503.05534}
  ff_A12_1: {gaussian: {mean: 0.533638, sigma: 0.128772}, meaning: "z^1 in A12", source: arXiv:1503.05534}
  ff_A12_2: {gaussian: {mean: 0.483166, sigma: 0.656273}, meaning: "z^2 in A12", source: arXiv:1503.05534}
  ff_T1_0: {gaussian: {mean: 0.312055, sigma: 0.027496}, meaning: "z^0 in T1", source: arXiv:1503.05534}
  ff_T1_1: {gaussian: {mean: -1.00893, sigma: 0.189575}, meaning: "z^1 in T1", source: arXiv:1503.05534}
  ff_T1_2: {gaussian: {mean: 1.5272, sigma: 1.63965}, meaning: "z^2 in T1", source: arXiv:1503.05534}
  ff_T2_1: {gaussian: {mean: 0.496846, sigma: 0.166219}, meaning: "z^1 in T2", source: arXiv:1503.05534}
  ff_T2_2: {gaussian: {mean: 1.61431, sigma: 0.803783}, meaning: "z^2 in T2", source: arXiv:1503.05534}
  ff_T23_0: {gaussian: {mean: 0.667412, sigma: 0.0633333}, meaning: "z^0 in T23", source: arXiv:1503.05534}
  ff_T23_1: {gaussian: {mean: 1.31812, sigma: 0.222129}, meaning: "z^1 in T23", source: arXiv:1503.05534}
  ff_T23_2: {gaussian: {mean: 3.82334, sigma: 2.20338}, meaning: "z^2 in T23", source: arXiv:1503.05534}
  ff_fplus_0:
    {gaussian: {mean: 0.33196382, sigma: 0.0103066702}, meaning: "z^0 in f+", source: arXiv:2305.06301}
  ff_fplus_1:
    {gaussian: {mean: -0.96403506, sigma: 0.0667045064}, meaning: "z^1 in f+", source: arXiv:2305.06301}
  ff_fplus_2:
    {gaussian: {mean: -0.30273752, sigma: 0.0898593109}, meaning: "z^2 in f+", source: arXiv:2305.06301}
  ff_f0_1:
    {gaussian: {mean: 0.33478906, sigma: 0.0775275267}, meaning: "z^1 in f0", source: arXiv:2305.06301}
  ff_f0_2:
    {gaussian: {mean: 0.00372445, sigma: 0.146550336}, meaning: "z^2 in f0", source: arXiv:2305.06301}
  ff_fT_0:
    {gaussian: {mean: 0.32361471, sigma: 0.021538584}, meaning: "z^0 in fT", source: arXiv:2305.06301}
  ff_fT_1:
    {gaussian: {mean: -1.02911783, sigma: 0.174448113}, meaning: "z^1 in fT", source: arXiv:2305.06301}
  ff_fT_2:
    {gaussian: {mean: -0.39954681, sigma: 0.343881683}, meaning: "z^2 in fT", source: arXiv:2305.06301}
  charm_minus: {gaussian: {mean: 0, sigma: 0.015}, meaning: "Re charm loop at low q2", source: flavio 2.7}
  charm_minus_im:
    {gaussian: {mean: 0, sigma: 0.015}, meaning: "Im charm loop at low q2", source: flavio 2.7}
  charm_plus: {gaussian: {mean: 0, sigma: 0.004}, meaning: "Re charm loop at low q2", source: flavio 2.7}
  charm_plus_im: {gaussian: {mean: 0, sigma: 0.004}, meaning: "Im charm loop at low q2", source: flavio 2.7}
  charm_0: {gaussian: {mean: 0, sigma: 0.12}, meaning: "Re charm loop at low q2", source: flavio 2.7}
  charm_0_im: {gaussian: {mean: 0, sigma: 0.12}, meaning: "Im charm loop at low q2", source: flavio 2.7}
  charm_K: {gaussian: {mean: 0, sigma: 0.08}, meaning: "Re charm loop at low q2", source: flavio 2.7}
  charm_K_im: {gaussian: {mean: 0, sigma: 0.08}, meaning: "Im charm loop at low q2", source: flavio 2.7}
  charm_minus_slope:
    {gaussian: {mean: 0, sigma: 0.01}, meaning: "Re charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_minus_slope_im:
    {gaussian: {mean: 0, sigma: 0.01}, meaning: "Im charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_plus_slope:
    {gaussian: {mean: 0, sigma: 0.005}, meaning: "Re charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_plus_slope_im:
    {gaussian: {mean: 0, sigma: 0.005}, meaning: "Im charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_0_slope:
    {gaussian: {mean: 0, sigma: 0.05}, meaning: "Re charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_0_slope_im:
    {gaussian: {mean: 0, sigma: 0.05}, meaning: "Im charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_K_slope:
    {gaussian: {mean: 0, sigma: 0.03}, meaning: "Re charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_K_slope_im:
    {gaussian: {mean: 0, sigma: 0.03}, meaning: "Im charm loop per GeV^2 at low q2", source: flavio 2.7}
  charm_minus_high:
    {gaussian: {mean: 0, sigma: 0.3}, meaning: "Re charm loop at high q2", source: flavio 2.7}
  charm_minus_high_im:
    {gaussian: {mean: 0, sigma: 0.3}, meaning: "Im charm loop at high q2", source: flavio 2.7}
  charm_plus_high:
    {gaussian: {mean: 0, sigma: 0.3}, meaning: "Re charm loop at high q2", source: flavio 2.7}
  charm_plus_high_im:
    {gaussian: {mean: 0, sigma: 0.3}, meaning: "Im charm loop at high q2", source: flavio 2.7}
  charm_0_high: {gaussian: {mean: 0, sigma: 0.3}, meaning: "Re charm loop at high q2", source: flavio 2.7}
  charm_0_high_im:
    {gaussian: {mean: 0, sigma: 0.3}, meaning: "Im charm loop at high q2", source: flavio 2.7}
  charm_K_high: {gaussian: {mean: 0, sigma: 0.2}, meaning: "Re charm loop at high q2", source: flavio 2.7}
  charm_K_high_im:
    {gaussian: {mean: 0, sigma: 0.2}, meaning: "Im charm loop at high q2", source: flavio 2.7}

correlations:  # lower triangles
  - source: arXiv:1503.05534v2, light-cone sum rules and lattice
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
  - source: arXiv:2305.06301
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

inputs:
  C1: {value: -0.294197, signed: true, meaning: "C1 at 4.2 GeV", source: flavio 2.7}
  C2: {value: 1.016813, signed: true, meaning: "C2 at 4.2 GeV", source: flavio 2.7}
  C3: {value: -0.0059, signed: true, meaning: "C3 at 4.2 GeV", source: flavio 2.7}
  C4: {value: -0.087235, signed: true, meaning: "C4 at 4.2 GeV", source: flavio 2.7}
  C5: {value: 0.000413, signed: true, meaning: "C5 at 4.2 GeV", source: flavio 2.7}
  C6: {value: 0.001112, signed: true, meaning: "C6 at 4.2 GeV", source: flavio 2.7}
  C8: {value: -0.176272, signed: true, meaning: "C8 at 4.2 GeV", source: flavio 2.7}
  hbar: {value: 6.582119569e-25, meaning: "reduced Planck constant", source: flavio 2.7}
  G_F: {value: 1.1663788e-5, meaning: "Fermi constant", source: flavio 2.7}
  alpha_e: {value: 0.007558007709167864, meaning: "1/132.31", source: flavio 2.7}
  alpha_s_mZ: {value: 0.1184, meaning: "strong coupling at m_Z", source: flavio 2.7}
  M_B0: {value: 5.27966, meaning: "B0 mass", source: flavio 2.7}
  M_B+: {value: 5.27934, meaning: "B+ mass", source: flavio 2.7}
  M_Bs: {value: 5.36692, meaning: "Bs mass", source: flavio 2.7}
  M_K*: {value: 0.89555, meaning: "K* mass, both charges", source: flavio 2.7}
  M_K: {value: 0.493677, meaning: "K mass, both charges", source: flavio 2.7}
  tau_B0: {value: 1.519e-12, meaning: "B0 lifetime", source: flavio 2.7}
  tau_B+: {value: 1.638e-12, meaning: "B+ lifetime", source: flavio 2.7}
  tau_Bs: {value: 1.52e-12, meaning: "Bs lifetime", source: flavio 2.7}
  y_s: {value: 0.0645, signed: true, meaning: "half the relative Bs width difference", source: flavio 2.7}
  beta_s:
    {value: 0.018, signed: true, meaning: "the Bs mixing angle, which enters S(B0->K*gamma)", source: flavio 2.7}
  f_B: {value: 0.19, meaning: "B decay constant", source: flavio 2.7}
  f_K*_par: {value: 0.204, meaning: "longitudinal K* decay constant", source: flavio 2.7}
  f_K*_perp: {value: 0.145, meaning: "transverse K* decay constant", source: flavio 2.7}
  z_M_B: {value: 5.27966, meaning: "B mass inside z(q2)", source: flavio 2.7}
  z_M_K*: {value: 0.89555, meaning: "K* mass inside z(q2)", source: flavio 2.7}
  z_M_K: {value: 0.497611, meaning: "K mass inside z(q2)", source: flavio 2.7}
  m_pseudoscalar: {value: 5.367, meaning: "pole of A0", source: flavio 2.7}
  m_vector: {value: 5.415, meaning: "pole of V, T1, f+ and fT", source: flavio 2.7}
  m_axial: {value: 5.83, meaning: "pole of A1, A12, T2 and T23", source: flavio 2.7}
  m_scalar: {value: 5.63, meaning: "pole of f0", source: flavio 2.7}
