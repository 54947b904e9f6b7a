"""The sampler under a budget of evaluations, for likelihoods that cost more than any arithmetic around them."""
