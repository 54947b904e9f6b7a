# Fit VI with the two errors that the thesis mistyped: the SM row of its Table 7.1.
extends: all-as-fitted.yaml
parameters: null
boxes: null
predict:  # thesis Fig. 7.8
  samples: 200000
  observables:
    - AT3(B0->K*mumu)[1,2]
    - AT3(B0->K*mumu)[2,3]
    - AT3(B0->K*mumu)[3,4]
    - AT3(B0->K*mumu)[4,5]
    - AT3(B0->K*mumu)[5,6]
    - AT4(B0->K*mumu)[1,2]
    - AT4(B0->K*mumu)[2,3]
    - AT4(B0->K*mumu)[3,4]
    - AT4(B0->K*mumu)[4,5]
    - AT4(B0->K*mumu)[5,6]
    - AT5(B0->K*mumu)[1,2]
    - AT5(B0->K*mumu)[2,3]
    - AT5(B0->K*mumu)[3,4]
    - AT5(B0->K*mumu)[4,5]
    - AT5(B0->K*mumu)[5,6]
    - ATre(B0->K*mumu)[1,2]
    - ATre(B0->K*mumu)[2,3]
    - ATre(B0->K*mumu)[3,4]
    - ATre(B0->K*mumu)[4,5]
    - ATre(B0->K*mumu)[5,6]
    - HT1(B0->K*mumu)[1,2]
    - HT1(B0->K*mumu)[2,3]
    - HT1(B0->K*mumu)[3,4]
    - HT1(B0->K*mumu)[4,5]
    - HT1(B0->K*mumu)[5,6]
    - HT2(B0->K*mumu)[1,2]
    - HT2(B0->K*mumu)[2,3]
    - HT2(B0->K*mumu)[3,4]
    - HT2(B0->K*mumu)[4,5]
    - HT2(B0->K*mumu)[5,6]
