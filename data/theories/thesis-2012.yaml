# As thesis-corrected, with the errors of the program behind the thesis: only for reproducing it.
#
# docs/methods/physics.md describes each error and its size.
extends: thesis-corrected.yaml
notice: theory thesis-2012 keeps the errors of the 2012 program, to reproduce the thesis; for new work use thesis-corrected

variant:
  i1_imaginary_part_2012: true
  photon_quark_loop_factor: 4
  t_perp_factorisable_factor: 2
  t_par_factorisable_2001: true
  photon_rate_msbar_mass: true
  photon_right_power_correction: 1
  photon_up_loop_constant: 0
  kaon_spectator_mass_ratio: true
  s3_factor: 0.75

# These were evolved from alpha_s(m_W), not from alpha_s at the two matching scales.
coefficients:
  C7: {value: -0.32741917, meaning: "C7 (not C7eff) at 4.2 GeV", source: 2012 program}
  C9: {value: 4.27584794, meaning: "C9 at 4.2 GeV", source: 2012 program}
  C10: {value: -4.15077942, meaning: "C10", source: 2012 program}
inputs:
  C1: {value: -0.28846676, signed: true, meaning: "C1 at 4.2 GeV", source: 2012 program}
  C2: {value: 1.01017822, signed: true, meaning: "C2 at 4.2 GeV", source: 2012 program}
  C3: {value: -0.00604629, signed: true, meaning: "C3 at 4.2 GeV", source: 2012 program}
  C4: {value: -0.08607506, signed: true, meaning: "C4 at 4.2 GeV", source: 2012 program}
  C5: {value: 0.00042146, signed: true, meaning: "C5 at 4.2 GeV", source: 2012 program}
  C6: {value: 0.00114089, signed: true, meaning: "C6 at 4.2 GeV", source: 2012 program}
  C8: {value: -0.17707354, signed: true, meaning: "C8 at 4.2 GeV", source: 2012 program}
