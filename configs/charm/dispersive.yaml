# A shift of C9, with the charm loop from analyticity and a dispersive bound (sigma_H = 0.01, an assumption).
extends: current/c9
models: {charm: dispersive}
