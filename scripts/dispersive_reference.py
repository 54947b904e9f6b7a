"""Write the rows `eos` and `exact` of tests/reference/dispersive.csv, at the points in its rows `input`.

`eos` comes from EOS. Its parameters are the values of Σ β_n p_n at six q², so only the p_n are evaluated here, and
EOS' sum of |β|² checks them. `exact` evaluates docs/methods/{charm,physics}.md by direct quadrature, with the
constants of bfit's dispersive model (its fits to two-loop functions too) and what direct_formulas.py takes from bfit.
To add an observable, add a line `NAME,eos` or `NAME,exact`. To add a point, add a column.
"""

import re
from functools import cache

import eos
import numpy as np
from numpy import log, pi, sqrt
from scipy.special import roots_legendre

from bfit.physics.charm.dispersive import CHI, M_PSI, M_PSI_PRIME, MESONS, S_0, S_PLUS, S_Q
from bfit.physics.theory_files import load_theory
from direct_formulas import (
    CHIRALITY,
    OBSERVABLE,
    Couplings,
    Decay,
    Terms,
    Values,
    form_factor_z,
    integrate,
    observables,
    z,
)
from eos_charm import OPTIONS
from reference_files import parser, read_csv, report, stored, write_csv

FILE = "dispersive.csv"
HEADER = f"""The dispersive charm loop, with the theory's signs. Other inputs are those of the theory `current`.
scripts/dispersive_reference.py reads the rows `input` and wrote the others.
eos: EOS {eos.__version__} (tag GvDV2020, GRvDV2022order5, BSZ2015) with matched inputs.
exact: the formulas of charm.md and physics.md without tables. They share their loop functions with bfit."""
ORDER = 5

NONLOCAL = re.compile(r"(Re|Im)H_(K\*|K|phi)(?:_(\w+))?\((.+)\)")
EOS_PROCESSES = {"K": ("B->K", "u"), "K*": ("B->K^*", "d"), "phi": ("B_s->phi", "s")}
EOS_AMPLITUDES = {None: "plus", "0": "long", "perp": "perp", "par": "para"}
EOS_JPSI = {
    "BR": "BR",
    "f_perp": "perp_polarization",
    "f_par": "para_polarization",
    "delta_perp": "delta_perp_long",
    "delta_par": "delta_para_long",
}
EOS_INPUTS = {
    "mass::B_u": "M_B+",
    "mass::B_d": "M_B0",
    "mass::B_s": "M_Bs",
    "mass::K_u": "M_K",
    "mass::K_d^*": "M_K*",
    "mass::phi": "M_phi",
    "life_time::B_u": "tau_B+",
    "life_time::B_d": "tau_B0",
    "life_time::B_s": "tau_Bs",
    "QM::hbar": "hbar",
    "WET::G_Fermi": "G_F",
    **{f"CKM::{name}": f"ckm_{name}" for name in ("A", "lambda", "rhobar", "etabar")},
}


@cache
def polynomials(meson: str) -> np.ndarray:
    """Column n has the coefficients of p_n, from the orthogonalisation of 1, z, z², … on the arc."""
    alpha, (x, weights) = MESONS[meson].alpha, roots_legendre(40)
    powers = np.vander(np.exp(1j * alpha * x), ORDER + 1, increasing=True)
    R = np.linalg.qr(sqrt(alpha * weights)[:, None] * powers, mode="r")
    return np.linalg.inv(R / np.sign(R.diagonal())[:, None]).real


def series(p: Values, meson: str, X: str | None, q2: float) -> complex:
    """Σ β_n p_n(z)."""
    prefix = f"beta_{meson}_{X}" if X else f"beta_{meson}"
    beta = [complex(p[f"{prefix}_{n}"], p[f"{prefix}_{n}_im"]) for n in range(ORDER + 1)]
    return np.polynomial.polynomial.polyval(z(q2, S_PLUS, S_0), polynomials(meson) @ beta)


@cache
def eos_parameters(c: Couplings, meson: str) -> eos.Parameters:
    p, parameters, values = c.p, eos.Parameters.Defaults(), {}
    # EOS' H of B → K takes the neutral mesons' masses, whatever the spectator.
    charged = {"mass::B_d": "M_B+", "mass::K_d": "M_K"} if meson == "K" else {}
    for theirs, ours in (EOS_INPUTS | charged).items():
        parameters.set(theirs, p[ours])
    for X in [None] if meson == "K" else ["0", "perp", "par"]:
        label = EOS_AMPLITUDES[X]
        for q2 in (7, 5, 3, 1):
            value = series(p, meson, X, -q2)
            values |= {f"Re_Hhat_at_m{q2}_{label}": value.real, f"Im_Hhat_at_m{q2}_{label}": value.imag}
        for state, mass in (("Jpsi", M_PSI), ("psi2S", M_PSI_PRIME)):
            value = series(p, meson, X, mass**2)
            values[f"Abs_Hhat_at_{state}_{label}"] = abs(value)
            if X in ("perp", "par"):
                longitudinal = series(p, meson, "0", mass**2)
                values[f"Arg_Hhat_at_{state}_{label}_minus_long"] = np.angle(value / longitudinal)
            else:
                values[f"Arg_Hhat_at_{state}_{label}"] = np.angle(value)
    for name, value in values.items():
        parameters.set(f"{EOS_PROCESSES[meson][0]}ccbar::{name}@GRvDV2022", value)
    return parameters


def from_eos(c: Couplings, name: str) -> float:
    kinematics = {}
    if match := NONLOCAL.fullmatch(name):
        part, meson, X, q2 = match.groups()
        suffix, kinematics = f"::{part}{{H_{EOS_AMPLITUDES[X]}}}(q2)", {"q2": float(q2)}
    elif name.startswith("saturation_"):
        meson, suffix = name.removeprefix("saturation_"), "::strong_bound"
    else:
        quantity, meson = re.fullmatch(r"(\w+)\(.+->(.+)J/psi\)", name).groups()
        suffix = f"psi::{EOS_JPSI[quantity]}"
    process, spectator = EOS_PROCESSES[meson]
    # The model SM takes the CKM matrix from the Wolfenstein parameters.
    options = eos.Options(**OPTIONS | {"model": "SM", "q": spectator, "psi": "J/psi"})
    parameters = eos_parameters(c, meson)
    value = eos.Observable.make(
        process + suffix, parameters, eos.Kinematics(**kinematics), options
    ).evaluate()
    return value % (2 * pi) if name.startswith("delta") else value


def charm_loop(d: Decay, X: str | None) -> np.ndarray:
    """q² y_X: Gubernari, van Dyk, Virto, 2011.09813, with the outer functions of 2206.03797."""
    M, q2, x, r = d.M, d.q2, z(d.q2, S_PLUS, S_0), sqrt(S_PLUS - d.q2)
    rho = sqrt(S_PLUS) + r
    outer = (
        4 * pi * sqrt(2 * (S_PLUS - S_0) / (3 * CHI) * (1 + x) / (1 - x) ** 3) / (sqrt(S_PLUS - S_Q) + r) ** 3
    )
    if X is None:
        kappa, outer = 32, -outer * M**2 * d.lam**0.75 / (rho**2 * q2)
    elif X == "0":
        kappa, outer = 4 * M / d.m, -outer * M**4 * d.lam**0.25 / (rho**2 * q2)
    else:
        kappa, outer = 16 * sqrt(2) * M, outer * M**3 * d.lam**0.25 / rho**3
    poles = z(np.array([M_PSI, M_PSI_PRIME]) ** 2, S_PLUS, S_0)
    H = series(d.p, d.meson, X, q2) / (outer * np.prod((x - poles) / (1 - x * poles)))
    return -(1 + d.c.lambda_u) * pi**2 * M**2 * kappa * H


# The parts of the two-loop charm functions in which the photon couples to b or s. They are the model's own fits to
# the functions of Asatrian, Greub, Virto, 1912.09099, up to 9 GeV².


def C7_effective(c: Couplings, q2: float) -> np.ndarray:
    F27 = np.polyval([0.000186 + 0.000129j, 0.00031 + 0.01725j, 0.43065 + 0.02526j], q2)
    return c.C7eff + c.C7_loops(q2, F27 - (0.002102 + 0.004782j) * (q2 * log(q2) if q2 else 0))


def C9_effective(c: Couplings, q2: float) -> np.ndarray:
    F29 = np.polyval([-0.000183 + 0.000328j, -0.03574 + 0.03976j, -1.43772 - 1.76753j], q2)
    F29 += np.polyval([0.008536 - 0.010715j, 0.47012 + 0.22071j], q2) * log(q2)
    return c.C9 + c.C9_loops(q2, 0, -F29 / 6, F29)


def form_factor(d: Decay, name: str, pole: str) -> float:
    """Bharucha, Straub, Zwicky, 1503.05534, with the relations at q² = 0."""
    p, M, m = d.p, d.p["z_M_B"], d.p[f"z_M_{d.meson}"]
    tied = {"A12": p["ff_A0_0"] * (M**2 - m**2) / (8 * M * m), "T2": p["ff_T1_0"], "f0": p["ff_fplus_0"]}
    first = tied[name] if name in tied else p[f"ff_{name}_0"]
    x = form_factor_z(d.q2, M, m) - form_factor_z(0, M, m)
    return (first + p[f"ff_{name}_1"] * x + p[f"ff_{name}_2"] * x**2) / (1 - d.q2 / p[f"m_{pole}"] ** 2)


def kstar(d: Decay) -> Terms:
    """Altmannshofer et al., 0811.1214."""
    c, q2, M, m, m_b, delta = d.c, d.q2, d.M, d.m, d.p["m_b"], d.M**2 - d.m**2
    V, T1 = (form_factor(d, name, "vector") for name in ("V", "T1"))
    A1, A12, T2, T23 = (form_factor(d, name, "axial") for name in ("A1", "A12", "T2", "T23"))
    C7, C9, S = C7_effective(c, q2), C9_effective(c, q2), d.spectator_perp()

    def amplitude(X: str, parity: int, v: float, t: float) -> np.ndarray:
        K = C9 + parity * c.C9p + CHIRALITY * (c.C10 + parity * c.C10p)
        return K * v + (C7 + parity * c.C7p) * t + charm_loop(d, X) / q2

    root = sqrt(d.lam)
    perp = amplitude("perp", 1, root * V / (M + m), 2 * m_b * root * T1 / q2) + 2 * c.m_ps * root * S / q2
    par = amplitude("par", -1, (M + m) * A1, 2 * m_b * delta * T2 / q2)
    par += 2 * c.m_ps * delta * (1 - q2 / M**2) * S / q2
    zero = -8 * M * m / sqrt(q2) * amplitude("0", -1, A12, m_b * T23 / (M + m))
    zero += d.longitudinal(S, d.spectator_par())
    return d.angular(sqrt(2) * perp, -sqrt(2) * par, zero, form_factor(d, "A0", "pseudoscalar"))


def kaon(d: Decay) -> Terms:
    c, f_plus, f_T = d.c, form_factor(d, "fplus", "vector"), form_factor(d, "fT", "vector")
    vector = (C9_effective(c, d.q2) + c.C9p) * f_plus + charm_loop(d, None) / d.q2
    vector += (C7_effective(c, d.q2) + c.C7p) * 2 * d.p["m_b"] * f_T / (d.M + d.m)
    vector -= 2 * c.m_ps / d.M * d.spectator_par()
    return d.kaon_rate(vector, f_plus, form_factor(d, "f0", "scalar"))


def photon(d: Decay) -> Terms:
    """The residues of A_⊥ ± A_∥ at q² = 0."""
    c, m_b, T1 = d.c, d.p["m_b"], d.p["ff_T1_0"]
    perp, par = (charm_loop(d, X) / (4 * m_b * (d.M**2 - d.m**2)) for X in ("perp", "par"))
    left = C7_effective(c, 0.0) * T1 + perp + par + c.m_ps / m_b * d.spectator_perp()
    return d.photon_rate(left, c.C7p * T1 + perp - par, m_b)


@cache
def quantities(c: Couplings, decay: str, low: str | None, high: str | None) -> dict[str, float]:
    if decay == "B0->K*gamma":
        return observables(photon(Decay(c, "K*", 0.0)))
    meson, spectrum = {"B0->K*mumu": ("K*", kstar), "B+->Kmumu": ("K", kaon)}[decay]
    result = observables(integrate(lambda q2: spectrum(Decay(c, meson, q2)), float(low), float(high)))
    return result | ({"FL": -result["S2c"]} if meson == "K*" else {})


def exact(c: Couplings, name: str) -> float:
    quantity, *where = OBSERVABLE.fullmatch(name).groups()
    return quantities(c, *where)[quantity]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    theory, (columns, *rows) = load_theory("current").theory(), read_csv(FILE)
    inputs = {name: cells for name, kind, *cells in rows if kind == "input"}
    points = [
        Couplings(
            {**theory.defaults, **{name: float(cells[k]) for name, cells in inputs.items()}},
            theory.two_loop_charm,
        )
        for k in range(len(columns) - 2)
    ]
    for kind, function in (("eos", from_eos), ("exact", exact)):
        differences = {}
        for row in (row for row in rows if row[1] == kind):
            name, values = row[0], np.array([function(c, row[0]) for c in points])
            unit = values if kind == "eos" or name.startswith("BR") else 1
            if NONLOCAL.fullmatch(name):
                unit = [np.hypot(*(function(c, part + name[2:]) for part in ("Re", "Im"))) for c in points]
            differences[name] = (values - stored(row[2:], len(points))) / unit
            row[2:] = (f"{value:.7g}" for value in values)
        report(f"{kind} ({'relative' if kind == 'eos' else 'relative for BR'})", differences)
    if not arguments.dry_run:
        write_csv(FILE, HEADER, [columns, *rows])


if __name__ == "__main__":
    main()
