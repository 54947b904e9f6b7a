# Row VII of the thesis' Table 4.1, with its sampler.
extends: ../flat-32.yaml
likelihood: ../densities.py:toy_one_mode
sampler: thesis
prerun: {steps: 50000, r_critical: 1.5}
cluster: {patch_length: 150, components: 12, dof: 12}
pmc: {samples_per_component: 1000}
