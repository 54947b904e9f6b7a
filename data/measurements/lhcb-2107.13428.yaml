# LHCb, 8.4/fb: angular observables of Bs → φμμ.
#
# The numbers are the paper's, as flavio 2.7.1 tabulates them. They are untagged, and integrated over the decay time.
experiment: LHCb
source: arXiv:2107.13428
supersedes: arXiv:1506.08777
convention: lhcb
on_request:
  6-to-8: {q2: [6, 8.68]}
measurements:
  - observables:
      [
        "FL(Bs->phimumu)[0.1,0.98]", "S3(Bs->phimumu)[0.1,0.98]", "S4(Bs->phimumu)[0.1,0.98]",
        "S7(Bs->phimumu)[0.1,0.98]",
      ]
    values: [0.254, -0.004, 0.213, -0.178]
    stat: [0.045, 0.068, 0.082, 0.072]
    syst: [0.017, 0.014, 0.005, 0.001]
    correlation:
      - [1]
      - [-0.03, 1]
      - [0.06, 0.11, 1]
      - [-0.2, 0.07, 0.08, 1]
  - observables:
      [
        "FL(Bs->phimumu)[1.1,4]", "S3(Bs->phimumu)[1.1,4]", "S4(Bs->phimumu)[1.1,4]", "S7(Bs->phimumu)[1.1,4]",
      ]
    values: [0.723, -0.03, -0.11, -0.101]
    stat: [0.053, 0.057, 0.079, 0.075]
    syst: [0.015, 0.004, 0.002, 0.001]
    correlation:
      - [1]
      - [-0.12, 1]
      - [0.03, -0.07, 1]
      - [-0.12, 0.04, 0.01, 1]
  - observables: ["FL(Bs->phimumu)[4,6]", "S3(Bs->phimumu)[4,6]", "S4(Bs->phimumu)[4,6]", "S7(Bs->phimumu)[4,6]"]
    values: [0.701, -0.162, -0.222, 0.175]
    stat: [0.05, 0.067, 0.092, 0.089]
    syst: [0.016, 0.012, 0.01, 0.003]
    correlation:
      - [1]
      - [0.15, 1]
      - [0.06, -0.04, 1]
      - [-0.01, -0.06, 0.05, 1]
  - observables: ["FL(Bs->phimumu)[6,8]", "S3(Bs->phimumu)[6,8]", "S4(Bs->phimumu)[6,8]", "S7(Bs->phimumu)[6,8]"]
    values: [0.624, 0.013, -0.176, 0.033]
    stat: [0.051, 0.08, 0.078, 0.081]
    syst: [0.012, 0.009, 0.006, 0.002]
    correlation:
      - [1]
      - [0.03, 1]
      - [0.07, -0.08, 1]
      - [0.01, -0.01, -0.05, 1]
  - observables:
      [
        "FL(Bs->phimumu)[15,18.9]", "S3(Bs->phimumu)[15,18.9]", "S4(Bs->phimumu)[15,18.9]", "S7(Bs->phimumu)[15,18.9]",
      ]
    values: [0.359, -0.247, -0.208, 0.003]
    stat: [0.031, 0.042, 0.047, 0.046]
    syst: [0.019, 0.014, 0.006, 0.002]
    correlation:
      - [1]
      - [0.2, 1]
      - [-0.04, -0.06, 1]
      - [0, -0.08, -0.04, 1]
