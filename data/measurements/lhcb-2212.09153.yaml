# LHCb, 9/fb: RK and RK*.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them.
experiment: LHCb
source: arXiv:2212.09153
measurements:
  - observables: ["RK(B+->Kll)[1.1,6]", "RK(B+->Kll)[0.1,1.1]", "RK*(B0->K*ll)[1.1,6]", "RK*(B0->K*ll)[0.1,1.1]"]
    values: [0.949, 0.994, 1.027, 0.927]
    stat:
      [
        {minus: 0.041, plus: 0.042}, {minus: 0.082, plus: 0.09}, {minus: 0.068, plus: 0.072},
        {minus: 0.087, plus: 0.093},
      ]
    syst: [0.022, {minus: 0.027, plus: 0.029}, {minus: 0.026, plus: 0.027}, {minus: 0.035, plus: 0.036}]
    correlation:
      - [1]
      - [0.015, 1]
      - [-0.017, 0.004, 1]
      - [0.005, -0.033, 0.016, 1]
