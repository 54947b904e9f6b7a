"""The names of flavio's observables, such as flavio:BR(tau->mumumu) and flavio:<BR>(B->Xsmumu)[1,6]."""

import re
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

from bfit.errors import InputError, known_name
from bfit.parsing.schema import read_number
from bfit.physics.decays.family import ANY, FRACTION
from bfit.physics.observables import FLAVIO, OwnObservable

_ARGUMENTS = re.compile(r"(.*?)(?:\[([^][]*)\])?")
_PROCESS = re.compile(r"([^()]+)\((.+)\)")


@cache
def flavio_package() -> Any:
    """Return the package, or refuse if it is not installed."""
    from unittest.mock import patch

    try:
        # One of its dependencies would turn on the messages of every library.
        with warnings.catch_warnings(action="ignore"), patch("logging.basicConfig"):
            import flavio
    except (ImportError, FileNotFoundError):
        raise InputError("this needs the package flavio: pip install flavio 'particle<0.26'") from None
    return flavio


@dataclass(frozen=True, kw_only=True)
class FlavioObservable(OwnObservable):
    """An observable that flavio computes."""

    name: str
    arguments: tuple[float, ...]
    """They follow its `name` in a call of flavio."""

    def __str__(self) -> str:
        return flavio_name(self.name, *self.arguments)


def flavio_name(name: str, *arguments: float) -> str:
    """Return our name of flavio's observable `name` with these `arguments`."""
    return FLAVIO + name + (f"[{','.join(f'{x:.12g}' for x in arguments)}]" if arguments else "")


@cache
def flavio_observable(text: str) -> FlavioObservable:
    """Return the observable that flavio calls `text`, with any arguments in square brackets."""
    known, match = flavio_package().Observable.instances, _ARGUMENTS.fullmatch(text)
    assert match
    name = known_name(match[1], known, "observable of flavio")
    arguments, wanted = (
        tuple(map(read_number, match[2].split(",") if match[2] else ())),
        known[name].arguments or [],
    )
    if len(arguments) != len(wanted):
        raise InputError(f"write it as {FLAVIO}{name}" + f"[{','.join(wanted)}]" * bool(wanted))
    has_bin = list(wanted) == ["q2min", "q2max"]
    if has_bin and arguments[0] >= arguments[1]:
        raise InputError(f"{FLAVIO}{text}: the bin's lower edge must be below its upper edge")
    parts = _PROCESS.fullmatch(name) if has_bin or not wanted else None
    quantity, process = parts.groups() if parts else (flavio_name(name, *arguments).removeprefix(FLAVIO), "")
    if re.fullmatch(r"<?ACP>?\(B[+0]->K\*(ee|mumu|tautau)\)", name):
        raise InputError(f"flavio's {name} is half the asymmetry of the rates; use bfit's own ACP")
    is_rate = quantity in ("BR", "<BR>")
    return FlavioObservable(
        FLAVIO + quantity,
        process,
        (arguments[0], arguments[1]) if has_bin and parts else None,
        range=FRACTION if is_rate else ANY,
        is_rate=is_rate,
        name=name,
        arguments=arguments,
    )
