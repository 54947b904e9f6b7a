"""The operators, and the parameters that add up to their Wilson coefficients.

H = −(4 G_F/√2) V_tb V_ts* Σ C_i O_i, normalised as in the basis `flavio` of WCxf (1712.05298).
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from bfit.arrays import Number
from bfit.physics.loops.qcd import alpha_s
from bfit.physics.theory import SM_ERRORS, Inputs, Theory


@dataclass(frozen=True)
class Flavour:
    """The names of one flavour of the operators."""

    wcxf: str
    label: str
    words: str
    common: str | None
    """The suffix of the shift that it shares with other flavours."""


FLAVOURS = {
    "": Flavour("bs", "", "", None),
    "mu": Flavour("bsmumu", r"\mu", "muons", ""),
    "e": Flavour("bsee", "e", "electrons", ""),
    "tau": Flavour("bstautau", r"\tau", "taus", None),
    "bd": Flavour("bdmumu", "bd", "b → dμμ", None),
    "nue": Flavour("bsnuenue", r"\nu_e", "electron neutrinos", "_nu"),
    "numu": Flavour("bsnumunumu", r"\nu_\mu", "muon neutrinos", "_nu"),
    "nutau": Flavour("bsnutaunutau", r"\nu_\tau", "tau neutrinos", "_nu"),
}
_COMMON = {"": ("", "electrons and muons"), "_nu": (r"\nu", "all neutrinos")}

NEUTRINOS = ("nue", "numu", "nutau")
SCALARS = ("CS", "CP", "CSp", "CPp")
_LEPTONS = ("mu", "e", "tau")
OPERATORS = {
    "C7": ("",),
    "C9": _LEPTONS,
    "C10": (*_LEPTONS, "bd"),
    "C7p": ("",),
    "C9p": _LEPTONS,
    "C10p": (*_LEPTONS, "bd"),
    "C8": ("",),
    "C8p": ("",),
    **dict.fromkeys(SCALARS, (*_LEPTONS, "bd")),
    "CL": NEUTRINOS,
    "CR": NEUTRINOS,
}
"""With their flavours. A final p marks the chirality-flipped partner. The scalars are in GeV⁻¹."""


def _label(operator: str, superscript: str = "") -> str:
    superscript = r"\prime " * operator.endswith("p") + superscript
    index = operator[1:].removesuffix("p")
    return rf"\mathcal{{C}}_{{{index}}}" + (f"^{{{superscript.strip()}}}" if superscript else "")


@dataclass(frozen=True)
class Coefficient:
    """The Wilson coefficient of one operator, for one flavour."""

    operator: str
    flavour: str

    @property
    def shift(self) -> str:
        """Return the name of the parameter that moves it alone, such as dC9_mu."""
        return f"d{self.operator}_{self.flavour}".rstrip("_")

    @property
    def wcxf(self) -> str:
        """Return its name in WCxf's basis flavio."""
        return f"{self.operator}_{FLAVOURS[self.flavour].wcxf}"

    @property
    def label(self) -> str:
        """Return the LaTeX of its shift, without dollars."""
        return r"\Delta" + _label(self.operator, FLAVOURS[self.flavour].label)

    @property
    def has_quark_mass(self) -> bool:
        """Return whether its operator carries m_b."""
        return not self.flavour or self.operator in SCALARS

    @property
    def power_of_alpha(self) -> float:
        """Return the power of α_e in its operator."""
        return 1.0 if self.flavour else 0.5 if self.operator.startswith("C7") else 0.0

    @property
    def parameters(self) -> tuple[str, ...]:
        """Return the parameters that add up to its real part. With `_im`, they give the imaginary part."""
        common = FLAVOURS[self.flavour].common
        whole = [] if self.flavour == "bd" else [self.operator + (common or "")]
        return (*whole, *([] if common is None else [f"d{self.operator}{common}"]), self.shift)

    def value(self, parameter: Callable[[str], Number], i: Number = 1j) -> Number:
        """Return the sum of its parts, which `parameter` gives by name, with `i` as the imaginary unit."""
        return sum(parameter(name) + i * parameter(f"{name}_im") for name in self.parameters)

    def in_theory(self, theory: Theory, parameter: Callable[[str], Number], i: Number = 1j) -> Number:
        """Return `value` from the parts that `theory` has, with the nuisance parameter for the SM's error."""
        value = self.value(lambda name: parameter(name) if name in theory.standard_model else 0, i)
        error = SM_ERRORS.get(self.operator, "")
        return value + parameter(error) if error in theory.defaults else value


COEFFICIENTS = {
    (coefficient := Coefficient(operator, flavour)).shift: coefficient
    for operator, flavours in OPERATORS.items()
    for flavour in flavours
}
"""By the name of the shift that moves it alone."""


def coefficient_of(operator: str, flavour: str) -> Coefficient:
    """Return the coefficient of `operator` that the lepton `flavour` sees. A dipole's is the same for all."""
    return Coefficient(operator, flavour if flavour in OPERATORS[operator] else "")


def shifts(operators: Collection[str], flavours: Collection[str]) -> dict[str, tuple[str, str]]:
    """Return the meaning and the label of each shift of these `operators` and `flavours`, by name."""
    real = {}
    for c in COEFFICIENTS.values():
        if c.operator in operators and c.flavour in ("", *flavours):
            flavour, unit = FLAVOURS[c.flavour], " (in 1/GeV)" * (c.operator in SCALARS)
            if flavour.common is not None:
                label, words = _COMMON[flavour.common]
                real[c.parameters[1]] = f"{unit}, for {words}", r"\Delta" + _label(c.operator, label), c
            real[c.shift] = unit + (f", for {flavour.words}" if c.flavour else ""), c.label, c
    return {
        name + suffix: (f"added to {part}{c.operator}{words}", symbol + label)
        for name, (words, label, c) in real.items()
        for suffix, part, symbol in (("", "", ""), ("_im", "Im ", r"\mathrm{Im}\,"))
    }


def coefficient_labels() -> dict[str, str]:
    """Return the labels of the whole coefficients, as opposed to their shifts, by name."""
    real = {name: _label(name) for name in OPERATORS} | {f"{n}_nu": _label(n, r"\nu") for n in ("CL", "CR")}
    return real | {f"{name}_im": r"\mathrm{Im}\," + label for name, label in real.items()}


def wilson_shifts(values: Mapping[str, float], standard_model: Mapping[str, float]) -> dict[str, complex]:
    """Return how far each coefficient is from `standard_model`, given the `values` of all that adds to it."""

    def distance(name: str) -> float:
        return values[name] - standard_model[name] if name in standard_model else 0.0

    return {name: complex(c.value(distance)) for name, c in COEFFICIENTS.items() if name in standard_model}


def run_shifts(at_scale: Mapping[str, complex], scale: float, inputs: Inputs) -> dict[str, complex]:
    """Return the shifts `at_scale` run from `scale` to μ, at leading order in QCD: hep-ph/9512380, section IX.

    Only the dipoles run. The factor m_b in the scalar operators makes their coefficients invariant.
    """
    eta = float(alpha_s(scale, inputs) / alpha_s(inputs["mu"], inputs))
    photon, gluon, run = eta ** (16 / 23), eta ** (14 / 23), dict(at_scale)
    for C7, C8 in (("dC7", "dC8"), ("dC7p", "dC8p")):
        if C7 in at_scale or C8 in at_scale:
            run[C7] = photon * at_scale.get(C7, 0) + 8 / 3 * (gluon - photon) * at_scale.get(C8, 0)
        if C8 in at_scale:
            run[C8] = gluon * at_scale[C8]
    return run
