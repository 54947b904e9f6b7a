# A Z′ with a left-handed b-s coupling and a vector coupling to muons: its mass and the product g of the two.
# Tree-level exchange gives dC9 = −π g / (√2 G_F α V_tb V_ts* M²). With α = 1/133 and V_tb V_ts* = −0.0414
# that is 1224 g / M², for M in TeV. The data fix only g / M².
extends: ../current/sm.yaml
parameters:
  M: {loguniform: [1, 10], label: "$M_{Z'}$ [TeV]"}
  g: {uniform: [-0.03, 0.03], label: '$g_{bs}\,g_{\mu}$'}
  dC9_mu: 1224 * g / M**2
