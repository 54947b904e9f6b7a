# LHCb, 3/fb: FH and AFB of B+ → Kμμ, which constrain scalar operators.
#
# The paper gives intervals. These Gaussians are flavio 2.7.1's rendering of them, and rough for FH, which lies at its
# boundary of zero.
experiment: LHCb
source: arXiv:1403.8045
convention: lhcb
on_request:
  6-to-8: {q2: [6, 8.68]}
measurements:
  - {observable: "FH(B+->Kmumu)[1.1,6]", value: 0.03, stat: 0.03, syst: 0.02}
  - {observable: "FH(B+->Kmumu)[6,7]", value: 0.04, stat: 0.04, syst: 0.02}
  - {observable: "FH(B+->Kmumu)[7,8]", value: 0.015, stat: 0.015, syst: 0.03}
  - {observable: "FH(B+->Kmumu)[15,22]", value: 0.035, stat: 0.035, syst: 0.02}
  - {observable: "AFB(B+->Kmumu)[1.1,6]", value: 0.005, stat: 0.015, syst: 0.01}
  - {observable: "AFB(B+->Kmumu)[6,7]", value: 0.015, stat: 0.025, syst: 0.01}
  - {observable: "AFB(B+->Kmumu)[7,8]", value: 0, stat: 0.02, syst: 0.01}
  - {observable: "AFB(B+->Kmumu)[15,22]", value: -0.015, stat: 0.015, syst: 0.01}
