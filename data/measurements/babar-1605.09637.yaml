# BaBar: the search for B+ → Kττ.
#
# The paper's rate, as flavio 2.7.1 tabulates it, is (1.31 +0.66 −0.61 +0.35 −0.25)e-3 for all q². The theory starts
# above the ψ(2S), so these numbers are 0.79 times those: the share of this bin in flavio's SM spectrum.
experiment: BaBar
source: arXiv:1605.09637
measurements:
  - {observable: "BR(B+->Ktautau)[15,22.9]", value: 1.03e-3, stat: {minus: 0.48e-3, plus: 0.52e-3}, syst: {minus: 0.2e-3, plus: 0.28e-3}}
