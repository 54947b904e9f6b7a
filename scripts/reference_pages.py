"""The pages of the manual that are made from the code. `site_hook.py` adds them to the site."""

import ast
import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from bfit.cli.main import main
from bfit.config import scan, sections
from bfit.measurements import entries, reader
from bfit.measurements.files import TableFile
from bfit.measurements.filters import Selection
from bfit.measurements.hepdata.cells import HepdataEntry
from bfit.measurements.normalisations import Normalisation
from bfit.parsing.priors import JointEntry, ParameterEntry
from bfit.report.text import listing
from bfit.stages import STAGES

READ_LATER = {"correlations": JointEntry, "scan": scan.ScanSection} | {
    name: resolve_name(f"bfit.pipeline.{STAGES[name][0]}").section for name in sections.STAGE_KEYS
}
"""The schemas of the keys that `ConfigFile` leaves unchecked."""


@dataclass(frozen=True)
class Part:
    """A subsection of a top-level key, for schemas that its type does not lead to."""

    anchor: str
    title: str
    lead: str
    schemas: tuple[type, ...]
    without: tuple[type, ...] = ()
    """Those whose keys another part has."""


COMMON = (entries.Observed, Selection)
PARTS = {
    "measurements": [
        Part("sets", "Sets and files", "These take [filters](#filters), `asimov` and `scale_errors` too.",
             (reader.Include, reader.FromFlavio), (Selection, entries.Forecast)),
        Part("filters", "Filters", "A measured number is kept if it meets every condition.", (Selection,)),
        Part("single", "One measured number", "", (entries.Single,), COMMON),
        Part("correlated", "Correlated numbers", "", (entries.Correlated,), COMMON),
        Part("surface", "A likelihood of two observables", "", (entries.Surface,), COMMON),
        Part("common", "Keys of any measurement", "", (entries.Observed,)),
        Part("normalisation", "normalisation", "Each item is a relative error that numbers have in common.",
             (Normalisation,)),
        Part("table", "table", "A tabulated likelihood has its numbers in place, or names a `file`.",
             (entries.TableEntry, TableFile)),
        Part("errors", "Asymmetric errors", "An error is one number, or has these keys.", (entries.AsymmetricError,)),
        Part("hepdata", "hepdata", "Such an entry takes [the keys of any measurement](#common) too.",
             (HepdataEntry,), (entries.Labelled,)),
        Part("files", "A file of measurements", "[Its other keys](#common) are the defaults of its entries.",
             (reader.MeasurementFile,), (entries.Labelled,)),
    ],
    "scan": [
        Part("subsets", "Within a subset or a variation", "", (scan._Restriction, scan._Subset), (Selection,)),
    ],
}  # fmt: skip
LINKED = {
    ParameterEntry: "[prior or value](#parameters)",
    Selection: "[filter](#filters)",
    Selection.__base__: "[filter](#filters)",
    Normalisation: "[normalisation](#normalisation)",
    entries.TableEntry: "[table](#table)",
    entries.AsymmetricError: "[error](#errors)",
    entries.Systematic: "[error](#errors)",
}
WORDS = {bool: "true or false", int: "integer", float: "number", str: "text"}
BOUNDS = {"gt": "> {}", "ge": "≥ {}", "lt": "< {}", "le": "≤ {}", "max_length": "of length ≤ {}"}


def fields_of(schema: Any) -> dict[str, FieldInfo]:
    """Return the fields of a pydantic model or a dataclass, and none for any other type."""
    if own := getattr(schema, "__dataclass_fields__", None):
        return {key: FieldInfo.from_annotated_attribute(f.type, f.default) for key, f in own.items()}
    return getattr(schema, "model_fields", {})


@cache
def _docstrings(schema: type) -> dict[str, str]:
    body = ast.parse(inspect.getsource(schema)).body[0].body
    return {
        field.target.id: " ".join(after.value.value.split())
        for field, after in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def meaning(schema: type, key: str) -> str:
    """Return the docstring of a key, which may be inherited. A key without one is an error."""
    if schema is sections.ConfigFile and key in sections.STAGE_KEYS:
        return STAGES[key][1]
    for owner in schema.__mro__:
        if key in inspect.get_annotations(owner) and (text := _docstrings(owner).get(key)):
            return text
    raise LookupError(f"{schema.__module__}.{schema.__name__}.{key} has no docstring")


def _bounds(metadata: Iterable[Any]) -> str:
    rules = [rule for item in metadata for rule in getattr(item, "metadata", [item])]
    found = {name: getattr(rule, name) for rule in rules for name in BOUNDS if hasattr(rule, name)}
    return " and ".join(BOUNDS[name].format(f"{value:g}") for name, value in found.items())


def type_text(kind: Any, metadata: Iterable[Any] = ()) -> str:
    """Return a type in words, with its choices or its bounds."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return type_text(inner[0], [*inner[1:], *metadata])
    if origin is Literal:
        text = " or ".join(f"`{choice}`" for choice in inner)
    elif origin in (Union, UnionType):
        text = " or ".join(dict.fromkeys(filter(None, map(type_text, inner))))
    elif origin is tuple:
        text = f"pair ({type_text(inner[0])})"
    elif origin in (list, dict):
        text = ("list" if origin is list else "mapping") + f" ({type_text(inner[-1])})".removesuffix(" ()")
    else:
        text = LINKED.get(kind) or WORDS.get(kind) or ("section" if fields_of(kind) else "")
    return f"{text} {_bounds(metadata)}".strip()


def _facts(field: FieldInfo) -> str:
    facts = [type_text(field.annotation, field.metadata)] if field.annotation is not NoneType else []
    if field.is_required():
        facts.append("required")
    elif isinstance(field.default, int | float | str) or (isinstance(field.default, list) and field.default):
        facts.append(f"default `{json.dumps(field.default).strip(chr(34))}`")
    return "; ".join(filter(None, facts))


def _schemas_in(kind: Any) -> list[type]:
    return [kind] if fields_of(kind) else [own for inner in get_args(kind) for own in _schemas_in(inner)]


def _rows(schemas: Iterable[type], without: Iterable[type] = (), prefix: str = "") -> Iterator[list[str]]:
    shared = {(key, meaning(other, key)) for other in without for key in fields_of(other)}
    for schema in schemas:
        for key, field in fields_of(schema).items():
            if (key, text := meaning(schema, key)) not in shared:
                yield [f"`{prefix}{key}`", f"{text}<br><small>{_facts(field)}</small>"]
                inner = [own for own in _schemas_in(field.annotation) if own not in LINKED]
                yield from _rows(inner, prefix=f"{prefix}{key}.")


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [[re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines]) if lines else ""


def _keys() -> Iterator[str]:
    yield "# Config keys"
    yield "Every top-level key is optional. [The config](config.md) has the rules that they share."
    for key, field in sections.ConfigFile.model_fields.items():
        yield f"## {key}"
        yield f"{meaning(sections.ConfigFile, key)}<br><small>{_facts(field)}</small>"
        yield _table(["Key", "Meaning"], _rows(_schemas_in(READ_LATER.get(key, field.annotation))))
        for part in PARTS.get(key, ()):
            yield f"### {part.title} {{#{part.anchor}}}"
            yield part.lead
            yield _table(["Key", "Meaning"], _rows(part.schemas, part.without))


def _escaped(text: str) -> str:
    """Plain text as Markdown, with whatever is between backticks left as it is."""
    return re.sub(r"(`[^`]*`)|([*_\[\]])", lambda m: m[1] or "\\" + m[2], text).replace("<", "&lt;")


def _options() -> Iterator[str]:
    yield "# Options"
    yield "This is what `bfit COMMAND --help` prints. [Commands](commands.md) says how they work together."
    for name, command in main.commands.items():
        context = click.Context(command, info_name=name)
        yield f"## {name}"
        yield f"```text\nbfit {name} {' '.join(command.collect_usage_pieces(context))}\n```"
        yield _escaped(inspect.cleandoc(command.help or "").replace("\b", ""))
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        rows = ([f"`{usage.replace('|', ' / ')}`", _escaped(text)] for usage, text in records)
        yield _table(["Option", "Meaning"], rows)


def _listed(topic: str, header: list[str]) -> Iterator[str]:
    """Each block that `bfit list` prints, as a heading and a table."""
    for block in listing(topic, "current").split("\n\n"):
        title, *lines = block.splitlines()
        title, _, note = title.rstrip(":").partition(": ")
        yield f"## {title}"
        yield note and f"{note[0].upper()}{note[1:]}."
        cells = (re.split(r" {2,}", line.strip(), maxsplit=len(header) - 1) for line in lines)
        yield _table(header, ([f"`{name}`", *map(_escaped, rest)] for name, *rest in cells))


def _parameters() -> Iterator[str]:
    yield "# Parameters"
    yield "These are of the theory `current`. `bfit list parameters --theory NAME` prints those of another."
    yield from _listed("parameters", ["Name", "Value or prior", "Meaning"])


def _observables() -> Iterator[str]:
    lead, *blocks = listing("observables", "current").split("\n\n")
    yield "# Observables"
    yield "These are of the theory `current`. `bfit list observables --theory NAME` prints those of another."
    yield _escaped(lead) + " [Physics](../methods/physics.md) has the definitions."
    for block in blocks:
        title, _, names = block.partition("\n")
        title, _, note = title.partition(", ")
        yield f"## {_escaped(title)}"
        yield note and _escaped(f"{note[0].upper()}{note[1:]}:")
        yield ", ".join(f"`{name}`" for name in names.split())


def _sets() -> Iterator[str]:
    title, *blocks = re.split(r"\n  (?=\S)", listing("measurements", "current"))
    yield "# Shipped sets, theories and configs"
    yield "`bfit list` prints the same."
    yield "## Measurements"
    yield title.partition("(")[2].rstrip("):") + "."
    for block in blocks:
        (name, text), *parts = (re.split(r" {2,}", line.strip(), maxsplit=1) for line in block.splitlines())
        yield f"### {name}"
        yield _escaped(text)
        if all(len(part) == 2 for part in parts):
            yield _table(["Set", "Content"], ([f"`{part}`", _escaped(text)] for part, text in parts))
        else:
            yield _escaped("It comes " + " ".join(word for part in parts for word in part) + ".")
    for topic in ("theories", "configs"):
        yield from _listed(topic, ["Name", "Content"])


def _documented(name: str, **options: Any) -> str:
    return f"::: {name}\n    options: {json.dumps(options)}"


def _api() -> Iterator[str]:
    yield "# Python API"
    yield "[Python](../guide/python.md) has an example."
    yield from map(_documented, ("bfit.load", "bfit.fit", "bfit.scan", "bfit.results"))
    for name in ("Result", "ScanResult"):
        yield _documented(f"bfit.result.{name}", filters=["!^_", "!^layer$"])
    methods = ["sample_prior", "log_prior", "log_likelihood", "predict"]
    yield _documented("bfit.inference.analysis.Analysis", members=methods)
    yield from map(_documented, ("bfit.errors.InputError", "bfit.errors.QualityError"))


def _classes() -> Iterator[str]:
    yield "# Classes for extensions"
    yield "[Extending bfit](../guide/extending.md) shows how they are used."
    for name in ("PlainObservable", "ModelParameter", "Model", "CharmModel", "FormFactorModel"):
        yield _documented(f"bfit.physics.models.{name}")
    for name in ("engine.point.Point", "decays.decay.Transition", "decays.family.Family"):
        yield _documented(f"bfit.physics.{name}")
    yield _documented("bfit.pipeline.stage.Stage")


GENERATED: dict[str, Callable[[], Iterator[str]]] = {
    f"reference/{blocks.__name__[1:]}.md": blocks
    for blocks in (_keys, _options, _observables, _parameters, _sets, _api, _classes)
}


@cache
def page(path: str) -> str:
    """Return the Markdown of a generated page, by its path under docs/."""
    return "\n\n".join(filter(None, GENERATED[path]())) + "\n"
