# ruff: noqa: PTH100, PTH111, PTH116
"""The interpreter's audit events (PEP 578) show which files a user's code opens through Python.

They serve `bfit check --deps`, the first test of staleness, and the workers of a cluster. What compiled code or
another program reads is not seen; the test by values covers that.
"""

import os
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from hashlib import file_digest
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from bfit.errors import InputError

CLOCK_TICK = 0.01
"""A file's time may lag the clock by this many seconds."""
_PACKAGE = Path(__file__).resolve().parents[1]
_NOT_THE_USERS = tuple(
    f"{os.path.realpath(str(folder))}/"
    for folder in (
        *("/proc", "/sys", "/dev/fd", "/etc", "/bin", "/lib", "/System", _PACKAGE),
        *(os.path.expanduser(f"~/{name}") for name in (".cache", ".config", ".matplotlib")),
        *(
            Path(prefix, name)
            for prefix in (sys.prefix, sys.base_prefix, "/usr", "/usr/local")
            for name in ("bin", "etc", "lib", "lib64", "share")
        ),
    )
)


@lru_cache(20_000)
def is_installed(path: str) -> bool:
    """Return whether an absolute path belongs to the system or to an installed package."""
    real = f"{os.path.realpath(path)}/"
    return real.startswith(_NOT_THE_USERS) or "/site-packages/" in real or "/dist-packages/" in real


def _signature(path: str) -> tuple[float, int] | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return status.st_mtime, status.st_size
    return None


def content_digest(path: Path) -> str:
    """Return a digest of a file's content, or "missing" if it cannot be read."""
    with suppress(OSError), path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()[:20]
    return "missing"


@dataclass
class Usage:
    """The files that some code has read and written, by their absolute paths."""

    read: dict[str, str] = field(default_factory=dict)
    """With the digest of each when it was first read."""
    written: set[str] = field(default_factory=set)
    """Logs, caches and the files of other programs that the code starts. They are not its inputs."""

    def add(self, other: "Usage") -> None:
        """Merge another usage into this one. An input with two different digests raises an InputError."""
        self.written |= other.written
        for path, digest in other.read.items():
            if self.read.setdefault(path, digest) != digest and path not in self.written:
                raise InputError(
                    f"{path} changed during the run, or is different on a worker; run the same command again"
                )
        for path in self.written & self.read.keys():
            del self.read[path]


class FileAccessLog:
    """Logs the files used by one import of a user's Python file and by the calls of its function."""

    def __init__(self, token: str | None = None) -> None:
        """A worker's log has the token of the one that it reports to."""
        self.token, self.usage, self._unreported = token or uuid4().hex, Usage(), Usage()
        self.mirror = ""
        """A folder that stands for the root of another machine's files."""
        self._opened: dict[str, tuple[float, int] | None] = {}
        self._named: dict[str, tuple[float, int] | None] = {}
        self._written: set[str] = set()
        self._start = 0.0
        self._outer: FileAccessLog | None = None
        # A copy that was unpickled beside its original must not take the workers' reports.
        (_REPORTING if token else _RECEIVING)[self.token] = self

    def start(self) -> None:
        """Begin to listen, before a call of the user's code."""
        global _listening
        _install()
        self._outer, _listening, self._start = _listening, self, time.time()

    def stop(self) -> None:
        """Stop listening, and add the call's files to `usage`."""
        global _listening
        _listening = None
        try:
            if self._opened or self._written or self._named:
                self._settle()
        finally:
            _listening = self._outer

    def watch(self, files: Iterable[Path]) -> None:
        """Count the files at these absolute paths as read, without any event, until they are seen to change."""
        for path in set(map(str, files)) - self._opened.keys():
            self._note(path)
            self._named[path] = _signature(path)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Take an audit event with its arguments, and note the file that it names, if any."""
        if event == "open":
            self._note(arguments[0], arguments[2])
        elif event == "import":
            # Only an extension module comes with its file.
            self._note(arguments[1])
        elif event in ("ctypes.dlopen", "sqlite3.connect"):
            self._note(arguments[0])
        elif event == "os.rename":
            self._note(arguments[1], os.O_WRONLY)
        elif event in ("subprocess.Popen", "os.system"):
            # Only its time shows that the other program wrote a file.
            self._start = min(self._start, time.time() - CLOCK_TICK)

    def _note(self, name: Any, flags: int = os.O_RDONLY) -> None:
        if not isinstance(name, str | bytes | os.PathLike):
            return
        if is_installed(path := os.path.abspath(os.fsdecode(name))):
            return
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = source_from_cache(path)
        may_change = self._named.pop(path, None) or flags & os.O_RDWR
        if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC):
            self._written.add(path)
        elif path not in self._opened and (path not in self.usage.read or may_change):
            self._opened[path] = _signature(path)

    def _settle(self) -> None:
        """Files that are gone by the end of a call were temporary, and those that it changed are outputs."""
        self._written.update(path for path, before in self._named.items() if _signature(path) != before)
        found, end = Usage(written=set(filter(_signature, self._written - self.usage.written))), time.time()
        for path, before in self._opened.items():
            if not (now := _signature(path)) or path in found.written or path in self.usage.written:
                continue
            if (now != before or self._start < now[0] <= end) and not path.endswith(".py"):
                found.written.add(path)
            elif path not in self.usage.read:
                found.read[path] = content_digest(Path(path))
        self._opened, self._written = {}, set()
        self.usage.add(found)
        self._unreported.add(found)

    def report(self) -> Usage:
        """Return what is new since the last report, less the copies in a mirror, which their sender knows."""
        news, self._unreported = self._unreported, Usage()
        if self.mirror:
            news.read = {
                path: digest for path, digest in news.read.items() if not path.startswith(self.mirror)
            }
        return news


_RECEIVING: WeakValueDictionary[str, FileAccessLog] = WeakValueDictionary()
_REPORTING: WeakValueDictionary[str, FileAccessLog] = WeakValueDictionary()
_listening: FileAccessLog | None = None


def reports() -> dict[str, Usage]:
    """Return each log's news by its token. A worker sends them back after a task."""
    return {token: log.report() for token, log in list(_REPORTING.items())}


def receive(news: dict[str, Usage]) -> None:
    """Add a worker's `reports` to the logs in this process."""
    for token, usage in news.items():
        if log := _RECEIVING.get(token):
            log.usage.add(usage)


@cache
def _install() -> None:
    sys.addaudithook(lambda event, arguments: log.hear(event, arguments) if (log := _listening) else None)
