# Row X of the thesis' Table 4.1, with its sampler.
extends: ../flat-32.yaml
sampler: thesis
prerun: {steps: 50000, r_critical: 1.5}
cluster: {patch_length: 200, components: 32}
pmc: {samples_per_component: 1000}
