# LHCb, 9/fb: rates of Bs → φμμ.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. They are integrated over the decay time. `syst` is the
# sum in quadrature of the systematic error and that of the normalisation.
experiment: LHCb
source: arXiv:2105.14007
supersedes: arXiv:1506.08777
per_GeV2: true
on_request:
  6-to-8: {q2: [6, 8.68]}
measurements:
  - observables:
      [
        "BR(Bs->phimumu)[0.1,0.98]", "BR(Bs->phimumu)[1.1,2.5]", "BR(Bs->phimumu)[2.5,4]", "BR(Bs->phimumu)[4,6]",
        "BR(Bs->phimumu)[6,8]", "BR(Bs->phimumu)[15,19]",
      ]
    values: [7.74e-8, 3.15e-8, 2.34e-8, 3.11e-8, 3.15e-8, 4.63e-8]
    stat: [0.53e-8, 0.29e-8, 0.26e-8, 0.24e-8, 0.24e-8, 0.2e-8]
    syst: [0.389e-8, 0.166e-8, 0.121e-8, 0.162e-8, 0.162e-8, 0.246e-8]
    normalisation: {error: 0.048, included: true}
