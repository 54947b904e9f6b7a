# For `bfit scan`: the vector leptoquark U1 at 2 TeV, with left-handed couplings of the tau to b and s.
# It needs the extra `flavio`. Tree-level exchange gives lq1 = lq3 = −g g/2M², and 1/2M² is 1.25e-7 GeV⁻².
# Bs mixing is left out, since the U1's box diagram depends on the theory that it comes from.
title: The U1 leptoquark
theory: current
smeft: {scale: 2000}
measurements:
  - set: current
  - set: charged-2026
  - set: taus-2027
  - {flavio: PDG 2017 tau, observables: ["flavio:BR(tau->enunu)", "flavio:BR(tau->mununu)"]}
  - flavio: LEP-SLD
  - flavio: A_l LEP
pmc: {ess: 30000}
scan:
  scenarios:
    U1:
      g_b: {uniform: [0, 3], label: '$g_{b\tau}$'}
      g_s: {uniform: [0, 1.5], label: '$g_{s\tau}$'}
      lq1_3333: -1.25e-7 * g_b**2
      lq1_3323: -1.25e-7 * g_b * g_s
      lq1_3322: -1.25e-7 * g_s**2
      lq3_3333: lq1_3333
      lq3_3323: lq1_3323
      lq3_3322: lq1_3322
  subsets:
    R_D(*): {experiments: [HFLAV]}
    b → sℓℓ: {decays: [B0->K*mumu, B+->K*mumu, B+->Kmumu, B0->Kmumu, Bs->phimumu, Lb->Lmumu, Bs->mumu]}
    b → sττ: {decays: [Bs->tautau, B+->Ktautau, B0->K*tautau]}
    τ decays: {decays: [tau->enunu, tau->mununu]}
    Z pole: {experiments: [LEP, "LEP, SLD"]}
figures:
  constraints: {plane: [g_b, g_s], regions: profile, excluded: [b → sττ, τ decays, Z pole], range: {g_b: [0, 3], g_s: [0, 1.5]}}
