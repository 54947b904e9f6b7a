"""The observables of the optional package flavio (arXiv:1810.08132), tabulated so that a fit never calls it."""
