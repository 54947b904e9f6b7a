"""The parts of a schema that all files share, and pydantic's findings turned into one message."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    model_validator,
)

from bfit.errors import InputError, at, error_at, find_name, fold, known_name
from bfit.parsing.document import Entries, Items, Place, PythonCallable

T = TypeVar("T")


def read_number(text: Any) -> Any:
    """Return the number in a text, or refuse it. Anything but text is returned as it is."""
    if not isinstance(text, str):
        return text
    try:
        # Numbers copied from a paper have a typographic minus, and YAML's infinity has a point.
        return float(text.replace("−", "-").lower().replace(".inf", "inf"))
    except ValueError:
        advice = "; write decimals with a point, and no thousands separator" if "," in text else ""
        raise InputError(f"'{text[:40]}' is not a number{advice}") from None


def read_fraction(text: Any) -> Any:
    """Return the number in a text, which may be written in percent."""
    return read_number(text[:-1]) / 100 if isinstance(text, str) and text.endswith("%") else read_number(text)


def _ascending(edges: tuple[float, float]) -> tuple[float, float]:
    if not edges[0] < edges[1]:
        raise InputError(f"the range [{edges[0]:g}, {edges[1]:g}] is empty or reversed; write [low, high]")
    return edges


def _two(edges: Any) -> Any:
    if not (isinstance(edges, list | tuple) and len(edges) == 2):
        raise InputError("a range is two numbers: [low, high]")
    return edges


Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(read_number)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(read_number)]
Probability = Annotated[Real, Field(gt=0, lt=1)]
Percent = BeforeValidator(read_fraction)
Fraction = Annotated[Probability, Percent]
Interval = Annotated[tuple[Real, Real], BeforeValidator(_two), AfterValidator(_ascending)]
Folded = BeforeValidator(lambda text: fold(text) if isinstance(text, str) else text)
AsList = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
WithoutNulls = AfterValidator(lambda entries: {key: value for key, value in entries.items() if value})
Names = Annotated[list[str], AsList]
Whole = Annotated[int, BeforeValidator(read_number)]
TextOrCallable = Annotated[
    str | PythonCallable,
    GetPydanticSchema(lambda _, schema_of: schema_of(str)),
    WrapValidator(lambda value, as_text: value if isinstance(value, PythonCallable) else as_text(value)),
    PlainSerializer(str),
]
"""The type of every key that takes "file.py:function"."""


def proper_keys(data: Any, keys: Iterable[str]) -> Any:
    """Return a mapping with its keys spelt as in `keys` and without null values, or refuse an unknown key."""
    if not isinstance(data, Entries):
        return data
    keys, proper = list(keys), {}
    for key, value in data.items():
        with at(data.places[key]):
            name = known_name(key, keys, "key")
        if name in proper:
            raise error_at(data.places[key], f"the key '{name}' is repeated")
        proper[name] = value
    return {name: value for name, value in proper.items() if value is not None}


class Section(BaseModel):
    """The base of every schema: a frozen mapping whose keys may be spelt loosely, and must all be known."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return the mapping that a short form stands for. A schema that has short forms overrides this."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _spelling(cls, data: Any) -> Any:
        return proper_keys(cls.expand(data), cls.model_fields)

    def given(self, *keys: str) -> list[str]:
        """Return those of the keys that have a value, in the order asked."""
        return [key for key in keys if getattr(self, key) is not None]


def place_of(data: Any, place: Place, *path: str | int) -> Place:
    """Return where the entry at `path` in `data` was written, or else its nearest parent, or else `place`."""
    for step in path:
        if isinstance(data, Entries) and (key := find_name(str(step), data)) is not None:
            data, place = data[key], data.places[key]
        elif isinstance(data, Items) and isinstance(step, int) and step < len(data):
            data, place = data[step], data.places[step]
    return place


_adapter = cache(TypeAdapter)
_CAUSES = {
    "model_type": "expected lines of the form `key: value`",
    "dict_type": "expected lines of the form `key: value`",
    "dataclass_type": "expected lines of the form `key: value`",
    "list_type": "expected a list, with `- ` before each entry",
    "string_type": "expected text",
    "float_type": "expected a number",
}


def validate(kind: type[T], data: Any, place: Place) -> T:
    """Return `data` as an instance of `kind`, or raise an InputError for its first fault, with that fault's place."""
    try:
        return _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as failure:
        error = failure.errors()[0]
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
        with at(place_of(data, place, *error["loc"])):
            raise cause
    if error["type"] == "missing":
        text = f"the key '{error['loc'][-1]}' is missing"
    else:
        text = _CAUSES.get(error["type"], error["msg"].replace("Input should", "must"))
        if isinstance(error["input"], str | float):
            text += f", not {str(error['input'])[:40]!r}"
    raise error_at(place_of(data, place, *error["loc"]), text)
