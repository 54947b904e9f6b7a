"""b → sℓℓ′ with unequal leptons, over all q²: Bečirević, Sumensari, Zukanovich Funchal, 1602.00881.

There is no SM term, no photon pole and no charm loop.
"""

import re
from functools import lru_cache, partial
from itertools import combinations, permutations

import numpy as np
from numpy import pi

from bfit.arrays import Array, Number
from bfit.errors import InputError, fold
from bfit.physics.decays.decay import Kinematics, reduced
from bfit.physics.engine.point import Point
from bfit.physics.models import FormFactorModel, ObservableModel, PlainObservable

LEPTONS = ("tau", "mu", "e")
TAGGED = ("B+->K", "B0->K", "B+->K*", "B0->K*")
UNTAGGED = {"Bs->phi": "Bs->phi", "Bs->": "Bs"}
"""Their rates are summed over both charges."""
NODES = 20
"""They give each integral to 1e-4."""

Structure = tuple[str, int]
"""`J` for the vector currents or `Z` for their timelike part with the scalars, and the sign of the primed operators."""


def _lepton_factors(q2: Number, a: float, b: float) -> dict[str, Array]:
    """For each structure, the factors (products, q²) of what `_products` gives. The negative lepton has the mass a."""
    plus, minus = 1 - (a + b) ** 2 / q2, 1 - (a - b) ** 2 / q2
    J = [minus * (1 + (a + b) ** 2 / (2 * q2)), plus * (1 + (a - b) ** 2 / (2 * q2))]
    Z = [u * x for u, m in ((plus, a - b), (minus, a + b)) for x in (m**2, 2 * m * q2, q2**2)]
    return {"J": np.sqrt(plus * minus) * np.array(J), "Z": np.sqrt(plus * minus) * np.array(Z)}


def _products(point: Point, flavour: str, kind: str, parity: int) -> list[Number]:
    """|C9|² and |C10|² for J. For Z, |C9|², Re C9 CS* and |CS|², and the same of C10 and CP."""
    C9, C10, CS, CP = (
        point.coefficient_or_zero(name, flavour) + parity * point.coefficient_or_zero(f"{name}p", flavour)
        for name in ("C9", "C10", "CS", "CP")
    )
    if kind == "J":
        return [abs(C9) ** 2, abs(C10) ** 2]
    if np.ndim(CS) or np.ndim(CP):
        ratio = 1 / (1 - parity * point.inputs["m_s"] / point["m_b"])
        CS, CP = CS * ratio, CP * ratio
    return [(x * np.conj(y)).real for v, s in ((C9, CS), (C10, CP)) for x, y in ((v, v), (v, s), (s, s))]


def _hadronic_factors(k: Kinematics, is_vector: bool) -> dict[str, tuple[Structure, Number]]:
    """The structure and the factor of each form factor's square."""
    lam, timelike = k.sqrt_lambda**2, 3 / (2 * k.q2)
    if not is_vector:
        return {"fplus": (("J", +1), lam), "f0": (("Z", +1), timelike * k.Delta**2)}
    return {
        "V": (("J", +1), 2 * k.q2 * lam / (k.M + k.m) ** 2),
        "A1": (("J", -1), 2 * k.q2 * (k.M + k.m) ** 2),
        "A12": (("J", -1), 64 * (k.M * k.m) ** 2),
        "A0": (("Z", -1), timelike * lam),
    }


@lru_cache(256)
def _integrals(
    model: FormFactorModel, inputs: tuple[tuple[str, float], ...], M: float, m: float, a: float, b: float
) -> list[tuple[Structure, list[str], Array]]:
    """For each form factor its structure, its parameters x, and the matrices (products, 1 + x, 1 + x) of its integrals.

    A form factor is linear in its parameters, so an integral is a quadratic form in 1 and them.
    """
    # In this angle, the square roots at both ends of the range are smooth.
    t, weights = np.polynomial.legendre.leggauss(NODES)
    angle, low, high = pi / 4 * (t + 1), a + b, M - m
    root = low + (high - low) * np.sin(angle) ** 2
    k = Kinematics(root**2, M, m)
    weights = weights * pi / 2 * root * (high - low) * np.sin(2 * angle) * k.sqrt_lambda
    names, own = [parameter.name for parameter in model.parameters], dict(inputs)
    columns = dict(zip(names, np.eye(len(names) + 1)[1:], strict=True))
    values = model.values(Kinematics(k.q2[:, None], M, m), own, columns.__getitem__)
    leptons, found = _lepton_factors(k.q2, a, b), []
    for name, (structure, factor) in _hadronic_factors(k, "V" in values).items():
        design = values[name] + np.zeros((NODES, len(names) + 1))
        design[:, 1:] -= design[:, :1]
        used = np.r_[True, design[:, 1:].any(axis=0)]
        forms = np.einsum(
            "pq,qi,qj->pij", leptons[structure[0]] * weights * factor, design[:, used], design[:, used]
        )
        found.append((structure, [names[j] for j in np.flatnonzero(used[1:])], forms))
    return found


def _unit(point: Point, parent: str) -> Array:
    inputs = point.inputs
    return (
        (inputs["G_F"] * inputs["alpha_e"]) ** 2
        * inputs[f"tau_{parent}"]
        / inputs["hbar"]
        * point.ckm.lambda_t2
    )


def _is_on(point: Point, flavour: str) -> bool:
    names = (name + prime for name in ("C9", "C10", "CS", "CP") for prime in ("", "p"))
    return any(np.ndim(point.coefficient_or_zero(name, flavour)) for name in names)


def _rate(name: str, negative: str, positive: str, point: Point) -> Array:
    """The branching ratio of a meson with a b̄ to these leptons. The b quark gives them the other charges."""
    flavour, inputs = f"bs{negative}{positive}", point.inputs
    if not point.shared(_is_on, flavour):
        return np.zeros(len(point))
    if not (transition := point.theory.transitions.get(name)):
        raise InputError(f"the rates with unequal leptons need the decay {name}, which this theory lacks")
    (M, m), a, b = transition.masses(inputs), inputs[f"m_{positive}"], inputs[f"m_{negative}"]
    unit = _unit(point, str(transition.parent))
    if not m:
        products = point.shared(_products, flavour, "Z", -1)
        total = sum(map(np.multiply, _lepton_factors(M**2, a, b)["Z"], products))
        return unit * point[transition.decay_constant] ** 2 * M * total / (64 * pi**3)
    model, total = point.theory.form_factors[name], 0
    for structure, names, forms in _integrals(model, tuple(inputs.items()), M, m, a, b):
        x = np.array([np.ones(len(point)), *(point[own] for own in names)])
        integrals = np.einsum("pin,in->pn", forms @ x, x)
        total += sum(map(np.multiply, integrals, point.shared(_products, flavour, *structure)))
    return unit * total / (1536 * pi**5 * M**3)


def _both_charges(name: str, first: str, second: str, point: Point) -> Array:
    return _rate(name, first, second, point) + _rate(name, second, first, point)


def _observables() -> dict[str, PlainObservable]:
    tagged = {
        f"{name}{a}-{b}+": partial(_rate, name, a, b) for name in TAGGED for a, b in permutations(LEPTONS, 2)
    }
    untagged = {
        f"{start}{a}{b}": partial(_both_charges, name, a, b)
        for start, name in UNTAGGED.items()
        for a, b in combinations(LEPTONS, 2)
    }
    return {f"BR({decay})": PlainObservable(function) for decay, function in (tagged | untagged).items()}


_NAME = re.compile(r"br\((b\+|b0|bs)->(k\*?|phi|)[+0]?(tau|mu|e)([+-]?)(?!\3)(tau|mu|e)([+-]?)\)")


class FlavourViolation(ObservableModel):
    """The rates of B → K, K*, Bs → φ and Bs to two unequal charged leptons."""

    data, sources = "lfv-2026", ("arXiv:1602.00881",)
    neglects = {r"C(9|10|S|P)p?_bs(e|mu|tau)(?!\2)(e|mu|tau)": 0.0}
    inputs = ("m_e", "m_mu", "m_tau", "m_s")
    observables = _observables()

    def observable(self, name: str) -> str | None:
        """Return the proper spelling of `name`, whose leptons may come in either order."""
        if name in self.observables:
            return name
        if not (fold(name).startswith("br(") and (match := _NAME.fullmatch(reduced(name)))):
            return None
        parent, meson, first, sign, second, other = match.groups()
        if parent == "bs":
            if sign or other:
                raise InputError(
                    f"{name}: a Bs is untagged, so its rate is the sum of both charges; leave them out"
                )
            leptons = "".join(sorted((first, second), key=LEPTONS.index))
        elif {sign, other} == {"+", "-"}:
            leptons = f"{first}-{second}+" if sign == "-" else f"{second}-{first}+"
        else:
            raise InputError(
                f"{name} needs the charges of its leptons, as in BR(B+->Ktau-mu+): the two rates differ"
            )
        return super().observable(f"BR({parent}->{meson}{leptons})")


MODEL = FlavourViolation
