"""Progress and warnings on stderr: a bar on a terminal, an occasional line in a log."""

import sys
import time
from typing import TYPE_CHECKING

import click

from bfit.errors import duration

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from bfit.config.checked import Config

LOG_INTERVAL, LOG_SHARE = 2.0, 0.25
"""A log gets a line after so many seconds, or after this share of the stage's time so far if that is longer."""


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
        self._stage, self._began, self._logged = "", 0.0, 0.0
        self._measured_from: tuple[float, float] | None = None
        """The time and the fraction at which the present piece of work was first seen."""

    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None:
        now, is_new = time.monotonic(), stage != self._stage
        if is_new:
            self._stage, self._began, self._measured_from = stage, now, None
        line = f"{stage}: {text}{self._time_left(now, fraction)}"
        pause = max(LOG_INTERVAL, LOG_SHARE * (now - self._began))
        if sys.stderr.isatty():
            self._show(line, fraction)
        elif is_new or text.startswith("resuming") or now > self._logged + pause:
            self._logged = now
            note(line)

    def _time_left(self, now: float, fraction: float | None) -> str:
        if fraction is None or not self._measured_from or fraction <= self._measured_from[1]:
            self._measured_from = None if fraction is None else (now, fraction)
            return ""
        then, before = self._measured_from
        seconds = (now - then) * (1 - fraction) / (fraction - before)
        return f"; about {duration(seconds)} left" if min(seconds, now - then) > 1 else ""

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
