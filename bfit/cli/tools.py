"""The commands that need no run folder."""

import csv
import sys
from pathlib import Path

import click

from bfit.cli.progress import TerminalProgress, load_and_warn, note
from bfit.errors import InputError


@click.command(short_help="Print observables, ln L and ln prior at given points, as CSV.")
@click.argument("config")
@click.option(
    "--points",
    type=click.Path(path_type=Path),
    metavar="FILE.csv",
    help="A column for each parameter to set.",
)
def evaluate(config: str, points: Path | None) -> None:
    """Print the observables, log_likelihood and log_prior as CSV, a row for each point.

    Parameters without a column take their central values.
    """
    import numpy as np

    from bfit.inference.analysis import evaluate
    from bfit.inference.points import read_points
    from bfit.report.numbers import csv_lines

    loaded = load_and_warn(config)
    if points:
        table = read_points(points, loaded)
        if table.skipped:
            note(f"{points}: skipped columns that are not parameters: {', '.join(table.skipped)}")
        results = evaluate(loaded, table.names, table.values)
    else:
        results = evaluate(loaded, [], np.empty((1, 0)))
    csv.writer(sys.stdout, lineterminator="\n").writerow(results)
    sys.stdout.writelines(csv_lines(list(results.values())))


@click.command()
@click.argument("config")
@click.option("--deps", is_flag=True, help="List the files that the config reads, for a Makefile.")
@click.option("--all", "every", is_flag=True, help="List each nuisance parameter with its prior.")
def check(config: str, deps: bool, every: bool) -> None:
    """Check a config, and say what it would fit."""
    from bfit.config.load import document_of
    from bfit.config.scan import has_scan
    from bfit.inference.analysis import Analysis
    from bfit.inference.checks import probe
    from bfit.pipeline.plan import check_stages, files_read
    from bfit.pipeline.scan import Scan, check_scan
    from bfit.report.scan import describe_scan
    from bfit.report.text import describe_analysis

    document, source = document_of(config)
    cases = check_scan(Scan(document, source, TerminalProgress(), jobs=1)) if has_scan(document) else []
    configs = [case.config for case in cases] or [load_and_warn(config)]
    if deps:
        if not cases and configs[0].likelihood:
            probe(Analysis(configs[0]))
        files = dict.fromkeys(file for own in configs for file in files_read(own))
        click.echo("\n".join(str(file).replace(" ", r"\ ") for file in files))
    elif cases:
        click.echo(describe_scan(cases))
    else:
        check_stages(analysis := Analysis(configs[0]))
        probe(analysis)
        click.echo(describe_analysis(analysis, every))


@click.command("list")
@click.argument(
    "topic",
    type=click.Choice(["configs", "theories", "measurements", "parameters", "observables"], False),
    required=False,
)
@click.option("--theory", default="current", show_default=True, help="Whose parameters and bins to list.")
def list_(topic: str | None, theory: str) -> None:
    """List what is shipped, the parameters or the observables."""
    from bfit.report.shipped import list_shipped

    if topic in ("parameters", "observables"):
        from bfit.report.text import list_theory

        click.echo(list_theory(topic, theory))
    else:
        click.echo(
            "\n\n".join(map(list_shipped, [topic] if topic else ["configs", "theories", "measurements"]))
        )
    if not topic:
        note("see also `bfit list parameters` and `bfit list observables`")


@click.command()
@click.argument("file", type=click.Path(path_type=Path), default="fit.yaml")
@click.option(
    "--hepdata",
    "record",
    type=click.Path(path_type=Path),
    metavar="RECORD",
    help="Propose measurements for this HEPData record: a folder, an archive or a YAML file.",
)
def init(file: Path, record: Path | None) -> None:
    """Write a config to start from [fit.yaml]."""
    from bfit.parsing.shipped import DATA

    content, advice = (DATA / "template.yaml").read_bytes(), "Edit it"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if record:
            from bfit.measurements.hepdata.template import config_template

            text, used, proposed = config_template(record, file)
            content = text.encode()
            advice = f"{used} of its {proposed} entries are in use. Confirm their names and convention"
        with file.open("xb") as stream:
            stream.write(content)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}; choose another name") from None
    click.echo(f"Wrote {file}. {advice}, then run: bfit run {file}")


COMMANDS = [evaluate, check, list_, init]
