# A look-alike prior on C10 from BR(Bs->mumu), updated with the thesis' other measurements.
extends: thesis/all-corrected
reference:
  measured: {set: thesis-2012, observables: BR(Bs->mumu)}
  lookalike: {parameters: [C10], observable: BR(Bs->mumu)}
measurements:
  - set: thesis-2012
    exclude: {observables: BR(Bs->mumu)}
predict:
  - BR(Bs->mumu)
