"""Plain observables and the other NumPy parts of a model get the parameters from here, as arrays over points."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from bfit.arrays import Array, Number, slices
from bfit.errors import InputError, known_name, listed
from bfit.physics.decays.decay import Kinematics, Transition
from bfit.physics.decays.family import Local
from bfit.physics.kernels import LAYOUTS
from bfit.physics.kernels._baseline import ckm_values
from bfit.physics.models import Model
from bfit.physics.operators import COEFFICIENTS, OPERATORS, Coefficient
from bfit.physics.theory import Theory

T = TypeVar("T")

PIECE = 512
"""Points that a model derives at a time, so that its arrays stay in the cache."""
PROBE_STEP = 1e-3
"""The relative distance from the central values at which a model's observable is tried out."""


@dataclass(frozen=True)
class Ckm:
    """The struct of ckm.pxd, with an array over the points for each field."""

    lambda_t2: Array
    """|V_tb V_ts*|²."""
    lambda_td2: Array
    lambda_u: Array
    """V_ub V_us*/(V_tb V_ts*)."""
    mixing: Array
    """exp(−iφ_d)."""
    V_us: Array
    V_cb: Array
    V_tb: Array
    V_ub: Array
    V_td: Array
    V_ts: Array


WOLFENSTEIN = LAYOUTS["ckm"].inputs
_CKM_STRUCT = np.dtype("f8, f8, c16, c16, f8, f8, f8, c16, c16, c16")


def ckm_factors(parameter: Callable[[str], Number]) -> Ckm:
    """Return the CKM factors, given a function `parameter` from a Wolfenstein parameter's name to its values."""
    wolfenstein = np.array([parameter(name) for name in WOLFENSTEIN], float).reshape(4, -1)
    structs = ckm_values(*wolfenstein).view(_CKM_STRUCT)[:, 0]
    structs.flags.writeable = False
    return Ckm(*(structs[name] for name in _CKM_STRUCT.names or ()))


@cache
def _coefficient(operator: str, flavour: str) -> Coefficient:
    flavours = OPERATORS[operator := known_name(operator, OPERATORS, "operator")]
    if flavour not in flavours:
        raise InputError(f"the flavour of {operator} is {' or '.join(map(repr, flavours))}, not {flavour!r}")
    return Coefficient(operator, flavour)


class Point:
    """`point[name]` is an array over some points, for any parameter or derived coefficient of `theory`.

    `point.inputs[name]` is a fixed input, as a number. `points` is an array (n, columns), and all other parameters
    take their `values`.
    """

    def __init__(
        self, theory: Theory, values: Mapping[str, float], columns: Sequence[str], points: Array
    ) -> None:
        self.theory, self.inputs, self._values, self._points = theory, theory.inputs, values, points
        self._columns = {name: index for index, name in enumerate(columns)}
        self.read: set[str] = set()
        """The parameters that have been asked for."""
        self._derived: dict[Model, Array] = {}
        self._shared: dict[Hashable, Any] = {}

    @classmethod
    def central(
        cls, theory: Theory, values: Mapping[str, float] | None = None, free: Collection[str] = ()
    ) -> "Point":
        """Return one point with these `values`, by default the theory's, in which the parameters `free` are columns."""
        values = values or theory.defaults
        columns = [name for name in free if name in theory.defaults]
        return cls(theory, values, columns, np.array([[values[name] for name in columns]]))

    def __len__(self) -> int:
        return len(self._points)

    @cached_property
    def _rows(self) -> Array:
        return np.ascontiguousarray(self._points.T)

    def __getitem__(self, name: str) -> Array:
        self.read.add(name)
        # Copies, since a model may change its arrays in place.
        if model := name not in self._columns and self.theory.derived.get(name):
            return self.derived(model)[list(model.derived).index(name)].copy()
        if name not in self.theory.defaults and name not in self.theory.derived:
            raise InputError(f"write {name} as {known_name(name, self.theory.defaults, 'parameter')}")
        if name in self._columns:
            return self._points[:, self._columns[name]].copy()
        return np.full(len(self), self._values[name], float)

    def coefficient(self, operator: str, flavour: str = "") -> Array:
        """Return a whole Wilson coefficient at the theory's scale, as a complex array over the points.

        It is the sum of the SM's value, its error and every shift. The flavours are `mu`, `e` and `tau`, or `nue`,
        `numu` and `nutau` for `CL` and `CR`. The dipoles have none, and `bd` gives the shift of b → dμμ alone. Other
        sectors have the flavours of their WCxf names, as in `("CVLL", "bsbs")`.
        """
        value = _coefficient(operator, flavour).in_theory(self.theory, self.__getitem__)
        return value + np.zeros(len(self), complex)

    def coefficient_or_zero(self, operator: str, flavour: str = "") -> Number:
        """Return a coefficient that vanishes in the SM, or the number 0 if the fit leaves it there.

        A formula can then skip its terms.
        """
        parts, columns, values = _coefficient(operator, flavour).parts, self._columns, self._values
        is_zero = not any(name in columns or values.get(name) for name in parts)
        return 0 if is_zero else self.coefficient(operator, flavour)

    def shared(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Return `function(self, *arguments)`, which is computed once for all the observables at these points."""
        if (key := (function, *arguments)) not in self._shared:
            self._shared[key] = function(self, *arguments)
        return self._shared[key]

    def observe(self, model: Model, name: str) -> Array:
        """Return the observable `name` of `model`, as a real array over the points."""
        with np.errstate(invalid="ignore", divide="ignore"):
            values = np.asarray(model.observe(name, self))
        if values.shape != (len(self),) or values.dtype.kind not in "fiu":
            raise InputError(
                f"{name} of the model {model.name} must be a real array of shape ({len(self)},), with a value "
                f"for each point, but is {values.dtype} of shape {values.shape}"
            )
        return values

    def check_read(self, expected: Collection[str], subject: str) -> None:
        """Refuse `subject` unless it has read just the `expected` parameters, which decide what a fit samples."""
        if len(self) and (others := self.read.symmetric_difference(expected) - self.theory.derived.keys()):
            raise InputError(
                f"{subject} reads {listed(sorted(others))} in some calls only. Read each parameter in every "
                "call, outside any `if`, and keep no value from one call to the next"
            )

    def derived(self, model: Model) -> Array:
        """Return the coefficients of `model` as an array (derived, points). A column of such a name replaces one."""
        if model not in self._derived:
            self._derived[model] = values = np.empty((len(model.derived), len(self)))
            for rows in slices(len(self), PIECE):
                piece = Point(self.theory, self._values, list(self._columns), self._points[rows])
                values[:, rows] = model.derive(piece)
                self.read |= piece.read
            for name in self._columns.keys() & model.derived:
                values[list(model.derived).index(name)] = self[name]
        return self._derived[model]

    def stack(self, names: Sequence[str]) -> Array:
        """Return the parameters with these `names` as an array (names, points)."""
        if self._columns.keys() >= (wanted := set(names)) and self.theory.defaults.keys() >= wanted:
            self.read |= wanted
            return self._rows.take([self._columns[name] for name in names], axis=0)
        return np.array([self[name] for name in names])

    @cached_property
    def ckm(self) -> Ckm:
        """Return the arrays `V_us`, `V_cb`, `V_ub`, `V_tb`, `V_td`, `V_ts`, and `lambda_t2` = `|V_tb V_ts*|²`."""
        return ckm_factors(self.__getitem__)

    def local(self, transition: Transition, q2: Number) -> dict[str, Local]:
        """Return v and t of each amplitude of `transition`. For `q2` of shape (k, 1) they are arrays (k, points)."""
        from bfit.physics.registry import FAMILIES

        k, local = Kinematics(q2, *transition.masses(self.inputs)), FAMILIES[transition.family].local
        assert local
        form_factors = self.theory.form_factors[transition.name].values(k, self.inputs, self.__getitem__)
        return local(k, form_factors, self["m_b"])


def parameters_read(
    theory: Theory, values: Mapping[str, float], model: Model, name: str, free: Collection[str] = ()
) -> set[str]:
    """Return the parameters on which the observable `name` of `model` depends, where those in `free` vary."""
    central = Point.central(theory, values, free)
    central.observe(model, name)
    return central.read - theory.derived.keys()


def check_observable(theory: Theory, values: Mapping[str, float], model: Model, name: str) -> None:
    """Refuse an observable that mixes the points of a batch, or that takes a part of a coefficient for the whole."""
    read, subject = parameters_read(theory, values, model, name), f"{name} of the model {model.name}"
    known = theory.defaults.keys()
    parts = [known & c.parameters for c in COEFFICIENTS.values() if c.shift in known and not c.sector]
    if partial := (read & set().union(*parts)) - set().union(*(own for own in parts if own <= read)):
        cause = 'which is only one part of a Wilson coefficient; write it like point.coefficient("C9", "mu")'
        raise InputError(f"{subject} reads {min(partial)}, {cause}")
    columns = sorted(read - theory.inputs.keys())
    start = np.array([values[column] for column in columns])
    rows = start + PROBE_STEP * np.outer([1, 2, 3], np.where(start, start, 1))
    batch, alone = Point(theory, values, columns, rows), Point(theory, values, columns, rows[:1])
    together, single = batch.observe(model, name), alone.observe(model, name)
    batch.check_read(read, subject)
    # Adaptive integrals may depend a little on the batch.
    if abs(together[0] - single[0]) > 1e-5 * np.abs(together).max():
        raise InputError(f"{subject} gave one point two values: is it noisy, or does it sum over the points?")
