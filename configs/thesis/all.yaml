# The thesis' main fit (IV): C7, C9 and C10 from all 59 measurements.
theory: thesis-2012
convention: theory
parameters:  # thesis eq. 7.3
  C7: {uniform: [-1, 1]}
  C9: {uniform: [-10, 10]}
  C10: {uniform: [-10, 10]}
measurements:
  - set: thesis-2012
gof: {thesis: true}
predict:  # thesis Tables 7.5 and 7.6
  - AT3(B0->K*mumu)[1,6]
  - AT4(B0->K*mumu)[1,6]
  - AT5(B0->K*mumu)[1,6]
  - ATre(B0->K*mumu)[1,6]
  - HT1(B0->K*mumu)[1,6]
  - HT2(B0->K*mumu)[1,6]
  - HT1(B0->K*mumu)[14.18,16]
  - HT2(B0->K*mumu)[14.18,16]
  - HT3(B0->K*mumu)[14.18,16]
  - HT1(B0->K*mumu)[16,19.21]
  - HT2(B0->K*mumu)[16,19.21]
  - HT3(B0->K*mumu)[16,19.21]
  - HT1(B0->K*mumu)[14.18,19.21]
  - HT2(B0->K*mumu)[14.18,19.21]
  - HT3(B0->K*mumu)[14.18,19.21]
