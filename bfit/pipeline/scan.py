"""Do the fits of a scan that are due, keep each in a file, and gather them in scan.h5."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import h5py

from bfit.config import fingerprint
from bfit.config.checked import Config
from bfit.config.scan import STANDARD_MODEL, Case, Label, cases_of
from bfit.config.sections import InfluenceSection
from bfit.errors import InputError, error_at
from bfit.inference.fit import Fit, Progress
from bfit.inference.frequentist import chosen
from bfit.inference.influence import tension_sets
from bfit.inference.scan import (
    RowOutcome,
    analysis_of,
    fit_row,
    further_pairs,
    row_of,
    same_data,
    standalone,
    with_explicit_forecast,
)
from bfit.inference.screening import to_check
from bfit.inference.series import chosen_series
from bfit.inference.summaries import NO_MARKS, RowFit, ScanRow, ScanSummary
from bfit.measurements.measurement import Measurement
from bfit.parsing.extends import ConfigDocument, Source
from bfit.pipeline.inputs import InputTracker
from bfit.pipeline.plan import check_sections
from bfit.pipeline.posterior import store_density
from bfit.pipeline.scan_report import write_scan_report
from bfit.pipeline.stage import config_text
from bfit.report.scan import scan_warnings
from bfit.runtime.workers import Workers
from bfit.storage.artifacts import (
    Header,
    UnreadableError,
    creating,
    open_artifact,
    read_header,
    replacing,
    writing_to,
)
from bfit.storage.folder import OutputManifest, claimed, sweep

FOLDER = ".fits"
ROW_CONFIG = "row.yaml"


class CachedFit:
    """One fit of a scan. Its `key` digests what it depends on, so neither a scenario's name nor its place counts."""

    def __init__(self, config: Config, standard: Config | None, profiles: bool) -> None:
        sections = config.sections
        settings: list[Any] = [asdict(part) for part in (sections.prerun, sections.cluster, sections.pmc)]
        labels = [(m.entry.experiment, m.entry.source) for m in config.measurements], sections.convention
        settings += [own.model_dump() for own in (sections.profile, sections.influence) if own and profiles]
        settings += [further_pairs(config), sorted({e.data for e in config.figures.values() if e.data})]
        self.config, self.standard, self.profiles = config, standard, profiles
        self._tracker = InputTracker(config, cache(lambda: analysis_of(config)[0]))
        self.depends = (
            fingerprint.of_model(config)
            | fingerprint.of_data(config)
            | {"the settings": fingerprint.digest([settings, sections.budget, profiles, labels])}
        )
        if standard:
            self.depends["its SM"] = fingerprint.digest(sorted(fingerprint.of_model(standard).items()))
        self.key = fingerprint.digest(sorted(self.depends.items()))

    def path(self, folder: Path) -> Path:
        """Return where it is kept in a scan's folder."""
        return folder / FOLDER / f"{self.key}.h5"

    def header(self, folder: Path) -> Header | None:
        """Return its header, if it is in the folder and the user's functions have the same files and values."""
        with suppress(UnreadableError):
            header = read_header(self.path(folder))
            if not (self._tracker.changed(header.inputs) or self._tracker.changed_values(header.inputs)):
                return header
        return None

    def write(self, outcome: RowOutcome, folder: Path) -> Header:
        """Keep what the fit gave in the folder, and return its header."""
        text = config_text(standalone(self.config, outcome.idle, outcome.shown).resolved())
        witness = self._tracker.witness(True, None, lambda: outcome.draws)
        inputs = replace(self._tracker.so_far(), witness=witness)
        header = Header("scan", text, outcome.summary, self.depends, inputs=inputs)
        (folder / FOLDER).mkdir(exist_ok=True)
        with replacing(self.path(folder)) as partial, creating(partial) as file:
            header.write(file)
            singles, pairs = file.create_group("1d"), file.create_group("2d")
            for name, density in outcome.singles.items():
                store_density(singles, name, density)
            for (x, y), density in outcome.pairs.items():
                store_density(pairs.require_group(x), y, density)
            for (x, y), plane in outcome.planes.items():
                store_density(file.require_group(f"profile/2d/{x}"), y, plane)
        return header

    def copy_to(self, group: h5py.Group, folder: Path) -> None:
        """Copy its config and densities from the folder into a group."""
        with open_artifact(self.path(folder)) as file:
            group.attrs["config"] = file.attrs["config"]
            for name in file:
                file.copy(name, group)


class Scan:
    """One command's work on a config with a scan."""

    def __init__(
        self,
        document: ConfigDocument,
        source: Source,
        progress: Progress,
        seed: int | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Read every case of a config, with the options of the command, and tell `progress` their notices."""
        self.document, self.source, self.progress = document, source, progress
        self.cases = cases_of(document, source, seed)
        self.configs = [case.config for case in self.cases]
        for notice in dict.fromkeys(notice for config in self.configs for notice in config.notices):
            progress.warn(notice)
        built_in = not any(config.functions for config in self.configs)
        self.workers = Workers(jobs, scheduler, fingerprint.own_code, built_in)


@dataclass(frozen=True)
class _Row:
    label: Label
    fit: CachedFit
    standard: CachedFit
    config: Config
    """Rows with other labels may share its fit."""


def _fit(
    label: Label, config: Config, standard: Config | None, profiles: bool, workers: Workers | None = None
) -> RowOutcome:
    try:
        with nullcontext(workers) if workers else Workers(1) as entered:
            return fit_row(config, standard, profiles, entered, bool(label.subset))
    except InputError as error:
        raise InputError(f"{error} (in the fit '{label}')") from None


def _check_fit(label: Label, config: Config, progress: Progress | None = None) -> None:
    """Refuse now what a row would refuse when its turn comes. A scenario's parameters must all enter the data."""
    check_sections(config)
    analysis, _, idle = analysis_of(config)
    if label.is_base and idle:
        cause = f"no measurement depends on {idle[0]}, so it cannot be fitted; fix or remove it"
        raise error_at(config.parameters[idle[0]].place, cause)
    if label.is_base:
        sections = standalone(config, idle, analysis.names + analysis.derived_names).sections
        if sections.profile:
            chosen(analysis, sections.profile)
        tension_sets(analysis, sections.influence or InfluenceSection())
        for name in (name for name, entry in config.figures.items() if entry.data):
            chosen_series(analysis, name)
    if analysis.names:
        (fit := Fit(analysis, progress=progress)).check()
        fit.warn_if_slow()


def check_scan(scan: Scan) -> list[Case]:
    """Return a scan's cases, or refuse what running it would refuse."""
    if any(m.entry.asimov is not None for config in scan.configs for m in config.measurements):
        _rows(scan)
    for label, config in to_check([(case.label, case.config) for case in scan.cases]):
        _check_fit(label, config)
    return scan.cases


def _rows(scan: Scan) -> list[_Row]:
    """Each set of data and each variation opens with its SM."""
    rows: dict[Label, _Row] = {}
    fits: dict[str, CachedFit] = {}
    forecasts: dict[Label, tuple[list[Measurement], list[Measurement]]] = {}

    def sent(config: Config) -> Config:
        return config.portable() if scan.workers.scheduler else config

    def kept(config: Config, profiles: bool, standard: Config | None = None) -> CachedFit:
        fit = CachedFit(sent(config), sent(standard) if standard and config.likelihood else None, profiles)
        return fits.setdefault(fit.key, fit)

    for case, data in map(with_explicit_forecast, scan.cases):
        label = replace(case.label, scenario=STANDARD_MODEL)
        first, measurements = forecasts.setdefault(label, (data, case.standard.measurements))
        if not same_data(data, first):
            cause = f"the Asimov point gives other data in '{case.label.scenario}'; give it as coefficients"
            raise error_at(case.config.place("measurements"), cause)
        # Two points that give the same data need only one fit of the SM.
        standard = kept(replace(case.standard, measurements=measurements) if data else case.standard, False)
        if label in rows and rows[label].fit is not standard:
            label = replace(label, scenario=f"{STANDARD_MODEL} for {case.label.scenario}")
        rows.setdefault(label, _Row(label, standard, standard, case.standard))
        rows[case.label] = _Row(
            case.label, kept(case.config, case.is_profiled, case.standard), standard, case.config
        )
    return list(rows.values())


def _size(fit: CachedFit) -> int:
    """A rough measure of its cost."""
    config = fit.config
    free = [parameter for parameter in config.parameters.values() if parameter.prior]
    fitted = sum(not parameter.nuisance for parameter in free)
    sampled = fitted if config.sections.theory_errors == "fixed" else len(free)
    return (fitted + 3) * (sampled + 100) ** 3 * sum(len(m.observables) for m in config.measurements)


def _fit_all(
    scan: Scan, rows: list[_Row], done: Collection[CachedFit]
) -> Iterator[tuple[CachedFit, RowOutcome]]:
    """Those fits of these rows that are not `done`, as they finish."""
    labels = {row.standard: replace(row.label, scenario=STANDARD_MODEL) for row in rows}
    for row in rows:
        labels.setdefault(row.fit, row.label)
    # The longest first, so that no core is left with one of them at the end.
    due = sorted((fit for fit in labels if fit not in done), key=_size, reverse=True)
    count = len(labels) - len(due)
    text = f"{len(due)} of {len(labels)} fits to do" if due else "up to date"
    scan.progress("scan", text, count / len(labels))
    checks = to_check([(labels[fit], fit.config) for fit in due if fit.profiles or fit.config.likelihood])
    if scan.workers.built_in:
        scan.workers.map(_check_fit, checks)
    else:
        # The first call of a user's likelihood is made here, to learn which files a cluster needs.
        for index, check in enumerate(checks):
            _check_fit(*check, None if index else scan.progress)
    tasks = [(labels[fit], fit.config, fit.standard, fit.profiles) for fit in due]
    alone = len(due) == 1 and not scan.workers.scheduler
    results = [(0, _fit(*tasks[0], scan.workers))] if alone else scan.workers.as_finished(_fit, tasks)
    for number, (index, outcome) in enumerate(results, count + 1):
        yield due[index], outcome
        scan.progress("scan", f"{number} of {len(labels)} fits: {labels[due[index]]}", number / len(labels))


def _for_print(row: ScanRow, config: Config) -> ScanRow:
    """With what may change while its fit is reused."""
    derived = [name for name, p in row["parameters"].items() if name not in row["fitted"] and p["sd"] > 0]
    hidden, labels = config.unquoted(derived), config.labels
    row["shown"] = row["fitted"] + [name for name in derived if name not in hidden]
    row["marks"] = row.get("marks", NO_MARKS) | {
        "labels": {n: labels[n] for n in row["parameters"] if n in labels}
    }
    row["only_limits"] = not config.likelihood and all(m.limit is not None for m in config.measurements)
    return row


def _summary(rows: list[_Row], fits: Mapping[CachedFit, RowFit]) -> ScanSummary:
    listed = [_for_print(row_of(row.label, fits[row.fit], fits[row.standard]), row.config) for row in rows]
    problems = [
        f"{row.label}: {text}" for row, own in zip(rows, listed, strict=True) for text in own["problems"]
    ]
    return {"rows": listed, "warnings": scan_warnings(listed), "problems": problems}


def scan_in_memory(scan: Scan) -> tuple[ScanSummary, list[RowOutcome]]:
    """Do every fit, and return the summary with what each row's fit gave. No file is written."""
    rows = _rows(scan)
    with scan.workers:
        outcomes = dict(_fit_all(scan, rows, ()))
    return _summary(rows, {fit: own.summary for fit, own in outcomes.items()}), [
        outcomes[row.fit] for row in rows
    ]


def write_row_config(scan: Scan, index: int, folder: Path, force: bool) -> Path:
    """Write into a run folder the config of the row with this index, from 0, and return its path."""
    if not 0 <= index < len(rows := _rows(scan)):
        raise error_at(scan.source, f"the scan has the rows 0 to {len(rows) - 1}, so there is no row {index}")
    config, label = rows[index].fit.config, rows[index].label
    analysis, _, idle = analysis_of(config)
    if not analysis.names:
        raise error_at(scan.source, f"row {index}, '{label}', has nothing to fit: every parameter is fixed")
    content = standalone(config, idle, analysis.names + analysis.derived_names).resolved()
    text, path = config_text(content | {"title": str(label)}), folder / ROW_CONFIG
    with claimed(folder, Source(path), force, scan.progress.warn), writing_to(folder):
        OutputManifest(folder).write({ROW_CONFIG: text.encode()}, "scan", {})
    return path


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _header(scan: Scan, rows: list[_Row], fits: dict[CachedFit, Header]) -> Header:
    summary = _summary(rows, {fit: header.summary for fit, header in fits.items()})
    content = _plain(scan.document.entries)
    config = scan.configs[0]
    content |= {"seed": config.sections.seed} if config.seed_overridden else {}
    parts = [(vars(row.label), fits[row.fit].identity, fits[row.standard].identity) for row in rows]
    return Header("scan", config_text(content), summary, {"the fits": fingerprint.digest(parts)})


def _looks(header: Header) -> list[Any]:
    return [(row.get("marks"), row.get("shown")) for row in header.summary["rows"]]


def run_scan(scan: Scan, folder: Path, force: bool) -> tuple[ScanSummary, Path]:
    """Do the fits that the folder lacks, or with `force` all, and write the report.

    Return the summary, and the artifact: scan.failed.h5 if a fit failed its checks.
    """
    good, failed = folder / "scan.h5", folder / "scan.failed.h5"
    rows = _rows(scan)
    with scan.workers, claimed(folder, scan.source, force, scan.progress.warn), writing_to(folder):
        if good.exists() and not force:
            try:
                read_header(good)
            except UnreadableError as error:
                raise InputError(f"{error}. To replace the file, use --force") from None
        every = () if force else dict.fromkeys(fit for row in rows for fit in (row.standard, row.fit))
        fits = {fit: kept for fit in every if (kept := fit.header(folder))}
        fits |= {fit: fit.write(outcome, folder) for fit, outcome in _fit_all(scan, rows, fits)}
        header, old = _header(scan, rows, fits), None
        path = failed if header.summary["problems"] else good
        with suppress(UnreadableError):
            old = read_header(path)
        if old and old.depends == header.depends:
            header = replace(header, identity=old.identity)
        if (
            old
            and (old.identity, old.config) == (header.identity, header.config)
            and _looks(old) == _looks(header)
        ):
            path.touch()
        else:
            with replacing(path) as partial, creating(partial) as file:
                header.write(file)
                for index, row in enumerate(rows):
                    row.fit.copy_to(file.create_group(f"rows/{index}"), folder)
        (good if path == failed else failed).unlink(missing_ok=True)
        sweep(folder)
        for unused in set((folder / FOLDER).iterdir()) - {fit.path(folder) for fit in fits}:
            unused.unlink()
        write_scan_report(scan.configs, header, path, scan.workers)
    return header.summary, path
