"""Find a config by path or shipped name, and merge it with those that it extends."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bfit.errors import InputError, at, error_at, find_name, fold
from bfit.parsing import shipped
from bfit.parsing.document import Entries, Items, read_document

MAX_EXTENDS = 20
ADDED = "add_measurements"


@dataclass(frozen=True)
class Source:
    """The file of a config, with its name if it is a shipped one."""

    file: Path
    shipped_name: str | None = None

    def __str__(self) -> str:
        return self.shipped_name or str(self.file)


def locate(name: str, folder: Path = Path()) -> Source:
    """Return the config with this name: a path from `folder` or, where no such file exists, a shipped config."""
    path = folder / Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return Source(path)
    if found := find_name(name.removesuffix(".yaml"), shipped.names(shipped.CONFIGS)):
        return Source(shipped.CONFIGS / f"{found}.yaml", found)
    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"the file {path} does not exist")
    return Source(shipped.find(shipped.CONFIGS, name, "file or shipped config"))


Finder = Callable[[str, Path], Source]
"""A function that finds a config from the name after `extends`, and the folder of the file that has it."""


@dataclass(frozen=True)
class ConfigDocument:
    """A config with all that it inherits."""

    entries: Entries
    files: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()

    def changed(self, changes: Entries) -> "ConfigDocument":
        """Return the document as if a file with the entries `changes` extended it."""
        inherited = _measurements(self.entries, "measurements")
        own, added = _measurements(changes, "measurements"), _measurements(changes, ADDED)
        merged, notices = _merge(self.entries, changes), self.notices
        if inherited and own and not own.places[0].file.is_relative_to(shipped.CONFIGS):
            place = changes.places[str(find_name("measurements", changes))]
            notices += (f"{place} replaces the inherited measurements; `{ADDED}` would add to them",)
        if added_key := find_name(ADDED, merged):
            del merged[added_key]
        if added:
            first = _measurements(merged, "measurements")
            both = Items(first + added, first.places + added.places)
            merged.put(find_name("measurements", merged) or "measurements", both, added.places[0])
        return ConfigDocument(merged, self.files, notices)


def _measurements(entries: Entries, name: str) -> Items:
    key = find_name(name, entries)
    if key and not isinstance(entries[key], Items | None):
        raise error_at(entries.places[key], "expected a list, with `- ` before each entry")
    return (entries[key] if key else None) or Items()


def extended(entries: Entries, children: tuple[Path, ...] = (), find: Finder = locate) -> ConfigDocument:
    """Return the entries merged over the files that they extend. `children` are the files that lead here."""
    base = ConfigDocument(Entries(entries.place))
    key = find_name("extends", entries)
    if key and (name := entries.pop(key)) is not None:
        with at(place := entries.places[key]):
            if not isinstance(name, str):
                raise InputError("expected one path or shipped name")
            parent = find(name, place.file.parent).file
            if any(parent.samefile(child) for child in children):
                chain = " → ".join(map(str, (*children, parent)))
                raise InputError(f"these files extend each other in a loop: {chain}")
            if len(children) > MAX_EXTENDS:
                raise InputError(f"more than {MAX_EXTENDS} files extend each other")
            base = read_config(parent, children, find)
    return base.changed(entries)


def read_config(file: Path, children: tuple[Path, ...] = (), find: Finder = locate) -> ConfigDocument:
    """Return a config file merged over those that it extends. `children` are the files that lead to it."""
    entries = read_document(file)
    if not isinstance(entries, Entries):
        raise error_at(file, "expected lines of the form `key: value`")
    document = extended(entries, (*children, file), find)
    return replace(document, files=(file, *document.files))


def _merge(base: Entries, changes: Entries, section: str | None = None) -> Entries:
    """Sections merge key by key, and what is inside them is replaced whole."""
    merged = Entries(changes.place)
    merged.update(base)
    merged.places.update(base.places)
    merged.replaced.update(base.replaced)
    for key, value in changes.items():
        if section and fold(section) == "parameters":
            # A user's own names may differ in case alone. Of two spellings of a theory's, the last counts.
            name = key
            if sum(fold(other) == fold(key) for other in merged) > 1:
                merged.pop(key, None)
        else:
            name = find_name(key, [old for old in base if old == key or old not in changes]) or key
        if section is None and isinstance(value, Entries) and isinstance(base.get(name), Entries):
            value = _merge(base[name], value, name)
        elif name in base:
            merged.replaced[name] = [base[name], *base.replaced.get(name, ())]
        merged.put(name, value, changes.places[key])
    return merged
