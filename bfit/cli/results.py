"""The commands that read finished runs."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bfit.cli.progress import note
from bfit.errors import InputError, find_name

if TYPE_CHECKING:
    from bfit.pipeline.finished import Run

PATH = click.Path(path_type=Path)


def _warn_if_stale(runs: "list[Run]") -> list[str]:
    warnings = list(dict.fromkeys(warning for run in runs for warning in run.warnings()))
    for warning in warnings:
        note(f"warning: {warning}")
    return warnings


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
@click.option("--plane", type=(str, str), metavar="X Y", help="Also write this plane alone, as plane.pdf.")
@click.option(
    "--sigma", type=float, multiple=True, metavar="N", help="A level of that plane; repeatable [1 and 2]."
)
@click.option(
    "--regions", type=click.Choice(["posterior", "profile"], False), help="Of that plane [posterior]."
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
    plane: tuple[str, str] | None,
    sigma: tuple[float, ...],
    regions: str | None,
    prior: bool,
    figures_only: bool,
    same_data: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Print the Bayes factor of the first of the run folders RUNS against each other, and overlay them."""
    from bfit.config.figures import figure_entry
    from bfit.pipeline.compare import bayes_factors, overlaid_parameters, overlaid_plane, overlaid_predictions
    from bfit.pipeline.finished import Run
    from bfit.pipeline.runner import render
    from bfit.report.markup import aligned
    from bfit.report.tables import bayes_table
    from bfit.runtime.workers import Workers
    from bfit.storage.artifacts import writing_to
    from bfit.storage.folder import OutputManifest, locked

    if len(runs) < 2 and not figures_only:
        raise InputError("a Bayes factor needs two runs; to draw one run, use --figures-only")
    if labels and len(labels) != len(runs):
        raise InputError(f"there are {len(runs)} runs, but {len(labels)} labels")
    if len(parameters) > 12 or any(not low < high for _, low, high in ranges):
        raise InputError("plot at most 12 parameters, and give each --range as NAME LOW HIGH with LOW < HIGH")
    if not plane and (sigma or regions):
        raise InputError("--sigma and --regions are for a plane; name its parameters with --plane X Y")
    zoom = {name: (low, high) for name, low, high in ranges}
    found = [Run.at(path, label) for path, label in zip(runs, labels or [None] * len(runs), strict=True)]
    warnings = _warn_if_stale(found)
    factors = [] if figures_only else bayes_factors(found, same_data)
    listed = bayes_table(factors)
    with Workers(jobs) as workers, writing_to(output):
        drawings = {
            "compare": overlaid_parameters(found, list(parameters or plane or ()), zoom, prior, workers),
            "compare-predictions": overlaid_predictions(found),
        }
        if plane:
            own = {name: list(ends) for name, ends in zoom.items() if find_name(name, plane)}
            entry = figure_entry(
                "--plane", plane=list(plane), sigma=list(sigma) or None, regions=regions, range=own
            )
            drawings["plane"] = overlaid_plane(found, entry, workers)
        wanted = {name: drawing for name, drawing in drawings.items() if drawing}
        files = dict(render(wanted, workers))
        files |= listed.files() if factors else {}
        with locked(output, note):
            record = OutputManifest(output)
            record.keep_only(files, "compare")
            record.write(files, "compare", {})
    if as_json:
        click.echo(json.dumps({"bayes_factors": factors, "warnings": warnings}))
    elif factors:
        click.echo(aligned(listed.rows, ""))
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
    """Write the sample in the run folder RUN, or else its predictions, for other programs; print the files' names."""
    from bfit.pipeline.export import DEFAULT_STEM, SUFFIXES, WRITERS
    from bfit.pipeline.finished import Run
    from bfit.storage.artifacts import read_header, writing_to
    from bfit.storage.folder import OutputManifest, locked

    found = Run.at(run)
    stem, formats = output or found.folder / DEFAULT_STEM, formats or ("getdist", "arviz", "csv")
    if stem.name in ("", ".."):
        raise InputError(f"-o {stem} names a folder; add the files' name, as in {stem}/samples")
    stem = stem.with_suffix("") if stem.suffix in SUFFIXES.values() else stem
    for path in (Path(f"{stem}{SUFFIXES[name]}") for name in formats):
        if output and path.exists() and not force:
            raise InputError(f"{path} exists; choose another name, or replace it with --force")
    # Files under a name of the user's choice are the user's. The others go when the fit does.
    with nullcontext() if output else locked(found.folder, note), writing_to(stem.parent):
        found, record = Run.at(run), OutputManifest(found.folder)
        sources = {found.draws.stem: read_header(found.draws).identity}
        _warn_if_stale([found])
        stem.parent.mkdir(parents=True, exist_ok=True)
        for name in formats:
            paths = WRITERS[name](found.draws, stem)
            if not output:
                record.add(paths, "export", sources)
            click.echo("\n".join(map(str, paths)))


COMMANDS = [compare, export]
