"""The commands that fill a run folder: one for each stage, and `run`, `report` and `scan`."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from bfit.cli.progress import TerminalProgress, load_and_warn, note
from bfit.errors import QualityError, error_at, listed
from bfit.stages import STAGES

SHOWN_WARNINGS = 12
HELP = {
    "run": "Run every stage that applies and is not up to date.",
    **{name: text for name, (_, text) in STAGES.items()},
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
OWN_OPTIONS = {
    "run": [
        click.Option(
            ["--until"],
            type=click.Choice(list(STAGES), False),
            metavar="STAGE",
            help="Stop after this stage.",
        )
    ],
    "predict": [click.Option(["--prior"], is_flag=True, help="Draw from the prior; needs no fit.")],
    "scan": [
        click.Option(
            ["--row"],
            type=click.IntRange(0),
            metavar="K",
            help="Run this row, from 0, as a whole fit [runs/CONFIG/row-K].",
        )
    ],
}


@dataclass(frozen=True)
class _Invocation:
    command: str
    config: str
    output: Path | None
    seed: int | None
    jobs: int | None
    scheduler: str | None
    force: bool
    as_json: bool
    prior: bool = False
    row: int | None = None
    until: str | None = None


def _run(**options: Any) -> None:
    from bfit.config.load import document_of
    from bfit.config.scan import has_scan

    call = _Invocation(str(click.get_current_context().command.name), **options)
    is_scan = call.command == "scan" or (call.command == "run" and has_scan(document_of(call.config)[0]))
    if is_scan and call.until:
        raise error_at(call.config, "--until is for one fit, and a scan's rows run whole; add `scan: null`")
    (_scan if is_scan else _stages)(call)


def _stages(call: _Invocation) -> None:
    from bfit.config.fingerprint import own_code
    from bfit.pipeline.plan import execute
    from bfit.pipeline.stage import Job
    from bfit.runtime.workers import Workers
    from bfit.storage.folder import default_folder

    loaded, progress, results = load_and_warn(call.config, call.seed), TerminalProgress(), sys.stdout
    folder = call.output or default_folder(loaded.source)
    workers = Workers(call.jobs, call.scheduler, own_code, built_in=not loaded.functions)
    config = loaded.portable() if call.scheduler else loaded
    job = Job(
        config, folder, workers, progress, call.force, draws_last=call.command == "run" and not call.until
    )
    summaries, warnings = {}, list[str]()
    try:
        # Whatever the user's code prints stays out of the results.
        with redirect_stdout(sys.stderr):
            for stage, summary in execute(call.command, job, call.prior, call.until):
                progress.clear()
                warnings += summary.get("warnings", [])
                if stage:
                    summaries[stage.name] = summary
                    if not call.as_json:
                        click.echo(f"{stage.name}: {stage.text(summary)}", results)
    finally:
        progress.clear()
        for warning in dict.fromkeys(warnings):
            note(f"warning: {warning}")
    if call.as_json:
        click.echo(json.dumps(summaries.get(call.command, summaries)))
    note(f"results are in {folder}")


def _scan(call: _Invocation) -> None:
    from bfit.config.load import document_of
    from bfit.pipeline.scan import Scan, run_scan, write_row_config
    from bfit.report.scan import scan_text
    from bfit.storage.folder import default_folder

    progress = TerminalProgress()
    scan = Scan(*document_of(call.config), progress, call.seed, call.jobs, call.scheduler)
    folder = call.output or default_folder(scan.source)
    if call.row is not None:
        # The folder of the scan itself stays the scan's.
        folder = folder if call.output and not any(folder.glob("scan*.h5")) else folder / f"row-{call.row}"
        config = write_row_config(scan, call.row, folder, call.force)
        return _stages(replace(call, command="run", config=str(config), output=folder, seed=None))
    try:
        with redirect_stdout(sys.stderr):
            summary, path = run_scan(scan, folder, call.force)
    finally:
        progress.clear()
    as_data = {"scan": summary} if call.command == "run" else summary
    click.echo(json.dumps(as_data) if call.as_json else scan_text(summary["rows"]))
    for warning in summary["warnings"][:SHOWN_WARNINGS]:
        note(f"warning: {warning}")
    if (more := len(summary["warnings"]) - SHOWN_WARNINGS) > 0:
        note(f"warning: {folder / 'scan.html'} lists {more} more")
    if summary["problems"]:
        raise QualityError(f"fits failed: {listed(summary['problems'], 2)}. The other results are in {path}")
    note(f"results are in {folder}")


COMMANDS = [
    click.Command(name, callback=_run, params=OPTIONS + OWN_OPTIONS.get(name, []), help=text, short_help=text)
    for name, text in HELP.items()
]
