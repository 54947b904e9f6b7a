"""The section `scan`, and the config of each fit that it asks for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from bfit.config.checked import Config
from bfit.config.figures import FigureEntry, RowsOfFigure, rows_of_figure
from bfit.config.load import TheoryAndData, config_of
from bfit.config.sections import ProfileSection
from bfit.errors import InputError, at, error_at, find_name, fold, known_name
from bfit.measurements.filters import Selection
from bfit.parsing.document import Entries, Place
from bfit.parsing.extends import ConfigDocument, Source
from bfit.parsing.priors import ParameterEntry
from bfit.parsing.schema import Names, Section, place_of, validate
from bfit.physics.eft.smeft import warsaw_names

STANDARD_MODEL = "SM"
MAX_FITS = 2000
MAX_NAME = 60

Named = Annotated[dict[str, Any], Field(max_length=200)]


class ScanSection(Section):
    """The schema of `scan`."""

    scenarios: Annotated[Named, Field(min_length=1)]
    """By name, a section [`parameters`](#parameters) that is added to the config's. The SM is added by itself."""
    subsets: Named = {}
    """By name, [filters](#filters) on the config's measurements."""
    variations: Named = {}
    """By name, a piece of config that is applied after the scenario, as by [`extends`](#extends). Subsets and
    variations are not combined with each other."""


class _Restriction(Section):
    scenarios: Annotated[Names, Field(min_length=1)] | None = None
    """The scenarios to which a subset or a variation applies; by default all. Quote a name that has a comma."""


class _Subset(Selection):
    likelihood: bool = False
    """Whether a [likelihood of your own](#likelihood) is a part of the subset."""


@dataclass(frozen=True)
class Label:
    """The names of one row."""

    scenario: str
    subset: str | None = None
    variation: str | None = None

    @property
    def is_base(self) -> bool:
        """Whether it is on all the data, and under no variation."""
        return not (self.subset or self.variation)

    def __str__(self) -> str:
        return " | ".join(filter(None, (self.scenario, self.subset, self.variation)))


@dataclass(frozen=True)
class Case:
    """One fit of a scan, and the one that it is set against."""

    label: Label
    config: Config
    standard: Config
    """The SM on the same data, under the same variation."""

    @property
    def is_profiled(self) -> bool:
        """Whether it gets profiles: a scenario on all the data does, and a subset whose profile a figure shows."""
        return self.label.is_base or any(entry.regions == "profile" for entry in self.config.figures.values())


def has_scan(document: ConfigDocument) -> bool:
    """Return whether a config has the section `scan`."""
    return document.entries.get(find_name("scan", document.entries) or "") is not None


def cases_of(document: ConfigDocument, source: Source, seed: int | None = None) -> list[Case]:
    """Return a config's scenarios on all the data, then on each subset, then under each variation."""
    if not has_scan(document):
        raise error_at(source, "there is no section `scan:`; for one fit, use `bfit run`")
    reader = _ScanReader(document, source, seed)
    groups = list(reader.groups())
    if (count := sum(len(names) + 1 for *_, names in groups)) > MAX_FITS:
        raise error_at(reader.place(), f"this asks for {count} fits, and the limit is {MAX_FITS}")
    cases = [
        reader.case(replace(label, scenario=name), piece) for label, piece, names in groups for name in names
    ]
    known = {name: None for case in cases for name in case.config.parameters}
    # A row that runs as a whole fit keeps those of these names that it has.
    for config in (case.config for case in cases):
        shown, boxes = config.sections.marginals, config.sections.boxes.values()
        named = [("marginals", name) for name in (*(shown.parameters or ()), *shown.panels)]
        named += [("boxes", name) for box in boxes for name in box or ()]
        named += [("tables", name) for name in config.sections.tables.parameters]
        if profile := config.sections.profile:
            named += [("profile", n) for names in (profile.parameters or (), *profile.planes) for n in names]
        for key, name in named:
            with at(config.place(key)):
                known_name(name, [*known, "all"], "parameter")
    figures = _figures(cases)
    return [_with_figures(case, figures) for case in cases]


def _figures(cases: Sequence[Case]) -> dict[str, FigureEntry]:
    """The entries of the section `figures`, each with the rows that it shows."""
    config, found = cases[0].config, dict[str, FigureEntry]()
    scenarios = {
        case.label.scenario: RowsOfFigure(
            case.config.fitted,
            case.config.fitted + case.config.derived,
            [
                own.label.subset
                for own in cases
                if own.label.subset and own.label.scenario == case.label.scenario
            ],
        )
        for case in cases
        if case.label.is_base and config.figures
    }
    for name, entry in config.figures.items():
        with at(config.place("figures", name)):
            found[name] = rows_of_figure(entry, scenarios)
    return found


def _with_figures(case: Case, figures: Mapping[str, FigureEntry]) -> Case:
    """With only the figures that show it, and the profiles that they need."""
    label, sections = case.label, case.config.sections
    own = {
        name: entry
        for name, entry in figures.items()
        if entry.scenario == label.scenario and (label.is_base or label.subset in (entry.subsets or ()))
    }
    sections = sections.model_copy(update={"figures": own})
    if label.subset and (names := [n for e in own.values() if e.regions == "profile" for n in e.plane or ()]):
        profile = ProfileSection(parameters=names, grid=(sections.profile or ProfileSection()).grid)
        sections = sections.model_copy(update={"profile": profile, "influence": None})
    standard = replace(case.standard, sections=case.standard.sections.model_copy(update={"figures": {}}))
    return Case(label, replace(case.config, sections=sections.with_profiles_of_figures()), standard)


class _ScanReader:
    def __init__(self, document: ConfigDocument, source: Source, seed: int | None) -> None:
        self._document, self._source, self._seed = document, source, seed
        self._written = document.entries[str(find_name("scan", document.entries))]
        section = validate(ScanSection, self._written, self.place())
        self._scenarios, self._subsets, self._variations = (
            self._entries(key, getattr(section, key)) for key in ("scenarios", "subsets", "variations")
        )
        for name, parameters in list(self._scenarios.items()):
            with at(self.place("scenarios", name)):
                if fold(name) != fold(STANDARD_MODEL):
                    if not parameters:
                        raise InputError("this scenario has no parameter")
                elif self._scenarios.pop(name):
                    raise InputError("the SM is added by itself; give this scenario another name")
        if not self._scenarios:
            cause = "list a scenario besides the SM, which is added by itself"
            raise error_at(self.place("scenarios"), cause)
        self._shared = defaultdict[str | None, TheoryAndData](TheoryAndData)
        self._configs: dict[tuple[str | None, ...], Config] = {}

    def place(self, *path: str) -> Place:
        return place_of(self._document.entries, Place(self._source.file), "scan", *path)

    def _entries(self, key: str, named: Mapping[str, Any]) -> dict[str, Entries]:
        for name, entries in named.items():
            with at(self.place(key, name)):
                if not isinstance(entries, Entries | None):
                    raise InputError("expected lines of the form `key: value`")
                if not 0 < len(name.strip()) <= MAX_NAME or not name.isprintable():
                    raise InputError(f"a name is one line of 1 to {MAX_NAME} characters")
        return {name: entries or Entries(self.place(key, name)) for name, entries in named.items()}

    def groups(self) -> Iterator[tuple[Label, Entries, list[str]]]:
        """The base, each subset and each variation, with its own keys and its scenarios."""
        yield Label(""), Entries(self.place()), list(self._scenarios)
        for name, entries in self._subsets.items():
            yield Label("", subset=name), *self._restricted(entries)
        for name, entries in self._variations.items():
            for key in filter(None, (find_name(key, entries) for key in ("extends", "scan"))):
                raise error_at(entries.places[key], f"a variation cannot have the key '{key}'")
            yield Label("", variation=name), *self._restricted(entries)

    def _restricted(self, entries: Entries) -> tuple[Entries, list[str]]:
        own = _less(entries, [key for key in entries if fold(key) == "scenarios"])
        names = validate(_Restriction, _less(entries, own), entries.place).scenarios or self._scenarios
        with at(place_of(entries, entries.place, "scenarios")):
            wanted = {known_name(name, self._scenarios, "scenario") for name in names}
        return own, [name for name in self._scenarios if name in wanted]

    def case(self, label: Label, piece: Entries) -> Case:
        variation = piece if label.variation else None
        config = self._config(label.variation, variation, label.scenario)
        if not config.theory or not config.measurements:
            cause = "a scan compares with the SM, so it needs a `theory` and `measurements`"
            raise error_at(self.place(), cause)
        configs = [config, self._standard(label, variation, config)]
        if label.subset:
            with at(piece.place):
                subset = validate(_Subset, piece, piece.place)
                measurements = subset.apply(config.measurements)
            notices = config.notices + [f"{piece.place}: {t}" for t in subset.notices(config.measurements)]
            configs = [replace(c, measurements=measurements, notices=notices) for c in configs]
            configs = configs if subset.likelihood else [_without_likelihood(c) for c in configs]
        return Case(label, configs[0], configs[1].in_standard_model())

    def _config(
        self, name: str | None, variation: Entries | None, scenario: str, without: Sequence[str] | None = None
    ) -> Config:
        """Of the variation of this name and a scenario. For the SM, it is `without` some of the scenario's entries."""
        if (key := (scenario, name, repr(without))) not in self._configs:
            document = self._document
            if written := self._scenarios.get(scenario):
                piece = Entries(written.place)
                piece.put("parameters", _less(written, without or ()), written.place)
                document = document.changed(piece)
            if variation and without is not None:
                variation = self._for_the_sm(variation)
            document = document.changed(variation) if variation else document
            self._configs[key] = config_of(
                _without_idle_smeft(document), self._source, self._seed, self._shared[name]
            )
        return self._configs[key]

    def _for_the_sm(self, variation: Entries) -> Entries:
        """Without its changes to the scenarios' own parameters, unless the rest of the config fits those too."""
        key, base = find_name("parameters", variation), self._stated()
        if not (key and isinstance(written := variation[key], Entries)):
            return variation
        theory_set = self._config(None, None, next(iter(self._scenarios))).theory_set
        own = [
            name
            for name in written
            if any(name in scenario for scenario in self._scenarios.values())
            and not (theory_set and find_name(name, theory_set.parameters))
            and not (base.get(name) and validate(ParameterEntry, base[name], base.places[name]).prior())
        ]
        changed = _less(variation, ())
        changed[key] = _less(written, own)
        return changed

    def _stated(self) -> Entries:
        entries = self._document.entries
        return entries.get(find_name("parameters", entries) or "") or Entries(self.place())

    def _standard(self, label: Label, variation: Entries | None, config: Config) -> Config:
        """The config whose SM a scenario is set against. It has no number from that scenario."""
        with suppress(InputError):
            base = self._config(label.variation, variation, STANDARD_MODEL, ())
            if _columns(base) == _columns(config):
                return base
        # The config's other keys need the scenario's parameters, as the user's functions and the SMEFT may.
        assert config.theory_set
        written, left = self._scenarios[label.scenario], config.in_standard_model().parameters
        spelt = {key: find_name(key, config.parameters) for key in written}
        names = {
            key: name for key, name in spelt.items() if name in left and name not in config.coefficient_names
        }
        outer = self._stated().items()
        stated = {find_name(key, config.parameters) for key, entry in outer if entry is not None}
        # The theory's own priors hold too, unless the likelihood's columns are all that the config lists.
        section = config.sections.likelihood
        implicit = _columns(config) if section and section.parameters is None else ()
        stated |= config.theory_set.parameters.keys() - implicit
        outside = [key for key, name in names.items() if name in stated]
        base = self._config(label.variation, variation, label.scenario, outside)
        left = base.in_standard_model().parameters
        for key, name in names.items():
            if name in left and left[name].place == written.places[key] and not left[name].entry.formula:
                raise error_at(
                    written.places[key],
                    f"the fit of the SM needs a value of {name}, which only this scenario names. Under `parameters` "
                    "outside `scan`, give the SM's value or prior of it, or of what follows from it",
                )
        return base


def _without_idle_smeft(document: ConfigDocument) -> ConfigDocument:
    """Beside scenarios of the SMEFT, the SM and others may have none of its coefficients."""
    entries, piece = document.entries, Entries(document.entries.place)
    if not entries.get(key := find_name("smeft", entries) or ""):
        return document
    names = entries.get(find_name("parameters", entries) or "")
    if not isinstance(names, Entries | None) or not warsaw_names().isdisjoint(names or ()):
        return document
    piece.put(key, None, entries.places[key])
    return document.changed(piece)


def _less(entries: Entries, keys: Collection[str]) -> Entries:
    kept = Entries(entries.place)
    for key in (key for key in entries if key not in keys):
        kept.put(key, entries[key], entries.places[key])
    return kept


def _without_likelihood(config: Config) -> Config:
    sections = config.sections.model_copy(update={"likelihood": None})
    return replace(config, sections=sections, likelihood=None, likelihood_observables=[])


def _columns(config: Config) -> tuple[str, ...]:
    return config.likelihood.columns if config.likelihood else ()
