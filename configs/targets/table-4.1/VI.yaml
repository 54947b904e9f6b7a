# Row VI of the thesis' Table 4.1, with its sampler.
extends: ../toy-22.yaml
likelihood: ../densities.py:toy_suppressed
sampler: thesis
prerun: {steps: 50000, r_critical: 1.5}
cluster: {patch_length: 150, components: 32, dof: 12}
pmc: {samples_per_component: 500}
