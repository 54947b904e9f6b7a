"""A run folder: it belongs to one config, and to one command at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bfit.artifacts.files import PARTIAL, write_bytes, writing_to
from bfit.config.extends import Source
from bfit.errors import InputError


def default_folder(source: Source) -> Path:
    return Path("runs", source.shipped_name or source.file.stem)


def _spellings(source: Source, folder: Path) -> list[str]:
    """A path from the folder still holds when a whole project moves, an absolute one when the folder does."""
    if source.shipped_name:
        return [source.shipped_name]
    file = source.file.resolve()
    return [str(file), os.path.join(".", os.path.relpath(file, folder.resolve()))]  # noqa: PTH118


@contextmanager
def claimed(folder: Path, source: Source, force: bool) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("a")
    except OSError as error:
        raise InputError(f"cannot write to the run folder {folder}: {error.strerror}") from None
    with lock:
        try:
            # The system releases it however this process ends.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"another bfit is running in {folder}; wait for it, or choose a folder with -o"
            ) from None
        with writing_to(folder):
            _own(folder, source, force)
        for leftover in [*folder.glob(f".*{PARTIAL}"), *folder.glob(f"tables/.*{PARTIAL}")]:
            leftover.unlink()
        yield


def _own(folder: Path, source: Source, force: bool) -> None:
    marker, ours = folder / ".owner", _spellings(source, folder)
    owner = marker.read_text(encoding="utf-8").splitlines() if marker.exists() else []
    if owner and not set(owner) & set(ours) and not force and any(folder.glob("*.h5")):
        raise InputError(
            f"{folder} holds the results of another config, {owner[0]}; "
            "choose a folder with -o, or replace them with --force"
        )
    if owner != ours:
        write_bytes(marker, "".join(f"{line}\n" for line in ours).encode())
