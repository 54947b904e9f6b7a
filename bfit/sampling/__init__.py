"""The sampler: optimisers and Markov chains find the modes, and adaptive importance sampling weighs them.

`steps.fit` is the way in. Throughout, P is likelihood times prior as a density in the sampler's coordinates u
(see `target`), d is the number of parameters, and points are rows (n, d) unless a docstring says otherwise.
"""
