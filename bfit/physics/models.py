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
    """Its name in configs."""
    prior: Mapping[str, Any] | None
    """Its prior as in a config, such as `{"uniform": [0, 1]}`. An entry in the theory's `nuisances` replaces it,
    and must give one that is None."""
    label: str
    """Its label in LaTeX, without dollars."""
    meaning: str
    """What `bfit list parameters` says of it."""
    source: str = ""
    """Where its prior comes from."""
    nuisance: bool = True
    """Whether it counts as a nuisance parameter."""
    periodic: bool = False
    """Whether the two ends of its range are one point."""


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
    """The function. It may be None if the model overrides `observe`."""
    label: str = ""
    """Its label in LaTeX, without dollars."""
    range: Range = ANY
    """The values that it can take. An upper limit needs a range that starts at 0."""
    rate: bool = False
    """Whether `normalisation`, `rescale` and `per_GeV2` multiply it. A BR(…) is always a rate, from 0 to 1."""
    neglects: Mapping[str, float] = field(default_factory=dict)
    """Limits like those in the `neglects` of its model, for this observable alone."""
    linear_in: str = ""
    """A nuisance parameter in which it is about linear. Name one if its measurement is far better than its
    prediction, so that the sampler flattens [that thin sheet](../methods/sampler.md#thin-sheets)."""


class Model:
    """The base of all models. One object serves all the `transitions` that name it with the same `options`."""

    @dataclass(frozen=True)
    class Options:
        """Its fields are the keys that a config or a theory file may give beside `model`.

        An example is `{model: charmed.py:Charmed, order: 2}`. Functions that read `self.options` are methods, and
        `observables` is then a property.
        """

    families: ClassVar[tuple[str, ...]] = ()
    """The families of the transitions that it can describe."""
    sources: ClassVar[tuple[str, ...]] = ()
    """The papers to cite."""
    group: ClassVar[str]
    """The group of its nuisance parameters."""
    holds_for: ClassVar[Mapping[str, Range]] = {}
    """The inputs that its numbers cannot follow, with the values that they may have."""
    coefficients: ClassVar[Mapping[str, str]] = {}
    """The labels of Wilson coefficients that the theory lacks, by name. Each is real and zero in the SM, so a
    scan's SM row holds it there. An export to WCxf leaves them out."""
    neglects: ClassVar[Mapping[str, float]] = {}
    """For a regular expression of WCxf names, the size above which [a WCxf file or the SMEFT is
    refused](../guide/smeft.md#operators-that-the-theory-lacks). Neither sets the model's own `coefficients`, so
    these have the limit 0 unless they are listed here."""
    data: ClassVar[str] = ""
    """The shipped set that measures its observables. A fit without that set is told if it [contradicts
    it](../guide/model-papers.md#sectors-that-a-fit-leaves-out)."""
    digest = ""
    """The digest of its source, for a model from a user's file."""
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
        """Return its own observables by name.

        A name is like `X`, `X(Bs)` or `X(B->K)[1.1,6]`, in ASCII and without spaces. Filters read the quantity, the
        decay and the bin from it.
        """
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
        """Return the log of that bound's factor in the prior, at most 0, from the sum of squares `saturation`.

        bfit normalises the prior with this factor, and its draws obey it.
        """
        raise NotImplementedError
