"""A user's text is made safe for LaTeX, HTML and matplotlib. It stays text, but for mathematics in dollar signs."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape

_NAMED = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma "
    "τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega "
    "ϵepsilon ϕvarphi ϑvartheta ϱvarrho \N{MICRO SIGN}mu \N{INCREMENT}Delta ℓell ±pm ∓mp ×times ·cdot ≤leq ≥geq "
    "≠neq ≈approx ∼sim ≃simeq ≡equiv ∝propto ≪ll ≫gg →to ←leftarrow ↔leftrightarrow ⇒Rightarrow ∞infty ∂partial "
    "∪cup ∩cap ∈in ⊥perp ∥parallel ⟨langle ⟩rangle †dagger ∗ast ⋆star ∘circ …ldots ℏhbar ℜRe ℑIm ∑sum ∫int"
)
"""Each character, and LaTeX's name for it."""
_UNNAMED = "prime rightarrow vert quad log ln exp sin cos tan arg min max rm it bf cal"
_UNARY = "mathrm mathcal mathbf mathit mathsf sqrt bar overline hat widehat tilde widetilde vec dot"
_IN_MATH = {
    **{word[0]: f"\\{word[1:]} " for word in _NAMED.split()},
    **{"−": "-", "′": "'", "″": "''", "°": r"{{}^{\circ}}", "√": r"\sqrt{\,}", "~": r"\ ", " ": ""},
}
_SYMBOLS = {*(word[1:] for word in _NAMED.split()), *_UNNAMED.split(), *",;!%|{}_ "}
_SYNONYMS = {
    **dict.fromkeys(("text", "textrm", "operatorname", "mbox"), "mathrm"),
    **{"le": "leq", "ge": "geq", "ne": "neq", "dfrac": "frac", "tfrac": "frac", "mathscr": "mathcal"},
}
_ARGUMENTS = dict.fromkeys(_UNARY.split(), 1) | {"frac": 2}
"""These, and the symbols, are all the commands that are passed on. LaTeX knows them without a package."""
MAX_DEPTH = 6


class _NotMathError(Exception):
    pass


def _sequence(tokens: list[str], depth: int) -> str:
    """Up to the closing brace, or the end. The tokens are in reverse."""
    parts: list[str] = []
    while tokens and tokens[-1] != "}":
        parts.append("{}" if tokens[-1] in "^_'" else _atom(tokens, depth))
        primes, scripts = "", dict[str, str]()
        while tokens and tokens[-1] in "^_' ":
            if (mark := tokens.pop()) in scripts:
                raise _NotMathError
            if mark == "'":
                primes += r"\prime "
            elif mark != " ":
                scripts[mark] = _argument(tokens, depth)
        if primes:
            scripts["^"] = primes + scripts.get("^", "")
        if scripts and not re.fullmatch(r"[\w)\]|]|\\(?!rm|it|bf|cal)[a-zA-Z]+ |.*\}", parts[-1]):
            parts.append("{}")
        parts += [f"{mark}{{{script}}}" for mark, script in scripts.items()]
    return "".join(parts)


def _argument(tokens: list[str], depth: int) -> str:
    while tokens and tokens[-1] == " ":
        tokens.pop()
    grouped = tokens[-1:] == ["{"]
    atom = _atom(tokens, depth + 1)
    return (atom[1:-1] if grouped else atom) or r"\,"


def _atom(tokens: list[str], depth: int) -> str:
    if not tokens or depth > MAX_DEPTH:
        raise _NotMathError
    token = tokens.pop()
    if token == "{":
        inside = _sequence(tokens, depth + 1)
        if not tokens:
            raise _NotMathError
        return "{" + inside + tokens.pop()
    if token[0] == "\\":
        name = _SYNONYMS.get(token[1:], token[1:])
        if name in _ARGUMENTS:
            return f"\\{name}" + "".join(f"{{{_argument(tokens, depth)}}}" for _ in range(_ARGUMENTS[name]))
        if name in _SYMBOLS:
            return f"\\{name}" + " " * name.isalpha()
    elif token in _IN_MATH or re.fullmatch(r"[-A-Za-z0-9+*/=<>()\[\].,:;!|]", token):
        return _IN_MATH.get(token, token)
    raise _NotMathError


def _math(source: str) -> str:
    """The same formula, rebuilt from known parts in a form that both LaTeX and matplotlib can set."""
    source = re.sub(r"\\(left|right|[bB]igg?[lr]?)(?![a-zA-Z])\.?", "", source)
    # Spaces count inside \text.
    source = re.sub(r"\\(text|textrm|mbox)\{[^{}\\]*\}", lambda text: text[0].replace(" ", "~"), source)
    tokens = re.findall(r"\\[a-zA-Z]+|\\?.", source.replace("′", "'").replace("″", "''"), re.DOTALL)[::-1]
    formula = _sequence(tokens, 0)
    if tokens or not formula:
        raise _NotMathError
    return f"${formula}$"


@cache
def pieces(label: str) -> list[str]:
    """Return a label's text and mathematics in turn. If any of the mathematics is not understood, all is text."""
    parts = label.split("$")
    try:
        if len(parts) % 2:
            return [_math(piece) if k % 2 else piece for k, piece in enumerate(parts)]
    except _NotMathError:
        pass
    return [label]


_IN_TEXT = {
    **{character: f"${math.strip()}$" for character, math in _IN_MATH.items()},
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${character}$" for character in "<>|"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", " ": " "},
    **{"\N{NO-BREAK SPACE}": "~", "\N{ZERO WIDTH SPACE}": r"\allowbreak{}"},
    **{'"': r"\texttt{\char34}", "`": "{}`{}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}", "Ł": r"\L{}"},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
}  # fmt: skip
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def _character(character: str) -> str:
    if character in _IN_TEXT:
        return _IN_TEXT[character]
    if character.isspace() or not character.isprintable():
        return " "
    if character.isascii():
        return character
    if (plain := unicodedata.normalize("NFKD", character)) == character:
        return f"(U+{ord(character):04X})"
    kind = unicodedata.decomposition(character).partition(" ")[0]
    command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
    return f"{command}{{{_letters(plain)}}}"


def _letters(text: str) -> str:
    parts: list[str] = []
    for character in text:
        if character in _ACCENTS and parts:
            parts[-1] = f"\\{_ACCENTS[character]}{{{parts[-1]}}}"
        else:
            parts.append(_character(character))
    return "".join(parts)


def latex_text(text: str) -> str:
    """Return text escaped for pdflatex without any package. A character that it lacks becomes its Unicode number."""
    return "-{}".join(map(_letters, re.split("-(?=-)", text)))


def latex_of(parts: Sequence[str]) -> str:
    """Return the `pieces` of a label for LaTeX."""
    return "".join(piece if k % 2 else latex_text(piece) for k, piece in enumerate(parts))


@cache
def _mathml(formula: str) -> str:
    from latex2mathml.converter import convert

    return convert(formula.strip("$"))


def html_of(parts: Sequence[str]) -> str:
    """Return the `pieces` of a label for a page, with its mathematics as MathML."""
    return "".join(_mathml(piece) if k % 2 else escape(piece) for k, piece in enumerate(parts))


@cache
def figure_text(label: str) -> str:
    """Return a user's label for matplotlib, with its text escaped and its plain mathematics kept."""
    return "".join(
        piece if k % 2 else re.sub(r"\\$", r"\\ ", re.sub(r"[\x00-\x1f]", " ", piece)).replace("$", r"\$")
        for k, piece in enumerate(pieces(label))
    )


def csv_text(text: str) -> str:
    """Return text for a cell, with an apostrophe in front if a spreadsheet would run it as a formula."""
    return "'" + text if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r") else text


def aligned(rows: Iterable[Sequence[object]], indent: str = "  ") -> str:
    """Return rows of equal length as indented lines, with their columns aligned to the left."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
