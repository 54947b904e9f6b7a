# The Standard Model (fit VI): the nuisance parameters alone, from all 59 measurements.
extends: all.yaml
parameters: null
