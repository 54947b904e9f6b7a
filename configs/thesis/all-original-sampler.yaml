# The thesis' main fit with the thesis' own sampler (Table 7.4, row IV).
extends: all.yaml
sampler: thesis
prerun: {chains: 50, steps: 60000, round_steps: 1000, r_critical: 2}
cluster: {components: 50, patch_length: 1000}
pmc: {samples_per_component: 5000, final_samples: 2000000}
marginals: {crop: 200}
