"""The sample of a run, for other programs. A stale artifact is welcome here."""

import csv
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import yaml

from bfit import __version__
from bfit.arrays import Array, slices
from bfit.errors import InputError, fold
from bfit.parsing.priors import ParameterEntry
from bfit.pipeline.finished import Run
from bfit.report.labels import getdist_label
from bfit.report.markup import csv_text
from bfit.stats.weights import systematic_resample
from bfit.storage.artifacts import open_artifact, read_header, replacing, restore_names, write_bytes

CHUNK = 20_000
DIGITS = "%.12g"


class _Sample:
    """The rows of pmc.h5, a chunk at a time. Derived parameters follow the sampled ones."""

    def __init__(self, file: h5py.File) -> None:
        self.file, self.size = file, len(file["samples"])
        self.sampled = restore_names(file)
        self.names = self.sampled + (list(file["derived_names"].asstr()[()]) if "derived" in file else [])
        self.top = max(file["log_weights"][rows].max() for rows in slices(self.size, 50 * CHUNK))

    def weights(self, rows: slice) -> Array:
        return np.exp(self.file["log_weights"][rows] - self.top)

    def values(self, rows: slice) -> Array:
        return np.hstack([self.file[name][rows] for name in ("samples", "derived") if name in self.file])

    def log_posterior(self, rows: slice) -> Array:
        return self.file["log_likelihood"][rows] + self.file["log_prior"][rows]


def _distinct(names: Iterable[str], taken: Iterable[str] = (), form: str = "{}_") -> list[str]:
    """A name that is taken is put into `form` until it is free."""
    used, found = set(taken), []
    for name in names:
        while name in used:
            name = form.format(name)
        used.add(name)
        found.append(name)
    return found


def to_csv(artifact: Path, stem: Path) -> list[Path]:
    path = Path(f"{stem}.csv")
    with (
        open_artifact(artifact) as file,
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", newline="") as stream,
    ):
        sample = _Sample(file)
        # The parameters keep their names, so that `evaluate` can read the file.
        ours = _distinct(
            ["weight", "log_likelihood", "log_prior", "mode"], map(fold, sample.names), "sample_{}"
        )
        csv.writer(stream, lineterminator="\n").writerow([*map(csv_text, sample.names), *ours])
        for rows in slices(sample.size, CHUNK):
            weights, logs = (
                sample.weights(rows),
                [file[name][rows] for name in ("log_likelihood", "log_prior")],
            )
            table = np.column_stack([sample.values(rows), weights, *logs, file["mode"][rows] + 1])
            np.savetxt(stream, table[weights > 0], DIGITS, ",")
    return [path]


def _getdist_metadata(sample: _Sample, config: str, root: Path) -> None:
    from getdist import IniFile, ParamInfo, ParamNames
    from getdist.parampriors import ParamBounds

    # GetDist splits its files at spaces, and reads * as the mark of a derived parameter.
    tags = _distinct(re.sub(r"[\s*?#]", "_", name) for name in sample.names)
    entries, names, bounds = yaml.safe_load(config).get("parameters", {}), ParamNames(), ParamBounds()
    for name, tag in zip(sample.names, tags, strict=True):
        # Format 1 has no entries for a theory's nuisance parameters beside a user's likelihood.
        entry = ParameterEntry.model_validate(entries.get(name, 0))
        label = getdist_label(name, entry.label)
        names.names.append(ParamInfo(name=tag, label=label, derived=name not in sample.sampled))
        if prior := entry.prior():
            bounds.setRange(tag, (prior.low, prior.high, entry.is_periodic))
    names.saveAsText(f"{root}.paramnames")
    bounds.saveToFile(f"{root}.ranges")
    IniFile({"sampler": "uncorrelated", "burn_removed": True}).saveFile(f"{root}.properties.ini")


def to_getdist(artifact: Path, stem: Path) -> list[Path]:
    from getdist import WeightedSamples

    paths = [Path(f"{stem}.{suffix}") for suffix in ("txt", "paramnames", "ranges", "properties.ini")]
    with open_artifact(artifact) as file, TemporaryDirectory() as folder, replacing(paths[0]) as partial:
        sample, root = _Sample(file), Path(folder) / "part"
        _getdist_metadata(sample, read_header(artifact).config, root)
        # GetDist writes from memory, so it gets one chunk at a time.
        with partial.open("wb") as whole:
            for rows in slices(sample.size, CHUNK):
                if (kept := (weights := sample.weights(rows)) > 0).any():
                    part = WeightedSamples(
                        samples=sample.values(rows)[kept],
                        weights=weights[kept],
                        loglikes=-sample.log_posterior(rows)[kept],
                        min_weight_ratio=-1,
                    )
                    part.precision = DIGITS
                    part.saveAsText(str(root))
                    with root.with_suffix(".txt").open("rb") as written:
                        shutil.copyfileobj(written, whole)
        for path in paths[1:]:
            write_bytes(path, Path(str(root) + path.name.removeprefix(stem.name)).read_bytes())
    return paths


def to_arviz(artifact: Path, stem: Path) -> list[Path]:
    """As many draws of equal weight as the effective sample size, by systematic resampling."""
    import xarray

    summary, path, rng = read_header(artifact).summary, Path(f"{stem}.nc"), np.random.default_rng(0)
    with open_artifact(artifact) as file:
        sample, n = _Sample(file), min(int(summary["ess"]), 1_000_000)
        picks = systematic_resample(sample.weights(slice(None)), n)
        parts = [
            (rows, picks[(picks >= rows.start) & (picks < rows.stop)] - rows.start)
            for rows in slices(sample.size, 10 * CHUNK)
        ]
        order = rng.permutation(n)
        values, log_posterior = (
            np.concatenate([read(rows)[local] for rows, local in parts])[order]
            for read in (sample.values, sample.log_posterior)
        )
    axes = {"chain": [0], "draw": np.arange(n)}
    about = {
        "inference_library": "bfit",
        "inference_library_version": __version__,
        "log_evidence": summary["log_evidence"],
    }
    groups = {
        "posterior": dict(zip(_distinct(sample.names, axes), values.T, strict=True)),
        "sample_stats": {"lp": log_posterior},
    }
    # Through a Python file, a full disk raises a plain OSError.
    with replacing(path) as partial, partial.open("w+b") as stream:
        for group, variables in groups.items():
            columns = {name: (tuple(axes), column[None]) for name, column in variables.items()}
            dataset = xarray.Dataset(columns, axes, about)
            dataset.to_netcdf(stream, "a" if stream.seek(0, 2) else "w", group=group, engine="h5netcdf")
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
