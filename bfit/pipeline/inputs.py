"""What went into the user's code for a result: the files that it was seen to read, and its values at a few points."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.config.rules import CoefficientMap
from bfit.inference.analysis import Analysis
from bfit.inference.checks import asked_again
from bfit.inference.points import NamedPoints
from bfit.runtime.tracking import content_digest
from bfit.runtime.user_function import UserFunction, may_run
from bfit.storage.artifacts import UserInputs, Witness

WITNESSES, WITNESSES_UNDER_BUDGET = 8, 2
LIKELIHOOD = "the values of your likelihood"


def _witness_points(analysis: Analysis, posterior: Array | None) -> Array:
    """Return points (n, free parameters) at which a changed input would show: of the `posterior`, and of the prior.

    Parameters that are not sampled vary too, since fixed theory errors and predictions come from them.
    """
    budget = analysis.config.sections.budget
    count = WITNESSES_UNDER_BUDGET if budget else WITNESSES
    points = analysis.prior_of(analysis.free).sample(count, np.random.default_rng(0))
    if posterior is not None and len(posterior):
        rows = np.unique(np.linspace(0, len(posterior) - 1, count if budget else count // 2, dtype=int))
        sampled = [analysis.free.index(name) for name in analysis.names]
        points[: len(rows), sampled] = posterior[rows]
        if analysis.config.likelihood:
            # Where it is slightly noisy, a result would never be up to date.
            first = analysis.log_likelihood(points[:, sampled])
            return points[_same(first, asked_again(analysis, points[:, sampled], first), LIKELIHOOD)]
    return points


def _witness_values(
    analysis: Analysis, names: list[str], points: Array, likelihood: bool
) -> dict[str, list[float]]:
    """Return what the user's functions give at points (n, names). Each is called once; the `likelihood` if asked."""
    config, values = analysis.config, dict[str, Array]()
    with _unchecked(config.functions):
        if config.likelihood and likelihood:
            values[LIKELIHOOD] = analysis.own_likelihood(names)(points)
        if config.coefficients:
            maps = [rule for rule in config.rules if isinstance(rule, CoefficientMap)]
            outputs = [name for rule in maps for name in rule.outputs]
            derivation = analysis.derivation(names)
            derived = NamedPoints(list(derivation.names), derivation(points), 0)
            values["the values of your coefficients"] = derived.with_columns(outputs, analysis.central)
        if config.reference and config.reference.signal in config.functions:
            columns = [names.index(name) for name in config.reference.names]
            values["the values of your signal"] = analysis.signal(points[:, columns])
        has_models = config.theory_set and config.theory_set.user_code
        used = [o for o in config.observables if has_models or str(o) in config.definitions.functions]
        if observables := [observable.in_convention("theory") for observable in used]:
            predictions = analysis.predictions(observables, names, points).T
            values |= {f"the values of {o}": row for o, row in zip(observables, predictions, strict=True)}
    return {label: own.ravel().tolist() for label, own in values.items()}


def _same(before: ArrayLike, now: ArrayLike, label: str) -> Array:
    """Within what the first calls' check for noise lets pass."""
    return np.isclose(before, now, rtol=1e-9, atol=1e-6 * (label == LIKELIHOOD), equal_nan=True)


@contextmanager
def _unchecked(functions: Sequence[UserFunction]) -> Iterator[None]:
    """Inside, these functions do not repeat their first calls."""
    before = [function.checked.batches for function in functions]
    for function in functions:
        function.checked.batches = True
    try:
        yield
    finally:
        for function, batches in zip(functions, before, strict=True):
            function.checked.batches = batches


class InputTracker:
    """Notes and compares the inputs of one config. Names are paths from its folder, so that a project can move."""

    def __init__(self, config: Config, analysis: Callable[[], Analysis]) -> None:
        """`analysis` is only called where values are needed."""
        self._analysis, self._values = analysis, dict[str, dict[str, list[float]]]()
        self._functions, self._base = config.functions, config.source.file.resolve().parent
        self._at_start = self.so_far()
        self._digests = dict(self._at_start.read)

    def so_far(self, *earlier: UserInputs) -> UserInputs:
        """Return the files that this command has used, with those of the `earlier` results that it builds on."""
        parts = [
            UserInputs(
                {self._name(path): digest for path, digest in function.usage.read.items()},
                [self._name(path) for path in function.usage.written],
            )
            for function in self._functions
        ] + list(earlier)
        written = {name for part in parts for name in part.written}
        read = {name: digest for part in parts for name, digest in part.read.items() if name not in written}
        return UserInputs(dict(sorted(read.items())), sorted(written))

    def changed(self, stored: UserInputs) -> list[str]:
        """Return the files that differ from those stored, or that the code has begun to read."""
        names = [name for name, digest in stored.read.items() if self._digest(name) != digest]
        names += self._at_start.read.keys() - stored.read.keys() - set(stored.written)
        return [f"the file {name}" for name in sorted(names)]

    def changed_values(self, stored: UserInputs) -> list[str]:
        """Return the user's functions that give other values than at the stored witness' points.

        This sees every input, however it was read. Nothing is found where the user's code may not run.
        """
        if not (stored.witness and may_run()):
            return []
        before = stored.witness["values"]
        now = witness["values"] if (witness := self.witness(LIKELIHOOD in before, stored.witness)) else {}
        return [
            label
            for label, values in before.items()
            if label in now
            and not (len(values) == len(now[label]) and _same(values, now[label], label).all())
        ]

    def witness(
        self, likelihood: bool, earlier: Witness | None, posterior: Callable[[], Array | None] | None = None
    ) -> Witness | None:
        """Return the values of the user's functions, if there are any, with or without the `likelihood`.

        The points are those of an `earlier` witness, or else new ones, in part from the `posterior`.
        """
        if not self._functions:
            return None
        analysis = self._analysis()
        if earlier:
            names, points = earlier["names"], earlier["points"]
        else:
            names, points = analysis.free, _witness_points(analysis, posterior and posterior()).tolist()
        if (key := repr((names, points, likelihood))) not in self._values:
            rows = np.reshape(points, (len(points), len(names)))
            self._values[key] = _witness_values(analysis, names, rows, likelihood)
        return Witness(names=names, points=points, values=self._values[key])

    def paths(self) -> Iterable[Path]:
        """Return the files that the code has read so far."""
        return [self._path(name) for name in self.so_far().read if self._path(name).is_file()]

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self._base)

    def _path(self, name: str) -> Path:
        return Path(os.path.normpath(self._base / name))

    def _digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = content_digest(self._path(name))
        return self._digests[name]
