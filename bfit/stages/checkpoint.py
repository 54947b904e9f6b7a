"""Save a stage's state now and then, so that the same command resumes after a kill."""

import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import h5py

from bfit.artifacts.files import Inputs, UnreadableError, creating, open_artifact, replacing, write_bytes
from bfit.artifacts.fingerprint import digest
from bfit.artifacts.records import restore, store
from bfit.stages.inputs import InputTracker

T = TypeVar("T")

MAX_INTERVAL = 45.0


class Checkpoint:
    """A hidden folder with the latest state of each type, and any further files that a state refers to."""

    def __init__(
        self,
        run_folder: Path,
        stage: str,
        depends: dict[str, str],
        announce: Callable[[], None],
        tracker: InputTracker,
    ) -> None:
        self._all = run_folder / f".{stage}.checkpoint"
        self.folder = self._all / digest(depends)
        self._announce = announce
        self._interval = float(os.environ.get("BFIT_CHECKPOINT_SECONDS", "5"))
        self._next = time.monotonic() + self._interval
        self._tracker, self.inputs = tracker, Inputs()
        """The user's files that went into the saved states."""
        with suppress(OSError):
            self.inputs = Inputs(**json.loads((self.folder / "inputs.json").read_bytes()))
        if self.folder.exists() and tracker.changed(self.inputs):
            self.remove()
            self.inputs = Inputs()

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def load(self, kind: type[T]) -> T | None:
        try:
            with open_artifact(self.folder / f"{kind.__name__}.h5") as file:
                state = restore(file, "state", kind)
        except UnreadableError:
            return None
        self._announce()
        return state

    def write(self, name: str, fill: Callable[[h5py.File], None]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if (inputs := self._tracker.so_far(self.inputs)) != self.inputs:
            write_bytes(self.folder / "inputs.json", json.dumps(asdict(inputs)).encode())
            self.inputs = inputs
        with replacing(self.folder / f"{name}.h5") as partial, creating(partial) as file:
            fill(file)

    def save(self, state: Any) -> None:
        start = time.monotonic()
        self.write(type(state).__name__, lambda file: store(file, "state", state))
        # A large state is saved less often, so that saving stays a small part of the run.
        pause = max(self._interval, min(MAX_INTERVAL, 20 * (time.monotonic() - start)))
        self._next = time.monotonic() + (pause if self._interval else 0)

    def offer(self, state: Any) -> None:
        if self.due:
            self.save(state)

    def remove(self) -> None:
        shutil.rmtree(self._all, ignore_errors=True)
