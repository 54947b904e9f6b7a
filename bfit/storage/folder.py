"""A run folder. It belongs to one config and to one command at a time, and shows one fit."""

import errno
import fcntl
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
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
UNRECORDED = re.compile(
    r"(triangle|parameters|predictions|bands|pulls|reference|contours|adaptation)(-mode-\d\d?)?\.(png|pdf)"
    r"|tables/((parameters|predictions)(-in-mode-\d+)?|modes|scales|best-fits|pulls|reference)\.(csv|tex)"
    r"|export/samples\.(txt|paramnames|ranges|properties\.ini|nc|csv|wcxf\.yaml)"
    r"|boxes/\d+/(prerun|cluster|pmc)(\.failed)?\.h5|report\.html"
)
"""What release 0.1 wrote without keeping a record."""
FURTHER_PAGE = re.compile(r"((?:parameters|predictions|bands)(?:-mode-\d\d?)?)-\d\d?(\.png|\.pdf)")


def _is_further_page(path: Path) -> bool:
    """A user's copy may have such a name too, but was not written together with the first page."""
    if (match := FURTHER_PAGE.fullmatch(path.name)) and (
        first := path.with_name(match[1] + match[2])
    ).exists():
        return abs(path.stat().st_mtime - first.stat().st_mtime) < 5 and _mark_of(path) != _mark_of(first)
    return False


def artifacts_in(folder: Path) -> dict[str, Header]:
    """By the file's name without `.h5`. A user's copy under another name is not among them."""
    found = {}
    for path in sorted(folder.glob("*.h5")):
        with suppress(UnreadableError):
            header = read_header(path)
            if path.stem.removesuffix(".failed").removesuffix("-prior") == header.stage:
                found[path.stem] = header
    return found


def superseded(stem: str, artifacts: Mapping[str, Header]) -> str | None:
    """Why an artifact is no longer part of the folder's fit, whatever the config says now."""
    header = artifacts[stem]
    for stage, identity in header.parents.items():
        if f"{stage}.failed" in artifacts:
            return f"{stage} has failed its checks since"
        if stage in artifacts and artifacts[stage].identity != identity:
            return f"{stage}.h5 has been computed anew"
    return f"{stem} has failed its checks since" if f"{stem}.failed" in artifacts else None


def _mark(start: bytes, size: int) -> str:
    return f"{size}:{sha256(start[:MARKED_BYTES]).hexdigest()[:12]}"


def _mark_of(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as stream:
        return _mark(stream.read(MARKED_BYTES), path.stat().st_size)
    return None


@dataclass(frozen=True)
class Output:
    maker: str
    sources: dict[str, str]
    """The identity of each artifact that it shows."""
    mark: str | None
    """Tells our file from one that the user has edited or replaced."""
    look: str = ""
    """A digest of what shapes it but is in no artifact, such as labels."""


class OutputManifest:
    """The folder's `.owner`: the names of its config, an empty line, and the list of what bfit wrote there."""

    def __init__(self, folder: Path) -> None:
        self.folder, text = folder, ""
        with suppress(OSError, ValueError):
            text = (folder / RECORD).read_text(encoding="utf-8")
        names, _, self.listing = f"\n{text}".partition("\n\n")
        self.owner = names.strip("\n").splitlines()
        self._outputs: dict[str, Output] | None = None

    @property
    def outputs(self) -> dict[str, Output]:
        if self._outputs is None:
            try:
                self._outputs = {
                    name: Output(**entry)
                    for name, entry in json.loads(self.listing).items()
                    if (self.folder / name).resolve().is_relative_to(self.folder.resolve())
                }
            except (AttributeError, TypeError, ValueError):
                self._outputs = self._adopted() if self.owner else {}
        return self._outputs

    def _adopted(self) -> dict[str, Output]:
        if not (sources := {stem: header.identity for stem, header in artifacts_in(self.folder).items()}):
            return {}
        paths = (
            p for pattern in ("*", "tables/*", "export/*", "boxes/*/*") for p in self.folder.glob(pattern)
        )
        names = {path.relative_to(self.folder).as_posix(): path for path in paths}
        return {
            n: Output("0.1", sources, _mark_of(p))
            for n, p in names.items()
            if UNRECORDED.fullmatch(n) or (p.name == n and _is_further_page(p))
        }

    def save(self) -> None:
        listing = json.dumps({name: asdict(output) for name, output in self.outputs.items()})
        write_bytes(self.folder / RECORD, "\n".join([*self.owner, "", listing, ""]).encode())

    def has(self, name: str, sources: dict[str, str], look: str) -> bool:
        """Whether this file is there, and was made from these artifacts."""
        output = self.outputs.get(name)
        return (
            output is not None
            and (output.sources, output.look) == (sources, look)
            and (self.folder / name).exists()
        )

    def write(self, files: Mapping[str, bytes], maker: str, sources: dict[str, str], look: str = "") -> None:
        """They are recorded first, so that a kill leaves none that looks like the user's."""
        if not files:
            return
        self.remove(files, save=False)
        self.outputs.update(
            {n: Output(maker, sources, _mark(data, len(data)), look) for n, data in files.items()}
        )
        self.save()
        for name, data in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            write_bytes(self.folder / name, data)

    def add(self, paths: Iterable[Path], maker: str, sources: dict[str, str]) -> None:
        """Files in the folder that have been written already."""
        for path in paths:
            self.outputs[path.relative_to(self.folder).as_posix()] = Output(maker, sources, _mark_of(path))
        self.save()

    def keep_only(self, names: Iterable[str], maker: str) -> None:
        kept = set(names)
        self.remove([name for name, out in self.outputs.items() if out.maker == maker and name not in kept])

    def remove(self, names: Iterable[str], save: bool = True) -> None:
        recorded = [name for name in names if name in self.outputs]
        for name in recorded:
            if _mark_of(path := self.folder / name) == self.outputs.pop(name).mark:
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    for parent in Path(name).parents[:-1]:
                        (self.folder / parent).rmdir()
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
    return Path("runs", source.shipped_name or source.file.stem)


def _spellings(source: Source, folder: Path) -> list[str]:
    """A path from the folder still holds when a whole project moves, an absolute one when the folder does."""
    if source.shipped_name:
        return [source.shipped_name]
    file = source.file.resolve()
    return [str(file), os.path.join(".", os.path.relpath(file, folder.resolve()))]  # noqa: PTH118


def owner_of(folder: Path) -> Source | None:
    """The config that filled the folder, if it is still there."""
    for name in reversed(OutputManifest(folder).owner):
        if not name.startswith((".", "/")):
            if (file := shipped.CONFIGS / f"{name}.yaml").is_file():
                return Source(file, name)
        elif (file := (folder.resolve() / name).resolve()).is_file():
            return Source(Path(os.path.relpath(file)))
    return None


def folder_of(source: Source) -> Path:
    """The folder that a config has filled: the default one, or the only one near here or near the config."""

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
    """Wait until no other command works in the folder."""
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
