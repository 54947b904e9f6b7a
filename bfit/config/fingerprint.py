"""A fingerprint has a digest of each thing that a result depends on, under a name that users recognise."""

import json
from collections.abc import Sequence
from dataclasses import astuple
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import bfit
from bfit.config.checked import Config
from bfit.measurements.measurement import observables_of
from bfit.physics.flavio.tables import FlavioTables
from bfit.physics.observables import Observable
from bfit.reference_priors.section import Reference
from bfit.runtime.tracking import content_digest
from bfit.runtime.user_function import UserFunction

SOURCE_SUFFIXES = (".py", ".pyx", ".pxd", ".pxi", ".h")
NOT_NUMERICAL = ("cli", "report", "shipped")


def digest(content: Any) -> str:
    """Return a short hash of plain data, which may hold arrays."""
    return sha256(json.dumps(content, default=lambda array: array.tolist()).encode()).hexdigest()[:20]


@cache
def own_code() -> str:
    """Return a digest of the parts of bfit's source that can change a number."""
    package = Path(bfit.__file__).parent
    files = sorted(path for path in package.rglob("*") if path.suffix in SOURCE_SUFFIXES)
    numerical = (path for path in files if path.relative_to(package).parts[0] not in NOT_NUMERICAL)
    return digest([content_digest(path) for path in numerical])


def _numbers(reference: Reference) -> list[Any]:
    return [*(density.numbers() for density in reference.densities), *reference.sizes]


def _reference(reference: Reference, depends: list[Path]) -> list[Any]:
    code = [path for path in reference.files + depends if path.suffix != ".yaml"] if reference.signal else []
    section, signal = reference.section.model_dump(exclude={"measured"}), reference.signal
    token = [signal.given.token] if isinstance(signal, UserFunction) and signal.given else []
    return [section, _numbers(reference), [content_digest(path) for path in code], *token]


def _function(function: UserFunction) -> str:
    return digest([function.digest, function.name, function.columns])


def of_definitions(config: Config, observables: Sequence[Observable]) -> dict[str, str]:
    """Return the fingerprint of how a config defines any of these observables."""
    parts = {}
    for rule in config.definitions.behind(observables):
        if isinstance(rule, FlavioTables):
            parts["flavio"] = digest(rule.identity)
        elif entry := config.sections.observables[name := rule.outputs[0]]:
            function, signs = config.definitions.functions.get(name), config.sections.convention
            formula = _function(function) if function else entry.expression
            parts[f"the observable {name}"] = digest([formula, entry.sm, signs])
    return parts


def of_model(config: Config) -> dict[str, str]:
    """Return the fingerprint of a config's theory, priors and seed. Comments and the order of keys do not count."""
    sections = config.sections
    parts = {"bfit's code": own_code(), "the seed": digest(sections.seed)}
    optional = {
        "the theory": config.theory and config.theory.identity,
        "the priors' correlations": [astuple(correlation) for correlation in config.correlations],
        "the section reference": config.reference and _reference(config.reference, config.depends),
        "the scale of the SMEFT": sections.smeft and sections.smeft.scale,
        "the matching": [(r.outputs, r.direct.view(float), r.induced.view(float)) for r in config.shift_maps],
        "theory_errors": sections.theory_errors == "fixed",
        "the likelihood's observables": [(str(o), o.sign) for o in config.likelihood_observables],
    }
    parts |= {name: digest(content) for name, content in optional.items() if content}
    if config.reference and isinstance(config.reference.signal, Observable):
        parts |= of_definitions(config, [config.reference.signal])
    if function := config.coefficients:
        parts[f"the coefficients in {function.file.name}"] = _function(function)
    fitted = [name for name, p in config.parameters.items() if p.prior]
    parts["the list of fitted parameters"] = digest(fitted)
    return parts | {f"parameter {name}": digest(p.entry.resolved()) for name, p in config.parameters.items()}


def of_data(config: Config) -> dict[str, str]:
    """Return the fingerprint of what a config's likelihood is made of."""
    parts = {}
    if config.box:
        parts["the box"] = digest(config.box)
    if config.measurements:
        parts["the measurements"] = digest([measurement.canonical() for measurement in config.measurements])
    if any(shared := [list(measurement.normalisations) for measurement in config.measurements]):
        parts["the names of the normalisations"] = digest(shared)
    if function := config.likelihood:
        parts[f"the likelihood in {function.file.name}"] = _function(function)
    used = observables_of(config.measurements) + config.likelihood_observables
    return parts | of_definitions(config, used) | _depends(config)


def _depends(config: Config) -> dict[str, str]:
    parts: dict[str, str] = {}
    for path in config.depends:
        key = f"the file {path.name}"
        parts[key] = digest([parts.get(key), content_digest(path)])
    return parts


def of_evidence(config: Config) -> dict[str, str]:
    """Return the fingerprint that two configs must share for a Bayes factor: their data, in whatever order."""
    terms = sorted(digest(measurement.canonical()) for measurement in config.measurements)
    if reference := config.reference:
        # The evidence is conditional on the data that went into the prior.
        counts = reference.section.counting and reference.section.counting.model_dump()
        terms.append(digest([counts, _numbers(reference)]))
    source = None
    if function := config.likelihood:
        named = {path.resolve() for path in (function.file, *config.depends)}
        used = {str(path): content_digest(path) for path in function.module.named_files} | function.usage.read
        others = sorted(value for path, value in used.items() if Path(path).resolve() not in named)
        source = [function.digest, function.name, [*_depends(config).values(), *others]]
    return {"measurements": digest(terms), "likelihood": digest(source)}


def changes(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """Return the names under which two fingerprints differ."""
    return [name for name in new | old if old.get(name) != new.get(name)]
