# Row VIII of the thesis' Table 4.1, with its sampler.
extends: ../toy-42.yaml
likelihood: ../densities.py:toy_one_mode
sampler: thesis
prerun: {steps: 100000, r_critical: 1.5}
cluster: {patch_length: 300, components: 62, dof: 12}
pmc: {samples_per_component: 2500}
