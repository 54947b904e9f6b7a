"""The errors that reach the user as one message, and help with misspelt names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache

_PRIMES = str.maketrans("'′’", "ppp")


class InputError(ValueError):
    """Something that the user gave us is wrong: exit status 2."""


class QualityError(Exception):
    """A result failed its own checks: exit status 3."""


class OutsideTablesError(ValueError):
    """A kernel was asked about quark masses that its tables do not span."""


class _PlacedError(InputError):
    """An error that already says where it is."""


def error_at(place: object, cause: str) -> InputError:
    """Return an InputError that names the place, such as a file and a key, and then the cause."""
    return _PlacedError(f"{place}: {cause}")


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` in front of an InputError that has none."""
    try:
        yield
    except _PlacedError:
        raise
    except InputError as error:
        raise error_at(place, str(error)) from None


def point_text(names: Iterable[str], values: Iterable[float], form: str = ".6g") -> str:
    """Return a point as text, for a message. With an empty `form`, the numbers have all their digits."""
    return ", ".join(f"{name} = {float(value):{form}}" for name, value in zip(names, values, strict=True))


def failure(step: str, problems: Sequence[str]) -> str:
    """Return the message for a step that failed these quality checks."""
    return f"{step} failed its checks: {'. Also, '.join(problems)}"


def probability(p: float, equals: str = "") -> str:
    """Return a p value as text. `equals` goes before it, unless it is too small to compute."""
    if p < 1e-300:
        return "< 1e-300"
    return equals + (f"{100 * p:.1f} %" if p >= 0.01 else f"{100 * p:.2f} %" if p >= 1e-3 else f"{p:.1e}")


def listed(names: Sequence[str], most: int = 3) -> str:
    """Return the first `most` names as text, with the count of the others."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


@lru_cache(8192)
def fold(name: str) -> str:
    """Reduce a name to what matters when it is looked up: neither case nor spaces do, and a prime is a p."""
    return "".join(name.split()).casefold().translate(_PRIMES)


def find_name(name: str, known: Iterable[str]) -> str | None:
    """Return the proper spelling of `name`, or None if it is not known."""
    if isinstance(known, dict) and name in known:
        return name
    matches = [candidate for candidate in known if fold(candidate) == fold(name)]
    return name if name in matches else next(iter(matches), None)


def known_name(name: str, known: Iterable[str], kind: str) -> str:
    """Return the proper spelling of `name`, or refuse it and suggest the nearest."""
    names = known if isinstance(known, dict) else dict.fromkeys(known)
    if (found := find_name(name, names)) is not None:
        return found
    spelling = {fold(candidate): candidate for candidate in names}
    few = len(names) <= 12
    nearest = get_close_matches(fold(name), spelling, n=1, cutoff=0.5 if few else 0.0)
    advice = f"did you mean '{spelling[nearest[0]]}'?" if nearest else f"choose from {', '.join(names)}"
    raise InputError(f"unknown {kind} '{name}'; {advice}")


def duration(seconds: float) -> str:
    """Return a rough length of time as text."""
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
