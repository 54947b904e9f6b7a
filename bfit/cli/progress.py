"""Progress and warnings on stderr: a bar on a terminal, an occasional line in a log."""

import sys
import time
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from bfit.config.checked import Config

LOG_INTERVAL = 2.0


def note(text: str) -> None:
    """Print a line on stderr."""
    click.echo(f"bfit: {text}", err=True)


def load_and_warn(name: str, seed: int | None = None) -> "Config":
    """Return the config of this name, with this seed if one is given, and print its notices."""
    from bfit.config.load import load_config

    config = load_config(name, seed)
    for notice in config.notices:
        note(notice)
    return config


class TerminalProgress:
    """The `Progress` of a command."""

    def __init__(self) -> None:
        self._bar: Bar | None = None
        self._last = ("", 0.0)

    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None:
        if sys.stderr.isatty():
            self._show(f"{stage}: {text}", fraction)
        elif (
            stage != self._last[0]
            or text.startswith("resuming")
            or time.monotonic() > self._last[1] + LOG_INTERVAL
        ):
            self._last = stage, time.monotonic()
            note(f"{stage}: {text}")

    def warn(self, text: str) -> None:
        """Print a line that stays."""
        self.clear()
        note(text)

    def _show(self, text: str, fraction: float | None) -> None:
        from rich import console, progress

        if self._bar is None:
            columns = (
                progress.BarColumn(20),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.description}", markup=False),
            )
            self._bar = progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(text, total=None)
            self._bar.start()
        self._bar.update(
            self._bar.task_ids[0], description=text, total=None if fraction is None else 1, completed=fraction
        )

    def clear(self) -> None:
        """Remove the bar."""
        if self._bar:
            self._bar.stop()
        self._bar = None
