# Fits with the theory covariance fixed in the SM, for scripts/bench_anchors.py and tests/unit/measurements/test_sets.py.
#
# `flavio`: a χ² of flavio 2.7.1's predictions for the same data, all errors made Gaussian, with the covariance of
# 1,600 draws of its inputs and the z² terms of the Λb form factors restored. Two halves of the draws differ by 0.04
# in dC9 and by 0.5 in the pull. The script of these fits is not in the repository.
# `LHCb`: the collaboration's own fit with flavio, arXiv:2512.18053v1.
# Each row: the data (by default b2s-2026), the fitted shifts at their best values, χ² in the SM and there, and the pull.
flavio:
  all: {best: {dC9: -0.87}, sm: 303.6, chi2: 275.2, pull: 5.3}
  all, dC10: {best: {dC10: 0.40}, sm: 303.6, chi2: 293.3, pull: 3.2}
  all, dC9 = -dC10: {best: {dC9: -0.52}, tied: {dC10: -dC9}, sm: 303.6, chi2: 276.1, pull: 5.2}
  all, two: {best: {dC9: -0.89, dC10: 0.32}, sm: 303.6, chi2: 268.6, pull: 5.6}
  all, dC9p: {best: {dC9: -0.85, dC9p: -0.18}, sm: 303.6, chi2: 274.2, pull: 5.1}
  all, four: {best: {dC9: -0.87, dC10: 0.32, dC9p: -0.09, dC10p: 0.02}, sm: 303.6, chi2: 268.1, pull: 5.1}
  B⁰ → K*μμ, LHCb 2025: {data: [{set: lhcb-2512.18053}], best: {dC9: -0.95}, sm: 74.7, chi2: 57.9, pull: 4.1}
  B⁰ → K*μμ, CMS 2024: {data: [{set: cms-2411.11820}], best: {dC9: -1.11}, sm: 34.9, chi2: 26.7, pull: 2.9}
  B⁺ → K*μμ: {data: [{set: b2s-2026, decays: B+->K*mumu}], best: {dC9: -1.92}, sm: 44.4, chi2: 29.0, pull: 3.9}
  B → Kμμ:
    {data: [{set: b2s-2026, decays: [B+->Kmumu, B0->Kmumu]}], best: {dC9: -1.37}, sm: 69.1, chi2: 47.0, pull: 4.7}
  Bs → φμμ: {data: [{set: b2s-2026, decays: Bs->phimumu}], best: {dC9: -0.88}, sm: 43.2, chi2: 38.2, pull: 2.2}
  Λb → Λμμ: {data: [{set: b2s-2026, decays: Lb->Lmumu}], best: {dC9: 0.21}, sm: 5.4, chi2: 5.3, pull: 0.3}
  without B → Kμμ:
    data: [{set: b2s-2026, exclude: {decays: [B+->Kmumu, B0->Kmumu]}}]
    best: {dC9: -0.79}
    sm: 241.2
    chi2: 227.2
    pull: 3.8
  without high q²: {data: [{set: b2s-2026, q2: [0, 6]}], best: {dC9: -1.09}, sm: 259.6, chi2: 228.6, pull: 5.6}
  with LHCb 2025 in [6, 8]:
    data: [{set: b2s-2026, exclude: {sources: "2512.18053"}}, {set: lhcb-2512.18053, extras: 6-to-8}]
    best: {dC9: -0.88}
    sm: 315.6
    chi2: 286.1
    pull: 5.4
LHCb:
  LHCb 2025 to 8 GeV², angular:
    {data: [{set: lhcb-2512.18053, extras: 6-to-8, exclude: {observables: BR}}], best: {dC9: -0.94}, pull: 3.6}
  LHCb 2025 to 8 GeV², with the rate: {data: [{set: lhcb-2512.18053, extras: 6-to-8}], best: {dC9: -0.93}, pull: 4.1}
