"""The commands that read finished runs."""

import json
from pathlib import Path

import click

from bfit.cli.progress import note
from bfit.errors import InputError

PATH = click.Path(path_type=Path)


@click.command(short_help="Compare runs: Bayes factors and overlaid contours.")
@click.argument("runs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, default="runs/compare", metavar="DIR", show_default=True)
@click.option(
    "-p", "--parameter", "parameters", multiple=True, metavar="NAME", help="Plot this one; repeatable."
)
@click.option("--label", "labels", multiple=True, metavar="TEXT", help="One for each run, in their order.")
@click.option(
    "--range", "ranges", type=(str, float, float), multiple=True, metavar="NAME LOW HIGH", help="Zoom in."
)
@click.option("--prior", is_flag=True, help="Add the first run's priors.")
@click.option("--figures-only", is_flag=True, help="No Bayes factors, so the runs may have different data.")
@click.option("--same-data", is_flag=True, help="The runs' own likelihoods are models of the same data.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Worker processes [all cores].")
@click.option("--json", "as_json", is_flag=True, help="Print the Bayes factors as JSON.")
def compare(
    runs: tuple[Path, ...],
    output: Path,
    parameters: tuple[str, ...],
    labels: tuple[str, ...],
    ranges: tuple[tuple[str, float, float], ...],
    prior: bool,
    figures_only: bool,
    same_data: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Print the Bayes factor of the first of the run folders RUNS against each other, and overlay them."""
    from bfit.artifacts.files import write_bytes, writing_to
    from bfit.report.columns import table
    from bfit.report.tables import bayes_table
    from bfit.sampling.parallel import Workers
    from bfit.stages.compare import Run, bayes_factors, overlaid_parameters, overlaid_predictions
    from bfit.stages.runner import save_drawings

    if len(runs) < 2 and not figures_only:
        raise InputError("a Bayes factor needs two runs; to draw one run, use --figures-only")
    if labels and len(labels) != len(runs):
        raise InputError(f"there are {len(runs)} runs, but {len(labels)} labels")
    if len(parameters) > 12 or any(not low < high for _, low, high in ranges):
        raise InputError("plot at most 12 parameters, and give each --range as NAME LOW HIGH with LOW < HIGH")
    found = [Run.at(path, label) for path, label in zip(runs, labels or [None] * len(runs), strict=True)]
    factors = [] if figures_only else bayes_factors(found, same_data)
    listed = bayes_table(factors)
    with Workers(jobs) as workers, writing_to(output):
        zoom = {name: (low, high) for name, low, high in ranges}
        drawings = {
            "compare": overlaid_parameters(found, list(parameters), zoom, prior, workers),
            "compare-predictions": overlaid_predictions(found),
        }
        output.mkdir(parents=True, exist_ok=True)
        save_drawings({name: drawing for name, drawing in drawings.items() if drawing}, output, workers)
        if factors:
            write_bytes(output / "bayes-factors.csv", listed.csv().encode())
            write_bytes(output / "bayes-factors.tex", listed.latex().encode())
    if as_json or factors:
        click.echo(json.dumps({"bayes_factors": factors}) if as_json else table(listed.rows, ""))
    note(f"figures are in {output}")


@click.command(short_help="Write a run's sample for GetDist, ArviZ or as CSV; its best fit as WCxf.")
@click.argument("run", type=PATH)
@click.option(
    "-f",
    "--format",
    "formats",
    type=click.Choice(["getdist", "arviz", "csv", "wcxf"], False),
    multiple=True,
    help="Repeatable [all but wcxf].",
)
@click.option(
    "-o", "--output", type=PATH, metavar="STEM", help="The files' name, less the suffix [RUN/export/samples]."
)
@click.option("--force", is_flag=True, help="Replace files that exist under the name given with -o.")
def export(run: Path, formats: tuple[str, ...], output: Path | None, force: bool) -> None:
    """Write the sample in the run folder RUN for other programs, and print the files' names."""
    from bfit.artifacts.files import writing_to
    from bfit.stages.compare import Run
    from bfit.stages.export import SUFFIXES, WRITERS

    found = Run.at(run)
    if found.pmc is None:
        raise InputError(f"{found.folder} has no pmc.h5")
    stem, formats = output or found.folder / "export" / "samples", formats or ("getdist", "arviz", "csv")
    stem = stem.with_suffix("") if stem.suffix in SUFFIXES.values() else stem
    for path in (Path(f"{stem}{SUFFIXES[name]}") for name in formats):
        if output and path.exists() and not force:
            raise InputError(f"{path} exists; choose another name, or replace it with --force")
    with writing_to(stem.parent):
        stem.parent.mkdir(parents=True, exist_ok=True)
        for name in formats:
            click.echo("\n".join(map(str, WRITERS[name](found.folder / "pmc.h5", stem))))


COMMANDS = [compare, export]
