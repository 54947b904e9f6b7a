# Where scripts/flavio_reference.py evaluates flavio. Names are bfit's; what is not named keeps its central value.
points:
  SM: {}
  C9: {dC9_mu: -1}
  left-handed: {dC9_mu: -0.5, dC10_mu: 0.5}
  complex: {dC9_mu: -0.8, dC9_mu_im: 0.6, dC7p: 0.04865, dC7p_im: 0.03892, dC9p_mu: 0.5, dC10p_mu: -0.3}
  off centre:
    {
      dC9_mu: -0.6, dC10_mu_im: 0.7,
      ff_V_0: 0.41, ff_V_1: -1.0, ff_V_2: 1.2, ff_A0_0: 0.34, ff_A0_1: -1.6, ff_A0_2: 1.5, ff_A1_0: 0.32,
      ff_A1_1: 0.6, ff_A1_2: 0.4, ff_A12_1: 0.4, ff_A12_2: 1.1, ff_T1_0: 0.285, ff_T1_1: -0.8, ff_T1_2: 3.0,
      ff_T2_1: 0.3, ff_T2_2: 2.4, ff_T23_0: 0.74, ff_T23_1: 1.1, ff_T23_2: 1.9,
      ff_fplus_0: 0.35, ff_fplus_1: -0.88, ff_fplus_2: -0.45, ff_f0_1: 0.45, ff_f0_2: -0.2,
      ff_fT_0: 0.29, ff_fT_1: -1.25, ff_fT_2: 0.1,
      charm_minus: 0.025, charm_minus_im: -0.02, charm_plus: -0.007, charm_plus_im: 0.005,
      charm_0: -0.15, charm_0_im: 0.22, charm_K: 0.13, charm_K_im: -0.1,
      charm_minus_slope: -0.013, charm_minus_slope_im: 0.018, charm_plus_slope: 0.009, charm_plus_slope_im: -0.006,
      charm_0_slope: 0.08, charm_0_slope_im: 0.06, charm_K_slope: 0.04, charm_K_slope_im: 0.055,
      charm_minus_high: -0.45, charm_minus_high_im: 0.35, charm_plus_high: 0.55, charm_plus_high_im: -0.5,
      charm_0_high: 0.3, charm_0_high_im: -0.6, charm_K_high: -0.35, charm_K_high_im: 0.25,
    }
  # Weak phases, and strong phases that differ between the helicities, make S7, S8, S9 and the CP asymmetries large.
  phases 1:
    {
      dC7p: -0.1, dC7p_im: 0.1, dC9_mu: -1, dC9_mu_im: 1.5, dC10_mu: 1, dC10_mu_im: -1.5, dC9p_mu: -1.5,
      dC9p_mu_im: 1.5, dC10p_mu_im: -1.5, charm_minus_im: 0.06, charm_plus: -0.05, charm_minus_slope_im: 0.03,
      charm_plus_slope_im: 0.03, charm_minus_high_im: 1, charm_0_high_im: 1, charm_K_high_im: 0.8,
    }
  phases 2:
    {
      dC7_im: 0.1, dC7p_im: -0.1, dC9_mu: -1, dC9_mu_im: 1.5, dC10_mu_im: -1.5, dC9p_mu: 1.5, dC10p_mu: -1.5,
      dC10p_mu_im: 1.5, charm_minus_im: 0.06, charm_plus: -0.05, charm_0_im: -1, charm_plus_slope_im: 0.03,
      charm_K_im: -0.8, charm_plus_high_im: 1.5, charm_0_high_im: 1, charm_0_high: -1, charm_minus_high: 0.8,
      charm_K_high_im: 0.8,
    }
  phases 3:
    {
      dC7_im: -0.1, dC7p: 0.1, dC7p_im: -0.1, dC10_mu_im: -1.5, dC9p_mu: 1.5, dC9p_mu_im: -1.5, dC10p_mu: -1.5,
      dC10p_mu_im: 1.5, charm_plus_im: 0.06, charm_plus: -0.05, charm_plus_slope_im: 0.03, charm_K_im: -0.8,
      charm_minus_high_im: 1, charm_plus_high_im: -1.5, charm_0_high_im: -1, charm_K_high_im: -0.8,
    }

# Each nuisance parameter is moved alone, from a point at which real and imaginary parts both act in first order.
responses:
  from: {dC7_im: 0.1, dC7p: 0.1, dC7p_im: -0.06, dC9_mu_im: 3, dC10_mu_im: 1, dC9p_mu: 0.7, dC9p_mu_im: -0.5}
  sigmas: 3
  observables:
    - BR(B+->Kmumu)[0.1,0.98]
    - BR(B+->Kmumu)[4,5]
    - BR(B+->Kmumu)[15,22]
    - ACP(B+->Kmumu)[1.1,6]
    - ACP(B+->Kmumu)[15,22]
    - FH(B+->Kmumu)[0.1,0.98]
    - FH(B+->Kmumu)[15,22]
    - BR(B0->K*mumu)[0.1,0.98]
    - BR(B0->K*mumu)[4,6]
    - BR(B0->K*mumu)[15,17]
    - FL(B0->K*mumu)[0.1,0.98]
    - FL(B0->K*mumu)[4,6]
    - FL(B0->K*mumu)[15,17]
    - S3(B0->K*mumu)[0.1,0.98]
    - S3(B0->K*mumu)[4,6]
    - S3(B0->K*mumu)[15,17]
    - S5(B0->K*mumu)[4,6]
    - AFB(B0->K*mumu)[4,6]
    - AFB(B0->K*mumu)[15,17]
    - S7(B0->K*mumu)[0.1,0.98]
    - S7(B0->K*mumu)[4,6]
    - S9(B0->K*mumu)[4,6]
    - ACP(B0->K*mumu)[4,6]
    - ACP(B0->K*mumu)[15,17]
    - A3(B0->K*mumu)[15,17]
    - BR(B0->K*gamma)
    - S(B0->K*gamma)
    - ACP(B0->K*gamma)
