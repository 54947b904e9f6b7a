# An illustration: the look-alike prior in the mSUGRA plane after 500/pb, with a made-up yield.
extends: msugra-1.yaml
title: mSUGRA illustration (made-up yields), 500/pb
reference:
  counting: {observed: 709, sideband: 1000, scale: 5}
  factors: {luminosity: 500}
