# Today's data: shifts of C7, C9, C10 and of their chirality-flipped partners.
extends: c9-c10.yaml
parameters:
  dC7: {uniform: [-0.2, 0.2]}
  dC9p: {uniform: [-3, 3]}
  dC10p: {uniform: [-3, 3]}
  dC7p: {uniform: [-0.2, 0.2]}
