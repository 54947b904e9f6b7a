"""All that the kernels need and that does not change from point to point: q² nodes and mass tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import pi

from bfit.arrays import Array, Number
from bfit.errors import InputError
from bfit.physics import low_recoil, qcd, quadrature
from bfit.physics.chebyshev import Table, pieces, tabulate
from bfit.physics.decays import Decay, kallen, recoil_energy
from bfit.physics.form_factors import kaon_shapes, kstar_shapes, z_expansion
from bfit.physics.large_recoil import LargeRecoil
from bfit.physics.observables import COMPONENTS, Integral
from bfit.physics.theory import Theory, Wilson

Range = tuple[float, float]
Rows = list[tuple[Number, float]]

MASS_LIMITS = {"m_b": (3.5, 5.2), "m_c": (0.9, 2.0)}

# The smallest Chebyshev coefficients that we keep. 𝒯 and 𝒞7 are of order 0.1, and 𝒞9 of order 1.
MASS_TOLERANCE = 1e-8
TOLERANCE = 5e-7
C9_TOLERANCE = 1e-5
UP_SECTOR = 30
"""The up sector is multiplied by |λ̂_u| ≈ 0.02, so its tolerance is this many times larger."""


@dataclass(frozen=True)
class Node:
    decay: Decay
    q2: float
    weight: float
    low_recoil: bool


@dataclass(frozen=True)
class Tables:
    """Plain numbers, under the names of the structs in kernels/layout.pxd."""

    constants: dict[str, float]
    nodes: list[dict[str, object]]
    integrals: list[dict[str, float]]
    masses: Table
    large_recoil: Table
    low_recoil: Table


def build_tables(theory: Theory, integrals: Sequence[Integral], m_b: Range, m_c: Range) -> Tables:
    """Tabulate what `integrals` need, for quark masses in the given ranges."""
    inputs = theory.inputs
    check_mass_range("m_b", m_b)
    check_mass_range("m_c", m_c)
    b_edges = pieces(*m_b, jumps=[inputs["threshold_b"], inputs["mu"]])
    c_edges = pieces(*m_c, jumps=[inputs["threshold_c"]])
    b_large, b_low, _, _, c_pole, c_msbar = (
        _span(mass) for mass in _masses(theory, _ends(b_edges), _ends(c_edges))
    )
    nodes, spans = _place_nodes(theory, integrals, charm_threshold=4 * c_pole[0] ** 2)
    return Tables(
        constants={
            "C7eff_minus_C7": Wilson.of(inputs).C7eff_minus_C7,
            "alpha_s": qcd.alpha_s(inputs["mu"], inputs),
            **{f"{name}_SM": theory.standard_model[name] for name in ("C7", "C7p")},
            # A theory has only the inputs that its formulas read.
            **{name: inputs.get(name, 0.0) for name in ("m_s", "y_s", "xi_perp_gamma")},
            "cos_2beta_s": np.cos(2 * inputs.get("beta_s", 0.0)),
            "sin_2beta_s": np.sin(2 * inputs.get("beta_s", 0.0)),
        },
        nodes=[_node_constants(theory, node) for node in nodes],
        integrals=[
            {"first_node": first, "stop_node": stop, "cp_sign": -1 if integral.cp_odd else 1}
            | {"components": len(COMPONENTS[integral.decay.family])}
            for integral, (first, stop) in zip(integrals, spans, strict=True)
        ],
        masses=tabulate(
            lambda b, c: [(mass, MASS_TOLERANCE) for mass in _masses(theory, b, c)],
            b_edges,
            c_edges,
            (12, 12),
        ),
        large_recoil=tabulate(partial(_large_recoil_rows, theory, nodes), b_large, c_pole, (8, 16)),
        low_recoil=tabulate(partial(_low_recoil_rows, theory, nodes), b_low, c_msbar, (8, 5)),
    )


def check_mass_range(name: str, values: Range) -> None:
    low, high = MASS_LIMITS[name]
    for value in values:
        if not low <= value <= high:
            raise InputError(f"{name} reaches {value:g}, but the formulas hold from {low:g} to {high:g} GeV")


def _ends(edges: Array) -> Array:
    """Both ends of each piece: the derived masses are monotonic between them."""
    return np.concatenate([edges, np.nextafter(edges[1:-1], 0)])


def _span(values: Array) -> Array:
    return np.array([values.min(), values.max()])


def _masses(theory: Theory, m_b: Array, m_c: Array) -> list[Array]:
    """The fields of the struct Masses."""
    inputs = theory.inputs
    m_b_large_recoil = qcd.m_b_ps(m_b, inputs["mu_PS_large_recoil"], inputs)
    return [
        m_b_large_recoil,
        qcd.m_b_ps(m_b, inputs["mu_PS_low_recoil"], inputs),
        qcd.m_b_msbar(m_b, inputs) if theory.variant.photon_rate_msbar_mass else m_b_large_recoil,
        qcd.kappa(m_b, inputs),
        qcd.m_c_pole(m_c, inputs),
        qcd.m_c_msbar(m_c, inputs),
    ]


def _place_nodes(
    theory: Theory, integrals: Sequence[Integral], charm_threshold: float
) -> tuple[list[Node], list[tuple[int, int]]]:
    """The nodes of all decays, and for each integral the slice of them that it sums."""
    nodes: list[Node] = []
    index: dict[tuple[Decay, float], int] = {}
    for decay in dict.fromkeys(integral.decay for integral in integrals):
        if not decay.binned:
            index[decay, 0], index[decay, 1] = len(nodes), len(nodes) + 1
            nodes.append(Node(decay, 0.0, 1.0, low_recoil=False))
        for low, high in quadrature.segments(i.bin for i in integrals if i.decay == decay and i.bin):
            is_low_recoil = low >= theory.low_recoil_from
            if is_low_recoil:
                rule = quadrature.low_recoil_rule(low, high, decay.end_point(theory.inputs))
            elif high < charm_threshold:
                rule = quadrature.large_recoil_rule(low, high, charm_threshold)
            else:
                raise InputError(
                    f"the lowest m_c puts the charm threshold at {charm_threshold:.2f} GeV², "
                    f"below the end of a bin at {high:g} GeV², where the formulas do not hold; raise it"
                )
            index[decay, low] = len(nodes)
            nodes += [Node(decay, q2, weight, is_low_recoil) for q2, weight in zip(*rule, strict=True)]
            index[decay, high] = len(nodes)
    edges = [(integral.decay, integral.bin or (0, 1)) for integral in integrals]
    return nodes, [(index[decay, low], index[decay, high]) for decay, (low, high) in edges]


def _node_constants(theory: Theory, node: Node) -> dict[str, object]:
    """The fields of the struct Node. Those that its formulas do not read are left out."""
    inputs, decay, q2, full = theory.inputs, node.decay, node.q2, theory.variant.full_form_factors
    kind = {
        "family": list(COMPONENTS).index(decay.family),
        "lepton": decay.final == "ee",
        "full_form_factors": full,
    }
    if decay.family == "Xsgamma":
        return kind | {"weight": 1.0}
    (M, m), m_l, alpha_e = decay.masses(inputs), decay.lepton_mass(inputs), inputs["alpha_e"]
    sqrt_lambda = np.sqrt(kallen(M, m, q2))
    beta = np.sqrt(1 - 4 * m_l**2 / (q2 if decay.binned else M**2))
    # The factors in front of each rate, but for G_F² |λ_t|².
    normalisation = {
        "K*ll": alpha_e**2 * q2 * sqrt_lambda * beta / (3 * 2**10 * pi**5 * M**3),  # N² of 0805.2525
        "Kll": alpha_e**2 * sqrt_lambda * beta / (512 * pi**5 * M**3),  # 0709.4174 eq. 4.4
        "K*gamma": alpha_e * M**3 * (1 - m**2 / M**2) ** 3 / (32 * pi**4),
        "ll": alpha_e**2 * M * m_l**2 * beta / (16 * pi**3),  # thesis eq. 6.29
    }[decay.family]
    shapes: dict[str, object] = {}
    if decay.binned and full:
        shapes = {"expansion": z_expansion(q2, decay.meson, inputs) | {"is_low": not node.low_recoil}}
    elif decay.binned:
        shapes = {"kstar": kstar_shapes(q2, inputs), "kaon": kaon_shapes(q2, inputs)}
    weight = node.weight * normalisation * inputs["G_F"] ** 2 * inputs[f"tau_{decay.parent}"] / inputs["hbar"]
    kinematics = {
        "q2": q2,
        "M": M,
        "m": m,
        "m_l": m_l,
        "E": recoil_energy(M, m, q2),
        "sqrt_lambda": sqrt_lambda,
        "beta": beta,
    }
    return kind | kinematics | shapes | {"weight": weight, "low_recoil": node.low_recoil}


def _complex(value: Number, tolerance: float) -> Rows:
    return [(np.real(value), tolerance), (np.imag(value), tolerance)]


def _sectors(top: Number, top_and_up: Number) -> Rows:
    return _complex(top, TOLERANCE) + _complex(top_and_up - top, UP_SECTOR * TOLERANCE)


def _invariant(T: Callable[[Number, Number, Number], Number]) -> Rows:
    """The fields of the struct Invariant: 𝒯(ξ, C7, λ̂_u) is linear in each argument."""
    xi, C7, lambda_u = np.indices((2, 2, 2))[..., None, None]
    spectator, total = T(xi, C7, lambda_u)
    rows: Rows = []
    for (plain, with_up), (with_C7, _) in (total - spectator, spectator):
        rows += [((with_C7 - plain).real, TOLERANCE), *_sectors(plain, with_up)]
    return rows


def _full_loops(terms: LargeRecoil) -> Rows:
    """The fields of the struct FullLoops. The full form factors contain all the factorisable terms."""
    family, rows = terms.decay.family, list[tuple[Number, float]]()
    parts: list[Callable[[Number], Number] | None] = [
        terms.C7_loops,
        terms.C9_loops if terms.q2 > 0 else None,
        partial(terms.T_perp, 0, 0) if family != "Kll" else None,
        {"K*ll": partial(terms.T_par, 0, 0), "Kll": partial(terms.T_P, 0, 0)}.get(family),
    ]
    for part in parts:
        rows += _sectors(part(0), part(1)) if part else _sectors(0, 0)
    return rows


def _large_recoil_rows(theory: Theory, nodes: list[Node], m_b: Array, m_c: Array) -> Rows:
    """Node after node, in the order in which the kernels consume them."""
    rows: Rows = []
    for node in nodes:
        if node.low_recoil or node.decay.family in ("ll", "Xsgamma"):
            continue
        terms = LargeRecoil(theory, node.decay, node.q2, m_b, m_c)
        if theory.variant.full_form_factors:
            rows += _full_loops(terms)
        elif node.decay.family == "Kll":
            rows += _invariant(terms.T_P)
        elif node.decay.family == "K*ll":
            rows += _invariant(terms.T_perp) + _invariant(terms.T_par)
        else:
            leak = theory.variant.photon_right_power_correction
            rows += _invariant(terms.T_perp) + _sectors(
                leak * terms.delta_T_perp(0), leak * terms.delta_T_perp(1)
            )
    return rows


def _low_recoil_rows(theory: Theory, nodes: list[Node], m_b: Array, m_c: Array) -> Rows:
    """The fields of the struct Effective or FullLoops, node after node."""
    rows: Rows = []
    for node in nodes:
        if node.low_recoil:
            C7 = _complex(low_recoil.C7_loops(node.q2, m_b, theory.inputs), 4 * TOLERANCE)
            C9 = _complex(low_recoil.C9_loops(node.q2, m_b, m_c, theory.inputs), C9_TOLERANCE)
            C9_up, zero = (
                (low_recoil.C9_up_sector(node.q2, m_c, theory.inputs), UP_SECTOR * C9_TOLERANCE),
                (0.0, 1.0),
            )
            rows += (
                [*C7, zero, zero, *C9, C9_up, *[zero] * 9]
                if theory.variant.full_form_factors
                else [*C7, *C9, C9_up]
            )
    return rows
