"""Read what HEPData leaves to free text: labels in TeX, ranges, units and reactions."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from math import isclose

from bfit.errors import InputError, fold

Bin = tuple[float, float]

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
MAX_LENGTH = 2000
"""Longer text is no label, and only its start is searched."""

_FONTS = re.compile(r"\\(?:math(?:rm|cal|it|bf|sf)|text(?:rm|it)?|rm|cal|it|(?:left|right)\b|[,;! ])|[$~{}]")
_RANGE = re.compile(rf"[\[(]?({NUMBER})(?:-+|–|—|,|to|<q2<)({NUMBER})[\])]?")
_INTERVAL = re.compile(rf"({NUMBER})<q2<({NUMBER})")
_NAMED_RANGE = re.compile(
    rf"q2(?:bin|range|region|interval|in|of|from|[∈=:\[(])+({NUMBER})(?:-+|–|,|to)({NUMBER})"
)
_LESS = re.compile(r"\\(?:leq?(?:slant)?|lt)(?![a-z])|≤|&l[te];|<=")
_SCALED = re.compile(r"(?:\\times|\\cdot|[×·*x/])\(?10+(?![\d.])|^10+(?:\\times|\\cdot|[×·*x])")
_Q2 = re.compile(
    r"q2|qsq|q\*\*2|(?:m|mass)(?:\*\*)?2\(?<?(?:mu|e[+e]|l[+l]|ell)|m\(?(?:mumu|ee|ll)\)?2|di\w+masssquared"
)
_POWER = re.compile(r"10(?:\^|\*\*)\(?([-+]?\d{1,2})\)?|\b1e([-+]?\d{1,2})")
_PER_GEV2 = re.compile(r"\(?(?:gev-2|(?:1|c4)?/\(?gev2)(?:[*/]?c4)?\)?|c4gev-2")
_NO_FACTOR = ("", "-", "1", "none", "n/a", "unitless", "dimensionless", "ps")


def _bare(text: str) -> str:
    text = text[:MAX_LENGTH].replace("−", "-").replace("μ", "mu").replace("²", "^2")
    return "".join(_FONTS.sub("", text).split()).casefold()


@lru_cache(maxsize=4096)
def plain(label: str) -> str:
    r"""Return a label without TeX, case or spaces: one spelling of $P'_{4}$, $P_4^\prime$ and P4p."""
    text = re.sub(r"\\prime|['′’]", "'", _bare(label))
    return re.sub(r"'(\d*)", r"\1p", re.sub(r"[\\_^]", "", text))


def known_label(label: str, known: Iterable[str], kind: str) -> str:
    """Return the spelling of `label` among the `known` ones, or refuse it as an unknown or ambiguous `kind`."""
    labels = list(dict.fromkeys(known))
    matches = [label] if label in labels else [other for other in labels if plain(other) == plain(label)]
    if len(matches) == 1:
        return matches[0]
    if not labels:
        raise InputError(f"unknown {kind} '{label}'; there is none")
    if not matches and len(labels) > 12:
        spelling = {plain(other): other for other in labels}
        labels = [spelling[near] for near in get_close_matches(plain(label), spelling, n=5, cutoff=0)]
    raise InputError(
        f"{'ambiguous' if matches else 'unknown'} {kind} '{label}'; choose from {quoted(matches or labels)}"
    )


def quoted(texts: Iterable[str]) -> str:
    """Return the texts in quotes and separated by commas, for a message."""
    return ", ".join(f"'{text}'" for text in texts)


def bin_text(edges: Bin) -> str:
    """Return a bin as the text [low, high]."""
    return "[{:.12g}, {:.12g}]".format(*edges)


def _inequalities(text: str) -> str:
    """With one spelling of <, and without units."""
    return re.sub(r"gev2?(?:/?c-?4)?", "", plain(_LESS.sub("<", text)).replace("**", ""))


def as_range(text: str) -> Bin | None:
    """Return the edges in a text such as 1.1-6.0, [1.1, 6] or 1.1 < q² < 6, or None if it is no range."""
    match = _RANGE.fullmatch(_inequalities(text))
    return (float(match[1]), float(match[2])) if match else None


def ranges_in(description: str) -> set[Bin]:
    """Return all ranges of q² that a description mentions."""
    text = _inequalities(description)
    return {(float(low), float(high)) for low, high in _INTERVAL.findall(text) + _NAMED_RANGE.findall(text)}


def same_value(a: str | Bin, b: str | Bin) -> bool:
    """Return whether two texts or bins mean the same label, number or range."""
    a, b = ((as_range(value) or plain(value)) if isinstance(value, str) else value for value in (a, b))
    if isinstance(a, str) and isinstance(b, str) and all(re.fullmatch(NUMBER, value) for value in (a, b)):
        return isclose(float(a), float(b))
    return a == b


def is_q2(name: str) -> bool:
    """Return whether a variable's name means q² itself, and not its root or its ratio to a mass."""
    return bool(_Q2.search(text := plain(name))) and not re.search("sqrt|√|hat|/[(]?m(?!ev)", text)


def may_be_q2(name: str, units: str) -> bool:
    """Return whether a variable is in GeV², and its name does not point to the hadrons."""
    return plain(units).replace("**", "").startswith("gev2") and not re.search("k|pi|had|x", plain(name))


def in_GeV2(edges: Bin, units: str) -> Bin:
    """Return the edges of a bin in GeV², converted if the units are MeV²."""
    return (edges[0] / 1e6, edges[1] / 1e6) if "mev" in plain(units) else edges


def unit_factor(name: str, units: str) -> float | None:
    """Return the factor by which a header says that its values are to be multiplied, or None if that is not clear.

    A positive power of ten, or any in the name, may have multiplied the values or be their unit.
    """
    if _POWER.search(_bare(name)) or _SCALED.search(_bare(name).replace("**", "^")) or "%" in name:
        return None
    text = re.sub(r"\\times|\\cdot|[×·\[\]]|^\(?x", "", _bare(units))
    factor = 1.0
    if power := _POWER.search(text):
        factor, text = float(f"1e{power[1] or power[2]}"), text.replace(power[0], "", 1)
    elif number := re.match(rf"{NUMBER}", text):
        factor, text = float(number[0]), text[number.end() :]
    rest = _PER_GEV2.sub("", re.sub(r"\*\*|[\\^]", "", text)).strip("()*")
    if rest in ("%", "pct", "percent"):
        return factor / 100
    return factor if rest in _NO_FACTOR and 0 < factor <= 1 else None


def covariance_factor(name: str, units: str) -> float | None:
    """Return the same as `unit_factor` for the header of a covariance, whose units are squared."""
    if re.search("relative|fractional|inverse", plain(name)):
        return None
    text = re.sub(r"\*\*|\^", "^", _bare(units))
    if square := re.fullmatch(r"\((.*)\)\^2", text):
        return (factor := unit_factor(name, square[1])) and factor**2
    return unit_factor(name, re.sub(r"gev\^?-4(?:[*/]?c\^?8)?|(?:1|c\^?8)?/gev\^?4|ps\^?2", "", text))


def has_factor(units: str) -> bool:
    """Return whether the units state a factor other than one."""
    return unit_factor("", units) not in (None, 1)


def is_differential(name: str, units: str) -> bool:
    """Return whether a header's name or units say that its values are per GeV²."""
    return bool(re.search(r"dq(?:\*\*)?2", plain(name)) or _PER_GEV2.search(plain(units).replace("**", "")))


_PARENTS = {"Lb": r"lambda/?0?b", "Bs": r"b/?0?s", "B+": r"b(?:[+-]|pm|u)", "B0": r"b(?:bar)?[0d]"}
_CHARGE = r"(?:bar)?(?:[0+-]|pm|mp|\+-|±)?"
_HALF_A_KAON = r"k0?[/(]?(?:s|l|short|long)\)?0?"
_HADRONS = {
    "": "",
    "phi": r"(?:phi|φ)(?:\(1020\))?0?",
    "K*": rf"k{_CHARGE}(?:\*|ast|star){_CHARGE}(?:\(892\){_CHARGE})?|k[+-]pi[+-]",
    "L": rf"(?:lambda|λ){_CHARGE}",
    "Xs": r"x[/(]?s\)?",
    "K": rf"(?:bar)?k{_CHARGE}|{_HALF_A_KAON}",
}
_LEPTONS = {
    "mumu": r"mu[+-]?mu[+-]?",
    "tautau": r"tau[+-]?tau[+-]?",
    "nunu": r"(?:bar|overline)?nu(?:bar|overline)?nu(?:bar)?",
    "ee": r"e[+-]?e[+-]?",
    "ll": r"(lepton|ell|l)[+-]\1[+-]|ll$",
    "gamma": "gamma",
}
_ARROW = re.compile(r"-*>|→|(?:right|longright)arrow|(?<!lep)to")


def _products(text: str) -> str:
    """From the text after a parent's arrow or bracket: its daughters, without what they decay to in turn."""
    depth, kept = 0, []
    for token in re.findall(r"\(>[^()]*\)|\([^()>]*\)|.", text):
        depth += (token == "<") - (token in ">)")
        if depth < 0:
            break
        kept += [token] if depth == 0 and token != ">" and not token.startswith("(>") else []
    return "".join(kept)


def _decay(reaction: str) -> tuple[str, str, str] | None:
    """The parent, the hadrons as they are written, and the leptons."""
    text = _ARROW.sub(">", plain(reaction))
    for parent, pattern in _PARENTS.items():
        if match := re.search(rf"(?:^|>|\(){pattern}0?[<>](.*)", text):
            products = _products(match[1])
            for name, leptons in _LEPTONS.items():
                if found := re.search(leptons, products):
                    return parent, (products[: found.start()] + products[found.end() :]).strip(",.;"), name
            # Leptons from a daughter's decay, as from a J/ψ, are not those of a rare decay.
            return (parent, products, "") if any(re.search(p, match[1]) for p in _LEPTONS.values()) else None
    return None


def decay_in(reaction: str) -> str | None:
    """Return bfit's name for a reaction such as B0 --> K*0 MU+ MU-, or None. Unknown hadrons stay, in brackets."""
    if not (decay := _decay(reaction)):
        return None
    parent, hadrons, leptons = decay
    known = (name for name, pattern in _HADRONS.items() if leptons and re.fullmatch(pattern, hadrons))
    return f"{parent}->{next(known, f'[{hadrons}]')}{leptons}"


def is_rate(observable: str) -> bool:
    """Return whether an observable's name is that of a branching ratio or of an angular coefficient J."""
    return bool(re.match(r"(?:br|j\d[sc]?)\(", fold(observable)))


def is_half_rate(observable: str, texts: Iterable[str]) -> bool:
    """Return whether the first text that names a decay makes this a rate to K_S or K_L, which is half that to
    the K⁰.
    """
    decay = next(filter(None, map(_decay, texts)), None)
    return bool(decay and is_rate(observable) and re.fullmatch(_HALF_A_KAON, decay[1]))
