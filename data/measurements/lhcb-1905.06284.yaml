# LHCb, 3/fb: the decay-time distribution of Bs → φγ.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. It files C under the name ACP.
experiment: LHCb
source: arXiv:1905.06284
on_request:
  cp: {observables: C}
measurements:
  - observables: [S(Bs->phigamma), C(Bs->phigamma), ADG(Bs->phigamma)]
    values: [0.43, 0.11, -0.67]
    stat: [0.3, 0.29, {minus: 0.41, plus: 0.37}]
    syst: [0.11, 0.11, 0.17]
    correlation:
      - [1]
      - [0.04, 1]
      - [0.04, 0.04, 1]
