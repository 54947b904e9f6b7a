"""The configs and data that come with the package."""

from pathlib import Path

from bfit.errors import known_name

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has them inside the package, a checkout beside it.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
DATA = _ROOT / "data"
THEORIES = DATA / "theories"
MEASUREMENTS = DATA / "measurements"


def names(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.yaml"))


def find(folder: Path, name: str, kind: str) -> Path:
    return folder / f"{known_name(name, names(folder), kind)}.yaml"


def description(path: Path) -> str:
    """A shipped file says what it is in its first line."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
