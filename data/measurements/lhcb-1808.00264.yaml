# LHCb, 5/fb: forward-backward asymmetries of Λb → Λμμ.
#
# Computed from the paper's angular moments and their correlations, as EOS 1.0.21 tabulates them.
experiment: LHCb
source: arXiv:1808.00264
convention: lhcb
measurements:
  - observables: ["AFBl(Lb->Lmumu)[15,20]", "AFBh(Lb->Lmumu)[15,20]", "AFBlh(Lb->Lmumu)[15,20]"]
    values: [-0.392, -0.302, 0.247]
    errors: [0.044, 0.05, 0.042]
    correlation:
      - [1]
      - [0.19, 1]
      - [-0.11, -0.32, 1]
