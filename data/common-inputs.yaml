# What all theories share. Units are GeV.
#
# The source "2012 program" is EOS of October 2012, which ran the fits of F. Beaujean's thesis.
scale: 4.2  # at which the Wilson coefficients hold
trusted_up_to: 6  # a bin at large recoil that ends above it gets a note
low_recoil_from: 14.18

coefficients:
  C7_im: {value: 0, meaning: "imaginary part of C7", source: Standard Model}
  C9_im: {value: 0, meaning: "imaginary part of C9", source: Standard Model}
  C10_im: {value: 0, meaning: "imaginary part of C10", source: Standard Model}
  C7p: {value: 0, meaning: "chirality-flipped partner of C7", source: Standard Model}
  C9p: {value: 0, meaning: "chirality-flipped partner of C9", source: Standard Model}
  C10p: {value: 0, meaning: "chirality-flipped partner of C10", source: Standard Model}
  C7p_im: {value: 0, meaning: "imaginary part of C7p", source: Standard Model}
  C9p_im: {value: 0, meaning: "imaginary part of C9p", source: Standard Model}
  C10p_im: {value: 0, meaning: "imaginary part of C10p", source: Standard Model}

inputs:
  m_Z: {value: 91.1876, meaning: "Z mass", source: 2012 program}
  mu:
    {value: 4.2, meaning: "hard scale; to change it, set C1 to C9 at the new one too", source: thesis Table A.1}
  Lambda_h:
    {value: 0.5, meaning: "hadronic scale: end-point cut-off, and mu_h^2/mu", source: 2012 program}
  mu_PS_large_recoil:
    {value: 1.5, meaning: "scale of the PS mass at large recoil", source: 2012 program}
  mu_PS_low_recoil:
    {value: 2.0, meaning: "scale of the PS mass at low recoil", source: 2012 program}
  threshold_c: {value: 1.0, meaning: "charm threshold of alpha_s", source: 2012 program}
  threshold_b: {value: 4.2, meaning: "bottom threshold of alpha_s", source: 2012 program}
  m_mu: {value: 0.105658, meaning: "muon mass", source: 2012 program}
  m_e: {value: 0.000510999, meaning: "electron mass", source: 2012 program}
  f_K: {value: 0.1561, meaning: "K decay constant", source: 2012 program}
  lambda_B_plus:
    {value: 0.485, meaning: "inverse moment of the B amplitude", source: 2012 program}
  a1_K: {value: 0.06, signed: true, meaning: "Gegenbauer moment", source: 2012 program}
  a2_K: {value: 0.25, signed: true, meaning: "Gegenbauer moment", source: 2012 program}
  a1_K*_perp: {value: 0.1, signed: true, meaning: "Gegenbauer moment", source: 2012 program}
  a2_K*_perp: {value: 0.1, signed: true, meaning: "Gegenbauer moment", source: 2012 program}
  a1_K*_par: {value: 0.1, signed: true, meaning: "Gegenbauer moment", source: 2012 program}
  a2_K*_par: {value: 0.1, signed: true, meaning: "Gegenbauer moment", source: 2012 program}
