# An illustration: the look-alike prior in the mSUGRA plane after 1/pb, with a made-up yield.
title: mSUGRA illustration (made-up yields), 1/pb
parameters:
  m0: {uniform: [0, 2000]}
  m12: {uniform: [100, 800]}
reference:
  # What m0 = 60, m12 = 250 would give: 1.02 signal and 0.4 background events per 1/pb.
  counting: {observed: 1, sideband: 2, scale: 5}
  factors: {luminosity: 1}
  lookalike: {parameters: [m0, m12], observable: msugra.py:yield_per_inverse_pb}
