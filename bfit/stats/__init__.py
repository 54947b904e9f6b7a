"""Priors, measurement densities, and summaries of weighted samples."""
