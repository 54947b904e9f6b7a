# An illustration: the look-alike prior in the mSUGRA plane after 100/pb, with a made-up yield.
extends: msugra-1.yaml
title: mSUGRA illustration (made-up yields), 100/pb
reference:
  counting: {observed: 142, sideband: 200, scale: 5}
  factors: {luminosity: 100}
