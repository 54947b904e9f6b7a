# A shift of C9 for each q² bin, amplitude and meson, to compare with the common one of current/c9.
extends: current/c9
models: {charm: {model: binned, width: 1}}
