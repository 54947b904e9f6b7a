# The thesis' main fit, with the errors of the 2012 program mended.
extends: all.yaml
theory: thesis-corrected
