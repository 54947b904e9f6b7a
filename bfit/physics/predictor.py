"""A predictor takes points in parameter space to observables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from bfit.arrays import Array, slices
from bfit.errors import InputError, listed
from bfit.physics.decays.decay import Decay
from bfit.physics.decays.family import Integrals, KernelCall
from bfit.physics.engine.formulas import FormulaWriter, TracedRows, with_relative_errors
from bfit.physics.engine.nodes import Nodes, Symbols
from bfit.physics.engine.point import Point, check_observable, parameters_read
from bfit.physics.engine.polynomials import as_polynomials
from bfit.physics.engine.tables import Tables
from bfit.physics.engine.tape import Kind, Tape, TapeCompiler
from bfit.physics.engine.terms import flattened
from bfit.physics.kernels import NARROW, Build, kernel_class
from bfit.physics.models import CharmModel, Model
from bfit.physics.observables import DecayObservable, Integral, ModelObservable, Observable
from bfit.physics.registry import FAMILIES
from bfit.physics.theory import FOUR_QUARK, Range, Theory

if TYPE_CHECKING:
    from bfit.physics.kernels._baseline import Kernel

T = TypeVar("T")

CHUNK = 1536
"""Points at a time, so that the kernel's output stays in the cache."""


class RelativeError(NamedTuple):
    """The observable in this row is multiplied by 1 + size × the parameter."""

    parameter: str
    row: int
    size: float


@dataclass(frozen=True)
class _SharedFormula:
    """Observables that one call of a formula gives."""

    example: DecayObservable
    places: list[int]
    arguments: list[dict[str, list[int]]]
    """For each argument, the rows of the kernel's output that hold each component that the formula reads."""


@dataclass(frozen=True)
class Predictor:
    """Computes observables from the parameters in `columns`; the others stay at `values`.

    Columns that the theory does not know are ignored. An observable that a config defines is left at 1.
    """

    observables: tuple[Observable, ...]
    values: Mapping[str, float]
    tables: Tables
    outputs: list[tuple[Integral, str]]
    """The integral and the component in each row of the kernel's output."""
    formulas: list[_SharedFormula]
    relative_errors: tuple[RelativeError, ...]
    plain: list[tuple[int, Model, str]]
    """The row, the model and the name of each observable that a model computes itself."""
    columns: tuple[str, ...] = ()
    single: bool = False

    @property
    def theory(self) -> Theory:
        """Return the theory that its tables were made for."""
        return self.tables.theory

    def _kernel_calls(self, symbols: Symbols) -> list[tuple[Nodes, KernelCall]]:
        nodes = [Nodes(symbols, channel, FAMILIES[channel.decay.family]) for channel in self.tables.channels]
        return [(at, at.family.call(at)) for at in nodes]

    @cached_property
    def _deriving(self) -> list[Model]:
        return list(dict.fromkeys(self.theory.derived[name] for name in self._tape.derived))

    def _plain_reads(self, free: Collection[str]) -> list[set[str]]:
        return [parameters_read(self.theory, self.values, model, name, free) for _, model, name in self.plain]

    @cached_property
    def _plain(self) -> tuple[Array, list[tuple[int, Model, str]], set[str]]:
        """The values (observables, 1) of the plain observables that no column moves; the others, and what they read."""
        constants, varying, reads = np.ones((len(self.observables), 1)), [], set[str]()
        for (place, model, name), own in zip(self.plain, self._plain_reads(self.columns), strict=True):
            if own.isdisjoint(self.columns) and self.theory.derived.keys().isdisjoint(self.columns):
                constants[place] = Point.central(self.theory, self.values).observe(model, name)
            else:
                varying.append((place, model, name))
                reads |= own
        return constants, varying, reads

    def _remembered(self, method: Callable[[tuple[str, ...]], T], names: tuple[str, ...]) -> T:
        """The rows of a scan share these results, though each lists its parameters in another order."""
        key = method.__name__, names, frozenset(self.values.items())
        return self.tables.remembered(key, partial(method, names))

    @cached_property
    def _tape(self) -> Tape:
        return self._remembered(self._compiled, self.columns)

    def _compiled(self, columns: tuple[str, ...]) -> Tape:
        calls = self._kernel_calls(symbols := Symbols(self.tables, self.values, columns))
        compiler = TapeCompiler(columns, [name for model in symbols.deriving for name in model.derived])
        scales = {at.decay: call.scale for at, call in calls}
        wanted = defaultdict(list)
        for integral, component in self.outputs:
            share = compiler.result(scales[integral.decay]), component, -1 if integral.cp_odd else 1
            wanted[integral.decay].append((integral.bin, share))
        # Calls of one kernel follow each other, so that they share the inputs that are the same.
        for at, call in sorted(calls, key=lambda pair: (pair[1].kernel, pair[0].decay.final)):
            shares: list[list[tuple[int, str, int]]] = [[] for _ in at.q2]
            for edges, share in wanted[at.decay]:
                for nodes in at.channel.within(edges):
                    shares[nodes.stop - 1].append(share)
            compiler.decay(call.kernel, call.fields, at.constants(call.normalisation), shares)
        tape, coefficients = compiler.tape(), self.theory.standard_model
        if tape.derived or not all(columns[k] in coefficients for k in tape.loads["source"]):
            return tape
        return as_polynomials(tape, np.array([self.values.get(name, 0.0) for name in columns]))

    @cached_property
    def _program(self) -> Tape:
        """The tape, with the formulas and the relative errors. The plain observables that vary are among its inputs."""
        tape, (constants, plain, _) = self._tape, self._plain
        writer, results = FormulaWriter(tape), np.empty(len(self.observables), int)
        beside = [k for k, o in enumerate(self.observables) if not isinstance(o, DecayObservable)]
        results[beside] = writer.operation(Kind.CONSTANT, len(beside), offset=constants[beside, 0]).places
        results[[place for place, *_ in plain]] = writer.load(
            range(len(tape.derived), len(tape.derived) + len(plain)), True
        ).places
        for shared in self.formulas:
            arguments = [
                Integrals(
                    variant=self.theory.variant,
                    **{name: TracedRows(writer, tape.results[rows]) for name, rows in own.items()},
                )
                for own in shared.arguments
            ]
            value = shared.example.formula.value(*arguments)
            results[shared.places] = (value if shared.example.sign > 0 else -value).places  # type: ignore[attr-defined]
        varying, fixed = (
            [e for e in self.relative_errors if e.parameter in self.columns],
            np.ones(len(results)),
        )
        for name, row, size in (e for e in self.relative_errors if e.parameter not in self.columns):
            fixed[row] *= 1 + size * self.values[name]
        results[fixed != 1] = (TracedRows(writer, results[fixed != 1]) * fixed[fixed != 1]).places
        rows, columns = (
            np.array([e.row for e in varying], int),
            [self.columns.index(e.parameter) for e in varying],
        )
        results = with_relative_errors(writer, results, rows, columns, np.array([e.size for e in varying]))
        doubt = tape.results[-1:] if tape.exact else results[:0]
        return writer.finished(np.r_[results, doubt], [name for *_, name in plain])

    @cached_property
    def _kernels(self) -> "dict[Build, Kernel]":
        return {}

    def _with_tape(self, tape: Tape | None, **changes: Any) -> "Predictor":
        """A copy with these changes, which is spared compiling its tape."""
        other = replace(self, **changes)
        vars(other)["_tape"] = tape
        return other

    @cached_property
    def _without_polynomials(self) -> "Predictor":
        return self._with_tape(self._tape.exact)

    def in_single_precision(self) -> "Predictor":
        """Return it twice as fast, and good to about six digits. Polynomials stay: their terms cancel too closely."""
        return self if self._tape.exact else self._with_tape(self._tape, single=True)

    def with_errors(self, more: Sequence[RelativeError]) -> "Predictor":
        """Return it with `more` relative errors."""
        return self._with_tape(self._tape, relative_errors=(*self.relative_errors, *more)) if more else self

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"_tape": self._tape}

    def __call__(self, points: Array) -> Array:
        """Points (n, columns) in, values (observables, n) out. Masses outside the tables are refused."""
        derived, (_, plain, reads) = np.empty((0, len(points))), self._plain
        if self._deriving or plain:
            point = Point(self.theory, self.values, self.columns, points)
            observed = [point.observe(model, name) for _, model, name in plain]
            if plain:
                point.check_read(reads, f"one of {listed([name for *_, name in plain])}")
            derived = np.vstack([*(point.derived(model) for model in self._deriving), *observed], dtype=float)
        build: Build = "single" if self.single else "narrow" if len(points) <= NARROW else ""
        if build not in self._kernels:
            self._kernels[build] = kernel_class(build)(self._program)
        values = self._kernels[build](points, derived)
        if not self._tape.exact:
            return values
        if not values[-1].max(initial=0) < 1:
            cancelled = ~(values[-1] < 1)
            values[:-1, cancelled] = self._without_polynomials(points[cancelled])
        return values[:-1]

    def influential(self, names: Sequence[str]) -> list[str]:
        """Return those of the parameters `names` that enter the observables, or share a bound with one that does."""
        return list(self._remembered(self._influential, tuple(names)))

    def _influential(self, names: Sequence[str]) -> list[str]:
        components: dict[tuple[Decay, Range | None], set[str]] = defaultdict(set)
        for integral, component in self.outputs:
            components[integral.decay, integral.bin].add(component)
        # The scale of a decay cancels in its ratios.
        with_scale = {
            i.decay for o in self.observables if o.is_rate or len(o.decays) > 1 for i in o.integrals
        }
        found = {error.parameter for error in self.relative_errors}.union(*self._plain_reads(names))
        for at, call in self._kernel_calls(Symbols(self.tables, self.values, names)):
            found |= call.scale.parameters if at.decay in with_scale else set()
            used = {name: np.zeros(len(at.q2), bool) for name in call.fields}
            for (decay, edges), own in components.items():
                unread = set(call.fields).intersection(*(at.family.unread.get(name, ()) for name in own))
                for nodes in at.channel.within(edges) if decay == at.decay else ():
                    for name in used.keys() - unread:
                        used[name][nodes] = True
            for path, term in flattened(call.fields):
                found |= term.parameters_at(used[path.partition(".")[0]])
        found = found.union(*_bounds(self.theory, self.values, found & set(names)).values())
        return [name for name in names if name in found]


def build_predictor(
    theory: Theory,
    observables: Sequence[Observable],
    values: Mapping[str, float],
    mass_ranges: Mapping[str, Range],
) -> Predictor:
    """Return a predictor of `observables` without columns, with tables for m_b and m_c in `mass_ranges`."""
    unchanged = {name for name in FOUR_QUARK if theory.inputs[name] == theory.defaults[name]}
    theory.check_scale(theory.defaults.keys() - unchanged)
    alike, plain = defaultdict[object, dict[int, DecayObservable]](dict), []
    for place, o in enumerate(observables):
        if isinstance(o, DecayObservable):
            alike[o.decay.family, o.quantity, o.sign][place] = o
        elif isinstance(o, ModelObservable):
            model = o.model_in(theory)
            plain.append((place, model, str(model.observable(str(o)))))
    rows: dict[tuple[Integral, str], int] = {}
    formulas = []
    for group in alike.values():
        example = next(iter(group.values()))
        integrals = zip(*(o.integrals for o in group.values()), strict=True)
        arguments = [
            {name: [rows.setdefault((i, name), len(rows)) for i in own] for name in components}
            for own, components in zip(integrals, example.formula.reads(), strict=True)
        ]
        formulas.append(_SharedFormula(example, list(group), arguments))
    bins: dict[Decay, list[Range | None]] = defaultdict(list)
    for integral in dict.fromkeys(integral for integral, _ in rows):
        bins[integral.decay].append(integral.bin)
    _check_followed(theory, observables, {**values, **theory.inputs})
    tables = Tables(theory, bins, mass_ranges["m_b"], mass_ranges["m_c"])
    errors = tuple(
        RelativeError(name, row, size)
        for row, observable in enumerate(observables)
        for name, size in observable.relative_errors(theory).items()
    )
    for _, model, name in plain:
        check_observable(theory, values, model, name)
    return Predictor(tuple(observables), values, tables, list(rows), formulas, errors, plain)


def _check_followed(theory: Theory, observables: Sequence[Observable], values: Mapping[str, float]) -> None:
    """Refuse a setting that tabulated numbers would ignore."""
    limits: dict[str, Mapping[str, Range]] = {}
    for observable in observables:
        for decay in (integral.decay for integral in observable.integrals):
            if inclusive := theory.transitions[decay.transition].inclusive:
                limits[f"the decay {decay}"] = inclusive.holds_for
            for kind, models in (("charm", theory.charm), ("form-factor", theory.form_factors)):
                if model := models.get(decay.transition):
                    limits[f"the {kind} model {model.name}"] = model.holds_for
        if isinstance(observable, ModelObservable):
            own = observable.model_in(theory)
            limits[f"the model {own.name}"] = own.holds_for
    for subject, ranges in limits.items():
        for name, (low, high) in ranges.items():
            if not low <= values[name] <= high:
                allowed = f"{low:.7g}" if low == high else f"{low:g} to {high:g}"
                raise InputError(
                    f"{subject} cannot follow {name} = {values[name]:.7g}: its numbers hold for {name} = "
                    f"{allowed}; restore {name}, or do without {subject}"
                )


def _bounds(
    theory: Theory, values: Mapping[str, float], names: Collection[str]
) -> dict[CharmModel, set[str]]:
    """The models whose bound involves any of these parameters, and all the parameters that it involves."""
    points = {model: Point.central(theory, values) for model in theory.charm_models}
    return {
        model: point.read - theory.derived.keys()
        for model, point in points.items()
        if model.bounded(point) is not None and point.read.intersection(names)
    }


@dataclass(frozen=True)
class PriorFactor:
    """Computes the log of the models' factors in the prior, at most 0, at points with these columns."""

    theory: Theory
    values: Mapping[str, float]
    columns: tuple[str, ...]
    models: dict[CharmModel, set[str]]
    """With the parameters that each bound involves."""

    def _each(self, points: Array) -> Iterator[tuple[CharmModel, Array]]:
        point = Point(self.theory, self.values, self.columns, points)
        return ((model, np.asarray(model.bounded(point))) for model in self.models)

    def __call__(self, points: Array) -> Array:
        total = np.zeros(len(points))
        for chunk in slices(len(points), CHUNK):
            for model, numbers in self._each(points[chunk]):
                total[chunk] += model.log_prior(np.einsum("kn,kn->n", numbers, numbers))
        return total

    def bounded(self, points: Array) -> list[Array]:
        """Return for each model an array (n, k) of the numbers whose squares it bounds, at `points` (n, columns)."""
        return [numbers.T for _, numbers in self._each(points)]


def prior_factor(theory: Theory, values: Mapping[str, float], columns: Sequence[str]) -> PriorFactor | None:
    """Return the factor in the prior of these `columns`, or None if no model of `theory` bounds them."""
    models = _bounds(theory, values, columns)
    return PriorFactor(theory, values, tuple(columns), models) if models else None
