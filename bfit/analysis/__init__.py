"""A config's priors, likelihood and predictions, joined into one target."""

from bfit.analysis.core import Analysis

__all__ = ["Analysis"]
