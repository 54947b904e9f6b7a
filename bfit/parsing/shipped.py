"""The configs and data that come with the package."""

from functools import cache
from pathlib import Path

from bfit.errors import known_name

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has them inside the package, a checkout beside it.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
DATA = _ROOT / "data"
THEORIES = DATA / "theories"
MEASUREMENTS = DATA / "measurements"
NEWEST_SET = "b2s-2027"
"""What the set `current` stands for."""


@cache
def names(folder: Path) -> tuple[str, ...]:
    """Return the sorted names of the YAML files under a shipped folder, as paths without their suffix."""
    stems = (path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.yaml"))
    return tuple(sorted(stems))


def find(folder: Path, name: str, kind: str) -> Path:
    """Return the file with this name in a shipped folder, or refuse the name as an unknown `kind`."""
    aliases = {"current": NEWEST_SET} if folder == MEASUREMENTS else {}
    found = known_name(name, [*names(folder), *aliases], kind)
    return folder / f"{aliases.get(found, found)}.yaml"


def description(path: Path) -> str:
    """Return the first line of a shipped file, which says what it is."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
