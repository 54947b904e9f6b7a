"""Bayesian global fits of rare B decays. Heavy imports wait inside the functions, so that `bfit --help` is quick."""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfit.errors import InputError, QualityError

if TYPE_CHECKING:
    from bfit.inference.analysis import Analysis
    from bfit.result import Result

__version__ = "0.3.0"
__all__ = ["InputError", "QualityError", "fit", "load", "results"]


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
    from bfit.config.load import load_config
    from bfit.inference.analysis import Analysis

    return Analysis(load_config(config))


def fit(
    config: str | PathLike[str] | Mapping[str, Any], seed: int | None = None, jobs: int | None = None
) -> "Result":
    """Sample a config's posterior, as `bfit run` does, but in memory: no file is written.

    What a report's verdict would name is also raised as a warning.

    Parameters
    ----------
    config
        As for `load`.
    seed
        Replaces the config's seed.
    jobs
        The cores to use, by default all. It does not change the result.

    Raises
    ------
    InputError
        If the config, or a file that it names, is wrong.
    QualityError
        If the sample fails its quality checks.
    """
    from bfit.config.load import load_config
    from bfit.inference.analysis import Analysis
    from bfit.inference.fit import fit_in_memory

    for name, value, least in (("seed", seed, 0), ("jobs", jobs, 1)):
        if value is not None and not (isinstance(value, Integral) and least <= value < 2**63):
            raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    analysis = Analysis(load_config(config, None if seed is None else int(seed)))
    _warn(analysis.config.notices)
    result = fit_in_memory(analysis, jobs)
    _warn(result.warnings)
    return result


def results(run: str | PathLike[str]) -> "Result":
    """Read the sample of a finished run. If it is stale, or its verdict names something, that is raised as a warning.

    Parameters
    ----------
    run
        A run folder, or the config that filled it.

    Raises
    ------
    InputError
        If there is no sample that passed its checks.
    """
    from bfit.pipeline.finished import read_result

    result = read_result(Path(run))
    _warn(result.warnings)
    return result


def _warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=3)
