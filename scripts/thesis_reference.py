"""Write tests/reference/expected-corrected.csv: the fit thesis/all-corrected at points.csv, without tables.

The amplitudes, the observables, the likelihood and the prior are written out here and in direct_formulas.py. bfit
supplies the inputs, and the α_s, quark masses and loop functions that tests/validation/test_physics_steps.py checks.
To add a point, add a row to points.csv. To add an observable, add its name to the file's row of column names.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import yaml
from numpy import exp, log, pi, sqrt
from scipy import optimize, stats

from bfit.physics.loops import functions, qcd
from bfit.physics.theory_files import load_theory
from direct_formulas import (
    C_F,
    CHIRALITY,
    OBSERVABLE,
    Couplings,
    Decay,
    Terms,
    Values,
    form_factor_z,
    integrate,
    observables,
)
from reference_files import REFERENCE, parser, read_csv, report, stored, write_csv

ROOT = REFERENCE.parent.parent
FILE = "expected-corrected.csv"
HEADER = """At all of points.csv: the theory thesis-corrected by direct quadrature, without tables.
Written by scripts/thesis_reference.py, which shares its inputs, α_s, quark masses and loop functions with bfit."""
ONE_SIGMA = stats.chi2.cdf(1, 1)


def kstar_form_factors(p: Values, q2: float) -> tuple[float, float, float, float]:
    """V, A0, A1 and A2: Ball, Zwicky, hep-ph/0412079, eqs. 59-61."""
    V, A0 = (
        p[f"{F}_r1"] / (1 - q2 / p[f"{F}_mR2"]) + p[f"{F}_r2"] / (1 - q2 / p[f"{F}_mfit2"])
        for F in ("V", "A0")
    )
    A1, pole = p["A1_r2"] / (1 - q2 / p["A1_mfit2"]), 1 / (1 - q2 / p["A2_mfit2"])
    return p["zeta_V"] * V, A0, p["zeta_A1"] * A1, p["zeta_A2"] * (p["A2_r1"] * pole + p["A2_r2"] * pole**2)


def kaon_form_factors(p: Values, q2: float) -> tuple[float, float]:
    """f+ and f0: Khodjamirian et al., 1006.4945, eq. 8.8."""
    z, z0 = (form_factor_z(s, p["z_M_B"], p["z_M_K"]) for s in (q2, 0))
    Z = z - z0 + (z**2 - z0**2) / 2
    f_plus = p["f_plus_0"] * (1 + p["b1_plus"] * Z) / (1 - q2 / p["f_plus_pole"] ** 2)
    return f_plus, p["f_zero_0"] * (1 + p["b1_zero"] * Z)


def soft_coefficients(d: Decay, C7: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """C_⊥ and C_∥, which multiply the soft form factors: BFS01 eqs. 12-14, 37 and 38."""
    c, p, q2, m_b = d.c, d.p, d.q2, d.c.m_ps
    s, ell = q2 / m_b**2, 2 * log(m_b / p["mu"])
    arguments = s, c.m_c_pole / m_b, ell, c.two_loop_charm
    seven, nine, L = c.C7_loops(q2, functions.F27_charm(*arguments)), 0, 1
    if q2:
        F19, F29 = functions.F19_charm(*arguments), functions.F29_charm(*arguments)
        nine, L = c.C9_loops(q2, functions.h(q2, c.m_c_pole, p["mu"]), F19, F29), (1 - 1 / s) * log(1 - s)
    a, delta_M = c.alpha_s * C_F / (4 * pi), 3 * ell - 4 * (1 - p["mu_PS_large_recoil"] / m_b)
    return (
        C7 * (1 + a * (ell - L + delta_M)) + seven + q2 / (2 * m_b * d.M) * nine,
        -(C7 * (1 + a * (ell + 2 * L + delta_M)) + seven + d.M / (2 * m_b) * nine),
    )


def T_perp(d: Decay, xi: float, sign: int) -> np.ndarray:
    """BFS01 eq. 15, with C7eff ± C7′."""
    C7 = d.c.C7eff + sign * d.c.C7p
    return xi * soft_coefficients(d, C7)[0] + d.spectator_perp(C7)


def T_par(d: Decay, xi: float, sign: int) -> np.ndarray:
    C7 = d.c.C7eff + sign * d.c.C7p
    return xi * soft_coefficients(d, C7)[1] + d.spectator_par(C7)


def kstar_large_recoil(d: Decay) -> Terms:
    """Bobeth, Hiller, Piranishvili, 0805.2525, with a factor ζ on each amplitude."""
    c, q2, M, m, E, lam = d.c, d.q2, d.M, d.m, d.E, d.lam
    V, A0, A1, A2 = kstar_form_factors(d.p, q2)
    xi, xi_par, delta = M * V / (M + m), (M + m) * A1 / (2 * E) - (M - m) * A2 / M, M**2 - m**2
    plus, minus = (c.C9 + sign * c.C9p + CHIRALITY * (c.C10 + sign * c.C10p) for sign in (1, -1))
    T_minus = T_perp(d, xi, -1)
    perp = sqrt(2 * lam) / M * (plus * xi + 2 * c.m_ps * M / q2 * T_perp(d, xi, 1))
    par = -sqrt(2) * (M**2 - q2) / M * (minus * xi + 2 * c.m_ps * delta / (M * q2) * T_minus)
    zero = -minus * (2 * E * (delta - q2) * xi - lam * M / delta * (xi - xi_par)) / (2 * m * sqrt(q2))
    zero += d.longitudinal(T_minus, T_par(d, xi_par, -1))
    zeta = np.array([[[d.p[f"zeta_{X}_{H}"]] for H in "LR"] for X in ("perp", "par", "0")])
    return d.angular(*zeta * [perp, par, zero], A0)


def kaon_large_recoil(d: Decay) -> Terms:
    """Bobeth, Hiller, Piranishvili, 0709.4174."""
    f_plus, f_zero = kaon_form_factors(d.p, d.q2)
    T_P = -T_par(d, f_plus, 1) + d.p["r_K_low"] / d.M * exp(1j * d.p["phase_K_low"])
    return d.kaon_rate((d.c.C9 + d.c.C9p) * f_plus + 2 * d.c.m_ps / d.M * T_P, f_plus, f_zero)


def low_recoil(d: Decay) -> Terms:
    """Grinstein, Pirjol, hep-ph/0404250, eqs. 55 and 56; Bobeth, Hiller, van Dyk, 1006.5013, eqs. 3.8 and 3.13-3.15."""
    c, p, q2, M, m, (C1, C2, C3, _, C5, _) = d.c, d.p, d.q2, d.M, d.m, d.c.four_quark
    m_ps, a = qcd.m_b_ps(p["m_b"], p["mu_PS_low_recoil"], p), c.alpha_s / (4 * pi)
    A, B, C, F87, F89 = (
        f(q2 / m_ps**2, 2 * log(m_ps / p["mu"]))
        for f in (functions.A, functions.B, functions.C, functions.F87, functions.F89)
    )
    C7 = c.C7eff + a * ((C1 - 6 * C2) * A - p["C8"] * F87)
    C9 = (
        c.C9
        + c.Y_without_charm(q2, m_ps)
        + functions.h(q2, 0, p["mu"]) * (4 * C1 / 3 + C2 + 6 * C3 + 60 * C5)
        + a * (C1 * (B + 4 * C) - 3 * C2 * (2 * B - C) - p["C8"] * F89)
        + 8
        * qcd.m_c_msbar(p["m_c"], p) ** 2
        / q2
        * ((4 * C1 / 9 + C2 / 3) * (1 + c.lambda_u) + 2 * C3 + 20 * C5)
    )
    kappa = 1 - 8 * a / 3 * log(p["mu"] / p["m_b"])

    def vector(X: str, parity: int, m_s: float, epsilon_sign: int) -> np.ndarray:
        r, phase = p[f"r_{X}"], p[f"phase_{X}"]
        dipole = kappa * 2 * M / q2 * (C7 + parity * c.C7p) * (p["m_b"] + parity * (m_s + r))
        return C9 + parity * c.C9p + dipole + epsilon_sign * c.alpha_s * r * exp(1j * phase) / (2 * M)

    if d.meson == "K":
        f_plus, f_zero = kaon_form_factors(p, q2)
        return d.kaon_rate(f_plus * vector("K", 1, 0, 1), f_plus, f_zero)
    V, A0, A1, A2 = kstar_form_factors(p, q2)
    perp, par, zero = (
        vector(X, parity, p["m_s"], sign) + CHIRALITY * (c.C10 + parity * c.C10p)
        for X, parity, sign in (("perp", 1, -1), ("par", -1, 1), ("0", -1, -1))
    )
    zero = (d.lam * A2 / (M + m) * zero - (M**2 - m**2 - q2) * (M + m) * A1 * par) / (2 * m * sqrt(q2))
    return d.angular(sqrt(2 * d.lam) * V / (M + m) * perp, -sqrt(2) * (M + m) * A1 * par, zero, A0)


def photon(c: Couplings) -> dict[str, float]:
    """S and C are those of thesis eq. 6.7."""
    d, p = Decay(c, "K*", 0.0), c.p
    plus, minus = (T_perp(d, p["xi_perp_gamma"] * p["zeta_V"], sign) for sign in (1, -1))
    left, right = p["zeta_perp_L"] * (plus + minus) / 2, p["zeta_perp_R"] * (plus - minus) / 2
    result = observables(d.photon_rate(left, right, c.m_ps))
    interference = exp(-1j * c.phi_d) * (left[1].conj() * right[0] + right[1].conj() * left[0])
    return result | {
        "C": -result["ACP"],
        "S": 2 * interference.imag / np.sum(abs(left) ** 2 + abs(right) ** 2),
    }


def leptonic(c: Couplings) -> dict[str, float]:
    """Thesis eqs. 6.29 and 6.30, integrated over time as by De Bruyn et al., 1204.1737."""
    p, P = c.p, (c.C10 - c.C10p)[0]
    coupling = p["G_F"] * p["alpha_e"] * c.lambda_t * p["f_Bs"] * p["m_mu"]
    width = coupling**2 * sqrt(p["M_Bs"] ** 2 - 4 * p["m_mu"] ** 2) / (16 * pi**3)
    return {
        "BR": p["tau_Bs"] / p["hbar"] * width * (abs(P) ** 2 + p["y_s"] * (P**2).real) / (1 - p["y_s"] ** 2)
    }


@cache
def quantities(c: Couplings, decay: str, low: str | None, high: str | None) -> dict[str, float]:
    if low is None:
        return {"B0->K*gamma": photon, "Bs->mumu": leptonic}[decay](c)
    meson, large_recoil = {"B0->K*mumu": ("K*", kstar_large_recoil), "B+->Kmumu": ("K", kaon_large_recoil)}[
        decay
    ]
    spectrum = low_recoil if float(low) > 14 else large_recoil
    result = observables(integrate(lambda q2: spectrum(Decay(c, meson, q2)), float(low), float(high)))
    return result | ({"FL": (3 * result["S1c"] - result["S2c"]) / 4} if meson == "K*" else {})


def predict(c: Couplings, name: str) -> float:
    quantity, *where = OBSERVABLE.fullmatch(name).groups()
    return quantities(c, *where)[quantity]


def log_density(c: Couplings, entry: Mapping[str, Any]) -> float:
    """Of one measurement. A split Gaussian has the step of thesis eq. 6.4."""
    if "observables" in entry:
        sigma, rho = np.hypot(entry["stat"], entry["syst"]), entry["correlation"]
        density = stats.multivariate_normal(entry["values"], np.outer(sigma, sigma) * [[1, rho], [rho, 1]])
        return density.logpdf([predict(c, name) for name in entry["observables"]])
    x = predict(c, entry["observable"])
    if shape := entry.get("amoroso"):
        return stats.gengamma.logpdf(x, shape["a"], shape["b"], scale=shape["scale"])
    value = float(entry["value"])
    side = "plus" if x > value else "minus"
    errors = (float(e[side] if isinstance(e, dict) else e) for e in (entry["stat"], entry["syst"]))
    return stats.norm.logpdf(x, value, np.hypot(*errors))


@cache
def log_gamma(mode: float, minus: float, plus: float) -> tuple[Any, float, float]:
    """Return the distribution of y = (x − ν)/λ, ν and λ, such that the errors bound the smallest 1σ interval."""
    # The density is exp(αy − e^y), so equal heights at both ends fix λ whatever α is.
    slope = optimize.brentq(
        lambda k: (exp(k * plus) - exp(-k * minus)) / (k * (plus + minus)) - 1,
        *np.sign(minus - plus) / (plus + minus) * np.array([1e-3, 50]),
    )
    ends = slope * np.array([-minus, plus])
    alpha = optimize.brentq(lambda a: np.ptp(stats.loggamma.cdf(log(a) + ends, a)) - ONE_SIGMA, 1e-2, 1e4)
    return stats.loggamma(alpha), mode - log(alpha) / slope, 1 / slope


def log_prior(x: float, entry: Mapping[str, Any]) -> float:
    if "uniform" in entry:
        return -log(np.ptp(entry["uniform"]))
    if "gaussian" in entry:
        standard, centre, scale = stats.norm, entry["gaussian"]["mean"], entry["gaussian"]["sigma"]
    else:
        standard, centre, scale = log_gamma(**entry["loggamma"])
    inside = np.ptp(standard.cdf((np.array(entry["range"]) - centre) / scale))
    return standard.logpdf((x - centre) / scale) - log(abs(scale) * inside)


def read_yaml(path: str, key: str) -> Any:
    return yaml.safe_load((ROOT / path).read_text(encoding="utf-8"))[key]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    theory = load_theory("thesis-corrected").theory()
    measurements = read_yaml("data/measurements/thesis-2012.yaml", "measurements")
    priors = read_yaml("data/theories/thesis-corrected.yaml", "nuisances")
    priors |= read_yaml("configs/thesis/all.yaml", "parameters")
    (parameters, *points), (names, *old) = read_csv("points.csv"), read_csv(FILE)
    rows = []
    for point in points:
        c = Couplings(
            {**theory.defaults, **dict(zip(parameters, map(float, point), strict=True))},
            theory.two_loop_charm,
        )
        row = {name: predict(c, name) for name in names if "(" in name}
        row["log_likelihood"] = sum(log_density(c, entry) for entry in measurements)
        row["log_prior"] = sum(log_prior(c.p[name], entry) for name, entry in priors.items())
        rows.append(row)

    differences = {}
    for k, name in enumerate(names):
        quantity, _, rest = name.partition("(")
        units = [abs(row.get(f"BR({rest}", row[name])) if quantity[0] in "BJ" else 1 for row in rows]
        before = stored((cells[k] if k < len(cells) else "" for cells in old), len(rows))
        differences[name] = ([row[name] for row in rows] - before) / units
    report("densities", {name: differences.pop(name) for name in ("log_likelihood", "log_prior")})
    report("observables (BR and J in units of BR)", differences)
    if not arguments.dry_run:
        cells = ([f"{row[name]:.{6 if '(' in name else 9}g}" for name in names] for row in rows)
        write_csv(FILE, HEADER, [names, *cells])


if __name__ == "__main__":
    main()
