# A SMEFT coefficient at 1 TeV, with left-handed muons; needs the extra `wilson`.
extends: ../current/sm.yaml
smeft: {scale: 1000}
parameters:
  lq1_2223: {uniform: [-3e-9, 3e-9], label: '$[C_{\ell q}^{(1)}]_{2223}$ [GeV$^{-2}$]'}
