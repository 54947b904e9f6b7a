# Today's data in the Standard Model: the nuisance parameters alone.
theory: current
measurements:
  - set: current
predict:
  - P5p(B0->K*mumu)[1.1,2.5]
  - P5p(B0->K*mumu)[2.5,4]
  - P5p(B0->K*mumu)[4,6]
  - P5p(B0->K*mumu)[15,17]
  - P5p(B0->K*mumu)[17,19]
  - BR(B+->Kmumu)[1.1,6]
