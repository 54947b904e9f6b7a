"""A function from the user's own Python file."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType

import numpy as np

from bfit.arrays import Array
from bfit.config.document import read_bytes
from bfit.errors import InputError, known_name


def _describe(error: BaseException, file: Path) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
    ]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


@cache
def _import(file: Path, source: bytes) -> ModuleType:
    """Once in each process. The source travels with the tasks, so every worker runs the same code."""
    module = ModuleType(f"bfit_user_{sha256(source).hexdigest()[:12]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        exec(compile(source, str(file), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} failed to load: {_describe(error, file)}") from None
    return module


@dataclass(frozen=True)
class UserFunction:
    """Takes an array (n, d), whose columns are `columns`, and returns an array (n,)."""

    file: Path
    source: bytes
    name: str
    columns: tuple[str, ...]

    @classmethod
    def read(cls, reference: str, folder: Path, columns: tuple[str, ...]) -> "UserFunction":
        path, _, name = (part.strip() for part in reference.rpartition(":"))
        if not path or not name.isidentifier():
            raise InputError(f"expected file.py:function, not '{reference}'")
        file = (folder / Path(path).expanduser()).resolve()
        source = read_bytes(file)
        callables = [key for key, value in vars(_import(file, source)).items() if callable(value)]
        if not callables:
            raise InputError(f"{file} defines no function")
        return cls(file, source, known_name(name, callables, f"function in {file.name},"), columns)

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"

    @property
    def _function(self) -> Callable[[Array], object]:
        return getattr(_import(self.file, self.source), self.name)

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
        values = ", ".join(
            f"{name} = {float(value)!r}" for name, value in zip(self.columns, point, strict=True)
        )
        return InputError(f"{self} {cause} at {values}")
