"""The sample of a run is written here for other programs. A stale artifact is welcome."""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
import yaml

from bfit import __version__
from bfit.arrays import Array, slices
from bfit.errors import InputError, fold
from bfit.inference.points import RESULTS
from bfit.inference.summaries import row_efficiency
from bfit.parsing.priors import ParameterEntry
from bfit.pipeline.finished import Run
from bfit.report.labels import getdist_label, observable_label
from bfit.report.markup import csv_text
from bfit.report.numbers import csv_lines
from bfit.stats.credible_sets import EmpiricalCdf
from bfit.stats.weights import systematic_resample
from bfit.storage.artifacts import open_artifact, read_header, replacing, restore_names, write_bytes
from bfit.storage.folder import OutputManifest, keep_aside

CHUNK = 20_000
DEFAULT_STEM = "export/samples"
EDGE_SHARES = np.array([[0.005, 0.02], [0.05, 0.2]])
EDGE_RATIO = 0.25
"""At a hard edge, the shares of the weight in the first row take less than this of the room of those below them.

The ratio is 0.1 where a density ends flat, and 0.4 or more in a Gaussian's tail. The gap between two modes can
imitate an edge for one pair of shares, but hardly for both.
"""


class _Sample:
    """The rows of pmc.h5, a chunk at a time. Derived parameters follow the sampled ones.

    Of predict.h5, all columns are derived, and the likelihood and the prior count as 1.
    """

    def __init__(self, file: h5py.File) -> None:
        self.file, self.size = file, len(file["log_weights"])
        self.sampled = restore_names(file) if "samples" in file else []
        self.names = restore_names(file) + (restore_names(file, "derived_names") if "derived" in file else [])
        self.efficiency = row_efficiency(json.loads(file.attrs["summary"]))
        self.top = max(file["log_weights"][rows].max() for rows in slices(self.size, 50 * CHUNK))

    def weights(self, rows: slice) -> Array:
        """Only as many states of chains keep a weight as are effective, since readers take rows as independent."""
        kept = np.diff(np.ceil(np.arange(*np.add(rows.indices(self.size)[:2], [0, 1])) * self.efficiency))
        return kept * np.exp(self.file["log_weights"][rows] - self.top)

    def values(self, rows: slice) -> Array:
        if not self.sampled:
            return self.file["values"][:, rows].T.astype(float)
        return np.hstack([self.file[name][rows] for name in ("samples", "derived") if name in self.file])

    def derived(self, name: str) -> Array:
        column = self.names.index(name) - len(self.sampled)
        return self.file["derived"][:, column] if self.sampled else self.file["values"][column].astype(float)

    def logs(self, rows: slice) -> list[Array]:
        """Of the likelihood and the prior."""
        zeros = np.zeros(len(range(self.size)[rows]))
        return [self.file[name][rows] if self.sampled else zeros for name in ("log_likelihood", "log_prior")]

    def log_posterior(self, rows: slice) -> Array:
        return np.add(*self.logs(rows))


def _distinct(names: Iterable[str], taken: Iterable[str] = (), form: str = "{}_") -> list[str]:
    """A name that is taken is put into `form` until it is free."""
    used, found = set(taken), []
    for name in names:
        while name in used:
            name = form.format(name)
        used.add(name)
        found.append(name)
    return found


def _free_path(artifact: Path, stem: Path, suffix: str) -> Path:
    """Under the default name, a file that bfit did not write as it is now is kept aside."""
    name, path = DEFAULT_STEM + suffix, Path(f"{stem}{suffix}")
    if path == artifact.parent / name and not OutputManifest(artifact.parent).is_ours(name):
        keep_aside(path)
    return path


def to_csv(artifact: Path, stem: Path) -> list[Path]:
    """Write the weighted sample in the pmc.h5 `artifact` to `stem`.csv, and return that path in a list."""
    path = _free_path(artifact, stem, ".csv")
    with (
        open_artifact(artifact) as file,
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", newline="") as stream,
    ):
        sample = _Sample(file)
        # The parameters keep their names, so that `evaluate` can read the file.
        ours = _distinct(RESULTS, map(fold, sample.names), "sample_{}")
        csv.writer(stream, lineterminator="\n").writerow([*map(csv_text, sample.names), *ours])
        for rows in slices(sample.size, CHUNK):
            weights = sample.weights(rows)
            table = np.column_stack(
                [sample.values(rows), weights, *sample.logs(rows), file["mode"][rows] + 1]
            )
            stream.writelines(csv_lines(table[weights > 0].T))
    return [path]


def _hard_edges(values: Array, weights: Array) -> list[float]:
    """Return a derived parameter's range, which is infinite where its sample thins out.

    Only the sample can show it, as the parameter may come from a user's function, which an export never runs.
    """
    values, weights, edges = values[weights > 0], weights[weights > 0], [-np.inf, np.inf]
    cdf = EmpiricalCdf.of(values, weights)
    for k, (end, shares) in enumerate([(values.min(), EDGE_SHARES), (values.max(), 1 - EDGE_SHARES)]):
        near, far = np.abs(cdf.quantile(shares) - end)
        if (near <= EDGE_RATIO * far).all():
            # An edge that cannot be told from zero is there.
            edges[k] = 0.0 if 0 <= (end, -end)[k] < near[0] else float(end)
    return edges


def _getdist_metadata(sample: _Sample, entries: dict[str, Any], root: Path) -> None:
    from getdist import IniFile, ParamInfo, ParamNames
    from getdist.parampriors import ParamBounds

    # GetDist splits its files at spaces, and reads * as the mark of a derived parameter.
    tags = _distinct(re.sub(r"[\s*?#]", "_", name) for name in sample.names)
    names, bounds = ParamNames(), ParamBounds()
    for name, tag in zip(sample.names, tags, strict=True):
        # Format 1 has no entries for a theory's nuisance parameters beside a user's likelihood.
        entry = ParameterEntry.model_validate(entries.get(name, 0))
        label = getdist_label(name, entry.label if sample.sampled else observable_label(name))
        names.names.append(ParamInfo(name=tag, label=label, derived=name not in sample.sampled))
        if prior := entry.prior():
            bounds.setRange(tag, (prior.low, prior.high, entry.is_periodic))
        elif name not in sample.sampled:
            bounds.setRange(tag, _hard_edges(sample.derived(name), sample.weights(slice(None))))
    names.saveAsText(f"{root}.paramnames")
    bounds.saveToFile(f"{root}.ranges")
    IniFile({"sampler": "uncorrelated", "burn_removed": True}).saveFile(f"{root}.properties.ini")


def to_getdist(artifact: Path, stem: Path) -> list[Path]:
    """Write the weighted sample in the pmc.h5 `artifact` as GetDist's files `stem`.*, and return their paths."""
    paths = [_free_path(artifact, stem, s) for s in (".txt", ".paramnames", ".ranges", ".properties.ini")]
    # Only an existing sample has needed --force, so files that lie there without one are the user's.
    for path in () if paths[0].exists() or stem == artifact.parent / DEFAULT_STEM else paths[1:]:
        keep_aside(path)
    with open_artifact(artifact) as file, TemporaryDirectory() as folder, replacing(paths[0]) as partial:
        sample, root = _Sample(file), Path(folder) / "part"
        _getdist_metadata(sample, read_header(artifact).parsed_config().get("parameters", {}), root)
        with partial.open("w", encoding="utf-8") as stream:
            for rows in slices(sample.size, CHUNK):
                weights = sample.weights(rows)
                table = np.column_stack([weights, -sample.log_posterior(rows), sample.values(rows)])
                stream.writelines(csv_lines(table[weights > 0].T, " "))
        for path in paths[1:]:
            write_bytes(path, Path(str(root) + path.name.removeprefix(stem.name)).read_bytes())
    return paths


def to_arviz(artifact: Path, stem: Path) -> list[Path]:
    """Write draws of equal weight from the pmc.h5 `artifact` to `stem`.nc, and return that path in a list.

    Systematic resampling gives as many as the effective sample size.
    """
    import xarray

    path = _free_path(artifact, stem, ".nc")
    summary, rng = read_header(artifact).summary, np.random.default_rng(0)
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
    } | {key: summary[key] for key in summary.keys() & {"log_evidence"}}
    groups = {
        "posterior": dict(
            zip(_distinct((name.replace("/", "_") for name in sample.names), axes), values.T, strict=True)
        ),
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
    """Write the heaviest mode's best fit, from beside `artifact`, to `stem`.wcxf.yaml; return that path in a list."""
    gof = Run.at(artifact).header("gof")
    if not gof or "wcxf" not in gof.summary["modes"][0]:
        raise InputError(
            f"WCxf holds the best fit of a theory, and {artifact.parent} has none; run `bfit gof` first"
        )
    path = _free_path(artifact, stem, ".wcxf.yaml")
    write_bytes(path, yaml.safe_dump(gof.summary["modes"][0]["wcxf"], sort_keys=False).encode())
    return [path]


WRITERS = {"getdist": to_getdist, "arviz": to_arviz, "csv": to_csv, "wcxf": to_wcxf}
SUFFIXES = {"getdist": ".txt", "arviz": ".nc", "csv": ".csv", "wcxf": ".wcxf.yaml"}
