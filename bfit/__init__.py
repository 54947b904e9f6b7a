"""Bayesian global fits of rare B decays. Heavy imports wait inside the functions, so that `bfit --help` is quick."""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfit.errors import InputError, QualityError, error_at

if TYPE_CHECKING:
    from bfit.inference.analysis import Analysis
    from bfit.result import Result
    from bfit.scan_result import ScanResult

__version__ = "0.3.0"
__all__ = ["InputError", "QualityError", "fit", "load", "results", "scan"]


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
    from bfit.config.load import config_of, document_of
    from bfit.config.scan import has_scan
    from bfit.inference.analysis import Analysis
    from bfit.inference.fit import Fit, WarningsOnly
    from bfit.pipeline.plan import check_stages
    from bfit.result import fitted
    from bfit.runtime.workers import Workers

    seed, jobs = _whole("seed", seed, 0), _whole("jobs", jobs, 1)
    document, source = document_of(config)
    if has_scan(document):
        cause = "this config has a scan, so call bfit.scan; to fit the rest of it, add `scan: null`"
        raise error_at(source, cause)
    check_stages(analysis := Analysis(loaded := config_of(document, source, seed)))
    _warn(loaded.notices)
    with Workers(jobs, built_in=not loaded.functions) as workers:
        result = fitted(Fit(analysis, workers, WarningsOnly()))
    _warn(result.warnings)
    return result


def scan(
    config: str | PathLike[str] | Mapping[str, Any], seed: int | None = None, jobs: int | None = None
) -> "ScanResult":
    """Fit each scenario, subset and variation of a config's scan, as `bfit scan` does, but in memory.

    The arguments are those of `fit`. A row that fails its quality checks has no numbers. That, and what else
    the scan's verdict would name, is raised as a warning.

    Raises
    ------
    InputError
        If the config, or a file that it names, is wrong.
    """
    from bfit.config.load import document_of
    from bfit.inference.fit import WarningsOnly
    from bfit.pipeline.scan import Scan
    from bfit.scan_result import scanned

    work = Scan(*document_of(config), WarningsOnly(), _whole("seed", seed, 0), _whole("jobs", jobs, 1))
    result = scanned(work)
    _warn(result.warnings)
    return result


def results(run: str | PathLike[str]) -> "Result | ScanResult":
    """Read a finished run or scan. What its verdict names, and that a run is stale, is raised as a warning.

    Parameters
    ----------
    run
        A run folder, or the config that filled it.

    Raises
    ------
    InputError
        If there is no sample that passed its checks.
    """
    from bfit.pipeline.finished import folder_named
    from bfit.result import read_result
    from bfit.scan_result import read_scan

    folder = folder_named(Path(run))
    scans = [] if (folder / "pmc.h5").exists() else [*folder.glob("scan.h5"), *folder.glob("scan.failed.h5")]
    result = read_scan(scans[0]) if scans else read_result(Path(run))
    _warn(result.warnings)
    return result


def _whole(name: str, value: int | None, least: int) -> int | None:
    if value is not None and not (isinstance(value, Integral) and least <= value < 2**63):
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return None if value is None else int(value)


def _warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=3)
