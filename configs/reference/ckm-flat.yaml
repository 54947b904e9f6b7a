# The CKM apex from the same inputs under a flat prior, to compare with reference/ckm.
extends: ckm.yaml
reference: null
likelihood: ckm.py:gamma_and_vub
