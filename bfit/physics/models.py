"""The models of form factors, of the charm loop and of plain observables derive from these classes.

docs/guide/extending.md shows how to write one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from bfit.arrays import Array, Number
from bfit.errors import find_name
from bfit.physics.decays.decay import Decay, Kinematics, Transition
from bfit.physics.decays.family import ANY
from bfit.physics.theory import Inputs, Range, Theory

if TYPE_CHECKING:
    from bfit.physics.engine.nodes import Nodes
    from bfit.physics.engine.point import Point


@dataclass(frozen=True)
class ModelParameter:
    """A model declares each of its parameters with one of these."""

    name: str
    prior: Mapping[str, Any] | None
    """As in a config, such as {"uniform": [0, 1]}. With None, the theory's file must give it."""
    label: str
    """In LaTeX, without dollars."""
    meaning: str
    source: str = ""
    nuisance: bool = True
    periodic: bool = False


def gaussian(sigma: float, mean: float = 0.0) -> dict[str, Any]:
    """Return a Gaussian prior with this `sigma` and `mean`, as a config would have it."""
    return {"gaussian": {"mean": mean, "sigma": sigma}}


def complex_parameter(
    name: str, prior: Mapping[str, Any], label: str, meaning: str, source: str
) -> list[ModelParameter]:
    """Return the parameters `name` and `name`_im, which are independent and have the same `prior`."""
    return [
        ModelParameter(name + suffix, prior, rf"\mathrm{{{part}}}\,{label}", f"{part} {meaning}", source)
        for suffix, part in (("", "Re"), ("_im", "Im"))
    ]


@dataclass(frozen=True)
class PlainObservable:
    """NumPy computes this observable: `function` takes a `Point` and returns a real array over its points."""

    function: Callable[["Point"], Number] | None = None
    label: str = ""
    """In LaTeX, without dollars."""
    range: Range = ANY
    """Of the values that it can take. An upper limit needs one that starts at 0."""
    rate: bool = False
    """Whether `normalisation`, `rescale` and `per_GeV2` multiply it. A BR(…) is always a rate, from 0 to 1."""
    neglects: Mapping[str, float] = field(default_factory=dict)
    """Those of its own, beside its model's."""
    linear_in: str = ""
    """A nuisance parameter in which it is about linear, and which a measurement may fix far better than its prior."""


class Model:
    """One object serves all the `transitions` that name the model with the same `options`."""

    @dataclass(frozen=True)
    class Options:
        """Its fields are the keys that a config or a theory file may give beside `model`."""

    families: ClassVar[tuple[str, ...]] = ()
    """Those of the transitions that it can describe."""
    sources: ClassVar[tuple[str, ...]] = ()
    """The papers to cite."""
    group: ClassVar[str]
    """That of its nuisance parameters."""
    holds_for: ClassVar[Mapping[str, Range]] = {}
    """The inputs that its numbers cannot follow, with the values that they may have."""
    coefficients: ClassVar[Mapping[str, str]] = {}
    """The labels of Wilson coefficients of its own, by name. Each is a real shift that vanishes in the SM."""
    neglects: ClassVar[Mapping[str, float]] = {}
    """The sizes up to which its observables can ignore WCxf coefficients, by a pattern of their names."""
    data: ClassVar[str] = ""
    """The shipped set that measures its observables. A fit without it is told if it contradicts that."""
    digest = ""
    """That of its source, for a model from a user's file."""
    options: Any

    def __init__(self, transitions: Sequence[Transition], options: Any) -> None:
        self.transitions, self.options = list(transitions), options

    @property
    def name(self) -> str:
        """Return the name of its module if it is shipped, and otherwise that of its class."""
        return (
            type(self).__module__.rpartition(".")[2] if "." in type(self).__module__ else type(self).__name__
        )

    @property
    def parameters(self) -> Sequence[ModelParameter]:
        """Return the parameters that it adds to the theory."""
        return ()

    @property
    def inputs(self) -> Sequence[str]:
        """Return the names of the theory's fixed inputs that it reads."""
        return ()

    @property
    def observables(self) -> Mapping[str, PlainObservable]:
        """Return its own observables, by names without spaces."""
        return {}

    def observable(self, name: str) -> str | None:
        """Return the proper spelling of `name`, which has no spaces, if it is one of its own observables."""
        return find_name(name, self.observables)

    def observe(self, name: str, point: "Point") -> Number:
        """Return its observable `name` at `point`. It must read the same parameters whatever their values are."""
        function = self.observables[name].function
        assert function, f"{name} has no function"
        return function(point)

    @property
    def derived(self) -> Sequence[str]:
        """Return the names of the real coefficients that `derive` gives. Terms read them like parameters."""
        return ()

    def derive(self, point: "Point") -> Array:
        """Return an array (derived, points) at `point`. It must read the same parameters whatever their values are."""
        raise NotImplementedError

    def mixing_phase(self, at: "Nodes") -> Number:
        """Return exp(−iφ/2), with the new phase φ that it gives to the mixing of the parent of the decay `at`."""
        return 1

    def notes(self, bins: Sequence[tuple[Decay, Range | None]], theory: Theory) -> list[str]:
        """Return what a user should know about its observables, and about these `bins` of its decays."""
        return []


class ObservableModel(Model):
    """A set of plain observables with their parameters. Only `observables` is needed."""

    group = "other"


class FormFactorModel(Model):
    """A model that gives the form factors of some transitions. It needs `families` and `values`."""

    group = "form factors"

    def values(self, k: Kinematics, inputs: Inputs, parameter: Callable[[str], Number]) -> dict[str, Number]:
        """Return the form factors by name at the kinematics `k`.

        They must be linear in what `parameter` returns for a name, which is a term or an array.
        """
        raise NotImplementedError


class CharmModel(Model):
    """A model that gives the non-local terms of some transitions. It needs `families` and `terms`."""

    group = "charm"

    def terms(self, at: "Nodes") -> dict[str, Number]:
        """Return the y that is added to each amplitude of `at.local`. Amplitudes that are left out get none."""
        raise NotImplementedError

    def replaced_loops(self, q2: Number) -> dict[str, Number]:
        """Return other values for any of the charm functions h, F27, F19 and F29 in 𝒞7 and 𝒞9, at low `q2` ≥ 0."""
        return {}

    def steps(self, transition: Transition) -> Sequence[float]:
        """Return the q² in GeV² at which its terms for `transition` jump, so that integrals are cut there."""
        return ()

    def bounded(self, point: "Point") -> Array | None:
        """Return an array (k, points) of real numbers at `point` whose squares add up to about 1 at most, or None."""
        return None

    def log_prior(self, saturation: Array) -> Array:
        """Return the log of that bound's factor in the prior, at most 0, from the sum of squares `saturation`."""
        raise NotImplementedError
