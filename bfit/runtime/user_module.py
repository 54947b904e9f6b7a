# ruff: noqa: PTH100, PTH109, PTH113
"""A user's Python file is imported afresh, and kept apart from the process that runs it.

Its own modules, its `sys.path` and its working directory are in place only while its code runs. So two configs
can each have a `helper.py`, an edited module is never served from memory, and `os.chdir` does not move the run.
"""

import ast
import copyreg
import importlib
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, NamespaceLoader, PathFinder, SourceFileLoader
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from bfit.errors import InputError
from bfit.parsing.document import ORIGIN, PythonCallable, read_bytes
from bfit.runtime import process
from bfit.runtime.tracking import FileAccessLog, content_digest, is_installed

MAX_BUNDLE = 20_000_000
READ_IN_C = (".h5", ".hdf5", ".root", ".nc", ".parquet", ".feather", ".arrow", ".fits", ".slha")
"""Libraries open these unseen, so one that the source names counts as read. Any other may be a rare output."""

_turn = threading.Condition()
_entered: list["UserModule"] = []
_this_thread = threading.local()


def describe(error: BaseException, file: Path) -> str:
    """Return an exception as one line, with its last place in `file` or in the user's other files."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == str(file)
        or (frame.filename.startswith("/") and not is_installed(frame.filename))
    ]
    text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    if not frames:
        return text
    other = "" if frames[-1].filename == str(file) else f"{Path(frames[-1].filename).name}, "
    return f"{text} ({other}line {frames[-1].lineno})"


def _nodes(source: bytes) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError):
        yield from ast.walk(ast.parse(source))


def _strings(source: bytes) -> set[str]:
    """Return the string literals of a module, less those that it uses only when it runs as a script."""
    nodes = list(_nodes(source))
    scripts = [node for node in nodes if isinstance(node, ast.If) and "__main__" in ast.dump(node.test)]
    kept = set(nodes).difference(*map(ast.walk, scripts))
    return {node.value for node in kept if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def neighbours(file: Path, seen: set[Path]) -> None:
    """Add to `seen` the modules in the same folder that `file` imports, wherever in it the imports stand."""
    for node in _nodes(read_bytes(file)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
        for top in (name.partition(".")[0] for name in names):
            for path in [*file.parent.glob(f"{top}.py"), *file.parent.glob(f"{top}/**/*.py")]:
                if path not in seen:
                    seen.add(path)
                    neighbours(path, seen)


def _is_local(name: str, module: object) -> bool:
    """Python source outside the installed packages. Compiled modules cannot be imported twice."""
    if not isinstance(module, ModuleType) or name.partition(".")[0] in ("bfit", "__main__", "__mp_main__"):
        return False
    members = object.__getattribute__(module, "__dict__")
    if isinstance(file := members.get("__file__"), str):
        return (
            file.startswith("/") and not is_installed(file) and not file.endswith(tuple(EXTENSION_SUFFIXES))
        )
    # The path of a folder without __init__.py raises a KeyError while its parent is not imported.
    is_folder = isinstance(members.get("__loader__"), NamespaceLoader)
    with suppress(KeyError):
        return is_folder and not any(map(is_installed, members["__path__"]))
    return False


def _local_modules() -> dict[str, ModuleType]:
    return {name: module for name, module in list(sys.modules.items()) if _is_local(name, module)}


class _SourceImporter(SourceFileLoader):
    """Imports local modules from their source. Cached bytecode goes by the second, and would hide a quick edit."""

    @classmethod
    def find_spec(cls, *arguments: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(*arguments)
        if spec and type(spec.loader) is SourceFileLoader and not is_installed(spec.loader.path):
            spec.loader = cls(spec.name, spec.loader.path)
        return spec

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@dataclass(frozen=True)
class FileBundle:
    """A worker on another machine needs this to see the user's files as we do."""

    digests: dict[str, str]
    contents: dict[str, bytes]
    """Both are empty if the files are too large to send."""
    directory: str
    """Our working directory."""

    @classmethod
    def of(cls, module: "UserModule", files: tuple[Path, ...]) -> "FileBundle":
        """Return the bundle of a module's file, of all that it reads or names, and of these further files."""
        read = module.log.usage.read
        # Files that are only named stay behind if they would not fit.
        for wanted in ([module.file, *files, *module.named_files], [module.file, *files]):
            paths = [path for path in map(Path, {*map(os.path.abspath, wanted), *read}) if path.is_file()]
            if sum(path.stat().st_size for path in paths) <= MAX_BUNDLE:
                digests = {str(path): content_digest(path) for path in paths} | read
                return cls(digests, {str(path): path.read_bytes() for path in paths}, module.home)
        return cls({}, {}, module.home)


class UserModule:
    """One import of a user's `file`, whose text is `source`. A worker's copy has a `token`.

    Inside `with`, the process is as the user's code left it, and prints go to stderr.
    """

    def __init__(
        self, file: Path, source: bytes, token: str | None = None, bundle: FileBundle | None = None
    ) -> None:
        self.file, self.source, self.log, self._bundle = file, source, FileAccessLog(token), bundle
        self.home = self._directory = os.getcwd()
        self._label, self._on_worker = str(file).encode(), token is not None
        self._named: list[Path] = []
        self._path: list[str] = []
        self._modules: dict[str, ModuleType] = {}
        self._foreign: list[str] = []
        self._module_count = -1
        self._saved: tuple[Any, ...] = ()

    @cached_property
    def members(self) -> dict[str, Any]:
        """Import the file, once, and return its names with their values. A failure raises an InputError."""
        folder = self._unpack(self._bundle) if self._bundle else self.file.parent
        module = ModuleType(f"bfit_user_{self.log.token}")
        module.__file__ = str(folder / self.file.name)
        self._modules = {module.__name__: module}
        # Packages come before the file's neighbours, and these before the folder that Python was started in.
        starts = [entry for entry in sys.path[:1] if not is_installed(str(Path(entry).absolute()))]
        self._path = [*sys.path[len(starts) :], str(folder), *starts]
        importlib.invalidate_caches()
        try:
            with self:
                exec(compile(self.source, str(self.file), "exec"), vars(module))
                self._named = [] if self._on_worker else sorted(set(self._find_named_files()))
                self.log.watch(path for path in self._named if path.suffix in READ_IN_C)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.file} failed to load: {describe(error, self.file)}") from None
        return vars(module)

    @property
    def named_files(self) -> list[Path]:
        """Return the files whose paths stand in its source, less those that it is known to write."""
        return [path for path in self._named if str(path) not in self.log.usage.written]

    def _find_named_files(self) -> Iterator[Path]:
        """Yield the files whose paths stand in the source of its modules. Compiled code may open them unseen."""
        files = (vars(module).get("__file__") or "" for module in _local_modules().values())
        for file in map(Path, filter(os.path.isfile, files)):
            for text in _strings(self.source if file == self.file else file.read_bytes()):
                for path in {file.parent / text, Path(self.home, text), Path(text)}:
                    # A script may well name the results of its own fit.
                    is_result = path.suffix == ".h5" and os.path.isfile(path.parent / ".owner")
                    if os.path.isfile(path) and not is_result and not is_installed(os.path.abspath(path)):
                        yield Path(os.path.abspath(path))

    def _unpack(self, bundle: FileBundle) -> Path:
        """The file's folder: the real one if this machine sees the same files there, or else a copy."""
        root = ""
        if any(content_digest(Path(p)) != d for p, d in bundle.digests.items()):
            self._copies = TemporaryDirectory(prefix="bfit-")
            root = self.log.mirror = os.path.realpath(self._copies.name)
            for path, content in bundle.contents.items():
                Path(root + path).parent.mkdir(parents=True, exist_ok=True)
                Path(root + path).write_bytes(content)
                Path(root + path).chmod(0o700)
            Path(root + bundle.directory).mkdir(parents=True, exist_ok=True)
        if Path(root + bundle.directory).is_dir():
            self._directory = root + bundle.directory
        return Path(root + str(self.file.parent))

    def __enter__(self) -> None:
        # The threads of a cluster's worker may be in one module together, but not in two.
        depth = getattr(_this_thread, "depth", 0)
        with _turn:
            while _entered and _entered[-1] is not self and not depth:
                _turn.wait()
            if self not in _entered:
                self._move_in()
            _entered.append(self)
        _this_thread.depth = depth + 1

    def __exit__(self, *_: object) -> None:
        _this_thread.depth -= 1
        with _turn:
            _entered.remove(self)
            if self not in _entered:
                _turn.notify_all()
                self._move_out()

    def _move_in(self) -> None:
        if len(sys.modules) != self._module_count:
            self._foreign = list(_local_modules())
        hidden = {name: sys.modules.pop(name) for name in self._foreign if name in sys.modules}
        sys.modules.update(self._modules)
        directory = os.getcwd()
        self._saved = hidden, len(sys.modules), directory, sys.path, sys.stdout, sys.dont_write_bytecode
        sys.path, sys.stdout, sys.dont_write_bytecode = self._path, sys.stderr, True
        if directory != self._directory:
            with suppress(OSError):
                os.chdir(self._directory)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _SourceImporter)
        process.announce(self._label)
        self.log.start()

    def _move_out(self) -> None:
        self._path = sys.path
        sys.meta_path.remove(_SourceImporter)
        hidden, count, directory, sys.path, sys.stdout, sys.dont_write_bytecode = self._saved
        with suppress(OSError):
            self._directory = ""
            self._directory = os.getcwd()
        if directory != self._directory:
            os.chdir(directory)
        if len(sys.modules) != count:
            self._modules = _local_modules()
        for name in self._modules:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)
        self._module_count = len(sys.modules)
        process.announce(b"")
        self.log.stop()


class CallableModule(UserModule):
    """One callable of the user's session, which runs in the process as it is.

    It has no file. The callable's token stands for its source, so no two have the same fingerprint.
    """

    def __init__(self, given: PythonCallable) -> None:
        super().__init__(ORIGIN, given.token.encode())
        self.given, self.members = given, {given.name: given.function}
        # It may have started threads before it came here.
        process.has_user_code = True

    def __enter__(self) -> None:
        """Leave the process as it is."""

    def __exit__(self, *_: object) -> None:
        """There is nothing to restore."""


def _pickled(function: Any) -> bytes:
    """Local modules go as they are in memory. A worker's own import would miss what the session has changed."""
    with suppress(Exception), _turn, ExitStack() as registered:
        for name, module in _local_modules().items():
            if not process.forks_workers and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(function)
    return cloudpickle.dumps(function)


@contextmanager
def _sending(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = f"{name} cannot be sent to worker processes ({type(error).__name__}: {error})"
        raise InputError(f"{cause}. Pass jobs=1, or name it as 'file.py:function'") from None


def _send(given: PythonCallable) -> tuple[Any, ...]:
    with _sending(str(given)):
        return _receive, (str(given), _pickled(given.function), given.token)


def _receive(name: str, content: bytes, token: str) -> PythonCallable:
    with _sending(name):
        return PythonCallable(pickle.loads(content), token)


copyreg.pickle(PythonCallable, _send)
