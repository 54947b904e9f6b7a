"""A config that is given as a Python dict, in the form that a YAML file is read into."""

from collections.abc import Mapping
from itertools import count
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from bfit.config.document import MAX_DEPTH, MAX_VALUES, Entries, Items, Place
from bfit.errors import refusal

ORIGIN = Path("<dict>")
"""Stands for the file in messages. Paths in a dict start from the working directory."""


def as_document(config: Mapping[str, Any]) -> Entries:
    counter = count(1)

    def convert(value: Any, key: str, depth: int) -> Any:
        place = Place(ORIGIN, key=key)
        if depth > MAX_DEPTH or next(counter) > MAX_VALUES:
            raise refusal(ORIGIN, f"more than {MAX_DEPTH} levels or {MAX_VALUES:,} values")
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            entries = Entries(place)
            for name, item in value.items():
                inner = f"{key}.{name}".lstrip(".")
                entries.put(str(name).strip(), convert(item, inner, depth + 1), Place(ORIGIN, key=inner))
            return entries
        if isinstance(value, list | tuple):
            items = Items()
            for index, item in enumerate(value, 1):
                items.places.append(Place(ORIGIN, key=f"{key}[{index}]"))
                items.append(convert(item, items.places[-1].key, depth + 1))
            return items
        if isinstance(value, str | Real | PathLike):
            return fspath(value) if isinstance(value, PathLike) else str(value).strip()
        if value is not None:
            advice = "; name a function as 'file.py:function'" * callable(value)
            raise refusal(
                place, f"expected text, a number, a list or a dict, not {type(value).__name__}{advice}"
            )
        return None

    return convert(config, "", 0)
