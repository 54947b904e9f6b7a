# Row II of the thesis' Table 4.1, with its sampler.
extends: ../toy-2.yaml
likelihood: ../densities.py:toy_suppressed
sampler: thesis
prerun: {steps: 40000, r_critical: 1.1}
cluster: {patch_length: 100, components: 3, dof: 12}
pmc: {samples_per_component: 500}
