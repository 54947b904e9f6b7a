# Fit IV with the two errors that the thesis mistyped: its Tables 7.1 to 7.3.
extends: all.yaml
measurements:
  - set: thesis-2012
    exclude:
      - {experiments: CDF, observables: "BR(B+->Kmumu)[14.18,16]"}
      - {experiments: Belle, observables: "BR(B+->Kmumu)[16,22.86]"}
  - observable: BR(B+->Kmumu)[14.18,16]
    experiment: CDF
    source: arXiv:1107.3753
    value: 0.53e-7
    stat: {minus: 0.19e-7, plus: 0.10e-7}  # published: minus 0.10e-7
    syst: 0.03e-7
    step: true
  - observable: BR(B+->Kmumu)[16,22.86]
    experiment: Belle
    source: arXiv:0904.0770
    value: 0.98e-7
    stat: {minus: 0.19e-7, plus: 0.20e-7}  # published: minus 0.18e-7
    syst: 0.06e-7
    step: true
boxes:  # the two suppressed modes, named by the signs of C7, C9 and C10
  (-,-,+): {C7: [-1, 0], C9: [-10, 0], C10: [0, 10]}
  (+,+,-): {C7: [0, 1], C9: [0, 10], C10: [-10, 0]}
predict: null
