"""The theories in data/: a variant of the formulas, fixed inputs and nuisance priors."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bfit.config import shipped
from bfit.config.correlations import CorrelationEntry
from bfit.config.document import Place, read_document
from bfit.config.extends import read_extended
from bfit.config.parameters import ParameterEntry
from bfit.config.schema import Interval, Real, Section, validate
from bfit.physics.slots import shifts
from bfit.physics.theory import Theory, Variant

TWO_LOOP_CHARM = shipped.DATA / "two-loop-charm.yaml"


class Documented(ParameterEntry):
    meaning: str
    source: str
    signed: bool = False
    """Whether a fixed input may be zero or negative."""


class TheoryFile(Section):
    notice: str | None = None
    large_recoil: Interval
    low_recoil_from: Real
    variant: Variant = Variant()
    coefficients: dict[str, Documented]
    nuisances: dict[str, Documented]
    inputs: dict[str, Documented]
    correlations: list[CorrelationEntry] = []


@dataclass(frozen=True)
class TheorySet:
    name: str
    content: TheoryFile
    files: list[Path]

    @cached_property
    def shifts(self) -> dict[str, Documented]:
        return {
            name: Documented(value=0, meaning=text, source="Standard Model")
            for name, text in shifts().items()
        }

    @cached_property
    def parameters(self) -> dict[str, Documented]:
        return self.content.coefficients | self.shifts | self.content.nuisances | self.content.inputs

    @property
    def standard_model(self) -> dict[str, float]:
        return {name: entry.central() for name, entry in (self.content.coefficients | self.shifts).items()}

    def theory(self, values: dict[str, float]) -> Theory:
        """The theory with these values for its fixed inputs."""
        content = self.content
        two_loop = {name: np.array(rows, dtype=float) for name, rows in read_document(TWO_LOOP_CHARM).items()}
        inputs = {name: values[name] for name in content.inputs}
        return Theory(
            inputs,
            content.variant,
            two_loop,
            content.large_recoil,
            content.low_recoil_from,
            self.standard_model,
            frozenset(self.parameters.keys() - inputs.keys()),
        )


def load_theory(name: str) -> TheorySet:
    file = shipped.find(shipped.THEORIES, name, "theory")
    document, files = read_extended(file)
    return TheorySet(file.stem, validate(TheoryFile, document, Place(file)), [*files, TWO_LOOP_CHARM])
