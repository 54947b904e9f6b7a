"""Mathematical labels for parameters and observables. Any other name stays plain text."""

import re

_SUBSCRIPTS = {"perp": r"\perp", "par": r"\parallel", "0": "0", "K": "K", "K_low": r"K,\mathrm{low}"}
_PARAMETERS = {
    **{
        f"C{i}{prime}{part}": rf"{operator}\mathcal{{C}}_{{{i}}}{tick}"
        for i in (7, 9, 10)
        for prime, tick in (("", ""), ("p", r"^{\prime}"))
        for part, operator in (("", ""), ("_im", r"\mathrm{Im}\,"))
    },
    **{f"zeta_{a}_{h}": rf"\zeta_{{{_SUBSCRIPTS[a]}}}^{h}" for a in ("0", "perp", "par") for h in "LR"},
    **{f"r_{a}": rf"r_{{{symbol}}}" for a, symbol in _SUBSCRIPTS.items()},
    **{f"phase_{a}": rf"\theta_{{{symbol}}}" for a, symbol in _SUBSCRIPTS.items()},
    **{
        f"dC{i}{prime}{lepton}{part}": rf"{operator}\Delta\mathcal{{C}}_{{{i}}}^{{{tick}{flavour}\,}}"
        for i in (7, 9, 10)
        for prime, tick in (("", ""), ("p", r"\prime "))
        for lepton, flavour in (("", ""), ("_mu", r"\mu"), ("_e", "e"))
        for part, operator in (("", ""), ("_im", r"\mathrm{Im}\,"))
    },
    **{
        f"ff_{name}_{k}": rf"\alpha_{k}^{{{symbol}}}"
        for name, symbol in {
            "V": "V",
            "A0": "A_0",
            "A1": "A_1",
            "A12": "A_{12}",
            "T1": "T_1",
            "T2": "T_2",
            "T23": "T_{23}",
            "fplus": "f_+",
            "f0": "f_0",
            "fT": "f_T",
        }.items()
        for k in range(3)
    },
    **{
        f"charm_{name}{term}{part}": rf"\mathrm{{{operator}}}\,{letter}_{symbol}"
        for name, symbol in {"minus": "-", "plus": "+", "0": "0", "K": "K"}.items()
        for term, letter in (("", "h"), ("_slope", "g"), ("_high", "c"))
        for part, operator in (("", "Re"), ("_im", "Im"))
    },
    "rhobar": r"\bar\rho",
    "etabar": r"\bar\eta",
    "m0": "m_0",
    "m12": "m_{1/2}",
    "ckm_A": "A",
    "ckm_lambda": r"\lambda",
    "ckm_rhobar": r"\bar\rho",
    "ckm_etabar": r"\bar\eta",
    "m_c": r"\overline{m}_c",
    "m_b": r"\overline{m}_b",
    "zeta_V": r"\zeta_V",
    "zeta_A1": r"\zeta_{A_1}",
    "zeta_A2": r"\zeta_{A_2}",
    "f_plus_0": "f_+(0)",
    "b1_plus": "b_1^+",
    "f_Bs": "f_{B_s}",
}
_QUANTITIES = {
    "BR": r"\mathcal{B}",
    "AFB": r"A_\mathrm{FB}",
    "ACP": r"A_\mathrm{CP}",
    "FL": "F_L",
    "FH": "F_H",
    "RK": "R_K",
    "RK*": "R_{K^*}",
}
_PATTERNS = [
    (r"([AH])T(\w+)", r"\1_T^{(\\mathrm{\2})}"),
    (r"P(\d)p", r"P_\1^{\\prime}"),
    (r"([JSAP])(\d\w?)", r"\1_{\2}"),
]
_PARTICLES = {
    "B0": "B^0",
    "B+": "B^+",
    "Bs": "B_s",
    "->": r"\to ",
    "K*": "K^*",
    "mumu": r"\mu\mu",
    "ll": r"\ell\ell",
    "Xs": "X_s",
    "gamma": r"\gamma",
}


def plain(text: str) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")


def parameter_math(name: str) -> str | None:
    return f"${_PARAMETERS[name]}$" if name in _PARAMETERS else None


def parameter_label(name: str) -> str:
    return parameter_math(name) or plain(name)


def quantity_symbol(quantity: str) -> str:
    for pattern, replacement in _PATTERNS:
        if re.fullmatch(pattern, quantity):
            return re.sub(pattern, replacement, quantity)
    return _QUANTITIES.get(quantity, quantity)


def observable_label(name: str) -> str:
    quantity, decay, edges = re.split(r"[()]", name)
    for text, symbol in _PARTICLES.items():
        decay = decay.replace(text, symbol)
    return f"${quantity_symbol(quantity)}({decay})$ {edges.replace(',', ', ')}".strip()


def measurement_label(names: list[str]) -> str:
    """Of one observable, or of a correlated set."""
    if len(names) == 1:
        return observable_label(names[0])
    tails = {name.partition("(")[2] for name in names}
    if len(tails) > 1 or len(names) > 2:
        return f"{observable_label(names[0])} and {len(names) - 1} more"
    return f"${quantity_symbol(names[0].partition('(')[0])},\\ " + observable_label(names[1])[1:]
