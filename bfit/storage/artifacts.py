"""HDF5 artifacts: written whole or not at all, with a header, and with dataclasses of arrays as their groups."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from hashlib import sha256
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypedDict, Union, get_args, get_origin, get_type_hints
from uuid import uuid4

import h5py
import numpy as np
import yaml

from bfit import __version__
from bfit.errors import InputError
from bfit.parsing import shipped
from bfit.runtime.process import DeferringFile

FORMAT_VERSION = 1
PARTIAL = ".partial"
UNNAMED = "0.1"
"""The identity of every artifact of that release, which gave them none."""
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_ACCESS = (errno.EROFS, errno.EACCES, errno.EISDIR, errno.EEXIST, errno.ENOTDIR)


def partial_name(path: Path) -> Path:
    """Return the hidden name under which a file is written before it takes this path."""
    return path.with_name(f".{path.name}{PARTIAL}")


def commit(partial: Path, path: Path) -> None:
    """Rename `partial` to `path` once its content is on the disk, so that not even a power cut leaves half a file."""
    with partial.open("rb") as stream:
        os.fsync(stream.fileno())
    partial.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` if all goes well."""
    partial = partial_name(path)
    try:
        yield partial
        commit(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as partial:
        partial.write_bytes(content)


@contextmanager
def creating(path: Path) -> Iterator[h5py.File]:
    """Yield a new HDF5 file. A full disk raises a plain OSError, and leaves the HDF5 library in order."""
    # HDF5 also writes while it closes datasets, and crashes on an error there.
    with DeferringFile(path, "w+") as stream:
        try:
            with h5py.File(stream, "w") as file:
                yield file
        finally:
            if stream.failure:
                raise stream.failure


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write inside into an InputError that names the folder."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM + NO_ACCESS:
            raise
        raise InputError(
            f"cannot write to {folder}: {os.strerror(error.errno)}. Earlier results are intact; "
            "mend that, and run the same command to resume"
        ) from None


class Witness(TypedDict):
    """A few points with the columns `names`, and what each of the user's functions gave there."""

    names: list[str]
    points: list[list[float]]
    values: dict[str, list[float]]


@dataclass(frozen=True)
class UserInputs:
    """What went into the user's code: its files, by their paths from the config's folder, and a witness of the rest."""

    read: dict[str, str] = field(default_factory=dict)
    """With a digest of each."""
    written: list[str] = field(default_factory=list)
    witness: Witness | None = None


@dataclass(frozen=True)
class Header:
    """The attributes of an artifact."""

    stage: str
    config: str
    summary: Any
    """Of its stage's type in bfit.inference.summaries."""
    depends: dict[str, str]
    """A digest of each thing that the artifact depends on, by a name that users recognise."""
    parents: dict[str, str] = field(default_factory=dict)
    """The identity of each artifact that it was computed from, directly or not."""
    inputs: UserInputs = field(default_factory=UserInputs)
    identity: str = field(default_factory=lambda: uuid4().hex[:16])
    """New for each computation."""

    def parsed_config(self) -> dict[str, Any]:
        """Return the content of its `config`."""
        return dict(yaml.load(self.config, yaml.CSafeLoader))

    def write(self, file: h5py.File) -> None:
        """Store it in an open file."""
        file.attrs.update(
            format_version=FORMAT_VERSION,
            bfit_version=__version__,
            current_set=shipped.NEWEST_SET,
            stage=self.stage,
            config=self.config,
            summary=json.dumps(self.summary, allow_nan=False),
            depends=json.dumps(self.depends),
            fingerprint=sha256(json.dumps(self.depends, sort_keys=True).encode()).hexdigest(),
            identity=self.identity,
            parents=json.dumps(self.parents),
            inputs=json.dumps({"read": self.inputs.read, "written": self.inputs.written}),
            witness=json.dumps(self.inputs.witness),
        )


class UnreadableError(InputError):
    """A file is not an artifact that this release can read."""


@contextmanager
def open_artifact(path: Path) -> Iterator[h5py.File]:
    """Open an HDF5 file for reading, or raise an UnreadableError."""
    try:
        # With the default driver, HDF5 refuses a file that this process has open already with other settings.
        file = h5py.File(path, "r", driver="stdio", locking=False)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is damaged, or not an HDF5 file"
        raise UnreadableError(f"cannot read {path}: {cause}") from None
    with file:
        yield file


def _unnamed_parents(stage: str, summary: dict[str, Any]) -> dict[str, str]:
    chain = ["prerun", "cluster", "pmc"]
    if stage == "reference" or summary.get("source") == "prior":
        return {}
    return dict.fromkeys(chain[: chain.index(stage)] if stage in chain else chain, UNNAMED)


def read_header(path: Path) -> Header:
    """Return the header of the artifact at this path, of any release, or raise an UnreadableError."""
    with open_artifact(path) as file:
        try:
            attrs = file.attrs
            version, release = int(attrs["format_version"]), attrs["bfit_version"]
            if version > FORMAT_VERSION:
                raise UnreadableError(
                    f"{path} has format {version}, from bfit {release}, and this bfit reads up to format "
                    f"{FORMAT_VERSION}; upgrade bfit"
                )
            stage, summary = attrs["stage"], json.loads(attrs["summary"])
            first = stage, attrs["config"], summary, json.loads(attrs["depends"])
            if "identity" not in attrs:
                return Header(*first, _unnamed_parents(stage, summary), UserInputs(), UNNAMED)
            witness = json.loads(attrs.get("witness", "null"))
            inputs = UserInputs(**json.loads(attrs["inputs"]), witness=witness)
            return Header(*first, json.loads(attrs["parents"]), inputs, attrs["identity"])
        except (KeyError, OSError, RuntimeError, TypeError, json.JSONDecodeError):
            raise UnreadableError(
                f"cannot read {path}: bfit did not write this HDF5 file, or it is damaged"
            ) from None


def store(parent: h5py.Group, name: str, value: Any) -> None:
    """Store a number, text, array, list or dataclass of those under this name. None is left out."""
    if is_dataclass(value):
        group = parent.create_group(name)
        for own in fields(value):
            store(group, own.name, getattr(value, own.name))
    elif isinstance(value, list):
        group = parent.create_group(name)
        for index, item in enumerate(value):
            store(group, str(index), item)
    elif isinstance(value, np.ndarray):
        parent.create_dataset(name, data=value)
    elif value is not None:
        parent.attrs[name] = value


def restore(parent: h5py.Group, name: str, kind: Any) -> Any:
    """Return what `store` put under this name, as a value of the type `kind`."""
    if name in parent.attrs:
        value = parent.attrs[name]
        return value.item() if isinstance(value, np.generic) else value
    if get_origin(kind) in (Union, UnionType):
        kind = next(member for member in get_args(kind) if member is not NoneType)
        return restore(parent, name, kind) if name in parent else None
    node = parent[name]
    if isinstance(node, h5py.Dataset):
        return node[()]
    if get_origin(kind) is list:
        return [restore(node, str(index), get_args(kind)[0]) for index in range(len(node) + len(node.attrs))]
    hints = get_type_hints(kind)
    return kind(**{field.name: restore(node, field.name, hints[field.name]) for field in fields(kind)})


def store_names(parent: h5py.Group, names: list[str], key: str = "names") -> None:
    """Store the names of a group's columns."""
    parent.create_dataset(key, data=names, dtype=h5py.string_dtype())


def restore_names(parent: h5py.Group, key: str = "names") -> list[str]:
    """Return the names of a group's columns."""
    return list(parent[key].asstr()[()])
