"""The command `scan`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from bfit.cli.progress import TerminalProgress, load_and_warn, note
from bfit.errors import QualityError, listed

SHOWN_WARNINGS = 12


def scan(
    config: str,
    output: Path | None,
    seed: int | None,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    as_json: bool,
) -> None:
    from bfit.config.scan import cases_of
    from bfit.parsing.extends import locate, read_config
    from bfit.pipeline.scan import Scan, run_scan
    from bfit.pipeline.scan_report import labels_of
    from bfit.report.scan import scan_text
    from bfit.runtime.workers import Workers
    from bfit.storage.fingerprint import own_code
    from bfit.storage.folder import default_folder

    source, progress = locate(config), TerminalProgress()
    cases = cases_of(document := read_config(source.file), source, seed)
    configs, folder = [case.config for case in cases], output or default_folder(source)
    for notice in dict.fromkeys(notice for config in configs for notice in config.notices):
        note(notice)
    workers = Workers(jobs, scheduler, own_code, built_in=not any(config.functions for config in configs))
    try:
        with redirect_stdout(sys.stderr):
            summary, path = run_scan(Scan(source, document, cases, folder, workers, progress, force))
    finally:
        progress.clear()
    is_run = click.get_current_context().command.name == "run"
    as_data = {"scan": summary} if is_run else summary
    click.echo(json.dumps(as_data) if as_json else scan_text(summary, labels_of(configs)))
    for warning in summary["warnings"][:SHOWN_WARNINGS]:
        note(f"warning: {warning}")
    if (more := len(summary["warnings"]) - SHOWN_WARNINGS) > 0:
        note(f"warning: {folder / 'scan.html'} lists {more} more")
    if summary["problems"]:
        raise QualityError(f"fits failed: {listed(summary['problems'], 2)}. The other results are in {path}")
    note(f"results are in {folder}")


def check_scan(config: str, deps: bool) -> str | None:
    """What `bfit check` prints for a config with a scan, or None if it has none."""
    from bfit.config.scan import cases_of, has_scan
    from bfit.inference.scan import Task
    from bfit.parsing.extends import locate, read_config
    from bfit.pipeline.inputs import InputTracker
    from bfit.pipeline.scan import check_fit
    from bfit.report.cells import aligned

    source = locate(config)
    if not has_scan(document := read_config(source.file)):
        return None
    for case in (cases := cases_of(document, source)):
        check_fit(case.label, Task(case.config))
    if deps:
        files = (path for case in cases for path in (*case.config.files, *InputTracker(case.config).paths()))
        return "\n".join(str(path).replace(" ", r"\ ") for path in dict.fromkeys(files))
    rows = [
        (
            case.label,
            sum(len(measurement.observables) for measurement in case.config.measurements),
            ", ".join(name for name, p in case.config.parameters.items() if p.prior and not p.nuisance),
        )
        for case in cases
    ]
    return "A scan of these fits, each against the SM:\n" + aligned([("fit", "numbers", "parameters"), *rows])


HELP = {
    "run": "Run every stage that applies and is not up to date.",
    "prerun": "Find the modes with adaptive Markov chains.",
    "cluster": "Turn the chains into a mixture proposal.",
    "pmc": "Adapt the proposal, draw weighted samples, get the evidence.",
    "marginals": "Compute densities and smallest sets; draw the triangle plot.",
    "predict": "Compute the distributions of the observables under `predict:`.",
    "gof": "Find the best fits, pulls and p values, and the evidence of boxes.",
    "mcmc": "Run Markov chains as a cross-check of pmc.",
    "reference": "Compute a reference posterior and its look-alike prior.",
    "report": "Write report.html and the tables from the stages that are done.",
    "scan": "Fit each scenario, subset and variation under `scan:`, and compare with the SM.",
}
OPTIONS = [
    click.Argument(["config"]),
    click.Option(
        ["-o", "--output"],
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The run folder [runs/CONFIG].",
    ),
    click.Option(
        ["--seed"], type=click.IntRange(0, 2**63 - 1), metavar="N", help="Replace the config's seed."
    ),
    click.Option(["--jobs"], type=click.IntRange(1, 1024), metavar="N", help="Worker processes [all cores]."),
    click.Option(["--scheduler"], metavar="ADDRESS", help="Run on this dask.distributed cluster."),
    click.Option(["--force"], is_flag=True, help="Recompute, and take over another config's folder."),
    click.Option(["--json", "as_json"], is_flag=True, help="Print the summary as JSON."),
]
PRIOR = click.Option(["--prior"], is_flag=True, help="Draw from the prior; needs no fit.")


def _run(
    config: str,
    output: Path | None,
    seed: int | None,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    as_json: bool,
    prior: bool = False,
) -> None:
    from bfit.config.scan import has_scan
    from bfit.parsing.extends import locate, read_config
    from bfit.pipeline.plan import execute
    from bfit.pipeline.stage import Job
    from bfit.report.text import summary_text
    from bfit.runtime.workers import Workers
    from bfit.storage.fingerprint import own_code
    from bfit.storage.folder import default_folder

    command, results = str(click.get_current_context().command.name), sys.stdout
    if command == "scan" or (command == "run" and has_scan(read_config(locate(config).file))):
        return scan(config, output, seed, jobs, scheduler, force, as_json)
    loaded, progress, summaries = load_and_warn(config, seed), TerminalProgress(), {}
    folder = output or default_folder(loaded.source)
    workers = Workers(jobs, scheduler, own_code, built_in=not loaded.functions)
    job = Job(loaded.portable() if scheduler else loaded, folder, workers, progress, force, command == "run")
    warnings: list[str] = []
    try:
        # Whatever the user's code prints stays out of the results.
        with redirect_stdout(sys.stderr):
            for stage, summary in execute(command, job, prior):
                progress.clear()
                warnings += summary.get("warnings", [])
                if stage != "report":
                    summaries[stage] = summary
                    if not as_json:
                        click.echo(summary_text(stage, summary), results)
    finally:
        progress.clear()
        for warning in dict.fromkeys(warnings):
            note(f"warning: {warning}")
    if as_json:
        click.echo(json.dumps(summaries.get(command, summaries)))
    note(f"results are in {folder}")


COMMANDS = [
    click.Command(
        name, callback=_run, params=OPTIONS + [PRIOR] * (name == "predict"), help=text, short_help=text
    )
    for name, text in HELP.items()
]
