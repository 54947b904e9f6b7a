# The thesis' fit I: B->K*gamma and B->Kmumu.
extends: all.yaml
measurements:
  - set: thesis-2012
    decays: [B0->K*gamma, B+->Kmumu]
predict: null
