"""Dataclasses of arrays, stored as HDF5 groups under the names of their fields."""

from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import h5py
import numpy as np


def store(parent: h5py.Group, name: str, value: Any) -> None:
    if is_dataclass(value):
        group = parent.create_group(name)
        for field in fields(value):
            store(group, field.name, getattr(value, field.name))
    elif isinstance(value, list):
        group = parent.create_group(name)
        for index, item in enumerate(value):
            store(group, str(index), item)
    elif isinstance(value, np.ndarray):
        parent.create_dataset(name, data=value)
    elif value is not None:
        parent.attrs[name] = value


def restore(parent: h5py.Group, name: str, kind: Any) -> Any:
    """The inverse of `store`, for a value of this type."""
    if name in parent.attrs:
        value = parent.attrs[name]
        return value.item() if isinstance(value, np.generic) else value
    if get_origin(kind) in (Union, UnionType):
        return (
            restore(parent, name, next(k for k in get_args(kind) if k is not NoneType))
            if name in parent
            else None
        )
    node = parent[name]
    if isinstance(node, h5py.Dataset):
        return node[()]
    if get_origin(kind) is list:
        return [restore(node, str(index), get_args(kind)[0]) for index in range(len(node) + len(node.attrs))]
    hints = get_type_hints(kind)
    return kind(**{field.name: restore(node, field.name, hints[field.name]) for field in fields(kind)})


def store_names(parent: h5py.Group, names: list[str]) -> None:
    parent.create_dataset("names", data=names, dtype=h5py.string_dtype())


def restore_names(parent: h5py.Group) -> list[str]:
    return list(parent["names"].asstr()[()])
