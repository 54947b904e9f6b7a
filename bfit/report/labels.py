"""The mathematical labels of parameters, decays and observables. Other names stay plain text."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from bfit.physics.decays.decay import RATIO
from bfit.physics.decays.family import LABELS, RATIO_STATE
from bfit.physics.observables import FLAVIO
from bfit.physics.operators import LEPTON_LABELS
from bfit.physics.registry import FAMILIES
from bfit.report.markup import figure_text

_SUBSCRIPTS = {"perp": r"\perp", "par": r"\parallel"}
_PARAMETERS = {"rhobar": r"$\bar\rho$", "etabar": r"$\bar\eta$", "m0": "$m_0$", "m12": "$m_{1/2}$"}
"""Those that belong to no theory."""
_QUANTITIES = LABELS | {name: label for family in FAMILIES.values() for name, label in family.labels.items()}
_QUANTITIES |= {"RBR": r"R_\mathcal{B}", "RK": "R_K", "RK*": "R_{K^*}", "Rphi": r"R_\phi"}
_PATTERNS = [
    (r"([AH])T([a-z\d]+)", r"\1_T^{(\\mathrm{\2})}"),
    (r"P(\d)p", r"P_\1^{\\prime}"),
    (r"([JSAPK])(\d[a-z]*)", r"\1_{\2}"),
    (r"(f|delta)_(perp|par)", lambda m: m[1].replace("delta", r"\delta") + f"_{{{_SUBSCRIPTS[m[2]]}}}"),
]
_PARTICLES = {
    "B0": "B^0",
    "B+": "B^+",
    "Bs": "B_s",
    "Lb": r"\Lambda_b",
    "L": r"\Lambda ",
    "->": r"\to ",
    "K*": "K^*",
    "Xs": "X_s",
    "phi": r"\phi ",
    "psi": r"\psi ",
    RATIO: RATIO_STATE.label,
    **{name: final.label for family in FAMILIES.values() for name, final in family.finals.items()},
    "Bc": "B_c",
    "D*": "D^*",
    **{name + sign: f"{label}^{sign}" for name, label in LEPTON_LABELS.items() for sign in "+-"},
    **{name: rf"\{name} " for name in ("pi", "mu", "tau", "nu", "Xi")},
}
_PARTICLE = re.compile(
    "|".join(re.escape(name) + "(?!>)" * name.endswith("-") for name in sorted(_PARTICLES, key=len)[::-1])
)
_OBSERVABLE = re.compile(r"([\w*]+)\(([A-Za-z\d+*/>-]*->[A-Za-z\d+*/>-]*)\)(\[.*\])?")


@cache
def _shipped() -> dict[str, str]:
    from bfit.physics.theory_files import load_theory

    return _PARAMETERS | load_theory("thesis-corrected").labels | load_theory("current").labels


def parameter_math(name: str) -> str | None:
    """Return the shipped LaTeX label of the parameter `name`, or None."""
    return _shipped().get(name)


def parameter_label(name: str, own: Mapping[str, str] | None = None) -> str:
    """Return matplotlib's label of the parameter `name`. `own` has a config's labels by name."""
    return figure_text(own[name]) if own and name in own else _shipped().get(name) or name.replace("$", r"\$")


def quantity_symbol(quantity: str) -> str:
    """Return the LaTeX of a `quantity` such as P5p, without dollars."""
    if quantity in _QUANTITIES:
        return _QUANTITIES[quantity]
    for pattern, replacement in _PATTERNS:
        if match := re.fullmatch(pattern, quantity):
            return replacement(match) if callable(replacement) else match.expand(str(replacement))
    return quantity if len(quantity) == 1 else _upright(quantity)


def decay_label(decay: str) -> str:
    """Return the label of a `decay` such as B0->K*mumu, between dollars."""
    return "$" + _PARTICLE.sub(lambda match: _PARTICLES[match[0]], decay).strip() + "$"


def observable_label(name: str, own: Mapping[str, str] | None = None) -> str:
    """Return matplotlib's label of the observable `name`. `own` has a config's labels by name."""
    return figure_text(observable_math(name, own))


def observable_math(name: str, own: Mapping[str, str] | None = None) -> str:
    """Return the label of the observable `name`, with or without its bin, as text and mathematics."""
    if label := (own or {}).get(name) or _shipped().get(name):
        return label
    if not (match := _OBSERVABLE.fullmatch(name := name.removeprefix(FLAVIO))):
        return name
    edges = (match[3] or "").replace(",", ",\N{NO-BREAK SPACE}")
    return f"${quantity_symbol(match[1])}({decay_label(match[2])[1:-1]})$ {edges}".strip()


_UPRIGHT = str.maketrans(
    {character: "\\" + character for character in "$%_{} "}
    | {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "#": r"\sharp ", "!": "ǃ", '"': "''", "`": "'"}
)


def _upright(text: str) -> str:
    return rf"\mathrm{{{text.translate(_UPRIGHT)}}}" if text else ""


def getdist_label(name: str, own: str | None = None) -> str:
    """Return GetDist's label of `name`. `own` is the user's: text, with mathematics between dollar signs."""
    from matplotlib.mathtext import MathTextParser

    if not own:
        return (parameter_math(name) or "").strip("$").replace(r"\!", "") or _upright(" ".join(name.split()))
    parts = " ".join(own.split()).split("$")
    label = "".join(part.replace(r"\!", "") if k % 2 else _upright(part) for k, part in enumerate(parts))
    if not set(label) & set("#!"):
        with suppress(ValueError):
            MathTextParser("path").parse(f"${label}$")
            return label
    return getdist_label(name)
