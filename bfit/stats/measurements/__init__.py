"""What a measurement says about predictions, as a density, and the product of many."""

from bfit.stats.measurements.amoroso import Amoroso
from bfit.stats.measurements.gaussians import Density, MultivariateGaussian, SplitGaussian
from bfit.stats.measurements.likelihood import Likelihood
from bfit.stats.measurements.tabulated import Tabulated

__all__ = ["Amoroso", "Density", "Likelihood", "MultivariateGaussian", "SplitGaussian", "Tabulated"]
