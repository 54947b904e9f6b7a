# The thesis' fit II: B->K*gamma and B->K*mumu at low q2.
extends: all.yaml
measurements:
  - set: thesis-2012
    decays: [B0->K*gamma, B0->K*mumu]
    q2: [1, 6]
predict: null
