"""The operators, and the parameters that add up to their Wilson coefficients.

They are normalised as in the basis `flavio` of WCxf (1712.05298): H = −(4 G_F/√2) V_tb V_ts* Σ C_i O_i for b → s,
H = (4 G_F/√2) V_qb Σ C_i O_i for the charged currents, and H = −Σ C_i O_i for mixing.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import permutations

import numpy as np

from bfit.arrays import Number
from bfit.physics.loops.qcd import alpha_s
from bfit.physics.theory import SM_ERRORS, Inputs, Theory


@dataclass(frozen=True)
class Flavour:
    """The names of one flavour of the operators."""

    wcxf: str
    label: str
    words: str
    common: str | None = None
    """The suffix of the shift that it shares with other flavours."""
    ckm: str = "ts"
    """The CKM element that sets the size of the SM's amplitude."""
    sector: str = ""
    """That of the flavours whose shifts have their WCxf names."""


LEPTON_LABELS = {"e": "e", "mu": r"\mu ", "tau": r"\tau "}
_UNEQUAL = list(permutations(LEPTON_LABELS, 2))
_NU = {name: rf"\nu_{label}" for name, label in LEPTON_LABELS.items()}
MIXING, CHARGED, VIOLATING = "mixing", "charged currents", "lepton-flavour violation"
_SECTORS = [
    Flavour("bsbs", "bsbs", "Bs mixing", sector=MIXING),
    Flavour("bdbd", "bdbd", "B0 mixing", ckm="td", sector=MIXING),
    *(
        Flavour(
            f"b{q}{a}nu{b}", f"b{q}{LEPTON_LABELS[a]}{_NU[b]}", f"b → {q} {a} nu_{b}", None, f"{q}b", CHARGED
        )
        for q, a in (("c", "tau"), ("u", "tau"), ("c", "mu"), ("c", "e"))
        for b in LEPTON_LABELS
    ),
    *(
        Flavour(f"bs{a}{b}", f"bs{LEPTON_LABELS[a]}{LEPTON_LABELS[b]}", f"b → s {a}+ {b}-", sector=VIOLATING)
        for a, b in _UNEQUAL
    ),
    *(
        Flavour(f"bsnu{a}nu{b}", f"bs{_NU[a]}{_NU[b]}", f"b → s anti-nu_{a} nu_{b}", sector=VIOLATING)
        for a, b in _UNEQUAL
    ),
]
FLAVOURS = {
    "": Flavour("bs", "", ""),
    "mu": Flavour("bsmumu", r"\mu", "muons", ""),
    "e": Flavour("bsee", "e", "electrons", ""),
    "tau": Flavour("bstautau", r"\tau", "taus"),
    "bd": Flavour("bdmumu", "bd", "b → dμμ", ckm="td"),
    "nue": Flavour("bsnuenue", r"\nu_e", "electron neutrinos", "_nu"),
    "numu": Flavour("bsnumunumu", r"\nu_\mu", "muon neutrinos", "_nu"),
    "nutau": Flavour("bsnutaunutau", r"\nu_\tau", "tau neutrinos", "_nu"),
    **{flavour.wcxf: flavour for flavour in _SECTORS},
}
_COMMON = {"": ("", "electrons and muons"), "_nu": (r"\nu", "all neutrinos")}

NEUTRINOS = ("nue", "numu", "nutau")
UNEQUAL_NEUTRINOS = tuple(f"bsnu{a}nu{b}" for a, b in _UNEQUAL)
SCALARS = ("CS", "CP", "CSp", "CPp")
BOXES = ("CVLL", "CVRR", "CVLR", "CSLL", "CSRR", "CSLR", "CTLL", "CTRR")
_LEPTONS = ("mu", "e", "tau", *(f"bs{a}{b}" for a, b in _UNEQUAL))
_WITH_TAUS = tuple(f"b{q}taunu{name}" for q in "cu" for name in LEPTON_LABELS)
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
    **dict.fromkeys(("CL", "CR"), NEUTRINOS + UNEQUAL_NEUTRINOS),
    **dict.fromkeys(BOXES, ("bsbs", "bdbd")),
    "CVL": (*_WITH_TAUS, *(f"bc{a}nu{b}" for a in ("mu", "e") for b in LEPTON_LABELS)),
    **dict.fromkeys(("CVR", "CSL", "CSR", "CT"), _WITH_TAUS),
}
"""With their flavours. A final p marks the chirality-flipped partner."""
UNITS = dict.fromkeys(SCALARS, " (in 1/GeV)") | dict.fromkeys(BOXES, " (in 1/GeV^2)")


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
    def sector(self) -> str:
        """Return its sector, which is empty for the decays that conserve lepton flavour."""
        return FLAVOURS[self.flavour].sector

    @property
    def shift(self) -> str:
        """Return the name of the parameter that moves it alone, such as dC9_mu or CVLL_bsbs."""
        return self.wcxf if self.sector else f"d{self.operator}_{self.flavour}".rstrip("_")

    @property
    def wcxf(self) -> str:
        """Return its name in WCxf's basis flavio."""
        return f"{self.operator}_{FLAVOURS[self.flavour].wcxf}"

    @property
    def label(self) -> str:
        """Return the LaTeX of its shift, without dollars."""
        unit = r"\;[\mathrm{GeV}^{-2}]" * (self.sector == MIXING)
        return r"\Delta" * (not self.sector) + _label(self.operator, FLAVOURS[self.flavour].label) + unit

    @property
    def has_quark_mass(self) -> bool:
        """Return whether its operator carries m_b."""
        return not self.flavour or self.operator in SCALARS

    @property
    def power_of_alpha(self) -> float:
        """Return the power of α_e in its operator."""
        if self.flavour:
            return float(self.sector not in (MIXING, CHARGED))
        return 0.5 if self.operator.startswith("C7") else 0.0

    @property
    def noticeable(self) -> float:
        """Return the size at which one of a sector moves a rate by 1 % of the SM's, or of its upper limit."""
        if self.sector == MIXING:
            return (7e-13 if self.flavour == "bsbs" else 3e-14) / (1 if self.operator in BOXES[:2] else 3)
        if self.sector == CHARGED:
            return 0.005 if self.operator in ("CVL", "CVR") else 0.001
        size = 1.0 if "tau" in self.flavour or "nu" in self.flavour else 0.05
        return size / (100 if self.operator in SCALARS else 1)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Return the parameters that add up to its real part. With `_im`, they give the imaginary part."""
        common = FLAVOURS[self.flavour].common
        whole = [] if self.flavour == "bd" or self.sector else [self.operator + (common or "")]
        return (*whole, *([] if common is None else [f"d{self.operator}{common}"]), self.shift)

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """Return the `parameters`, and those of the imaginary part."""
        return tuple(name + suffix for name in self.parameters for suffix in ("", "_im"))

    def value(self, parameter: Callable[[str], Number], i: Number = 1j) -> Number:
        """Return the sum of its parts, which `parameter` gives by name, with `i` as the imaginary unit."""
        return sum(parameter(name) + i * parameter(f"{name}_im") for name in self.parameters)

    def in_theory(self, theory: Theory, parameter: Callable[[str], Number], i: Number = 1j) -> Number:
        """Return `value` from the parts that `theory` has, with the nuisance parameter for the SM's error."""
        value = self.value(lambda name: parameter(name) if name in theory.standard_model else 0, i)
        error = "" if self.sector else SM_ERRORS.get(self.operator, "")
        return value + parameter(error) if error in theory.defaults else value


COEFFICIENTS = {
    (coefficient := Coefficient(operator, flavour)).shift: coefficient
    for operator, flavours in OPERATORS.items()
    for flavour in flavours
}
"""By the name of the shift that moves it alone."""


@cache
def coefficient_of(operator: str, flavour: str) -> Coefficient:
    """Return the coefficient of `operator` that the lepton `flavour` sees. A dipole's is the same for all."""
    return Coefficient(operator, flavour if flavour in OPERATORS[operator] else "")


def shifts(operators: Collection[str], flavours: Collection[str]) -> dict[str, tuple[str, str]]:
    """Return the meaning and the label of each shift of these `operators` and `flavours`, by name."""
    real = {}
    for c in COEFFICIENTS.values():
        if c.operator in operators and c.flavour in ("", *flavours):
            flavour, unit = FLAVOURS[c.flavour], UNITS.get(c.operator, "")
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
    real = {c.operator: _label(c.operator) for c in COEFFICIENTS.values() if not c.sector}
    real |= {f"{name}_nu": _label(name, r"\nu") for name in ("CL", "CR")}
    return real | {f"{name}_im": r"\mathrm{Im}\," + label for name, label in real.items()}


def labels_of_parts(moved: Collection[str]) -> dict[str, str]:
    """Return labels for the `moved` shifts that add up to one coefficient, and so are not its whole shift.

    As in Algueró et al., 1809.08447, U is the part that the leptons share, and V the one that violates universality.
    """
    labels, names = {}, set(moved)
    for c in (
        COEFFICIENTS[name] for name in {name.removesuffix("_im") for name in names} & COEFFICIENTS.keys()
    ):
        for suffix, symbol in (("", ""), ("_im", r"\mathrm{Im}\,")):
            *shared, own = (name + suffix for name in c.parameters)
            if own in names and names.intersection(shared):
                flavour = FLAVOURS[c.flavour]
                labels[own] = (
                    rf"${symbol}\Delta{_label(c.operator, ','.join(filter(None, ['V', flavour.label])))}$"
                )
                if flavour.common is not None:
                    common = ",".join(filter(None, ["U", _COMMON[flavour.common][0]]))
                    labels[shared[-1]] = rf"${symbol}\Delta{_label(c.operator, common)}$"
    return labels


def moved_alone(name: str, varying: Collection[str]) -> bool:
    """Return whether no other of the `varying` parameters adds to a coefficient to which `name` adds."""
    real = name.removesuffix("_im")
    sharing = {own for c in COEFFICIENTS.values() if real in c.parameters for own in c.parameters} | {real}
    return not any(own != name and own.removesuffix("_im") in sharing for own in varying)


def wilson_shifts(values: Mapping[str, float], standard_model: Mapping[str, float]) -> dict[str, complex]:
    """Return how far each coefficient is from `standard_model`, given the `values` of all that adds to it."""

    def distance(name: str) -> float:
        return values[name] - standard_model[name] if name in standard_model else 0.0

    return {name: complex(c.value(distance)) for name, c in COEFFICIENTS.items() if name in standard_model}


_ANOMALOUS_DIMENSIONS: dict[tuple[str, ...], list[list[float]]] = {
    **{(name,): [[4]] for name in ("CVLL", "CVRR")},
    ("CVLR", "CSLR"): [[2, 12], [0, -16]],
    **{(f"CS{x}", f"CT{x}"): [[-10, -1 / 6], [40, 34 / 3]] for x in ("LL", "RR")},
    **{(name,): [[-8]] for name in ("CSL", "CSR")},
    ("CT",): [[8 / 3]],
}
"""In units of α_s/4π, for σ = (i/2)[γ, γ]."""


def run_shifts(at_scale: Mapping[str, complex], scale: float, inputs: Inputs) -> dict[str, complex]:
    """Return the shifts `at_scale` run from `scale` to μ, at leading order in QCD: hep-ph/9512380, section IX.

    The factor m_b in the scalar operators of b → s makes their coefficients invariant. Charged scalars run as a mass
    does, and tensors with −1/3 of that power. Mixing follows Buras, Jäger, Urban, hep-ph/0102316, section 2.
    """
    eta = float(alpha_s(scale, inputs) / alpha_s(inputs["mu"], inputs))
    photon, gluon, run = eta ** (16 / 23), eta ** (14 / 23), dict(at_scale)
    for C7, C8 in (("dC7", "dC8"), ("dC7p", "dC8p")):
        if C7 in at_scale or C8 in at_scale:
            run[C7] = photon * at_scale.get(C7, 0) + 8 / 3 * (gluon - photon) * at_scale.get(C8, 0)
        if C8 in at_scale:
            run[C8] = gluon * at_scale[C8]
    for operators, dimensions in _ANOMALOUS_DIMENSIONS.items():
        powers, vectors = np.linalg.eig(np.transpose(dimensions))
        evolution = vectors * eta ** (powers * 3 / 46) @ np.linalg.inv(vectors)
        for flavour in OPERATORS[operators[0]]:
            names = [Coefficient(operator, flavour).shift for operator in operators]
            if at_scale.keys() & names:
                run |= zip(
                    names, (evolution @ [at_scale.get(name, 0j) for name in names]).tolist(), strict=True
                )
    return run
