"""Bayesian global fits of rare B decays."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from bfit.errors import InputError

if TYPE_CHECKING:
    from bfit.analysis import Analysis

__version__ = "0.2.0"
__all__ = ["InputError", "load"]


def load(config: str | PathLike[str] | Mapping[str, Any]) -> "Analysis":
    """Read a config, and return its priors, likelihood and predictions.

    Parameters
    ----------
    config
        The path of a YAML file, the name of a shipped config such as ``"thesis/all"``, or a dict.

    Raises
    ------
    InputError
        If the config, or a file that it names, is wrong.
    """
    # Imported here so that `bfit --help` does not wait for NumPy.
    from bfit.analysis import Analysis
    from bfit.config.load import load_config

    return Analysis(load_config(config))
