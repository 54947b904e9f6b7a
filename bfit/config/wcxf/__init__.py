"""Wilson coefficients from and to the exchange format WCxf (arXiv:1712.05298)."""

from bfit.config.wcxf.files import as_wcxf, read_point

__all__ = ["as_wcxf", "read_point"]
