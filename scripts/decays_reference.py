"""Write tests/reference/all-decays.csv: flavio's predictions at the points of all-decays-points.yaml.

To add an observable, add a line with its name to the file, and pass --draws. Without that option the column `error` is
kept, since each draw takes about a second. flavio integrates each observable by itself, and has no S1c, S2c or S2s,
so its angular coefficients are integrated here, once for each bin.
"""

import re
import warnings
from collections.abc import Callable, Mapping
from functools import cache, partial

import flavio
import numpy as np
import wilson
import yaml
from flavio.classes import Implementation
from flavio.physics.bdecays import bpll, lambdablambdall
from flavio.physics.bdecays.bvll import observables as bvll
from flavio.physics.bdecays.bvll import observables_bs as bsvll
from flavio.physics.bdecays.formfactors.lambdab_12 import sse
from flavio.physics.common import conjugate_par
from flavio.physics.units import ps
from scipy.special import roots_legendre

from flavio_names import OBSERVABLE, Parameters, prediction, wilson_coefficients
from reference_files import REFERENCE, parser, read_csv, report, stored, write_csv

FILE = "all-decays.csv"
HEADER = f"""Written by scripts/decays_reference.py from flavio {flavio.__version__} (arXiv:1810.08132, with wilson \
{wilson.__version__}).
Predictions at its default inputs and the points of all-decays-points.yaml, with LHCb's signs.
`error` is the standard deviation in the SM over draws of all inputs.
Two things differ from flavio as released: the form factors of Lb->L keep their z^2 terms, which it drops by
mistake, and Lb->L and B->Xsll are CP averaged."""
DILEPTON = re.compile(r"(.+?)(ee|mumu|tautau|ll)")
HADRONS = {
    "B0->K*": ("B0", "K*0"),
    "B+->K*": ("B+", "K*+"),
    "B0->K": ("B0", "K0"),
    "B+->K": ("B+", "K+"),
    "Bs->phi": ("Bs", "phi"),
    "Lb->L": ("Lambdab", "Lambda"),
}
ANGULAR = ("1s", "1c", "2s", "2c", 3, 4, 5, "6s", "6c", 7, 8, 9)
BARYON = ("1ss", "1cc", "1c", "2ss", "2cc", "2c", "4sc", "4s")
NODES, NODES_OF_A_DRAW = 24, 6
"""Per bin. An error has two digits, so a draw needs fewer."""

Terms = dict[str, float]
Coefficients = tuple[flavio.WilsonCoefficients, flavio.WilsonCoefficients]
"""Those of the decay and of its CP conjugate."""


def keep_z2_terms() -> None:
    """flavio's default, SSE3, loads three coefficients of each form factor of Λb → Λ and uses two."""
    name, quantity = "Lambdab->Lambda with z^2", "Lambdab->Lambda form factor"
    Implementation(name, quantity, lambda wc_obj, par_dict, q2: sse.ff("Lambdab->Lambda", q2, par_dict, n=3))
    flavio.config["implementation"][quantity] = name


# The CP-averaged rate, and the numerators of the quantities that are divided by it.


def vector_terms(J: Mapping, J_bar: Mapping) -> Terms:
    terms = {f"S{i}": bvll.S_experiment_num(J, J_bar, i) / 2 for i in ANGULAR}
    terms |= {f"A{i}": bvll.A_experiment_num(J, J_bar, i) / 2 for i in ANGULAR}
    terms |= {"FL": bvll.FL_num(J, J_bar) / 2, "AFB": bvll.AFB_experiment_num(J, J_bar) / 2}
    return terms | {"rate": bvll.dGdq2_ave(J, J_bar)}


def untagged_terms(*arguments: object) -> Terms:
    terms = {f"S{i}": bsvll.S_experiment_num_Bs(*arguments, i) / 2 for i in ("1s", "1c", "2s", "2c", 3, 4, 7)}
    return terms | {"FL": bsvll.FL_num_Bs(*arguments) / 2, "rate": bsvll.dGdq2_ave_Bs(*arguments)}


def kaon_terms(J: Mapping, J_bar: Mapping) -> Terms:
    functions = {"rate": bpll.dGdq2_cpaverage, "FH": bpll.FH_cpaverage_num, "AFB": bpll.AFB_cpaverage_num}
    return {name: function(J, J_bar) for name, function in functions.items()}


def baryon_terms(par: Parameters, wc: Coefficients, lepton: str, q2: float) -> Terms:
    K, K_bar = (
        lambdablambdall.get_obs(dict, q2, *pair, lepton)
        for pair in zip(wc, (par, conjugate_par(par)), strict=True)
    )
    K = {i: (K[i] + K_bar[i]) / 2 for i in BARYON}
    terms = {name: getattr(lambdablambdall, f"{name}_num")(K) for name in ("FL", "AFBl", "AFBh", "AFBlh")}
    return terms | {f"K{i}": value for i, value in K.items()} | {"rate": lambdablambdall.dGdq2(K)}


def spectrum(
    par: Parameters, wc: Coefficients, parent: str, daughter: str, lepton: str
) -> Callable[[float], Terms]:
    if parent == "Lambdab":
        return partial(baryon_terms, par, wc, lepton)
    if parent == "Bs":
        return lambda q2: bsvll.bsvll_obs(untagged_terms, q2, wc[0], par, parent, daughter, lepton)
    if "*" in daughter:
        return partial(bvll.BVllObservable(parent, daughter, lepton, wc[0], par).jfunc, vector_terms)
    return lambda q2: bpll.bpll_obs(kaon_terms, q2, wc[0], par, parent, daughter, lepton)


def rule(low: float, high: float, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre in ln q² for the photon's pole, crowded at both ends for the square roots of the thresholds."""
    x, weights = roots_legendre(nodes)
    angle, width = np.pi * (x + 1) / 2, np.log(high / low)
    q2 = low * np.exp(width * (1 - np.cos(angle)) / 2)
    return q2, q2 * width * np.pi / 4 * weights * np.sin(angle)


def optimised(S: Terms) -> Terms:
    """The P_i, in flavio's normalisation."""
    root = 2 * np.sqrt(-S["S2s"] * S["S2c"])
    primed = {f"P{k}p": S[f"S{i}"] / root for k, i in ((4, 4), (5, 5), (6, 7), (8, 8))}
    numerators = {"P1": S["S3"] / 2, "P2": S["S6s"] / 8, "P3": -S["S9"] / 4, "ATimCP": S["A9"] / 2}
    return primed | {name: value / S["S2s"] for name, value in numerators.items()}


def predictions(names: list[str], par: Parameters, shifts: Mapping[str, complex], nodes: int) -> list[float]:
    wc = wilson_coefficients(shifts), wilson_coefficients({name: np.conj(x) for name, x in shifts.items()})

    @cache
    def quantities(transition: str, lepton: str, low: float, high: float) -> Terms:
        parent, daughter = HADRONS[transition]
        low, high = (
            max(low, 4 * par[f"m_{lepton}"] ** 2),
            min(high, (par[f"m_{parent}"] - par[f"m_{daughter}"]) ** 2),
        )
        q2, weights = rule(low, high, nodes)
        values = list(map(spectrum(par, wc, parent, daughter, lepton), q2))
        terms = {key: weights @ [value[key] for value in values] for key in values[0]}
        result = {key: value / terms["rate"] for key, value in terms.items()}
        return (
            result
            | {"BR": par[f"tau_{parent}"] * terms["rate"]}
            | (optimised(result) if "*" in daughter else {})
        )

    def predict(name: str) -> float:
        quantity, decay, *edges = OBSERVABLE.fullmatch(name).groups()
        if edges[0] is None or decay.endswith("nunu"):
            return prediction(name, par, wc[0]) * (1 / ps if quantity == "taueff" else 1)
        if decay.startswith("B->Xs"):
            return (prediction(name, par, wc[0]) + prediction(name, conjugate_par(par), wc[1])) / 2
        (transition, leptons), edges = DILEPTON.fullmatch(decay).groups(), tuple(map(float, edges))
        if leptons == "ll":
            return quantities(transition, "mu", *edges)["BR"] / quantities(transition, "e", *edges)["BR"]
        return quantities(transition, leptons[: len(leptons) // 2], *edges)[quantity]

    return [predict(name) for name in names]


def theory_errors(names: list[str], draws: int) -> np.ndarray:
    np.random.seed(0)  # noqa: NPY002 (flavio draws from the global generator)
    inputs = (flavio.default_parameters.get_random_all() for _ in range(draws))
    return np.std([predictions(names, par, {}, NODES_OF_A_DRAW) for par in inputs], axis=0, ddof=1)


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--draws", type=int, default=0, help="recompute the errors from this many draws, such as 400"
    )
    arguments = options.parse_args()
    points = yaml.safe_load((REFERENCE / "all-decays-points.yaml").read_text(encoding="utf-8"))
    rows = read_csv(FILE)[1:]
    names, old = [row[0] for row in rows], np.array([stored(row[1:], 1 + len(points)) for row in rows])
    errors = old[:, 0]
    if arguments.draws < 2 and (arguments.draws or np.isnan(errors).any()):
        options.error("new errors, as for a new observable, need --draws of at least 2")
    keep_z2_terms()
    warnings.filterwarnings("ignore", "The QCDF corrections should not be trusted")

    central = flavio.default_parameters.get_central_all()
    shifts = ({name: complex(value) for name, value in point.items()} for point in points.values())
    values = np.transpose([predictions(names, central, point, NODES) for point in shifts])
    units = np.where([[name.startswith(("BR", "R", "tau"))] for name in names], values, 1)
    report("predictions (relative for rates)", dict(zip(names, (values - old[:, 1:]) / units, strict=True)))
    if arguments.draws:
        errors = theory_errors(names, arguments.draws)
        ratios = {
            name: new / before - 1
            for name, new, before in zip(names, errors, old[:, 0], strict=True)
            if before
        }
        report(f"errors (relative; a Gaussian's scatters by {(2 * arguments.draws) ** -0.5:.2f})", ratios)
    if not arguments.dry_run:
        cells = (
            [name, f"{error:.2g}", *(f"{x:.5g}" for x in row)]
            for name, error, row in zip(names, errors, values, strict=True)
        )
        write_csv(FILE, HEADER, [["observable", "error", *points], *cells])


if __name__ == "__main__":
    main()
