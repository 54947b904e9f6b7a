"""A family or a model sees one decay through these classes, with parameters and tabulated loops as terms."""

from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from bfit.arrays import Number
from bfit.errors import InputError
from bfit.physics.decays.decay import Kinematics
from bfit.physics.decays.family import Family, Local
from bfit.physics.decays.spectra import Channel
from bfit.physics.engine.chebyshev import Series
from bfit.physics.engine.point import WOLFENSTEIN, Point
from bfit.physics.engine.tape import call
from bfit.physics.engine.terms import WEAK_I, Call, PoolRow, RealTerm, Term
from bfit.physics.models import Model
from bfit.physics.operators import coefficient_of

if TYPE_CHECKING:
    from bfit.physics.engine.tables import Tables

Lookup = Callable[[Hashable], Term]


def _lookup(series: Series, kernel: str, x: Term, y: Term) -> Lookup:
    """The functions of a series by name. One that it lacks is zero."""
    rows = Call(kernel, {"x": x, "y": y}, series.table).rows(len(series.table.factors))

    def function(name: Hashable) -> Term:
        if (coefficients := series.coefficients.get(name)) is None:
            return Term({})
        parts = [zip(rows, part.T, strict=True) for part in (coefficients.real, coefficients.imag)]
        return Term({k: RealTerm({(row,): factor for row, factor in part}) for k, part in enumerate(parts)})

    return function


class Symbols:
    """`p[name]` is a term for any parameter or derived coefficient. Those that are not `free` are numbers."""

    def __init__(self, tables: "Tables", values: Mapping[str, float], free: Collection[str]) -> None:
        self.tables, self.theory, self.values, self.free = tables, tables.theory, values, set(free)
        self._terms: dict[Hashable, Term] = {}
        self._lookups: dict[tuple[bool, bool], Lookup] = {}
        self.deriving: dict[Model, frozenset[str]] = {}
        """The models whose derived coefficients have been asked for, with the free parameters that they read."""

    def __getitem__(self, name: str) -> Term:
        if name not in self._terms:
            self._terms[name] = self._parameter(name)
        return self._terms[name]

    def _parameter(self, name: str) -> Term:
        is_parameter = name in self.theory.defaults and name not in self.theory.inputs
        if not is_parameter and name not in self.theory.derived:
            raise InputError(f"the theory's decays need the parameter {name}, which it lacks")
        if name in self.free:
            return Term.of_row(PoolRow(name, frozenset([name])))
        if name in self.theory.derived:
            if (model := self.theory.derived[name]) not in self.deriving:
                model.derive(point := Point.central(self.theory, self.values, self.free))
                self.deriving[model] = frozenset(point.read & self.free)
            return Term.of_row(PoolRow(name, self.deriving[model]))
        return Term.of(self.values[name])

    def complex(self, name: str) -> Term:
        """Return `name` + i `name`_im, with a strong phase: CP conjugation leaves it alone."""
        return self[name] + 1j * self[f"{name}_im"]

    def coefficient(self, operator: str, flavour: str) -> Term:
        """Return the whole Wilson coefficient of `operator` for `flavour`, or zero if the theory lacks it."""
        if (key := coefficient_of(operator, flavour)) not in self._terms:
            self._terms[key] = key.in_theory(self.theory, self.__getitem__, WEAK_I)
        return self._terms[key]

    @cached_property
    def ckm(self) -> dict[str, Term]:
        """Return the CKM factors by the names that `Ckm` explains, such as lambda_t2 = |V_tb V_ts*|²."""
        return call("ckm", **{name: self[name] for name in WOLFENSTEIN})

    @property
    def lambda_u(self) -> Term:
        """Return V_ub V_us*/(V_tb V_ts*), which CP conjugates."""
        return self.ckm["lambda_u"]

    @cached_property
    def masses(self) -> dict[Hashable, Term]:
        """Return the functions of m_b and m_c that tables.derived_masses names."""
        function = _lookup(self.tables.masses, "bounded_series", self["m_b"], self["m_c"])
        return {name: function(name) for name in self.tables.masses.coefficients}

    def loops(self, low_recoil: bool, gluon: bool) -> Lookup:
        """Return the lookup of the loop functions of one region or, with `gluon`, of their derivatives by C8."""
        if (low_recoil, gluon) not in self._lookups:
            x, y = (self.masses[name] for name in self.tables.AXES[low_recoil])
            self._lookups[low_recoil, gluon] = _lookup(self.tables.loops(low_recoil, gluon), "series", x, y)
        return self._lookups[low_recoil, gluon]


class Nodes:
    """One decay at the q² nodes of one region. Arrays run over the nodes."""

    def __init__(self, p: Symbols, channel: Channel, family: Family) -> None:
        self.p, self.theory, self.inputs = p, p.theory, p.theory.inputs
        self.channel, self.family = channel, family
        self.decay, self.q2, self.low_recoil = channel.decay, channel.q2, channel.low_recoil
        self.transition = self.theory.transitions[self.decay.transition]
        self.photon = self.decay.final == "gamma"
        self.k = Kinematics(self.q2, *self.transition.masses(self.inputs))
        self.m_l = self.decay.lepton_mass(self.inputs)

    @cached_property
    def beta(self) -> Number:
        """Return the leptons' velocity in their pair's rest frame."""
        return np.sqrt(1 - 4 * self.m_l**2 / self.q2) if self.m_l else 1.0

    @property
    def rate_unit(self) -> float:
        """Return G_F² τ/ħ in GeV⁻⁵."""
        return self.inputs["G_F"] ** 2 * self.inputs[f"tau_{self.transition.parent}"] / self.inputs["hbar"]

    def coefficient(self, operator: str) -> Term:
        """Return the coefficient of `operator` for the decay's lepton. For b → d it is the muons' shift alone."""
        if self.transition.quark == "d":
            return self.p.coefficient(operator, "bd") * (self.decay.lepton == "mu")
        return self.p.coefficient(operator, self.decay.lepton)

    @cached_property
    def mixing_phase(self) -> Term:
        """Return exp(−iφ/2) as a weak phase, where φ is what new physics adds to that of the parent's mixing.

        Only the two phases' difference shows, so amplitudes times this stand for a parent that mixes as in the SM.
        """
        return Term.of(prod(model.mixing_phase(self) for model in self.theory.observable_models.values()))

    def loop(self, name: str) -> Term:
        """Return the function `name` that the family's `loops` gave for this region, or else zero."""
        return self.p.loops(self.low_recoil, gluon=False)((self.channel, name))

    def gluon(self, name: str) -> Term:
        """Return the derivative of the loop function `name` by C8."""
        return self.p.loops(self.low_recoil, gluon=True)((self.channel, name))

    @cached_property
    def form_factors(self) -> dict[str, Number]:
        """Return the form factors by name, from the transition's model."""
        model = self.theory.form_factors[self.transition.name]
        values = model.values(self.k, self.inputs, self.p.__getitem__)
        needed = self.transition.kind.form_factors
        if missing := [name for name in needed if name not in values]:
            raise InputError(f"the model {model.name} gives no form factor {missing[0]} for {self.decay}")
        return {name: values[name] for name in needed}

    @cached_property
    def local(self) -> dict[str, Local]:
        """Return v and t of each amplitude."""
        assert self.family.local
        return self.family.local(self.k, self.form_factors, self.p["m_b"])

    def constants(self, normalisation: Number) -> dict[str, Number]:
        """Return the fields of the struct Node, with `normalisation` in its weights."""
        k, y = self.k, self.transition.mixing
        constants = {"weight": self.channel.weights * normalisation, "y": self.inputs[y] if y else 0.0}
        if k.M:
            constants |= {"q2": k.q2, "M": k.M, "m": k.m, "m_l": self.m_l, "beta": self.beta}
            constants |= {"E": k.E, "sqrt_lambda": k.sqrt_lambda}
        return constants
