# Row III of the thesis' Table 4.1, with its sampler.
extends: ../toy-2.yaml
sampler: thesis
prerun: {steps: 5000, r_critical: 1.1}
cluster: {patch_length: 100, components: 3, dof: 12}
pmc: {samples_per_component: 500}
