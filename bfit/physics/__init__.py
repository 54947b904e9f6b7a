"""Predictions for b → s decays: formulas that fill tables, and compiled kernels that read them."""
