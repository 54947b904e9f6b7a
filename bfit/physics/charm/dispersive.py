"""The dispersive model takes the charm loop from analyticity, J/ψ data, theory at q² < 0 and a bound.

After Bobeth et al., 1707.07305, and Gubernari, Reboud, van Dyk, Virto, 2011.09813 and 2206.03797. For each amplitude X,
H_X = Σ β_n p_n(z)/(φ_X b(z, z_ψ) b(z, z_ψ′)). The β are almost perfectly correlated, so they are derived from the
quantities that are known: y_X at four q² < 0, and the residue R_X at the J/ψ. docs/methods/charm.md has the formulas.
High q² keeps the polynomial model's terms.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar

import numpy as np
from numpy import pi, sqrt

from bfit.arrays import Array, Number
from bfit.errors import InputError, find_name
from bfit.physics.charm.polynomial import Polynomial, amplitudes, bins_above
from bfit.physics.decays.decay import Decay, Kinematics, Transition, conformal
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.point import Point
from bfit.physics.models import ModelParameter, PlainObservable, complex_parameter, gaussian
from bfit.physics.theory import Inputs, Range, Theory

S_PLUS, S_0, S_Q, CHI = 4 * 1.86483**2, 4.0, -17.4724, 1.81e-4
M_PSI, M_PSI_PRIME, F_PSI = 3.0969, 3.6861, 0.2773
Z_PSI, Z_PSI_PRIME = (conformal(mass**2, S_PLUS, S_0) for mass in (M_PSI, M_PSI_PRIME))
SOFTNESS = 0.1
"""Of the bound's edge."""
VALID_UP_TO = 8.0

# The parts of the loops in which the photon couples to charm, as shifts of C7 and C9 at these q², and their change with
# the quark masses' scheme. From the functions of Asatrian, Greub, Virto, 1912.09099, as EOS 1.0.21 evaluates them.
SPACELIKE = np.array([-7.0, -5.0, -3.0, -1.0])
DELTA_7 = np.array([-0.04856 - 0.00185j, -0.05087 - 0.00220j, -0.05334 - 0.00264j, -0.05600 - 0.00324j])
DELTA_9 = np.array([0.07864 + 0.00092j, 0.10488 + 0.00098j, 0.13453 + 0.00100j, 0.16881 + 0.00093j])
SCHEME_7 = np.array([0.00886, 0.00922, 0.00963, 0.01011])
SCHEME_9 = np.array([-0.01342, -0.01543, -0.01810, -0.02184])


@dataclass(frozen=True)
class Meson:
    """The masses in GeV and the J/ψ data of one B → M transition."""

    transition: str
    """The one whose decay to J/ψ was measured."""
    M: float
    m: float
    alpha: float
    """The image of q² ≥ (M + m)² is the arc |arg z| ≤ α."""
    weight: int
    """In the bound: the number of isospin partners."""
    rate: float
    """BR(B → M J/ψ), from the PDG's review of 2020."""
    polarised: dict[str, tuple[float, float]]
    """The fraction f and the phase δ of ⊥ and ∥: LHCb, 1307.2782 and 1906.08356."""

    def share(self, X: str) -> complex:
        """Return √f of the amplitude `X`, with the phase of R_X/R_0."""
        if X == "zero":
            return sqrt(1 - sum(f for f, _ in self.polarised.values()))
        return -sqrt(self.polarised[X][0]) * np.exp(1j * self.polarised[X][1])


MESONS = {
    "K": Meson("B+->K", 5.27934, 0.493677, 1.241235, 2, 1.006e-3, {}),
    "K*": Meson(
        "B0->K*", 5.27966, 0.89555, 1.138155, 2, 1.27e-3, {"perp": (0.201, 2.94), "par": (0.227, -2.94)}
    ),
    "phi": Meson(
        "Bs->phi", 5.36692, 1.019461, 1.091545, 1, 1.08e-3, {"perp": (0.2456, 2.64), "par": (0.2358, 3.06)}
    ),
}


@cache
def _orthonormal(alpha: float, order: int) -> Array:
    """Row n has the coefficients of p_n, which are orthonormal on the arc."""
    k = np.arange(order + 1)
    return np.linalg.inv(np.linalg.cholesky(2 * alpha * np.sinc(np.subtract.outer(k, k) * alpha / pi)))


def _blaschke(z: Number, pole: float) -> Number:
    return (z - pole) / (1 - z * pole)


@dataclass(frozen=True)
class Amplitude:
    """The expansion of one meson's non-local form factor H_X in the coefficients β."""

    hadron: str
    X: str
    order: int

    @property
    def meson(self) -> Meson:
        """Return the data of its meson."""
        return MESONS[self.hadron]

    @property
    def name(self) -> str:
        """Return how it stands in the names of coefficients and observables, such as K*_perp."""
        return self.hadron + ("_" + self.X.replace("zero", "0")) * bool(self.meson.polarised)

    def _regular(self, q2: Number) -> Array:
        """H times b(z, z_ψ), as a row of factors for the β. For the longitudinal amplitudes it is divided by q²."""
        M, z, r = self.meson.M, conformal(q2, S_PLUS, S_0), sqrt(S_PLUS - q2)
        root, rho = sqrt(Kinematics(q2, M, self.meson.m).sqrt_lambda), sqrt(S_PLUS) + r
        norm = sqrt(2 * (S_PLUS - S_0) / (3 * CHI) * (1 + z) / (1 - z) ** 3)
        outer = 4 * pi * norm / (sqrt(S_PLUS - S_Q) + r) ** 3
        if self.X != "zero":
            outer *= M**3 * root / rho**3
        else:
            outer *= -(M**4 * root if self.meson.polarised else M**2 * root**3) / rho**2
        polynomials = (
            np.power.outer(z, np.arange(self.order + 1)) @ _orthonormal(self.meson.alpha, self.order).T
        )
        return polynomials / np.asarray(outer * _blaschke(z, Z_PSI_PRIME))[..., None]

    def H(self, q2: Array) -> Array:
        """Return the factors (nodes, order + 1) of the β in H, at `q2` in GeV²."""
        factor = (q2 if self.X == "zero" else 1) / _blaschke(conformal(q2, S_PLUS, S_0), Z_PSI)
        return factor[:, None] * self._regular(q2)

    def y(self, q2: Array, M: float, m: float) -> Array:
        """Return those factors for y = κ H, with the masses `M` and `m`. At q² = 0 it is q² κ H, for the photon."""
        kappa = 16 * sqrt(2) * M if self.X != "zero" else 4 * M / m if self.meson.polarised else 32
        return -(pi**2) * M**2 * kappa / np.where(q2 == 0, 1, q2)[:, None] * self.H(q2)

    @property
    def residue(self) -> Array:
        """Return the factors (order + 1,) of the β in the residue R at the J/ψ."""
        return -4 * (S_PLUS - M_PSI**2) * (M_PSI**2 if self.X == "zero" else 1) * self._regular(M_PSI**2)

    def rate_unit(self, transition: Transition, inputs: Inputs) -> float:
        """Return its part of BR(B → M J/ψ) for `transition`, over |V_cb V_cs* R|²."""
        M, m = transition.masses(inputs)
        root = Kinematics(M_PSI**2, M, m).sqrt_lambda
        lifetime = inputs[f"tau_{transition.parent}"] / inputs["hbar"]
        k = lifetime * inputs["G_F"] ** 2 * root / (2 * pi * (F_PSI * M_PSI) ** 2)
        return k * (M**3 if self.X != "zero" else (M**5 if self.meson.polarised else M * root**2) / M_PSI**2)


@dataclass(frozen=True)
class _Maps:
    """The first axis of each runs over the amplitudes."""

    beta: Array
    """β = beta @ (y at the four q², R, w)."""
    errors: Array
    """Those of y are v × (errors @ ε)."""
    residue: Array
    """R |V_cb V_cs*| exp(−iθ)."""
    v: Array
    t: Array
    """v and t/m_b at the four q², as factors of the form factors' parameters."""


def _signed(rows: Array) -> Array:
    """Singular vectors, with a sign that does not depend on the library."""
    return rows * np.sign(np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1))


def _lambda_c(point: Point) -> Array:
    return sqrt(point.ckm.lambda_t2) * np.abs(1 + point.ckm.lambda_u)


_AT_Q2 = re.compile(r"((?:Re|Im)H_.+)\(([-+]?(?:\d+\.?\d*|\.\d+))\)", re.IGNORECASE)


class Dispersive(Polynomial):
    """The charm loop as a bounded series in z at low q², and the polynomial model at high q²."""

    @dataclass(frozen=True)
    class Options(Polynomial.Options):
        """The keys that may stand beside `model: dispersive`."""

        order: int = 5
        """The degree N of the polynomial in z."""
        sigma_H: float = 0.01
        """The error of each theory point at q² < 0, in units of C9. It is an assumption."""

        def __post_init__(self) -> None:
            super().__post_init__()
            if not 4 <= self.order <= 10:
                raise InputError("the order must lie between 4 and 10")
            if not 0 < self.sigma_H <= 1:
                raise InputError("sigma_H must be positive, and at most 1")

    families = ("vector", "pseudoscalar")
    sources = ("arXiv:1707.07305", "arXiv:2011.09813", "arXiv:2206.03797", "arXiv:1912.09099")
    holds_for: ClassVar = {
        "mu": (4.2, 4.2),
        "C1": (-0.30, -0.28),
        "C2": (1.005, 1.02),
        "alpha_s_mZ": (0.117, 0.12),
    }

    def __init__(self, transitions: Sequence[Transition], options: "Dispersive.Options") -> None:
        super().__init__(transitions, options)
        if unknown := [t.name for t in transitions if t.hadron not in MESONS]:
            raise InputError(f"the dispersive model has no J/ψ data for {unknown[0]}")
        self.names = {Amplitude(*key, options.order): names for key, names in amplitudes(transitions).items()}
        self._known_maps: dict[tuple[float, ...], tuple[list[str], _Maps]] = {}
        self._hadrons = list(dict.fromkeys(a.hadron for a in self.names))

    # Coordinates

    @cached_property
    def _coordinates(self) -> dict[Amplitude, tuple[list[str], list[str]]]:
        """The names of the ε and of the w."""
        return {
            a: (
                [f"charm_eps_{name}_{k + 1}" for k in range(len(SPACELIKE))],
                [f"charm_w_{name}_{k + 1}" for k in range(a.order - len(SPACELIKE))],
            )
            for a, (name, _) in self.names.items()
        }

    @property
    def parameters(self) -> list[ModelParameter]:
        """Return the scheme, the phases θ, the ε and the w, and the polynomial model's terms at high q²."""
        own, flat, circle = "bfit's choice", {"uniform": [-1, 1]}, {"uniform": [-pi, pi]}
        found = [
            ModelParameter("charm_scheme", gaussian(1), "x_m", "scheme of the quark masses at q2 < 0", own)
        ]
        for hadron in self._hadrons:
            name, label = _theta(hadron), hadron.replace("*", "^*").replace("phi", r"\phi")
            meaning = "phase of the residue at the J/psi"
            found.append(ModelParameter(name, circle, rf"\theta_{{{label}}}", meaning, own, periodic=True))
        for a, (errors, free) in self._coordinates.items():
            for names, letter, prior, meaning in (
                (errors, r"\epsilon", gaussian(1), "error of the theory at q2 < 0, in units of sigma_H"),
                (free, "w", flat, "part of beta that only the bound limits"),
            ):
                for k, name in enumerate(names, 1):
                    label = f"{letter}_{{{self.names[a][1]}}}^{{({k})}}"
                    found += complex_parameter(name, prior, label, meaning, own)
        return found + self.declare("c")

    def _betas(self, a: Amplitude) -> list[str]:
        return [f"beta_{a.name}_{n}" for n in range(a.order + 1)]

    @cached_property
    def derived(self) -> list[str]:
        """Return the names of the β: by amplitude, the real parts and then the imaginary ones."""
        return [name + part for a in self.names for part in ("", "_im") for name in self._betas(a)]

    def _measured(self, hadron: str, theory: Theory) -> Transition:
        own = next(t for t in self.transitions if t.hadron == hadron)
        return theory.transitions.get(MESONS[hadron].transition, own)

    def _maps(self, theory: Theory) -> tuple[list[str], _Maps]:
        if (key := tuple(theory.inputs.values())) not in self._known_maps:
            models = (theory.form_factors[self._measured(hadron, theory).name] for hadron in self._hadrons)
            names = [parameter.name for model in models for parameter in model.parameters]
            each = zip(*(self._map(a, theory, names) for a in self.names), strict=True)
            self._known_maps = {key: (names, _Maps(*map(np.array, each)))}
        return self._known_maps[key]

    def _map(self, a: Amplitude, theory: Theory, form_factors: list[str]) -> tuple[Number, ...]:
        transition = self._measured(a.hadron, theory)
        A = np.vstack([a.y(SPACELIKE, *transition.masses(theory.inputs)), a.residue])
        inverse, null = np.linalg.pinv(A), _signed(np.linalg.svd(A)[2][len(A) :])
        units = Point(theory, {"m_b": 1.0}, form_factors, np.eye(len(form_factors)))
        f = units.local(transition, SPACELIKE[:, None])[a.X]
        # In these directions the bound squeezes only the first error.
        v = f.v @ [theory.defaults[name] for name in form_factors]
        rotation = _signed(np.linalg.svd(inverse[:, : len(SPACELIKE)] * v)[2]).T
        residue = a.meson.share(a.X) * sqrt(a.meson.rate / a.rate_unit(transition, theory.inputs))
        return np.hstack([inverse, null.T]), self.options.sigma_H * rotation, complex(residue), f.v, f.t

    @cached_property
    def _stacked(self) -> list[list[str]]:
        """The ε and the w, by amplitude, real or imaginary part, and number."""
        return [
            [name + part for names in kind for part in ("", "_im") for name in names]
            for kind in zip(*self._coordinates.values(), strict=True)
        ]

    def derive(self, point: Point) -> Array:
        """Return the β at `point`, as an array (derived, points)."""
        (form_factors, maps), n, points = self._maps(point.theory), len(point), len(SPACELIKE)
        errors, w = (
            point.stack(names).reshape(len(self.names), 2, len(names) // (2 * len(self.names)), n)
            for names in self._stacked
        )
        scheme, ones = point["charm_scheme"], np.ones(n)
        shift_7, shift_9 = (
            np.array([delta.real[:, None] + np.outer(change, scheme), np.outer(delta.imag, ones)])
            for delta, change in ((DELTA_7, SCHEME_7), (DELTA_9, SCHEME_9))
        )
        shift_7 *= point["m_b"]
        parameters = point.stack(form_factors)
        v, t = (
            (f.reshape(-1, len(form_factors)) @ parameters).reshape(len(f), points, n)
            for f in (maps.v, maps.t)
        )
        phases = np.exp(1j * point.stack([_theta(hadron) for hadron in self._hadrons])) / _lambda_c(point)
        # The real and imaginary parts lie along the first axis of `known`.
        known = np.empty((2, self.options.order + 1, n))
        beta = np.empty((len(self.names), *known.shape))
        for k, a in enumerate(self.names):
            R = maps.residue[k] * phases[self._hadrons.index(a.hadron)]
            known[:, :points] = (shift_9 + maps.errors[k] @ errors[k]) * v[k] + shift_7 * t[k]
            known[0, points], known[1, points], known[:, points + 1 :] = R.real, R.imag, w[k]
            np.matmul(maps.beta[k], known, out=beta[k])
        return beta.reshape(len(self.derived), n)

    # The amplitudes

    def terms(self, at: Nodes) -> dict[str, Number]:
        """Return the y of each amplitude at the nodes `at`."""
        if at.low_recoil:
            return super().terms(at)
        y = {}
        for X in at.local:
            a = Amplitude(at.transition.hadron, X, self.options.order)
            rows = zip(a.y(at.q2, at.k.M, at.k.m).T, self._betas(a), strict=True)
            y[X] = (1 + at.p.lambda_u) * sum(factor * at.p.complex(name) for factor, name in rows)
        return y

    def replaced_loops(self, q2: Number) -> dict[str, Number]:
        """Return the loops at `q2` where the photon couples to b or s: fits to 1912.09099 up to 9 GeV²."""
        log = np.log(np.where(q2 > 0, q2, 1))
        F27 = (
            (0.43065 + 0.02526j)
            + (0.00031 + 0.01725j) * q2
            + (0.000186 + 0.000129j) * q2**2
            - (0.002102 + 0.004782j) * q2 * log
        )
        F29 = (
            -(1.43772 + 1.76753j)
            + (-0.03574 + 0.03976j) * q2
            + (-0.000183 + 0.000328j) * q2**2
            + ((0.47012 + 0.22071j) + (0.008536 - 0.010715j) * q2) * log
        )
        return {"h": 0.0, "F27": F27, "F29": F29, "F19": -F29 / 6}

    # The bound

    @cached_property
    def _weights(self) -> Array:
        return np.repeat([sqrt(a.meson.weight) for a in self.names], 2 * (self.options.order + 1))[:, None]

    def bounded(self, point: Point) -> Array:
        """Return the β at `point` with their isospin weights, as an array (derived, points)."""
        return self._weights * point.derived(self)

    def log_prior(self, saturation: Array) -> Array:
        """Return the log of the bound's soft edge at each `saturation`."""
        return -0.5 * (np.maximum(saturation - 1, 0) / SOFTNESS) ** 2

    # Its own observables

    @cached_property
    def _charmonium(self) -> dict[str, tuple[str, str, Transition]]:
        """By name: the quantity, the amplitude and the transition."""
        found = {}
        for t in self.transitions:
            found[f"BR({t.name}J/psi)"] = "BR", "zero", t
            for X in MESONS[t.hadron].polarised:
                found |= {f"{quantity}_{X}({t.name}J/psi)": (quantity, X, t) for quantity in ("f", "delta")}
        return found

    @cached_property
    def observables(self) -> dict[str, PlainObservable]:
        """Return the observables whose names hold no q². `observe` computes them all."""
        saturations = ["saturation", *(f"saturation_{hadron}" for hadron in self._hadrons)]
        return dict.fromkeys([*saturations, *self._charmonium], PlainObservable())

    def observable(self, name: str) -> str | None:
        """Return the proper spelling of `name` if it is one of `observables` or like ReH_K*_0(-7)."""
        functions = (f"{part}H_{a.name}" for a in self.names for part in ("Re", "Im"))
        if (match := _AT_Q2.fullmatch(name.replace("−", "-"))) and (
            function := find_name(match[1], functions)
        ):
            if not -20 <= float(match[2]) <= 9:
                raise InputError(f"{name}: H is known from -20 to 9 GeV²")
            return f"{function}({float(match[2]) + 0:.12g})"
        return super().observable(name.replace("→", "->").replace("ψ", "psi").replace("φ", "phi"))

    def observe(self, name: str, point: Point) -> Array:
        """Return the observable `name` at `point`, as an array over the points."""
        real, imag = (
            point.derived(self).reshape(len(self.names), 2, self.options.order + 1, len(point)).swapaxes(0, 1)
        )
        beta = dict(zip(self.names, real + 1j * imag, strict=True))
        if match := _AT_Q2.fullmatch(name):
            a = next(a for a in beta if a.name == match[1][len("ReH_") :])
            H = a.H(np.array([float(match[2])]))[0] @ beta[a]
            return H.real if name.startswith("Re") else H.imag
        if name == "saturation":
            return np.square(self.bounded(point)).sum(axis=0)
        if name.startswith("saturation"):
            own = [beta[a] for a in beta if name == f"saturation_{a.hadron}"]
            return np.square(np.abs(own)).sum(axis=(0, 1))
        quantity, X, transition = self._charmonium[name]
        R = {
            a.X: sqrt(a.rate_unit(transition, point.inputs)) * (a.residue @ beta[a])
            for a in beta
            if a.hadron == transition.hadron
        }
        total = np.square(np.abs(list(R.values()))).sum(axis=0)
        if quantity == "BR":
            return _lambda_c(point) ** 2 * total
        return np.abs(R[X]) ** 2 / total if quantity == "f" else np.angle(-R[X] / R["zero"]) % (2 * pi)

    def notes(self, bins: Sequence[tuple[Decay, Range | None]], theory: Theory) -> list[str]:
        """Return the model's assumptions, and a warning if any of `bins` is near the J/ψ."""
        hadrons = ", ".join(self._hadrons)
        found = [
            f"the dispersive charm model has order {self.options.order}, one bound for {hadrons}, and "
            f"sigma_H = {self.options.sigma_H:g} for the error of the theory at q² < 0. That is an assumption of "
            "bfit's, not the paper's, and the significance of a shift of C9 rests on it"
        ]
        if near := bins_above(VALID_UP_TO, bins, theory):
            found.append(
                f"{near}: above {VALID_UP_TO:g} GeV² the J/ψ is near, whose width the model neglects"
            )
        return found


def _theta(hadron: str) -> str:
    return f"charm_theta_{hadron.replace('*', 'star')}"


MODEL = Dispersive
