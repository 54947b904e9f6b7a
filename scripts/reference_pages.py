"""The pages of the manual that are made from the code. `site_hook.py` adds them to the site."""

import ast
import inspect
import json
import re
import textwrap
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
from bfit.parsing.document import PythonCallable
from bfit.parsing.priors import JointEntry, ParameterEntry, TheoryParameter
from bfit.parsing.shipped import NEWEST_SET
from bfit.physics.decays.decay import Inclusive
from bfit.physics.form_factors import baryon_z_expansion, z_expansion
from bfit.physics.theory import Variant
from bfit.physics.theory_files import DecayEntry, TheoryFile
from bfit.report.shipped import list_shipped
from bfit.report.text import list_theory
from bfit.sampling.settings import THESIS_RECIPE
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
    PythonCallable: "callable",
    TheoryParameter: "[parameter](#parameters)",
    DecayEntry: "[decay](#decays)",
    Inclusive: "section",
    Variant: "section",
}
"""The words for schemas whose keys are not listed where they are used."""
LONG_LIST = 20
"""A list of more quantities is printed for one decay only."""
WORDS = {bool: "true or false", int: "integer", float: "number", str: "text"}
BOUNDS = {"gt": "> {}", "ge": "≥ {}", "lt": "< {}", "le": "≤ {}"}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def fields_of(schema: Any) -> dict[str, FieldInfo]:
    """Return the fields of a pydantic model or a dataclass, and none for any other type."""
    if not isinstance(schema, type):
        return {}
    if own := getattr(schema, "__dataclass_fields__", None):
        return {key: FieldInfo.from_annotated_attribute(f.type, f.default) for key, f in own.items()}
    return getattr(schema, "model_fields", {})


@cache
def _docstrings(schema: type) -> dict[str, str]:
    body = ast.parse(textwrap.dedent(inspect.getsource(schema))).body[0].body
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


def _number(value: float) -> str:
    if value == 2**63:
        return "2⁶³"
    power = re.fullmatch(r"1e\+?(-?)0*(\d+)", f"{value:g}")
    return "10" + (power[1] + power[2]).translate(SUPERSCRIPTS) if power else f"{value:,g}"


def _bounds(metadata: Iterable[Any], kind: Any) -> str:
    """Return the tightest bound on each side, or the largest length."""
    rules = [rule for item in metadata for rule in getattr(item, "metadata", [item])]
    found = {
        name: getattr(rule, name) for rule in rules for name in (*BOUNDS, "max_length") if hasattr(rule, name)
    }
    if "max_length" in found:
        return f"of at most {_number(found['max_length'])} {'characters' if kind is str else 'entries'}"
    lower = max(found.keys() & {"gt", "ge"}, key=found.get, default=None)
    upper = min(found.keys() & {"lt", "le"}, key=found.get, default=None)
    return " and ".join(BOUNDS[name].format(_number(found[name])) for name in (lower, upper) if name)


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
    return f"{text} {_bounds(metadata, kind)}".strip()


def _facts(field: FieldInfo) -> str:
    facts = [type_text(field.annotation, field.metadata)] if field.annotation is not NoneType else []
    if field.is_required():
        facts.append("required")
    elif isinstance(field.default, int | float) or (isinstance(field.default, str | list) and field.default):
        facts.append(f"default `{json.dumps(field.default).strip(chr(34))}`")
    return "; ".join(filter(None, facts))


def _described(text: str, field: FieldInfo) -> str:
    return text + (f"<br><small>{facts}</small>" if (facts := _facts(field)) else "")


def _schemas_in(kind: Any) -> list[type]:
    return [kind] if fields_of(kind) else [own for inner in get_args(kind) for own in _schemas_in(inner)]


def _rows(schemas: Iterable[type], without: Iterable[type] = (), prefix: str = "") -> Iterator[list[str]]:
    shared = {(key, meaning(other, key)) for other in without for key in fields_of(other)}
    for schema in schemas:
        for key, field in fields_of(schema).items():
            if (key, text := meaning(schema, key)) not in shared:
                yield [f"`{prefix}{key}`", _described(text, field)]
                inner = [own for own in _schemas_in(field.annotation) if own not in LINKED]
                yield from _rows(inner, prefix=f"{prefix}{key}.")


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [[re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in rows]
    return (
        "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines])
        if lines
        else ""
    )


def _keys() -> Iterator[str]:
    yield "# Config keys"
    yield "Every top-level key is optional. [The config](config.md) has the rules that they share."
    for key, field in sections.ConfigFile.model_fields.items():
        yield f"## {key}"
        yield _described(meaning(sections.ConfigFile, key), field)
        yield _table(["Key", "Meaning"], _rows(_schemas_in(READ_LATER.get(key, field.annotation))))
        for part in PARTS.get(key, ()):
            yield f"### {part.title} {{#{part.anchor}}}"
            yield part.lead
            yield _table(["Key", "Meaning"], _rows(part.schemas, part.without))
        if key == "sampler":
            yield "### The defaults under `sampler: thesis` {#recipe}"
            yield _table(
                ["Section", "Defaults"], ([f"`{k}`", _inline(own)] for k, own in THESIS_RECIPE.items())
            )


def _inline(settings: dict[str, object]) -> str:
    return ", ".join(f"`{key}: {str(value).lower()}`" for key, value in settings.items())


def _theory_files() -> Iterator[str]:
    header = ["Key", "Meaning"]
    yield "# Theory files"
    yield (
        "A theory is a YAML file, and [Extending bfit](../guide/extending.md) has examples. With `extends`, its "
        "sections merge entry by entry with those of another theory, which may supply the required keys. A name that "
        "nothing would read is refused, and so is a missing one."
    )
    yield _table(header, _rows([TheoryFile]))
    yield "## Parameters"
    yield "An entry has the keys of [a config's parameter](keys.md#parameters), and these."
    yield _table(header, _rows([TheoryParameter], [ParameterEntry]))
    yield "## Decays"
    yield _table(header, _rows([DecayEntry]))
    yield "## Form factors"
    for module, hadrons in ((z_expansion, "mesons"), (baryon_z_expansion, "baryons")):
        yield f"The model `{module.__name__.rpartition('.')[2]}` is for {hadrons}."
        yield _table(["Option", "Meaning"], _rows([module.MODEL.Options]))


def _escaped(text: str) -> str:
    """Plain text as Markdown, with whatever is between backticks left as it is."""
    return re.sub(r"(`[^`]*`)|([*_\[\]])", lambda m: m[1] or "\\" + m[2], text).replace("<", "&lt;")


def _option_rows(command: click.Command) -> list[list[str]]:
    options = (own for own in command.params if isinstance(own, click.Option))
    rows = []
    for usage, text in filter(None, (own.get_help_record(click.Context(command)) for own in options)):
        without_range = re.sub(r"\s*\[[^][]*x[<>]=[^][]*\]$", "", text)
        rows.append([f"`{usage.replace('|', ' / ')}`", _escaped(without_range)])
    return rows


def _options() -> Iterator[str]:
    yield "# Options"
    yield "This is what `bfit COMMAND --help` prints. [Commands](commands.md) says how they work together."
    shared = _option_rows(main.commands["pmc"])
    yield "## Shared options"
    yield "`run`, `scan`, `report` and every stage take these. A default stands in square brackets."
    yield _table(["Option", "Meaning"], shared)
    for name, command in main.commands.items():
        rows = _option_rows(command)
        has_shared = all(row in rows for row in shared)
        yield f"## {name}"
        yield f"`bfit {name} {' '.join(command.collect_usage_pieces(click.Context(command)))}`"
        yield _escaped(inspect.cleandoc(command.help or "").replace("\b", ""))
        yield _table(["Option", "Meaning"], (row for row in rows if not (has_shared and row in shared)))


def _listed(printed: str, header: list[str]) -> Iterator[str]:
    """Each block that `bfit list` prints, as a heading and a table."""
    for block in printed.split("\n\n"):
        title, *lines = block.splitlines()
        title, _, note = title.rstrip(":").partition(": ")
        yield f"## {title}"
        yield note and f"{note[0].upper()}{note[1:]}."
        cells = (re.split(r" {2,}", line.strip(), maxsplit=len(header) - 1) for line in lines)
        yield _table(header, ([f"`{name}`", *map(_escaped, rest)] for name, *rest in cells))


def _parameters() -> Iterator[str]:
    yield "# Parameters"
    yield "These belong to the theory `current`. For another, run `bfit list parameters --theory NAME`."
    yield from _listed(list_theory("parameters", "current"), ["Name", "Value or prior", "Meaning"])


def _observables() -> Iterator[str]:
    lead, *blocks = list_theory("observables", "current").split("\n\n")
    yield "# Observables"
    yield "These belong to the theory `current`. For another, run `bfit list observables --theory NAME`."
    yield _escaped(lead) + " [Physics](../methods/physics.md) has the definitions."
    seen: dict[str, str] = {}
    for block in blocks:
        title, _, names = block.partition("\n")
        title, _, note = title.partition(", ")
        listed = ", ".join(f"`{name.rstrip('†')}`" + "†" * name.endswith("†") for name in names.split())
        if title.startswith("Of the model"):
            yield f"## The model `{title.split()[-1]}`"
            yield f"Write these names in full: {listed}"
            continue
        first = seen.setdefault(listed, title)
        if first != title and len(names.split()) > LONG_LIST:
            listed = f"the same as [{_escaped(first)}](#{_anchor(first)})"
        bins = note.replace(", whole", ", taken whole")
        yield f"## {_escaped(title)} {{#{_anchor(title)}}}"
        yield _escaped(f"{bins[0].upper()}{bins[1:]}: ") + listed if bins else listed


def _anchor(decay: str) -> str:
    return decay.lower().replace("->", "-").replace("*", "star").replace("+", "plus")


def _sets() -> Iterator[str]:
    _, *blocks = re.split(r"\n  (?=\S)", list_shipped("measurements"))
    yield "# Shipped sets, theories and configs"
    yield "`bfit list` prints the same."
    yield "## Measurements"
    yield f"`current` stands for `{NEWEST_SET}`. Each paper in the tables is a set too."
    for block in blocks:
        (name, text), *parts = (re.split(r" {2,}", line.strip(), maxsplit=1) for line in block.splitlines())
        yield f"### {name}"
        yield _escaped(text)
        if all(len(part) == 2 for part in parts):
            yield _table(["Set", "Content"], ([f"`{part}`", _escaped(text)] for part, text in parts))
        else:
            yield _escaped("It comes " + " ".join(word for part in parts for word in part) + ".")
    for topic in ("theories", "configs"):
        yield from _listed(list_shipped(topic), ["Name", "Content"])


def _documented(name: str, **options: Any) -> str:
    return f"::: {name}\n    options: {json.dumps(options)}"


def _api() -> Iterator[str]:
    yield "# Python API"
    yield "[Python](../guide/python.md) has an example, and says how points are given."
    yield from map(_documented, ("bfit.load", "bfit.fit", "bfit.scan", "bfit.results"))
    for name in ("result.Result", "scan_result.ScanResult"):
        yield _documented(f"bfit.{name}", filters=["!^_", "!^layer$"])
    methods = ["sample_prior", "log_prior", "log_likelihood", "predict"]
    yield _documented("bfit.inference.analysis.Analysis", members=methods)
    yield from map(_documented, ("bfit.errors.InputError", "bfit.errors.QualityError"))


def _classes() -> Iterator[str]:
    yield "# Classes for extensions"
    yield "[Extending bfit](../guide/extending.md) shows how they are used."
    for name in ("PlainObservable", "ModelParameter", "Model", "CharmModel", "FormFactorModel"):
        yield _documented(f"bfit.physics.models.{name}", filters=["!^_", "!^digest$"])
    methods = ["coefficient", "coefficient_or_zero", "shared", "ckm", "local"]
    yield _documented("bfit.physics.engine.point.Point", members=methods)
    yield _documented("bfit.physics.decays.family.Family")
    yield _documented("bfit.measurements.gaussians.MeasurementLikelihood", filters=["!^_(?!chi2$)"])
    yield _documented("bfit.pipeline.stage.Stage")


GENERATED: dict[str, Callable[[], Iterator[str]]] = {
    f"reference/{blocks.__name__[1:].replace('_', '-')}.md": blocks
    for blocks in (_keys, _theory_files, _options, _observables, _parameters, _sets, _api, _classes)
}


@cache
def page(path: str) -> str:
    """Return the Markdown of a generated page, by its path under docs/."""
    return "\n\n".join(filter(None, GENERATED[path]())) + "\n"
