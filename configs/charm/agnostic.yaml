# A shift of C9, with wide priors for any hadronic effect at low q².
extends: current/c9
models: {charm: agnostic}
