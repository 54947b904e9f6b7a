"""Labels for GetDist, which draws each as mathematics, reads ! as a backslash and starts a comment at #."""

from contextlib import suppress

from bfit.report.labels import parameter_math

_UPRIGHT = str.maketrans(
    {character: "\\" + character for character in "$%_{} "}
    | {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "#": r"\sharp ", "!": "ǃ", '"': "''", "`": "'"}
)


def _upright(text: str) -> str:
    return rf"\mathrm{{{text.translate(_UPRIGHT)}}}" if text else ""


def getdist_label(name: str, own: str | None = None) -> str:
    """`own` is the user's label: text, with mathematics between dollar signs."""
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
