"""A run folder belongs to one config and to one command at a time, and shows one fit."""

import errno
import fcntl
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import sha256
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import IO

from bfit.errors import InputError, listed
from bfit.parsing import shipped
from bfit.parsing.extends import Source
from bfit.storage.artifacts import PARTIAL, Header, UnreadableError, read_header, write_bytes, writing_to

RECORD = ".owner"
SAMPLING = ("prerun", "cluster", "pmc")
"""Their artifacts are costly, so they stay until they are replaced."""
MARKED_BYTES = 4_000_000
"""A file's mark is its size and a digest of each part of this length. Release 0.2 marked the first part alone."""

_notify: ContextVar[Callable[[str], None]] = ContextVar("notify")
"""The command that holds a folder's lock speaks to the user through this."""


def artifacts_in(folder: Path) -> dict[str, Header]:
    """Return the header of each artifact in a folder, by its name without `.h5`. A renamed copy is left out."""
    found = {}
    for path in sorted(folder.glob("*.h5")):
        with suppress(UnreadableError):
            header = read_header(path)
            if path.stem.removesuffix(".failed").removesuffix("-prior") == header.stage:
                found[path.stem] = header
    return found


def superseded(stem: str, artifacts: Mapping[str, Header]) -> str | None:
    """Return why the artifact `stem` no longer belongs with the others in its folder, or None if it does."""
    header = artifacts[stem]
    for stage, identity in header.parents.items():
        if f"{stage}.failed" in artifacts:
            return f"{stage} has failed its checks since"
        if stage in artifacts and artifacts[stage].identity != identity:
            return f"{stage}.h5 has been computed anew"
    return f"{stem} has failed its checks since" if f"{stem}.failed" in artifacts else None


def _mark(stream: IO[bytes]) -> str:
    digests = [sha256(part).hexdigest()[:12] for part in iter(lambda: stream.read(MARKED_BYTES), b"")]
    return ":".join([str(stream.tell()), *digests])


def _mark_of(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as stream:
        return _mark(stream)
    return None


def keep_aside(path: Path) -> None:
    """Rename a file that is in the way, if there is one, to the first free `NAME.kept-N.SUFFIX`, and say so."""
    if not path.is_file():
        return
    names = (path.with_suffix(f".kept-{k}{path.suffix}") for k in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    notify = _notify.get(lambda text: print(f"bfit: {text}", file=sys.stderr))
    notify(f"{path} was edited, or is not on record as bfit's; it is kept as {kept}")


@dataclass(frozen=True)
class Output:
    """The manifest has this entry for each figure, table, page or export. `maker` names what wrote it."""

    maker: str
    sources: dict[str, str]
    """The identity of each artifact that it shows."""
    mark: str | None
    """Tells our file from one that the user has edited or replaced."""
    look: str = ""
    """A digest of what shapes it but is in no artifact, such as labels."""


class OutputManifest:
    """This is a folder's `.owner`: the names of its config, an empty line, and the list of what bfit wrote there."""

    def __init__(self, folder: Path) -> None:
        self.folder, text = folder, ""
        with suppress(OSError, ValueError):
            text = (folder / RECORD).read_text(encoding="utf-8")
        names, _, self.listing = f"\n{text}".partition("\n\n")
        self.owner = names.strip("\n").splitlines()

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """Return the entries by their paths from the folder. A list that is missing or damaged has none."""
        try:
            return {
                name: Output(**entry)
                for name, entry in json.loads(self.listing).items()
                if (self.folder / name).resolve().is_relative_to(self.folder.resolve())
            }
        except (AttributeError, TypeError, ValueError):
            return {}

    def save(self) -> None:
        """Write the manifest to the folder."""
        listing = json.dumps({name: asdict(output) for name, output in self.outputs.items()})
        write_bytes(self.folder / RECORD, "\n".join([*self.owner, "", listing, ""]).encode())

    def has(self, name: str, sources: dict[str, str], look: str) -> bool:
        """Return whether the file `name` is there, and was made from these artifacts with this look."""
        output = self.outputs.get(name)
        is_current = output is not None and (output.sources, output.look) == (sources, look)
        return is_current and (self.folder / name).exists()

    def is_ours(self, name: str) -> bool:
        """Return whether the file of this name is there as bfit wrote it."""
        output = self.outputs.get(name)
        return output is not None and f"{_mark_of(self.folder / name)}:".startswith(f"{output.mark}:")

    def write(self, files: Mapping[str, bytes], maker: str, sources: dict[str, str], look: str = "") -> None:
        """Write files by their names and contents, and keep aside any of the user's that is in the way.

        They are recorded first, so that a kill leaves none that looks like the user's.
        """
        if not files:
            return
        self.remove(files, save=False)
        for name, data in files.items():
            self.outputs[name] = Output(maker, sources, mark := _mark(BytesIO(data)), look)
            if _mark_of(self.folder / name) != mark:
                keep_aside(self.folder / name)
        self.save()
        for name, data in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            write_bytes(self.folder / name, data)

    def add(self, paths: Iterable[Path], maker: str, sources: dict[str, str]) -> None:
        """Record files in the folder that `maker` has written already, from the artifacts in `sources`."""
        for path in paths:
            self.outputs[path.relative_to(self.folder).as_posix()] = Output(maker, sources, _mark_of(path))
        self.save()

    def keep_only(self, names: Iterable[str], maker: str) -> None:
        """Remove the files of `maker` that are not among `names`."""
        kept = set(names)
        self.remove([name for name, out in self.outputs.items() if out.maker == maker and name not in kept])

    def remove(self, names: Iterable[str], save: bool = True) -> None:
        """Drop these files from the manifest, and delete those that the user has not edited."""
        recorded = self.outputs.keys() & names
        for name in recorded:
            if self.is_ours(name):
                (self.folder / name).unlink(missing_ok=True)
                with suppress(OSError):
                    for parent in Path(name).parents[:-1]:
                        (self.folder / parent).rmdir()
            del self.outputs[name]
        if recorded and save:
            self.save()


def sweep(folder: Path, unwanted: Iterable[str] = (), keep_artifacts: bool = False) -> None:
    """Remove the later artifacts of earlier fits and the `unwanted` ones, and all that was made from them."""
    record, artifacts = OutputManifest(folder), artifacts_in(folder)
    old = {stem for stem in artifacts if superseded(stem, artifacts)}.union(unwanted)
    live = {stem: header.identity for stem, header in artifacts.items() if stem not in old}
    record.remove([name for name, out in record.outputs.items() if not out.sources.items() <= live.items()])
    for stem in () if keep_artifacts else old.difference(SAMPLING):
        (folder / f"{stem}.h5").unlink(missing_ok=True)


NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL)
SEARCHED = (RECORD, f"*/{RECORD}", f"*/*/{RECORD}", f"runs/**/{RECORD}")


def default_folder(source: Source) -> Path:
    """Return the run folder of a config for which the user has chosen none."""
    return Path("runs", source.shipped_name or source.file.stem)


def _spellings(source: Source, folder: Path) -> list[str]:
    """A path from the folder still holds when a whole project moves, an absolute one when the folder does."""
    if source.shipped_name:
        return [source.shipped_name]
    file = source.file.resolve()
    return [str(file), os.path.join(".", os.path.relpath(file, folder.resolve()))]  # noqa: PTH118


def owner_of(folder: Path) -> Source | None:
    """Return the config that filled a folder, or None if it is no longer there."""
    for name in reversed(OutputManifest(folder).owner):
        if not name.startswith((".", "/")):
            if (file := shipped.CONFIGS / f"{name}.yaml").is_file():
                return Source(file, name)
        elif (file := (folder.resolve() / name).resolve()).is_file():
            return Source(Path(os.path.relpath(file)))
    return None


def folder_of(source: Source) -> Path:
    """Return the folder that a config has filled: the default one, or the only one near here or near the config."""

    def is_ours(folder: Path) -> bool:
        return not set(OutputManifest(folder).owner).isdisjoint(_spellings(source, folder))

    if is_ours(default := default_folder(source)):
        return default
    roots = [Path()] if source.shipped_name else [source.file.parent, Path()]
    near = {r.parent.resolve(): r.parent for root in roots for p in SEARCHED for r in root.glob(p)}
    found = sorted(folder for folder in near.values() if any(folder.glob("*.h5")) and is_ours(folder))
    if len(found) > 1:
        raise InputError(
            f"{source} has several run folders, {listed(list(map(str, found)))}; name one of them"
        )
    if not found:
        other = f"; {default} belongs to {owner[0]}" if (owner := OutputManifest(default).owner) else ""
        raise InputError(f"found no run folder of {source}{other}. Run it first, or name its folder")
    return found[0]


@contextmanager
def locked(folder: Path, notify: Callable[[str], None]) -> Iterator[None]:
    """Hold a folder's lock inside `with`. `notify` hears of a wait for another command, and of files kept aside."""
    waiting = f"another bfit is running in {folder}; waiting for it"
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = held.enter_context((folder / ".lock").open("a"))
            try:
                _flock(lock, lambda: notify(waiting))
                # Forked workers share the lock, so closing our file may not be enough.
                held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
            except OSError as error:
                if error.errno not in NO_FLOCK:
                    raise
                marker = folder / ".lock-holder"
                advice = f"{waiting}. If there is none, on any machine, delete {marker}"
                held.callback(_soft_lock(marker, lambda: notify(advice)))
        except OSError as error:
            raise InputError(f"cannot write to the run folder {folder}: {error.strerror}") from None
        held.callback(_notify.reset, _notify.set(notify))
        yield


def _flock(file: IO[str], before_waiting: Callable[[], None]) -> None:
    """The system releases it however this process ends."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        before_waiting()
        fcntl.flock(file, fcntl.LOCK_EX)


def _soft_lock(marker: Path, before_waiting: Callable[[], None]) -> Callable[[], None]:
    """A file that names its holder, so that a dead one on this machine is recognised. Returns the release.

    FileLock would fall back to this by itself, but in `.lock`, and then wait for ever if an empty one is there.
    """
    from filelock import SoftFileLock, Timeout

    lock = SoftFileLock(marker)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        before_waiting()
        lock.acquire(poll_interval=0.2)
    return lock.release


@contextmanager
def claimed(folder: Path, source: Source, force: bool, notify: Callable[[str], None]) -> Iterator[None]:
    """Lock a folder as `locked` does, and make it the config's. Only `force` takes another config's results."""
    ours = _spellings(source, folder)

    def checked() -> OutputManifest:
        record = OutputManifest(folder)
        if record.owner and set(record.owner).isdisjoint(ours) and not force and any(folder.glob("*.h5")):
            raise InputError(
                f"{folder} holds the results of another config, {record.owner[0]}; "
                "choose a folder with -o, or replace them with --force"
            )
        return record

    # Once so as not to wait in vain, and once more for what happened meanwhile.
    checked()
    with locked(folder, notify):
        with writing_to(folder):
            if (record := checked()).owner != ours or not record.listing:
                record.owner = ours
                record.save()
            for place in (folder, folder / "tables", folder / "export"):
                for leftover in place.glob(f".*{PARTIAL}"):
                    leftover.unlink()
        yield
