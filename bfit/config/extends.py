"""Find a config by path or shipped name, and merge it with those that it extends."""

from dataclasses import dataclass
from pathlib import Path

from bfit.config import shipped
from bfit.config.document import Entries, read_document
from bfit.errors import InputError, at, find_name, refusal

MAX_EXTENDS = 20


@dataclass(frozen=True)
class Source:
    file: Path
    shipped_name: str | None = None

    def __str__(self) -> str:
        return self.shipped_name or str(self.file)


def locate(name: str, folder: Path = Path()) -> Source:
    """A path from `folder` or, where no such file exists, a shipped config."""
    path = folder / Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return Source(path)
    if found := find_name(name.removesuffix(".yaml"), shipped.names(shipped.CONFIGS)):
        return Source(shipped.CONFIGS / f"{found}.yaml", found)
    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"the file {path} does not exist")
    return Source(shipped.find(shipped.CONFIGS, name, "file or shipped config"))


def read_extended(file: Path, children: tuple[Path, ...] = ()) -> tuple[Entries, list[Path]]:
    """The merged document, and the files that went into it."""
    document = read_document(file)
    if not isinstance(document, Entries):
        raise refusal(file, "expected lines of the form `key: value`")
    key = find_name("extends", document)
    if key is None or (name := document.pop(key)) is None:
        return document, [file]
    with at(document.places[key]):
        if not isinstance(name, str):
            raise InputError("expected one path or shipped name")
        parent, chain = locate(name, file.parent).file, (*children, file)
        if any(parent.samefile(child) for child in chain):
            raise InputError(
                "these files extend each other in a loop: " + " → ".join(map(str, (*chain, parent)))
            )
        if len(chain) > MAX_EXTENDS:
            raise InputError(f"more than {MAX_EXTENDS} files extend each other")
        base, files = read_extended(parent, chain)
    own_names = not any(find_name("theory", part) for part in (base, document)) or any(
        find_name("likelihood", part) for part in (base, document)
    )
    return _merge(base, document, exact_parameters=own_names), [file, *files]


def _merge(base: Entries, changes: Entries, exact_parameters: bool, section: str | None = None) -> Entries:
    """Sections merge key by key, and what is inside them is replaced whole."""
    merged = Entries(changes.place)
    merged.update(base)
    merged.places.update(base.places)
    for key, value in changes.items():
        # The names of a user's own parameters may differ in case alone.
        exact = exact_parameters and section is not None and find_name(section, ["parameters"])
        name = (
            key if exact else find_name(key, [old for old in base if old == key or old not in changes]) or key
        )
        if section is None and isinstance(value, Entries) and isinstance(base.get(name), Entries):
            value = _merge(base[name], value, exact_parameters, name)
        merged.put(name, value, changes.places[key])
    return merged
