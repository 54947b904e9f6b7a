# The thesis' fit III: B->K*gamma and B->K*mumu at high q2.
extends: all.yaml
measurements:
  - set: thesis-2012
    decays: [B0->K*gamma, B0->K*mumu]
    q2: [14.18, 19.21]
predict: null
