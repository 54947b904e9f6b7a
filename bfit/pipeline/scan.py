"""Do the fits of a scan that are due, keep each in a file, and gather them in scan.h5."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import h5py

from bfit.config.checked import Config
from bfit.config.derived import sources
from bfit.config.scan import STANDARD_MODEL, Case, Label
from bfit.errors import InputError, error_at
from bfit.inference.checks import probe
from bfit.inference.scan import Outcome, Task, analysis_of, fit_one, row_of
from bfit.measurements.measurement import Measurement
from bfit.parsing import shipped
from bfit.parsing.extends import ConfigDocument, Source
from bfit.pipeline.inputs import InputTracker
from bfit.pipeline.posterior import store_density
from bfit.pipeline.runner import config_text
from bfit.pipeline.sampling import settings_for
from bfit.pipeline.scan_report import write_scan_report
from bfit.pipeline.stage import Progress, Summary
from bfit.report.drawing import Layer
from bfit.report.scan import scan_warnings
from bfit.runtime.workers import Workers
from bfit.stats.marginals import MarginalDensity
from bfit.storage import fingerprint
from bfit.storage.artifacts import (
    Header,
    UnreadableError,
    creating,
    open_artifact,
    read_header,
    replacing,
    restore,
    writing_to,
)
from bfit.storage.folder import claimed, sweep

FOLDER = ".fits"


class CachedFit:
    """Its name is a digest of what it depends on, so neither the name of a scenario nor its place counts."""

    def __init__(self, task: Task, run_folder: Path) -> None:
        config, sections = task.config, task.config.sections
        settings = [asdict(part) for part in (sections.prerun, sections.cluster, sections.pmc)]
        labels = [(m.entry.experiment, m.entry.source) for m in config.measurements], sections.convention
        truth = [measurement.canonical() for measurement in task.truth or ()]
        self.task, self._tracker = task, InputTracker(config)
        self.depends = (
            fingerprint.of_model(config)
            | fingerprint.of_data(config)
            | {"the settings": fingerprint.digest([settings, sections.budget, task.profiles, labels, truth])}
        )
        self.path = run_folder / FOLDER / f"{fingerprint.digest(sorted(self.depends.items()))}.h5"

    def header(self) -> Header | None:
        """If the fit is there, and the user's files are as they were."""
        with suppress(UnreadableError):
            if not self._tracker.changed((header := read_header(self.path)).inputs):
                return header
        return None

    def write(self, outcome: Outcome) -> Header:
        text = config_text(self.task.config.resolved() | {"scan": None})
        header = Header("scan", text, outcome.summary, self.depends, inputs=self._tracker.so_far())
        self.path.parent.mkdir(exist_ok=True)
        with replacing(self.path) as partial, creating(partial) as file:
            header.write(file)
            singles, pairs = file.create_group("1d"), file.create_group("2d")
            for name, density in outcome.singles.items():
                store_density(singles, name, density)
            for (x, y), density in outcome.pairs.items():
                store_density(pairs.require_group(x), y, density)
        return header

    def copy_to(self, group: h5py.Group) -> None:
        with open_artifact(self.path) as file:
            group.attrs["config"] = file.attrs["config"]
            for name in file:
                file.copy(name, group)


def stored_layer(artifact: Path, row: int, label: str) -> Layer:
    """The densities of one row of scan.h5."""
    with open_artifact(artifact) as file:
        singles, pairs = (file[f"rows/{row}/{kind}"] for kind in ("1d", "2d"))
        return Layer(
            label,
            {name: restore(singles, name, MarginalDensity) for name in singles},
            {(x, y): restore(pairs[x], y, MarginalDensity) for x in pairs for y in pairs[x]},
        )


@dataclass(frozen=True)
class Scan:
    source: Source
    document: ConfigDocument
    cases: list[Case]
    folder: Path
    workers: Workers
    progress: Progress
    force: bool = False


@dataclass(frozen=True)
class _Row:
    label: Label
    fit: CachedFit
    standard: CachedFit


def _named(label: Label, task: Task, workers: Workers | None = None) -> Outcome:
    try:
        return fit_one(task, workers)
    except InputError as error:
        raise InputError(f"{error} (in the fit '{label}')") from None


def check_fit(label: Label, task: Task) -> None:
    """Refuse now what a fit would refuse when its turn comes. A scenario's parameters must all enter the data."""
    analysis, model = analysis_of(task)
    if label.is_base and (idle := [name for name in model.free if name not in analysis.free]):
        cause = f"no measurement depends on {idle[0]}, so it cannot be fitted; fix or remove it"
        raise error_at(task.config.parameters[idle[0]].place, cause)
    if analysis.names and task.config.sections.budget:
        settings_for(analysis)
    probe(analysis)


def _forecast(config: Config) -> list[Measurement] | None:
    """The Asimov data, if any. All scenarios get the same, so their ties between coefficients do not count."""
    if all(measurement.entry.asimov is None for measurement in config.measurements):
        return None
    rules = [
        r for r in config.rules if config.standard_model.keys().isdisjoint(sources(config.rules, r.inputs))
    ]
    return analysis_of(Task(replace(config, rules=rules)))[0].measurements


def _data(measurements: list[Measurement] | None) -> list[float]:
    return [float(f"{value:.9g}") for m in measurements or () for value in m.density.gaussian().values]


def _rows(scan: Scan) -> list[_Row]:
    """Each set of data and each variation opens with its SM."""
    rows: dict[Label, _Row] = {}
    fits: dict[Path, CachedFit] = {}

    def kept(config: Config, **options: Any) -> CachedFit:
        fit = CachedFit(Task(config.portable() if scan.workers.scheduler else config, **options), scan.folder)
        return fits.setdefault(fit.path, fit)

    for case in scan.cases:
        truth = _forecast(case.config)
        standard, label = kept(case.standard, truth=truth), replace(case.label, scenario=STANDARD_MODEL)
        if label in rows and _data(rows[label].fit.task.truth) != _data(truth):
            cause = f"the Asimov point gives other data in '{case.label.scenario}'; give it as coefficients"
            raise error_at(case.config.place("measurements"), cause)
        if label in rows and rows[label].fit is not standard:
            label = replace(label, scenario=f"{STANDARD_MODEL} for {case.label.scenario}")
        rows.setdefault(label, _Row(label, standard, standard))
        fit = kept(case.config, truth=truth, profiles=case.label.is_base)
        rows[case.label] = _Row(case.label, fit, standard)
    return list(rows.values())


def _size(fit: CachedFit) -> int:
    """A rough measure of its cost."""
    config = fit.task.config
    free = [parameter for parameter in config.parameters.values() if parameter.prior]
    fitted = sum(not parameter.nuisance for parameter in free)
    sampled = fitted if config.sections.theory_errors == "fixed" else len(free)
    return (fitted + 3) * (sampled + 100) ** 3 * sum(len(m.observables) for m in config.measurements)


def _fit_all(scan: Scan, rows: list[_Row]) -> dict[CachedFit, Header]:
    labels = {row.standard: replace(row.label, scenario=STANDARD_MODEL) for row in rows}
    for row in rows:
        labels.setdefault(row.fit, row.label)
    done = {fit: header for fit in labels if not scan.force and (header := fit.header())}
    # The longest first, so that no core is left with one of them at the end.
    due = sorted((fit for fit in labels if fit not in done), key=_size, reverse=True)
    if not due:
        scan.progress("scan", "up to date", 1.0)
        return done
    scan.progress("scan", f"{len(due)} of {len(labels)} fits to do", len(done) / len(labels))
    tasks = [(labels[fit], fit.task) for fit in due]
    # The first call of a user's likelihood is made here, to learn which files a cluster needs.
    checks = [(label, task) for label, task in tasks if task.profiles or task.config.likelihood]
    (scan.workers if scan.workers.built_in else Workers(1)).map(check_fit, checks)
    alone = len(due) == 1 and not scan.workers.scheduler
    results = [(0, _named(*tasks[0], scan.workers))] if alone else scan.workers.as_finished(_named, tasks)
    for index, outcome in results:
        done[due[index]] = due[index].write(outcome)
        scan.progress(
            "scan", f"{len(done)} of {len(labels)} fits: {labels[due[index]]}", len(done) / len(labels)
        )
    return done


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _header(scan: Scan, rows: list[_Row], fits: dict[CachedFit, Header]) -> Header:
    listed = [row_of(row.label, fits[row.fit].summary, fits[row.standard].summary) for row in rows]
    pairs = zip(rows, listed, strict=True)
    problems = [f"{row.label}: {text}" for row, own in pairs for text in own["problems"]]
    summary = {"rows": listed, "warnings": scan_warnings(listed), "problems": problems}
    content = _plain(scan.document.entries)
    config = scan.cases[0].config
    content |= {"seed": config.sections.seed} if config.seed_overridden else {}
    parts = [(vars(row.label), fits[row.fit].identity, fits[row.standard].identity) for row in rows]
    return Header("scan", config_text(content), summary, {"the fits": fingerprint.digest(parts)})


def run_scan(scan: Scan) -> tuple[Summary, Path]:
    """The summary, and the artifact: scan.failed.h5 if a fit failed its checks."""
    good, failed = scan.folder / "scan.h5", scan.folder / "scan.failed.h5"
    rows = _rows(scan)
    with (
        scan.workers,
        claimed(scan.folder, scan.source, scan.force, scan.progress.warn),
        writing_to(scan.folder),
    ):
        if good.exists() and not scan.force:
            try:
                read_header(good)
            except UnreadableError as error:
                raise InputError(f"{error}. To replace the file, use --force") from None
        fits = _fit_all(scan, rows)
        header, old = _header(scan, rows, fits), None
        path = failed if header.summary["problems"] else good
        with suppress(UnreadableError):
            old = read_header(path)
        if old and old.depends == header.depends:
            header = replace(header, identity=old.identity)
            path.touch()
        else:
            with replacing(path) as partial, creating(partial) as file:
                header.write(file)
                file.attrs["current_set"] = shipped.NEWEST_SET
                for index, row in enumerate(rows):
                    row.fit.copy_to(file.create_group(f"rows/{index}"))
        (good if path == failed else failed).unlink(missing_ok=True)
        sweep(scan.folder)
        for unused in set((scan.folder / FOLDER).iterdir()) - {fit.path for fit in fits}:
            unused.unlink()
        write_scan_report([case.config for case in scan.cases], header, path, scan.workers)
    return header.summary, path
