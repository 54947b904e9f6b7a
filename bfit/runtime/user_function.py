"""A user's function, from a Python file or given as a callable, is called and checked here."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError, known_name, point_text
from bfit.parsing.document import PythonCallable, read_bytes
from bfit.runtime.tracking import Usage
from bfit.runtime.user_module import CallableModule, FileBundle, UserModule, describe, neighbours

FLOOR = -1e29
"""Lower values of ln L stand for −inf."""
ROUND_FLOOR = -999_999_999
"""From here down, so do round numbers. Others are real: a wide prior has them, and their slope leads to the mode."""
REPEATED_ROWS = 3
KEPT_MODULES = 8

_imports = ContextVar("imports", default=True)
_on_worker: dict[tuple[int, str], UserModule] = {}


@contextmanager
def without_running() -> Iterator[None]:
    """Inside `with`, configs are read without executing the Python files that they name."""
    token = _imports.set(False)
    try:
        yield
    finally:
        _imports.reset(token)


def may_run() -> bool:
    """Return whether a user's Python files may be executed, which is so outside `without_running`."""
    return _imports.get()


@dataclass
class _Checked:
    noise: bool = False
    batches: bool = False


@dataclass(frozen=True)
class UserFunction:
    """Calls a user's function with an array (n, d) of `columns`, and perhaps more arrays of n rows.

    The first calls are repeated in part, to refuse a function that gives one point two values.
    """

    module: UserModule
    name: str
    columns: tuple[str, ...]
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """A value on an edge of its range is moved inside by the smallest step."""
    travels_with: tuple[Path, ...] | None = None
    checked: _Checked = field(default_factory=_Checked, compare=False)

    @classmethod
    def read(
        cls,
        reference: str | PythonCallable,
        folder: Path,
        columns: tuple[str, ...],
        ranges: Mapping[str, tuple[float, float]] | None = None,
    ) -> "UserFunction":
        """Return the function that `reference` gives: a callable, or "file.py:function" with a path from `folder`."""
        if isinstance(reference, PythonCallable):
            return cls(CallableModule(reference), reference.name, columns, ranges or {})
        path, _, name = (part.strip() for part in reference.rpartition(":"))
        if not path or not name.isidentifier():
            raise InputError(f"expected file.py:function, not '{reference}'")
        file = (folder / Path(path).expanduser()).resolve()
        module = UserModule(file, read_bytes(file))
        if may_run():
            if not (callables := [key for key, value in module.members.items() if callable(value)]):
                raise InputError(f"{file} defines no function")
            name = known_name(name, callables, f"function in {file.name},")
        return cls(module, name, columns, ranges or {})

    def __str__(self) -> str:
        return str(self.given or f"{self.file}:{self.name}")

    @property
    def given(self) -> PythonCallable | None:
        """Return the callable that a dict config gave, or None for a function in a file."""
        return self.module.given if isinstance(self.module, CallableModule) else None

    @property
    def file(self) -> Path:
        """Return the path of its file, which is `<dict>` for a callable."""
        return self.module.file

    @property
    def digest(self) -> str:
        """Return a hash of its file's text. That of a callable is one that no other has."""
        return sha256(self.module.source).hexdigest()

    @property
    def usage(self) -> Usage:
        """Return the files that it has used so far, here and on the workers."""
        return self.module.log.usage

    def local_modules(self) -> list[Path]:
        """Return the files in its folder that its file imports, directly or not."""
        seen = {self.file}
        if not self.given:
            neighbours(self.file, seen)
        return sorted(seen - {self.file})

    def source_files(self) -> list[Path]:
        """Return its file and its local modules. A callable has none."""
        return [] if self.given else [self.file, *self.local_modules()]

    def packed(self, files: list[Path]) -> "UserFunction":
        """Return a copy that takes these files, and those that it uses, to workers that cannot see our disk."""
        return replace(self, travels_with=tuple(files))

    def __reduce__(self) -> tuple[Any, ...]:
        if self.given:
            return _arrive, (self.given, self.name, self.columns, self.ranges, None, self.checked)
        bundle = None if self.travels_with is None else FileBundle.of(self.module, self.travels_with)
        module = self.file, self.module.source, self.module.log.token, bundle
        return _arrive, (module, self.name, self.columns, self.ranges, None, self.checked)

    def __deepcopy__(self, _: object) -> "UserFunction":
        return self

    def __call__(self, points: Array, *more: Array) -> Array:
        """Return an array (n,). Masked and hugely negative values become −inf; NaN and +inf stop the run."""
        arrays = self._off_edges(points), *more
        values = self._values(*arrays)
        if not self.checked.batches:
            self._repeat(self._values, arrays, values, values)
        return values

    def by_name(self, points: Array, only: str | None = None) -> dict[str, Array]:
        """Call a function that takes a dict of the points' columns, and return its dict of finite arrays (n,).

        With the name `only`, the function returns that one real array.
        """
        points = self._off_edges(points)
        results = self._named(points, only)
        if results and not self.checked.batches:

            def stacked(results: dict[str, Array]) -> Array:
                return np.column_stack(list(results.values()))

            arguments = (points,), stacked(results), np.zeros(len(points))
            self._repeat(lambda rows: stacked(self._named(rows, only)), *arguments, absolute=0)
        return results

    def call(self, arrange: Callable[..., tuple[Any, ...]], points: Array, *more: Array) -> Any:
        """Return whatever the function does for `arrange(points, *more)`. An exception is refused with its point."""
        function = self.module.members[self.name]

        def attempt(rows: slice) -> Any:
            # Copies, as the function may change its arguments.
            arguments = arrange(*(array[rows].copy() for array in (points, *more)))
            with self.module:
                return function(*arguments)

        try:
            return attempt(slice(None))
        except (Exception, SystemExit) as error:
            cause, low, high = f"raised {describe(error, self.file)}", 0, len(points)
            hint = self._hint(points) if isinstance(error, ValueError | TypeError | IndexError) else ""
        # Halve the points until one is left on which the function raises.
        while high - low > 1:
            middle = (low + high) // 2
            try:
                attempt(slice(low, middle))
                low = middle
            except (Exception, SystemExit):
                high = middle
        shapes = re.search("unpack|broadcast|ambiguous|scalar|axis|shape", cause)
        raise self._failure(cause, points[low], hint if shapes and arrange is _as_given else "")

    @cached_property
    def _edges(self) -> Array:
        ranges = [self.ranges.get(name, (np.nan, np.nan)) for name in self.columns]
        return np.reshape(ranges, (-1, 2)).T[:, None]

    def _off_edges(self, points: Array) -> Array:
        if self.ranges and np.count_nonzero(points == self._edges):
            low, high = self._edges
            points = np.where(points == low, np.nextafter(low, high), points)
            points = np.where(points == high, np.nextafter(high, low), points)
        return points

    def _values(self, points: Array, *more: Array) -> Array:
        if not len(points):
            return np.empty(0)
        returned = self.call(_as_given, points, *more)
        result = self._column(returned, points, "fiu", "").astype(float)
        if isinstance(returned, np.ma.MaskedArray):
            result[np.ma.getmaskarray(returned).ravel()] = -np.inf
        if np.count_nonzero(np.abs(result) < -ROUND_FLOOR) == len(result):
            return result
        if not (allowed := result < np.inf).all():
            row = allowed.argmin()
            raise self._failure(f"returned {result[row]:+}".replace("+nan", "NaN"), points[row])
        if result.min() <= ROUND_FLOOR:
            result[result <= FLOOR] = -np.inf
            rows = np.flatnonzero((result <= ROUND_FLOOR) & (result > FLOOR))
            result[rows[_is_round(-result[rows])]] = -np.inf
        return result

    def _named(self, points: Array, only: str | None) -> dict[str, Array]:
        returned = self.call(lambda rows: (dict(zip(self.columns, rows.T.copy(), strict=True)),), points)
        if only and not (isinstance(returned, Mapping) and list(returned) == [only]):
            returned = {only: returned}
        if not isinstance(returned, Mapping) or not all(isinstance(key, str) for key in returned):
            cause = f"must return a dict of arrays by name, but returned {type(returned).__name__},"
            raise self._failure(cause, points[0])
        results = {}
        for key, value in returned.items():
            value = np.full(len(points), value) if np.isscalar(value) else value
            column = self._column(value, points, "fiu" if only else "fiuc", f" for {key}")
            if (bad := ~np.isfinite(column) | np.ma.getmaskarray(value).ravel()).any():
                raise self._failure(f"returned no finite number for {key}", points[bad.argmax()])
            results[key] = column.astype(complex if column.dtype.kind == "c" else float)
        return results

    def _column(self, returned: Any, points: Array, kinds: str, what: str) -> Array:
        try:
            result = np.asarray(returned)
        except (TypeError, ValueError, RuntimeError):
            result = np.asarray(None)
        if result.dtype.kind not in kinds:
            kind = type(returned).__name__ if result.dtype == object else result.dtype
            raise self._failure(f"must return real numbers{what}, but returned {kind},", points[0])
        # SciPy's densities drop the axis of a single point.
        if result.shape != (len(points),) and (result.shape, len(points)) != ((), 1):
            cause = f"must return an array of shape ({len(points)},){what} for points of shape {points.shape}"
            hint = "" if what else self._hint(points)
            raise self._failure(f"{cause}, but returned shape {result.shape},", points[0], hint)
        return result.reshape(-1)

    def _repeat(
        self,
        evaluate: Callable[..., Array],
        arrays: tuple[Array, ...],
        values: Array,
        merit: Array,
        absolute: float = 1e-3,
    ) -> None:
        """Ask again for the best few rows: twice in another order, and then for one alone."""
        rows = np.argsort(-merit, kind="stable")[:REPEATED_ROWS]
        rows = np.sort(rows[merit[rows] > -np.inf])[::-1]
        if not len(rows) or (len(values) == 1 and self.checked.noise):
            return

        def compare(rows: Array, first: Array, second: Array, rtol: float, atol: float, cause: str) -> None:
            if (differs := ~np.isclose(first, second, rtol, atol)).any():
                index = tuple(np.argwhere(differs)[0])
                both = f"gave one point two values, {first[index]:.12g} and {second[index]:.12g},"
                raise self._failure(both, arrays[0][rows[index[0]]], cause)

        again = evaluate(*(array[rows] for array in arrays))
        noisy = "It is noisy, or remembers earlier calls. Draw any random numbers once, with a fixed seed"
        first = values if len(values) == 1 else evaluate(*(array[rows] for array in arrays))
        compare(rows, first, again, 1e-12 if absolute else 1e-9, absolute / 1000, noisy)
        self.checked.noise = True
        if len(values) > 1:
            # Single precision and adaptive integrals may depend a little on the batch.
            mixed = "A point's value depends on the other points in the array: does a sum, mean or norm lack axis=1?"
            # Not the best row, which `values - values.max()` leaves the same in any batch.
            one = rows[[merit[rows].argmin()]]
            compare(rows, values[rows], again, 1e-5, absolute, mixed)
            compare(one, values[one], evaluate(*(array[one] for array in arrays)), 1e-5, absolute, mixed)
            self.checked.batches = True

    def _hint(self, points: Array) -> str:
        return (
            f"It gets many points at once, as an array (n, d) = {points.shape}, and returns (n,): "
            "a parameter is a column, points[:, 0], and sums take axis=1"
        )

    def _failure(self, cause: str, point: Array, advice: str = "") -> InputError:
        where = point_text(self.columns, point, form="")
        return InputError(f"{self} {cause} at {where}" + f". {advice}" * bool(advice))


def _as_given(*arrays: Array) -> tuple[Array, ...]:
    return arrays


def _is_round(sizes: Array) -> Array:
    """Two digits and then zeros, in double or single precision, or all nines."""
    unit = 10.0 ** (np.floor(np.log10(sizes)) - 1)
    nearest = np.round(sizes / unit) * unit
    exact = np.abs(sizes - nearest) <= np.spacing(sizes) * (sizes > 1e22)
    return exact | (sizes == nearest.astype(np.float32)) | (sizes + 1 == nearest)


def _arrive(
    packed: tuple[Path, bytes, str, FileBundle | None] | PythonCallable, *members: Any
) -> UserFunction:
    """Each process imports the file for itself, and once for each time that a config was read."""
    if isinstance(packed, PythonCallable):
        return UserFunction(CallableModule(packed), *members)
    key = os.getpid(), packed[2]
    module = _on_worker[key] = _on_worker.pop(key) if key in _on_worker else UserModule(*packed)
    for old in list(_on_worker)[:-KEPT_MODULES]:
        del _on_worker[old]
    return UserFunction(module, *members)
