"""Predictions of b → s decays, from formulas that fill tables and compiled kernels that read them."""
