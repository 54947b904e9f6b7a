"""A theory is all that predictions need besides the parameters: decays, models, fixed inputs and switches."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bfit.arrays import Array
from bfit.errors import InputError

if TYPE_CHECKING:
    from bfit.physics.decays.decay import Decay, Transition
    from bfit.physics.models import CharmModel, FormFactorModel, Model
    from bfit.physics.observables import Observable


@dataclass(frozen=True)
class Variant:
    """The switches that tell the thesis' two theories apart. Any value but the default is an error of its program."""

    i1_imaginary_part_2012: bool = False
    photon_quark_loop_factor: float = 1.0
    t_perp_factorisable_factor: float = 1.0
    t_par_factorisable_2001: bool = False
    photon_rate_msbar_mass: bool = False
    photon_right_power_correction: float = 0.0
    photon_up_loop_constant: float = 1.0
    kaon_spectator_mass_ratio: bool = False
    s3_factor: float = 1.0


Inputs = Mapping[str, float]
"""The fixed inputs by name, in GeV and seconds."""

Range = tuple[float, float]

MASS_LIMITS = {"m_b": (3.5, 5.2), "m_c": (0.9, 2.0)}
SM_ERRORS = {"C9": "sm_C9"}
"""The nuisance parameters that a theory may have for the errors of the SM's coefficients. They add to these."""
FOUR_QUARK = ("C1", "C2", "C3", "C4", "C5", "C6")


@dataclass(frozen=True)
class Theory:
    """A theory file with values for its fixed inputs, as the predictions use it."""

    inputs: Inputs
    defaults: Mapping[str, float]
    """The central value of every parameter and input in the theory's file."""
    standard_model: Mapping[str, float]
    scale: float
    """The μ at which the coefficients of that file hold."""
    transitions: Mapping[str, "Transition"]
    decays: Mapping[str, "Decay"]
    form_factors: Mapping[str, "FormFactorModel"]
    charm: Mapping[str, "CharmModel"]
    """By transition. Those with the same model and options share one object."""
    observable_models: Mapping[str, "Model"]
    """By their keys in the section `observables`."""
    variant: Variant
    two_loop_charm: Mapping[str, Array]
    """Monomials of f27, f19 and f29, a row each: four powers, then the real and imaginary coefficient."""
    large_recoil: Range
    """The range of q² in which QCD factorisation is used."""
    trusted_up_to: float
    low_recoil_from: float
    ratios_from: float
    """The same for ratios of lepton flavours, in which the ψ(2S)'s tail cancels."""
    resonances: Mapping[str, Sequence[str]]
    """For a pseudoscalar such as K, the light vector mesons that can decay to its lepton pair."""
    own: Mapping[str, "Observable"] = field(default_factory=dict)
    """The observables that a config defines, each after those that it reads."""

    def poles(self, hadron: str) -> dict[str, complex]:
        """Return m² − i m Γ in GeV² for each resonance of `hadron`, by the name of its coefficient."""
        return {
            f"res_{hadron}_{name}": (m := self.inputs[f"M_{name}"]) * (m - 1j * self.inputs[f"Gamma_{name}"])
            for name in self.resonances.get(hadron, ())
        }

    @cached_property
    def charm_models(self) -> list["CharmModel"]:
        """Return its models of the charm loop, each once."""
        return list(dict.fromkeys(self.charm.values()))

    @cached_property
    def models(self) -> list["Model"]:
        """Return its models of every kind, each once."""
        return [
            *self.charm_models,
            *dict.fromkeys(self.form_factors.values()),
            *self.observable_models.values(),
        ]

    @cached_property
    def derived(self) -> dict[str, "Model"]:
        """Return the model that computes each derived coefficient. A column of that name takes its place."""
        return {name: model for model in self.models for name in model.derived}

    @property
    def identity(self) -> list[Any]:
        """Return all that predictions depend on besides the parameters and inputs, as plain data."""
        models = [
            {name: [model.name, repr(model.options), model.digest] for name, model in kind.items()}
            for kind in (self.form_factors, self.charm, self.observable_models)
        ]
        limits = [self.scale, *self.large_recoil, self.low_recoil_from]
        transitions = {
            name: asdict(t) | {"inclusive": repr(t.inclusive)} for name, t in self.transitions.items()
        }
        parts = [asdict(self.variant), dict(self.two_loop_charm), dict(self.resonances)]
        return [*parts, transitions, models, limits, dict(self.standard_model)]

    def check_scale(self, given: set[str]) -> None:
        """Refuse a changed μ, unless all the coefficients that run are among those given."""
        running = [*FOUR_QUARK, "C7", "C8", "C9"]
        if self.inputs["mu"] != self.scale and (missing := [name for name in running if name not in given]):
            raise InputError(
                f"mu is {self.inputs['mu']:g}, but the theory's Wilson coefficients hold at {self.scale:g} GeV "
                f"and bfit does not run them; set {', '.join(missing)} to their values at that scale too"
            )


def check_mass_range(name: str, values: Range) -> None:
    """Refuse a range of `values` in GeV for the quark mass `name` in which the formulas do not hold."""
    low, high = MASS_LIMITS[name]
    for value in values:
        if not low <= value <= high:
            raise InputError(f"{name} reaches {value:g}, but the formulas hold from {low:g} to {high:g} GeV")
