"""Measurements from HEPData, after its specification (hepdata-submission.readthedocs.io)."""

from bfit.config.hepdata.entry import HepdataEntry
from bfit.config.hepdata.reader import read_hepdata

__all__ = ["HepdataEntry", "read_hepdata"]
