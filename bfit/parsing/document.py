"""Read YAML and JSON into dicts and lists that remember where each entry was written.

Scalars stay text until the schema says what they are. So `1e-7` is a number where one is expected,
and neither the arXiv number `0904.0770` nor the name `no` turns into something else.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import yaml

from bfit.errors import InputError, error_at

MAX_BYTES = 5_000_000
MAX_DEPTH = 20
MAX_VALUES = 500_000
NOT_TEXT = "not a text file in UTF-8; save it in that encoding"
ORIGIN = Path("<dict>")
"""Stands for the file of a config that is a Python dict. Paths in one start from the working directory."""


@dataclass(frozen=True)
class Place:
    """Where something was written, for messages: a file, and its line and key if those are known."""

    file: Path
    line: int = 0
    key: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, [str(self.file), f"line {self.line}" if self.line else "", self.key]))


class Entries(dict[str, Any]):
    """A mapping that remembers its own `place`, and the `places` of its keys."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}
        self.replaced: dict[str, list[Any]] = {}
        """What the files that this one extends had for a key, the nearest first."""

    def put(self, key: str, value: Any, place: Place) -> None:
        """Set a key's value, and the place where it was written."""
        self[key], self.places[key] = value, place

    def changed(self, key: str, value: Any, place: Place) -> "Entries":
        """Return a copy in which the key has this value and place."""
        entries = copy(self)
        entries.places = dict(self.places)
        entries.put(key, value, place)
        return entries


class Items(list[Any]):
    """A list that remembers the `places` of its items."""

    def __init__(self, values: Iterable[Any] = (), places: Iterable[Place] = ()) -> None:
        super().__init__(values)
        self.places = list(places)


@dataclass(frozen=True)
class PythonCallable:
    """A dict config has this callable in place of "file.py:function". The token tells it from any other."""

    function: Callable[..., Any] = field(compare=False)
    token: str = field(default_factory=lambda: uuid4().hex)

    @property
    def name(self) -> str:
        """Return the function's name, or else that of its class."""
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def __str__(self) -> str:
        return f"the callable {self.name}"


class _Builder:
    """Builds from the parser's events, so that limits apply before anything large or deep exists."""

    def __init__(self, file: Path, events: Iterator[Any]) -> None:
        self.file, self.events = file, events
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def place(self, event: Any, key: str) -> Place:
        return Place(self.file, event.start_mark.line + 1, key)

    def build(self, event: Any, key: str, depth: int) -> Any:
        place, before = self.place(event, key), self.values
        if depth > MAX_DEPTH:
            raise error_at(self.place(event, ""), f"nested more than {MAX_DEPTH} levels deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise error_at(place, f"the alias *{event.anchor} has no complete anchor before it")
            value, size = self.anchors[str(event.anchor)]
            self.count(size, place)
            return value
        self.count(1, place)
        if isinstance(event, yaml.ScalarEvent):
            is_null = event.implicit[0] and event.value.lower() in ("", "~", "null")
            value = None if is_null else event.value.strip()
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.items(key, depth)
        else:
            value = self.entries(place, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def count(self, values: int, place: Place) -> None:
        self.values += values
        if self.values > MAX_VALUES:
            raise error_at(place, f"more than {MAX_VALUES:,} values, with aliases expanded")

    def items(self, key: str, depth: int) -> Items:
        items = Items()
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.places.append(self.place(event, f"{key}[{len(items) + 1}]"))
            items.append(self.build(event, items.places[-1].key, depth + 1))
        return items

    def entries(self, parent: Place, depth: int) -> Entries:
        entries = Entries(parent)
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise error_at(self.place(event, parent.key), "a key must be plain text")
            name = event.value.strip()
            place = self.place(event, f"{parent.key}.{name}".lstrip("."))
            if name in entries:
                raise error_at(place, f"the key is repeated; it is also on line {entries.places[name].line}")
            entries.put(name, self.build(next(self.events), place.key, depth + 1), place)
        merged = entries.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, Entries):
                raise error_at(entries.places["<<"], "only mappings can be merged")
            for name in [name for name in defaults if name not in entries]:
                entries.put(name, defaults[name], defaults.places[name])
        return entries


def read_bytes(file: Path, limit: int = MAX_BYTES) -> bytes:
    """Return a file's content, or raise an InputError if it is unreadable or has more than `limit` bytes."""
    try:
        with file.open("rb") as stream:
            content = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{file} is larger than the limit of {limit // 10**6} MB")
    return content


def as_nodes(data: Any, file: Path) -> Any:
    """Return Python's dicts, lists, numbers and paths as Entries, Items and text, as if read from `file`."""
    counter = count(1)

    def convert(value: Any, key: str, depth: int) -> Any:
        place = Place(file, key=key)
        if depth > MAX_DEPTH or next(counter) > MAX_VALUES:
            raise error_at(file, f"more than {MAX_DEPTH} levels or {MAX_VALUES:,} values")
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            entries = Entries(place)
            for name, item in value.items():
                inner = f"{key}.{name}".lstrip(".")
                entries.put(str(name).strip(), convert(item, inner, depth + 1), Place(file, key=inner))
            return entries
        if isinstance(value, list | tuple):
            items = Items()
            for index, item in enumerate(value, 1):
                items.places.append(Place(file, key=f"{key}[{index}]"))
                items.append(convert(item, items.places[-1].key, depth + 1))
            return items
        if isinstance(value, str | Real | PathLike):
            return fspath(value) if isinstance(value, PathLike) else str(value).strip()
        if callable(value):
            return PythonCallable(value)
        if value is not None:
            raise error_at(place, f"expected text, a number, a list or a dict, not {type(value).__name__}")
        return None

    return convert(data, "", 0)


def _from_json(content: bytes, file: Path) -> Any:
    """YAML's parser refuses some of JSON, such as surrogate pairs."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
            raise error_at(file, f"the key '{repeated[0]}' is repeated")
        return dict(pairs)

    try:
        return as_nodes(json.loads(content, parse_float=str, parse_int=str, object_pairs_hook=unique), file)
    except json.JSONDecodeError as error:
        raise error_at(Place(file, error.lineno), f"not valid JSON: {error.msg}") from None
    except UnicodeDecodeError:
        raise error_at(file, NOT_TEXT) from None
    except RecursionError:
        raise error_at(file, f"nested more than {MAX_DEPTH} levels deep") from None


def parse_documents(content: bytes, file: Path) -> list[Any]:
    """Return the YAML or JSON documents in `content` that are not empty. `file` is the name that messages use."""
    if file.suffix.lower() == ".json":
        return [_from_json(content, file)]
    events = yaml.parse(content, Loader=yaml.CSafeLoader)
    builder, documents = _Builder(file, events), []
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                documents.append(builder.build(next(events), "", 0))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        text = b"".join(content.splitlines()[max(line - 1, 0) : line + 1])
        raise error_at(Place(file, line + 1), f"not valid YAML: {error.problem}{_advice(text)}") from None
    except yaml.YAMLError:
        raise error_at(file, NOT_TEXT) from None
    return [document for document in documents if document is not None]


def read_document(file: Path) -> Any:
    """Return the content of a YAML or JSON file, which must hold exactly one document."""
    documents = parse_documents(read_bytes(file), file)
    if len(documents) != 1:
        raise error_at(file, "it holds several YAML documents" if documents else "the file is empty")
    return documents[0]


def _advice(line: bytes) -> str:
    if b"\t" in line:
        return "; indent with spaces, not tabs"
    if "\N{NO-BREAK SPACE}".encode() in line:
        return "; there is a non-breaking space here, as in text pasted from a web page"
    if b")[" in line:
        return "; inside [...] or {...}, put an observable with a bin in quotes"
    return ""
