"""The `bfit` command, and its exit status."""

import signal
from typing import Any

import click

from bfit import __version__
from bfit.cli import results, stages, tools
from bfit.errors import InputError, QualityError
from bfit.process import tune


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # A batch system ends a job with SIGTERM; that deserves the same clean exit as Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        tune()
        try:
            return super().invoke(ctx)
        except (InputError, QualityError) as error:
            click.echo(f"bfit: error: {error}", err=True)
            ctx.exit(3 if isinstance(error, QualityError) else 2)
        except KeyboardInterrupt:
            click.echo("bfit: interrupted", err=True)
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[*stages.COMMANDS, *results.COMMANDS, *tools.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="bfit")
def main() -> None:
    """Bayesian global fits of rare B decays.

    CONFIG is a YAML file, or the name of a shipped config. Try `bfit run thesis/all`.

    Exit status: 0 done, 2 bad input, 3 the result failed its quality checks, 130 interrupted.
    """
