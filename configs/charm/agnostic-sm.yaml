# The Standard Model with those wide priors, to compare with charm/agnostic.
extends: current/sm
models: {charm: agnostic}
