"""bfit's observables and parameters, as flavio 2.7 names them."""

import re
from collections.abc import Mapping

import flavio

Parameters = dict[str, float]

OBSERVABLE = re.compile(r"(.+)\((.+)\)(?:\[(.+),(.+)\])?")
CHARM = re.compile(r"charm_(minus|plus|0|K)(?:_(slope|high))?(_im)?")
FORM_FACTOR = re.compile(r"ff_(\w+)_(\d)")
COEFFICIENT = re.compile(r"d(C(?:[789SPLR]|10)p?)(?:_(nu|(?:nu)?(?:e|mu|tau)))?(_im)?")
FLAVOURS = {None: ["mu", "e"], "nu": ["nue", "numu", "nutau"]}

UNBINNED = {
    "S(B0->K*gamma)": "S_K*gamma",
    "S(Bs->phigamma)": "S_phigamma",
    "ADG(Bs->phigamma)": "ADeltaGamma(Bs->phigamma)",
    "ADG(Bs->mumu)": "ADeltaGamma(Bs->mumu)",
    "RBR(B0->K*gamma/Bs->phigamma)": "BR(B0->K*gamma)/BR(Bs->phigamma)",
    "taueff(Bs->mumu)": "tau_mumu",
}
BINNED = {"BR": "dBR/dq2", "RK": "Rmue", "RK*": "Rmue", "Rphi": "Rmue", "ATimCP": "ATIm"}
DECAYS = {"Lb->Lmumu": "Lambdab->Lambdamumu"}
SCALE = 4.8
RUNNING = 0.973
"""Of a shift of C7, from flavio's scale to bfit's."""
M_B, M_B_QUARK = 5.27966, 4.195


def prediction(name: str, parameters: Parameters, coefficients: flavio.WilsonCoefficients) -> float:
    """With LHCb's signs. A rate is integrated over its bin, and a lifetime is in GeV⁻¹."""
    quantity, decay, *bin_ = OBSERVABLE.fullmatch(name).groups()
    if bin_[0] is None:
        return flavio.Observable[UNBINNED.get(name, name)].prediction_par(parameters, coefficients)
    low, high = map(float, bin_)
    if decay.startswith("B->Xs"):
        return flavio.Observable[f"<BR>({decay})"].prediction_par(parameters, coefficients, low, high)
    observable = flavio.Observable[f"<{BINNED.get(quantity, quantity)}>({DECAYS.get(decay, decay)})"]
    value = observable.prediction_par(parameters, coefficients, low, high)
    if quantity == "ACP" and "K*" in decay:
        # For a vector meson, flavio divides half the difference of the rates by their sum.
        return 2 * value
    return value * (high - low) if quantity == "BR" else value


def nuisance(name: str) -> tuple[str, float]:
    """flavio's parameter, and its value where ours is one."""
    if match := FORM_FACTOR.fullmatch(name):
        meson = "K" if match[1].startswith("f") else "K*"
        return f"B->{meson} BSZ a{match[2]}_{match[1].replace('plus', '+')}", 1
    helicity, term, imaginary = CHARM.fullmatch(name).groups()
    letter, part = {None: "a", "slope": "b", "high": "c"}[term], "Im" if imaginary else "Re"
    if helicity == "K":
        return f"B+->K+ deltaC9 {letter} {part}", 1
    index = {"minus": "-", "plus": "+", "0": "0"}[helicity]
    if term == "high":
        return f"B0->K*0 deltaC9 c_{index} {part}", 1
    # flavio shifts C7, or C7' for the plus helicity, by (a + b q²/M²) M/(2 m_b).
    factor = 2 * M_B_QUARK * (M_B if term else 1 / M_B)
    return f"B0->K*0 delta_C7{'p' * (index == '+')} {letter}_{index} {part}", factor


def wilson_coefficients(shifts: Mapping[str, complex]) -> flavio.WilsonCoefficients:
    """The shifts have bfit's names, and hold at flavio's scale."""
    values = dict[str, complex]()
    for name, shift in shifts.items():
        operator, flavour, imaginary = COEFFICIENT.fullmatch(name).groups()
        for lepton in [""] if operator[1] in "78" else FLAVOURS.get(flavour, [flavour]):
            key = f"{operator}_bs{2 * lepton}"
            values[key] = values.get(key, 0) + shift * (1j if imaginary else 1)
    coefficients = flavio.WilsonCoefficients()
    if values:
        coefficients.set_initial(values, SCALE)
    return coefficients


def point(values: Mapping[str, float]) -> tuple[Parameters, flavio.WilsonCoefficients]:
    """The values hold at bfit's scale."""
    parameters, shifts = flavio.default_parameters.get_central_all(), {}
    for name, value in values.items():
        if name.startswith(("dC7", "dC9", "dC10")):
            shifts[name] = value / (RUNNING if "7" in name else 1)
        else:
            key, factor = nuisance(name)
            if key not in parameters:
                raise KeyError(f"flavio has no parameter {key}")
            parameters[key] = factor * value
    return parameters, wilson_coefficients(shifts)
