"""The commands that write artifacts."""

import json
from pathlib import Path

import click

from bfit.cli.progress import Progress, load_and_warn, note

HELP = {
    "run": "Run every stage that applies and is not up to date.",
    "prerun": "Find the modes with adaptive Markov chains.",
    "cluster": "Turn the chains into a mixture proposal.",
    "pmc": "Adapt the proposal, draw weighted samples, get the evidence.",
    "marginals": "Compute densities and smallest sets; draw the triangle plot.",
    "predict": "Compute the distributions of the observables under `predict:`.",
}


def _command(name: str) -> click.Command:
    @click.command(name, help=HELP[name], short_help=HELP[name])
    @click.argument("config")
    @click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The run folder [runs/<config>].",
    )
    @click.option("--seed", type=click.IntRange(0, 2**63 - 1), metavar="N", help="Replace the config's seed.")
    @click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Worker processes [all cores].")
    @click.option("--force", is_flag=True, help="Recompute, and take over another config's folder.")
    @click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
    def command(
        config: str,
        output: Path | None,
        seed: int | None,
        jobs: int | None,
        force: bool,
        as_json: bool,
        prior: bool = False,
    ) -> None:
        from bfit.artifacts.folder import default_folder
        from bfit.report.text import summary_text
        from bfit.stages.plan import execute, stages_for

        loaded, progress, summaries = load_and_warn(config, seed), Progress(), {}
        folder = output or default_folder(loaded.source)
        try:
            for stage, summary in execute(
                stages_for(name, loaded, prior), loaded, folder, jobs, force, progress
            ):
                progress.clear()
                summaries[stage] = summary
                if not as_json:
                    click.echo(summary_text(stage, summary))
        finally:
            progress.clear()
        if as_json:
            click.echo(json.dumps(summaries if name == "run" else summaries[name]))
        note(f"results are in {folder}")

    if name == "predict":
        command.params.append(
            click.Option(["--prior"], is_flag=True, help="Draw from the prior; needs no fit.")
        )
    return command


COMMANDS = [_command(name) for name in HELP]
