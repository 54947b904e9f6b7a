"""The sample of a run, for other programs. A stale artifact is welcome here."""

import csv
import re
from pathlib import Path

import h5py
import numpy as np
import yaml

from bfit import __version__
from bfit.arrays import Array, slices
from bfit.artifacts.files import creating, open_artifact, read_header, replacing, write_bytes
from bfit.artifacts.records import restore_names
from bfit.errors import InputError
from bfit.report.labels import parameter_math
from bfit.report.tables import csv_text, latex_text
from bfit.stages.compare import Run

CHUNK = 20_000
COLUMNS = ("log_weights", "log_likelihood", "log_prior")


def _write_rows(file: h5py.File, path: Path, header: list[str] | None) -> None:
    """The draws that have weight: as CSV under a header, or else in GetDist's columns."""
    top = max(file["log_weights"][rows].max() for rows in slices(len(file["samples"]), 50 * CHUNK))
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        if header:
            csv.writer(stream, lineterminator="\n").writerow(header)
        for rows in slices(len(file["samples"]), CHUNK):
            log_weights, log_likelihood, log_prior = (file[name][rows] for name in COLUMNS)
            weights, samples = np.exp(log_weights - top), file["samples"][rows]
            if header:
                table = np.column_stack([samples, weights, log_likelihood, log_prior, file["mode"][rows] + 1])
            else:
                table = np.column_stack([weights, -(log_likelihood + log_prior), samples])
            np.savetxt(stream, table[weights > 0], "%.12g", "," if header else " ")


def to_csv(artifact: Path, stem: Path) -> list[Path]:
    path = Path(f"{stem}.csv")
    with open_artifact(artifact) as file:
        _write_rows(
            file, path, [*map(csv_text, restore_names(file)), "weight", "log_likelihood", "log_prior", "mode"]
        )
    return [path]


def to_getdist(artifact: Path, stem: Path) -> list[Path]:
    entries = yaml.safe_load(read_header(artifact).config)["parameters"]
    with open_artifact(artifact) as file:
        names = restore_names(file)
        # GetDist splits its files at spaces, and reads * as the mark of a derived parameter.
        tags = [re.sub(r"[\s*?#]", "_", name) for name in names]
        if len(set(tags)) < len(tags):
            raise InputError(
                "GetDist cannot tell these parameters apart: it allows no space, *, ? or # in a name"
            )
        _write_rows(file, Path(f"{stem}.txt"), None)
    labels = [(parameter_math(name) or rf"\mathrm{{{latex_text(name)}}}").strip("$") for name in names]
    ranges = [entries[name].get("uniform") or entries[name].get("range") or ["N", "N"] for name in names]
    files = {
        "paramnames": [f"{tag}\t{label}" for tag, label in zip(tags, labels, strict=True)],
        "ranges": [f"{tag} {low} {high}" for tag, (low, high) in zip(tags, ranges, strict=True)],
        "properties.ini": ["sampler=uncorrelated", "burn_removed=T"],
    }
    for suffix, lines in files.items():
        write_bytes(Path(f"{stem}.{suffix}"), "".join(f"{line}\n" for line in lines).encode())
    return [Path(f"{stem}.{suffix}") for suffix in ("txt", *files)]


def _netcdf_group(file: h5py.File, name: str, variables: dict[str, Array]) -> h5py.Group:
    """NetCDF-4 is HDF5 whose dimensions are dimension scales."""
    group, size = file.create_group(name, track_order=True), len(next(iter(variables.values())))
    scales = [
        group.create_dataset(dimension, data=np.arange(n)) for dimension, n in (("chain", 1), ("draw", size))
    ]
    for scale in scales:
        scale.make_scale(Path(scale.name).name)
    for variable, values in variables.items():
        dataset = group.create_dataset(variable, data=values[None])
        for dimension, scale in zip(dataset.dims, scales, strict=True):
            dimension.attach_scale(scale)
    return group


def to_arviz(artifact: Path, stem: Path) -> list[Path]:
    """As many draws of equal weight as the effective sample size, by systematic resampling."""
    summary, path, rng = read_header(artifact).summary, Path(f"{stem}.nc"), np.random.default_rng(0)
    with open_artifact(artifact) as file:
        names, log_weights = restore_names(file), file["log_weights"][:]
        if clash := {"chain", "draw"} & set(names):
            raise InputError(f"ArviZ reserves the name '{clash.pop()}'")
        cumulative, n = (
            np.cumsum(np.exp(log_weights - log_weights.max())),
            min(int(summary["ess"]), 1_000_000),
        )
        picks = np.searchsorted(cumulative, (np.arange(n) + 0.5) / n * cumulative[-1])
        parts = [
            (rows, picks[(picks >= rows.start) & (picks < rows.stop)] - rows.start)
            for rows in slices(len(cumulative), 10 * CHUNK)
        ]
        order = rng.permutation(n)
        samples, log_likelihood, log_prior = (
            np.concatenate([file[name][rows][local] for rows, local in parts])[order]
            for name in ("samples", *COLUMNS[1:])
        )
    with replacing(path) as partial, creating(partial) as out:
        posterior = _netcdf_group(out, "posterior", dict(zip(names, samples.T, strict=True)))
        posterior.attrs.update(
            inference_library="bfit",
            inference_library_version=__version__,
            log_evidence=summary["log_evidence"],
        )
        _netcdf_group(out, "sample_stats", {"lp": log_likelihood + log_prior})
    return [path]


def to_wcxf(artifact: Path, stem: Path) -> list[Path]:
    """The best fit of the heaviest mode."""
    gof, path = Run.at(artifact).header("gof"), Path(f"{stem}.wcxf.yaml")
    if not gof or "wcxf" not in gof.summary["modes"][0]:
        raise InputError(
            f"WCxf holds the best fit of a theory, and {artifact.parent} has none; run `bfit gof` first"
        )
    write_bytes(path, yaml.safe_dump(gof.summary["modes"][0]["wcxf"], sort_keys=False).encode())
    return [path]


WRITERS = {"getdist": to_getdist, "arviz": to_arviz, "csv": to_csv, "wcxf": to_wcxf}
SUFFIXES = {"getdist": ".txt", "arviz": ".nc", "csv": ".csv", "wcxf": ".wcxf.yaml"}
