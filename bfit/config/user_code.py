"""A function from the user's own Python file."""

import ast
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np

from bfit.arrays import Array
from bfit.config.document import read_bytes
from bfit.errors import InputError, known_name, point_text

MAX_BUNDLE = 20_000_000


def _describe(error: BaseException, file: Path) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
    ]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


Bundle = tuple[tuple[str, bytes], ...]
"""Files, by their paths from the Python file's folder."""


@cache
def _unpack(bundle: Bundle) -> tuple[Path, TemporaryDirectory[str]]:
    """The stand-in for the Python file's folder, deep enough for paths that lead out of it."""
    root = TemporaryDirectory(prefix="bfit-")
    folder = Path(root.name, *["_"] * max(Path(path).parts.count("..") for path, _ in bundle))
    for path, content in bundle:
        (folder / path).resolve().parent.mkdir(parents=True, exist_ok=True)
        (folder / path).resolve().write_bytes(content)
    return folder, root


@cache
def _import(file: Path, source: bytes, bundle: Bundle) -> ModuleType:
    """Once in each process. The source travels with the tasks, so every worker runs the same code."""
    folder = _unpack(bundle)[0] if bundle else file.parent
    module = ModuleType(f"bfit_user_{sha256(source).hexdigest()[:12]}")
    module.__file__ = str(folder / file.name)
    sys.modules[module.__name__] = module
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    # Cached bytecode goes by the second, and would hide a quick edit of a neighbouring module.
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(source, str(file), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} failed to load: {_describe(error, file)}") from None
    finally:
        sys.dont_write_bytecode = caching
    return module


def _neighbours(file: Path, seen: set[Path]) -> None:
    """Add the modules in the same folder that a file imports, wherever in it the imports stand."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(read_bytes(file))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
            for top in (name.partition(".")[0] for name in names):
                for path in [*file.parent.glob(f"{top}.py"), *file.parent.glob(f"{top}/**/*.py")]:
                    if path not in seen:
                        seen.add(path)
                        _neighbours(path, seen)


@dataclass(frozen=True)
class UserFunction:
    """Takes an array (n, d), whose columns are `columns`, and returns an array (n,)."""

    file: Path
    source: bytes
    name: str
    columns: tuple[str, ...]
    bundle: Bundle = ()

    @classmethod
    def read(cls, reference: str, folder: Path, columns: tuple[str, ...]) -> "UserFunction":
        path, _, name = (part.strip() for part in reference.rpartition(":"))
        if not path or not name.isidentifier():
            raise InputError(f"expected file.py:function, not '{reference}'")
        file = (folder / Path(path).expanduser()).resolve()
        source = read_bytes(file)
        callables = [key for key, value in vars(_import(file, source, ())).items() if callable(value)]
        if not callables:
            raise InputError(f"{file} defines no function")
        return cls(file, source, known_name(name, callables, f"function in {file.name},"), columns)

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"

    def local_modules(self) -> list[Path]:
        seen = {self.file}
        _neighbours(self.file, seen)
        return sorted(seen - {self.file})

    def packed(self, files: list[Path]) -> "UserFunction":
        """For workers that cannot see our disk: with these files on board."""
        if sum(path.stat().st_size for path in files) > MAX_BUNDLE:
            # Too much to send with every task: such files must be on a shared disk.
            return self
        bundle = tuple(
            (os.path.relpath(path.resolve(), self.file.parent), path.read_bytes()) for path in files
        )
        return replace(self, bundle=bundle)

    @property
    def _function(self) -> Callable[[Array], object]:
        return getattr(_import(self.file, self.source, self.bundle), self.name)

    def __call__(self, points: Array) -> Array:
        """−inf is allowed. Anything else that is not a finite number stops the run."""
        try:
            # A copy, as the function may change its argument.
            result = np.asarray(self._function(points.copy()))
        except (Exception, SystemExit) as error:
            raise self._failure(
                f"raised {_describe(error, self.file)}", self._failing_point(points)
            ) from None
        if result.shape != (len(points),):
            cause = f"must return an array of shape ({len(points)},) for points of shape {points.shape}"
            raise self._failure(f"{cause}, but returned shape {result.shape},", points[0])
        if result.dtype.kind not in "fiu":
            raise self._failure(f"must return real numbers, but returned {result.dtype},", points[0])
        result = result.astype(float)
        if not (allowed := result < np.inf).all():
            raise self._failure(
                f"returned {result[allowed.argmin()]:+}".replace("+nan", "NaN"), points[allowed.argmin()]
            )
        return result

    def _failing_point(self, points: Array) -> Array:
        """Halve the points until one is left on which the function raises."""
        while len(points) > 1:
            half = len(points) // 2
            try:
                self._function(points[:half].copy())
                points = points[half:]
            except (Exception, SystemExit):
                points = points[:half]
        return points[0]

    def _failure(self, cause: str, point: Array) -> InputError:
        return InputError(f"{self} {cause} at {point_text(self.columns, point, form='')}")
