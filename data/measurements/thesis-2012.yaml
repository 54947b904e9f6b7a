# The 59 measurements of F. Beaujean's 2012 thesis (Tables A.2-A.4 and section 6.3.4.1), as published.
#
# Rates are integrated over their bins. AFB has the theory sign, opposite to the experiments'.
# S3 is half of the 2 S3 that LHCb published. docs/methods/physics.md lists the misprints of the tables that are mended here.
convention: theory
step: true  # thesis eq. 6.4
measurements:
  - observable: BR(B0->K*gamma)
    experiment: CLEO
    source: arXiv:hep-ex/9912057
    value: 4.55e-5
    stat: {minus: 6.8e-6, plus: 7.2e-6}
    syst: 3.4e-6
  - observable: BR(B0->K*gamma)
    experiment: BaBar
    source: arXiv:0906.2177
    value: 4.47e-5
    stat: 1e-6
    syst: 1.6e-6
  - observable: BR(B0->K*gamma)
    experiment: Belle
    source: arXiv:hep-ex/0402042
    value: 4.01e-5
    stat: 2.1e-6
    syst: 1.7e-6
  - observables: [S(B0->K*gamma), C(B0->K*gamma)]
    experiment: BaBar
    source: arXiv:0807.3103
    values: [-0.03, -0.14]
    stat: [0.29, 0.16]
    syst: [0.03, 0.03]
    correlation: 0.05
  - observables: [S(B0->K*gamma), C(B0->K*gamma)]
    experiment: Belle
    source: arXiv:hep-ex/0608017
    values: [-0.32, 0.2]
    stat: [0.36, 0.24]  # the larger side of +0.36 -0.33
    syst: [0.05, 0.05]
    correlation: 0.08
  - observable: BR(B+->Kmumu)[1,6]
    experiment: BaBar
    source: arXiv:1204.3933
    value: 1.36e-7
    stat: {minus: 2.4e-8, plus: 2.7e-8}
    syst: 3e-9
  - observable: BR(B+->Kmumu)[14.21,16]
    experiment: BaBar
    source: arXiv:1204.3933
    value: 4.9e-8
    stat: {minus: 1.4e-8, plus: 1.5e-8}
    syst: 2e-9
  - observable: BR(B+->Kmumu)[16,22.86]
    experiment: BaBar
    source: arXiv:1204.3933
    value: 6.7e-8
    stat: {minus: 2.1e-8, plus: 2.3e-8}
    syst: 5e-9
  - observable: BR(B+->Kmumu)[1,6]
    experiment: Belle
    source: arXiv:0904.0770
    value: 1.36e-7
    stat: {minus: 2.1e-8, plus: 2.3e-8}
    syst: 8e-9
  - observable: BR(B+->Kmumu)[14.18,16]
    experiment: Belle
    source: arXiv:0904.0770
    value: 3.8e-8
    stat: {minus: 1.2e-8, plus: 1.9e-8}
    syst: 2e-9
  - observable: BR(B+->Kmumu)[16,22.86]
    experiment: Belle
    source: arXiv:0904.0770
    value: 9.8e-8
    stat: {minus: 1.8e-8, plus: 2e-8}
    syst: 6e-9
  - observable: BR(B+->Kmumu)[1,6]
    experiment: CDF
    source: arXiv:1107.3753
    value: 1.41e-7
    stat: 2e-8
    syst: 9e-9
  - observable: BR(B+->Kmumu)[14.18,16]
    experiment: CDF
    source: arXiv:1107.3753
    value: 5.3e-8
    stat: 1e-8
    syst: 3e-9
  - observable: BR(B+->Kmumu)[16,22.86]
    experiment: CDF
    source: arXiv:1107.3753
    value: 4.8e-8
    stat: 1.1e-8
    syst: 3e-9
  - observable: BR(B0->K*mumu)[1,6]
    experiment: BaBar
    source: arXiv:1204.3933
    value: 2.05e-7
    stat: {minus: 4.8e-8, plus: 5.3e-8}
    syst: 7e-9
  - observable: BR(B0->K*mumu)[14.21,16]
    experiment: BaBar
    source: arXiv:1204.3933
    value: 1.46e-7
    stat: {minus: 3.6e-8, plus: 4.1e-8}
    syst: 6e-9
  - observable: BR(B0->K*mumu)[16,19.21]
    experiment: BaBar
    source: arXiv:1204.3933
    value: 1.02e-7
    stat: {minus: 4.2e-8, plus: 4.7e-8}
    syst: 6e-9
  - observable: BR(B0->K*mumu)[1,6]
    experiment: Belle
    source: arXiv:0904.0770
    value: 1.49e-7
    stat: {minus: 4e-8, plus: 4.5e-8}
    syst: 1.2e-8
  - observable: BR(B0->K*mumu)[14.18,16]
    experiment: Belle
    source: arXiv:0904.0770
    value: 1.05e-7
    stat: {minus: 2.6e-8, plus: 2.9e-8}
    syst: 8e-9
  - observable: BR(B0->K*mumu)[16,19.21]
    experiment: Belle
    source: arXiv:0904.0770
    value: 2.04e-7
    stat: {minus: 2.4e-8, plus: 2.7e-8}
    syst: 1.6e-8
  - observable: BR(B0->K*mumu)[1,6]
    experiment: CDF
    source: arXiv:1107.3753
    value: 1.42e-7
    stat: 4.1e-8
    syst: 8e-9
  - observable: BR(B0->K*mumu)[14.18,16]
    experiment: CDF
    source: arXiv:1107.3753
    value: 1.34e-7
    stat: 2.6e-8
    syst: 8e-9
  - observable: BR(B0->K*mumu)[16,19.21]
    experiment: CDF
    source: arXiv:1107.3753
    value: 9.7e-8
    stat: 2.6e-8
    syst: 6e-9
  - observable: BR(B0->K*mumu)[1,6]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 2.1e-7
    stat: 2e-8
    syst: 2e-8
  - observable: BR(B0->K*mumu)[14.18,16]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 1.0738e-7
    stat: 1.274e-8
    syst: 7.28e-9
  - observable: BR(B0->K*mumu)[16,19]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 1.32e-7
    stat: 1.5e-8
    syst: 9e-9
  - observable: AFB(B0->K*mumu)[1,6]
    experiment: BaBar
    source: arXiv:1205.2201
    value: -0.02
    stat: {minus: 0.16, plus: 0.18}
    syst: 0.07
  - observable: AFB(B0->K*mumu)[14.18,16]
    experiment: BaBar
    source: arXiv:1205.2201
    value: -0.31
    stat: {minus: 0.11, plus: 0.19}
    syst: 0.13
  - observable: AFB(B0->K*mumu)[16,19.21]
    experiment: BaBar
    source: arXiv:1205.2201
    value: -0.34
    stat: {minus: 0.17, plus: 0.26}
    syst: 0.08
  - observable: AFB(B0->K*mumu)[1,6]
    experiment: Belle
    source: arXiv:0904.0770
    value: -0.26
    stat: {minus: 0.27, plus: 0.3}
    syst: 0.07
  - observable: AFB(B0->K*mumu)[14.18,16]
    experiment: Belle
    source: arXiv:0904.0770
    value: -0.7
    stat: {minus: 0.16, plus: 0.22}
    syst: 0.1
  - observable: AFB(B0->K*mumu)[16,19.21]
    experiment: Belle
    source: arXiv:0904.0770
    value: -0.66
    stat: {minus: 0.11, plus: 0.16}
    syst: 0.04
  - observable: AFB(B0->K*mumu)[1,6]
    experiment: CDF
    source: arXiv:1108.0695
    value: -0.36
    stat: {minus: 0.46, plus: 0.28}
    syst: 0.11
  - observable: AFB(B0->K*mumu)[14.18,16]
    experiment: CDF
    source: arXiv:1108.0695
    value: -0.4
    stat: {minus: 0.18, plus: 0.21}
    syst: 0.07
  - observable: AFB(B0->K*mumu)[16,19.21]
    experiment: CDF
    source: arXiv:1108.0695
    value: -0.66
    stat: {minus: 0.18, plus: 0.26}
    syst: 0.19
  - observable: AFB(B0->K*mumu)[1,6]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 0.18
    stat: 0.06
    syst: {minus: 0.01, plus: 0.02}
  - observable: AFB(B0->K*mumu)[14.18,16]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: -0.49
    stat: {minus: 0.04, plus: 0.06}
    syst: {minus: 0.02, plus: 0.05}
  - observable: AFB(B0->K*mumu)[16,19]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: -0.3
    stat: 0.07
    syst: {minus: 0.04, plus: 0.01}
  - observable: FL(B0->K*mumu)[1,6]
    experiment: BaBar
    source: arXiv:1205.2201
    value: 0.47
    stat: 0.13
    syst: 0.04
  - observable: FL(B0->K*mumu)[14.18,16]
    experiment: BaBar
    source: arXiv:1205.2201
    value: 0.42
    stat: {minus: 0.16, plus: 0.12}
    syst: 0.11
  - observable: FL(B0->K*mumu)[16,19.21]
    experiment: BaBar
    source: arXiv:1205.2201
    value: 0.47
    stat: {minus: 0.2, plus: 0.18}
    syst: 0.13
  - observable: FL(B0->K*mumu)[1,6]
    experiment: Belle
    source: arXiv:0904.0770
    value: 0.67
    stat: 0.23
    syst: 0.05
  - observable: FL(B0->K*mumu)[14.18,16]
    experiment: Belle
    source: arXiv:0904.0770
    value: -0.15
    stat: {minus: 0.23, plus: 0.27}
    syst: 0.07
  - observable: FL(B0->K*mumu)[16,19.21]
    experiment: Belle
    source: arXiv:0904.0770
    value: 0.12
    stat: {minus: 0.13, plus: 0.15}
    syst: 0.02
  - observable: FL(B0->K*mumu)[1,6]
    experiment: CDF
    source: arXiv:1108.0695
    value: 0.6
    stat: {minus: 0.23, plus: 0.21}
    syst: 0.09
  - observable: FL(B0->K*mumu)[14.18,16]
    experiment: CDF
    source: arXiv:1108.0695
    value: 0.32
    stat: 0.14
    syst: 0.03
  - observable: FL(B0->K*mumu)[16,19.21]
    experiment: CDF
    source: arXiv:1108.0695
    value: 0.16
    stat: {minus: 0.18, plus: 0.22}
    syst: 0.06
  - observable: FL(B0->K*mumu)[1,6]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 0.66
    stat: 0.06
    syst: {minus: 0.03, plus: 0.04}
  - observable: FL(B0->K*mumu)[14.18,16]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 0.35
    stat: {minus: 0.06, plus: 0.07}
    syst: {minus: 0.02, plus: 0.07}
  - observable: FL(B0->K*mumu)[16,19]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 0.37
    stat: {minus: 0.07, plus: 0.06}
    syst: {minus: 0.04, plus: 0.03}
  - observable: AT2(B0->K*mumu)[1,6]
    experiment: CDF
    source: arXiv:1108.0695
    value: 1.6
    stat: {minus: 1.9, plus: 1.8}
    syst: 2.2
  - observable: AT2(B0->K*mumu)[14.18,16]
    experiment: CDF
    source: arXiv:1108.0695
    value: 0.4
    stat: 0.8
    syst: 0.2
  - observable: AT2(B0->K*mumu)[16,19.21]
    experiment: CDF
    source: arXiv:1108.0695
    value: -0.9
    stat: 0.8
    syst: 0.4
  - observable: S3(B0->K*mumu)[1,6]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 0.05
    stat: {minus: 0.08, plus: 0.075}
    syst: {minus: 0.005, plus: 0.01}
  - observable: S3(B0->K*mumu)[14.18,16]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: 0.02
    stat: {minus: 0.095, plus: 0.075}
    syst: {minus: 0.01, plus: 0.02}
  - observable: S3(B0->K*mumu)[16,19]
    experiment: LHCb
    source: LHCb-CONF-2012-008
    value: -0.235
    stat: {minus: 0.05, plus: 0.105}
    syst: {minus: 0.025, plus: 0.015}
  - observable: BR(Bs->mumu)
    experiment: LHCb
    source: arXiv:1203.4493
    # Through the 10, 50 and 90 % quantiles of LHCb's posterior: 5.58368e-10, 2.031156e-9 and 4.452895e-9.
    amoroso: {scale: 2.9708273062e-9, a: 0.82392613044, b: 1.6993290032}
