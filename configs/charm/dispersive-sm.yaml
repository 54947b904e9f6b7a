# The Standard Model with the dispersive charm loop, to compare with charm/dispersive.
extends: current/sm
models: {charm: dispersive}
