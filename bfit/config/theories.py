"""The theories in data/: a variant of the formulas, fixed inputs and nuisance priors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bfit.config import shipped
from bfit.config.document import Place, read_document
from bfit.config.extends import read_extended
from bfit.config.parameters import ParameterEntry
from bfit.config.schema import Interval, Real, Section, validate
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


@dataclass(frozen=True)
class TheorySet:
    name: str
    content: TheoryFile
    files: list[Path]

    @property
    def parameters(self) -> dict[str, Documented]:
        return self.content.coefficients | self.content.nuisances | self.content.inputs

    def theory(self, values: dict[str, float]) -> Theory:
        """The theory with these values for its fixed inputs."""
        content = self.content
        two_loop = {name: np.array(rows, dtype=float) for name, rows in read_document(TWO_LOOP_CHARM).items()}
        inputs = {name: values[name] for name in content.inputs}
        return Theory(inputs, content.variant, two_loop, content.large_recoil, content.low_recoil_from)


def load_theory(name: str) -> TheorySet:
    file = shipped.find(shipped.THEORIES, name, "theory")
    document, files = read_extended(file)
    return TheorySet(file.stem, validate(TheoryFile, document, Place(file)), [*files, TWO_LOOP_CHARM])
