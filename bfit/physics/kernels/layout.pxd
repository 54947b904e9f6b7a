# The data that the kernels share.
#
# Points are evaluated in blocks. Each formula is written for one point, lane i of the block, and is called
# in a loop over the lanes that the compiler turns into SIMD code. So formulas must not branch on a point's
# values, and may call no library function but sqrt.

cdef enum:
    LANES = 32  # more than the 16 turns that GCC unrolls instead of vectorising

ctypedef double[LANES] Lanes

cdef struct ComplexLanes:
    Lanes re
    Lanes im

cdef struct Leptonic:
    Lanes C9, C10, C9p, C10p, C9_im, C10_im, C9p_im, C10p_im

cdef struct ZSeries:
    Lanes a0, a1, a2

cdef struct ZExpansions:
    ZSeries V, A0, A1, A12, T1, T2, T23, fplus, f0, fT

cdef struct CharmTerm:
    ComplexLanes low, slope, high

cdef struct CharmTerms:
    CharmTerm minus, plus, zero, K

# A slot for everything that can be fitted. slots.py maps the names in configs to these.
cdef struct Parameters:
    Lanes C7, C7p, C7_im, C7p_im
    Leptonic[2] leptons  # muons and electrons
    Lanes ckm_A, ckm_lambda, ckm_rhobar, ckm_etabar, m_c, m_b, f_Bs
    # The theories of the thesis.
    Lanes zeta_V, zeta_A1, zeta_A2, f_plus_0, b1_plus
    Lanes zeta_0_L, zeta_0_R, zeta_perp_L, zeta_perp_R, zeta_par_L, zeta_par_R
    Lanes r_0, r_perp, r_par, r_K, phase_0, phase_perp, phase_par, phase_K, r_K_low, phase_K_low
    # The theory `current`.
    ZExpansions ff
    CharmTerms charm
    Lanes xs_gamma

cdef struct Constants:
    double C7eff_minus_C7, alpha_s, m_s, y_s, xi_perp_gamma, C7_SM, C7p_SM, cos_2beta_s, sin_2beta_s

# Functions of m_b and m_c, read from a table.
cdef struct Masses:
    Lanes m_b_large_recoil, m_b_low_recoil, m_b_photon_rate, kappa, m_c_pole, m_c_msbar

# All that is known of a block before any q² is chosen.
cdef struct Block:
    Parameters p
    Masses masses
    Lanes lambda_t2
    ComplexLanes lambda_u
    ComplexLanes mixing  # exp(−iφ_d)
    ComplexLanes sub_0, sub_perp, sub_par, sub_K, sub_K_low  # r exp(i phase)
    Constants constants

cdef struct KstarShapes:
    double V, A0, A1, A2

cdef struct KaonShapes:
    double Z, pole, f0

# z(q²) − z(0), the factors 1/(1 − q²/m_R²), and 1 at low q² or else 0.
cdef struct Expansion:
    double z, pseudoscalar_pole, vector_pole, axial_pole, scalar_pole, is_low

# In the order of observables.COMPONENTS.
cdef enum Family:
    KSTAR_LL, K_LL, KSTAR_GAMMA, LL, XS_GAMMA

# One decay at one q². The weight holds the quadrature weight and every constant factor of the rate.
cdef struct Node:
    int family, lepton
    bint low_recoil, full_form_factors
    double weight, q2, M, m, m_l, E, sqrt_lambda, beta
    KstarShapes kstar
    KaonShapes kaon
    Expansion expansion

cdef struct Integral:
    int first_node, stop_node, components
    double cp_sign
