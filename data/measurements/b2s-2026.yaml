# 212 measurements of b → s transitions, up to 2026.
#
# No event is used twice. Bins lie below 6 GeV², or are one wide bin above 14 GeV².
measurements:
  # B → K*μμ and B → Kμμ
  - set: lhcb-2512.18053
  - set: cms-2411.11820
  - set: atlas-1805.04000
  - set: cms-1507.08126
  - set: lhcb-2012.13241
  - set: lhcb-1403.8044
  - set: cms-2401.07090
  - set: lhcb-1403.8045
  # Bs → φμμ and Λb → Λμμ
  - set: lhcb-2105.14007
  - set: lhcb-2107.13428
  - set: lhcb-1503.07138
  - set: lhcb-1808.00264
  # Electrons, and inclusive rates
  - set: lhcb-2212.09153
  - set: lhcb-2110.09501
  - set: lhcb-2505.03483
  - set: lhcb-2010.06011
  - set: babar-1312.5364
  # Two muons
  - set: average-2212.10497
  - set: lhcb-2108.09284
  - set: cms-2212.10311
  # Photons
  - set: average-1702.04571
  - set: hfag-1412.7515
  - set: belle2-2411.10127
  - set: belle-1411.7771
  - set: lhcb-1209.0313
  - set: lhcb-1905.06284
