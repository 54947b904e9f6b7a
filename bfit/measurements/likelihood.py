"""The product of the likelihoods of many measurements, arranged for speed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.measurements._likelihood import LARGEST_BLOCK, Pulls, Terms
from bfit.measurements.gaussians import MeasurementLikelihood, MultivariateGaussian, SplitGaussian
from bfit.measurements.tabulated import Amoroso, Tabulated

COMPILED = (SplitGaussian, MultivariateGaussian, Amoroso, Tabulated)
"""The forms that have loops of their own. Any other is evaluated through `MeasurementLikelihood`."""
STEP = 1e-5
"""Of a finite difference, in errors."""
PANEL = 64
"""Rows of a large triangular matrix that are multiplied at once, so that most of its zeros are skipped."""


def _numbers(terms: Sequence[tuple[MeasurementLikelihood, Sequence[int]]]) -> Array:
    return np.hstack([np.empty((3, 0)), *(density.pull_factors for density, _ in terms)])


def _pulls(terms: Sequence[tuple[MeasurementLikelihood, Sequence[int]]]) -> Pulls:
    return Pulls(
        np.array([row for _, rows in terms for row in rows], dtype=np.intp), _numbers(terms).T.copy()
    )


@dataclass(frozen=True)
class JointLikelihood:
    """A product of independent terms, each a likelihood of any form and the rows of the predictions that it reads."""

    terms: Sequence[tuple[MeasurementLikelihood, Sequence[int]]]
    precision: type = float
    """Of the products with large matrices."""

    def __call__(self, predictions: Array) -> Array:
        """Return ln L (n,) for predictions (observables, n)."""
        total = self._compiled(predictions := np.ascontiguousarray(predictions))
        for pulls, panels in self._large_blocks:
            correlated: Array = pulls(predictions).astype(self.precision, copy=False)
            for panel in panels:
                independent = panel @ correlated[: panel.shape[1]]
                total -= 0.5 * np.einsum("ki,ki->i", independent, independent)
        for density, rows in self._other_forms:
            total += density.log_peak - density.chi2(predictions[list(rows)]) / 2
        return total

    def chi2(self, predictions: Array) -> Any:
        """Return −2 ln(L / its maximum): a number for predictions (observables,), an array for (observables, n)."""
        return sum(density.chi2(predictions[list(rows)]) for density, rows in self.terms)

    @property
    def smooth(self) -> bool:
        """Whether no term has a step that could hold up a search along the gradient."""
        return all(density.smooth for density, _ in self.terms)

    def slopes(self, predictions: Array) -> Array:
        """Return the slopes (observables, n) of ln L by the predictions (observables, n)."""
        found, (rows, numbers, precision) = np.zeros(predictions.shape), self._gaussians
        distances = predictions[rows] - numbers[0]
        inverse = np.where(distances > 0, numbers[2], numbers[1])
        found[rows] = -inverse * (precision @ (distances * inverse))
        for density, own, steps in self._differenced:
            shifted = predictions[own][:, None] + np.hstack([np.diag(steps), -np.diag(steps)])[..., None]
            above, below = density.chi2(shifted.reshape(len(own), -1)).reshape(2, len(own), -1)
            with np.errstate(invalid="ignore"):
                found[own] = np.nan_to_num((below - above) / (4 * steps[:, None]), posinf=0, neginf=0)
        return found

    @cached_property
    def _gaussians(self) -> tuple[list[int], Array, Any]:
        """Their rows, each one's value and inverse errors (3, rows, 1), and the inverse of their correlations."""
        terms = self._of(SplitGaussian | MultivariateGaussian)
        terms.sort(key=lambda term: len(term[1]) > 1)
        blocks = [d.whitening.T @ d.whitening for d, rows in terms if len(rows) > 1]
        precision = scipy.sparse.block_diag(
            [scipy.sparse.eye_array(len(terms) - len(blocks)), *blocks], "csr"
        )
        return [row for _, rows in terms for row in rows], _numbers(terms)[..., None], precision

    @cached_property
    def _differenced(self) -> list[tuple[MeasurementLikelihood, list[int], Array]]:
        others = (
            (d, rows) for d, rows in self.terms if not isinstance(d, SplitGaussian | MultivariateGaussian)
        )
        return [(density, list(rows), STEP * density.errors.max(axis=0)) for density, rows in others]

    def whitened(self, changes: Array) -> Array:
        """Return changes (..., observables, n) of the predictions as pulls, under the Gaussians that stand in.

        The pulls are in the order of the terms.
        """
        rows, sigmas, blocks = self._stand_ins
        pulls = changes[..., rows, :] / sigmas[:, None]
        for own, whitening in blocks:
            pulls[..., own, :] = whitening @ pulls[..., own, :]
        return pulls

    @cached_property
    def _stand_ins(self) -> tuple[list[int], Array, list[tuple[slice, Array]]]:
        sigmas, blocks = list[float](), []
        for density, rows in self.terms:
            if len(rows) > 1:
                blocks.append((slice(len(sigmas), len(sigmas) + len(rows)), density.stand_in.whitening))
            sigmas += density.stand_in.sigma.tolist()
        return [row for _, rows in self.terms for row in rows], np.array(sigmas), blocks

    def __getstate__(self) -> dict[str, object]:
        return {"terms": self.terms, "precision": self.precision}

    def _of(self, kind: Any) -> list[tuple[Any, Sequence[int]]]:
        return [(density, rows) for density, rows in self.terms if isinstance(density, kind)]

    @cached_property
    def _other_forms(self) -> list[tuple[MeasurementLikelihood, Sequence[int]]]:
        return [(density, rows) for density, rows in self.terms if not isinstance(density, COMPILED)]

    @cached_property
    def _large_blocks(self) -> list[tuple[Pulls, list[Array]]]:
        """The Gaussians that go through BLAS."""
        blocks = []
        for density, rows in self._of(MultivariateGaussian):
            if len(rows) > LARGEST_BLOCK:
                panels = [
                    density.whitening[k : k + PANEL, : k + PANEL].astype(self.precision)
                    for k in range(0, len(rows), PANEL)
                ]
                blocks.append((_pulls([(density, rows)]), panels))
        return blocks

    @cached_property
    def _compiled(self) -> Terms:
        singles, amorosos, tables = (self._of(kind) for kind in (SplitGaussian, Amoroso, Tabulated))
        blocks = [(d, rows) for d, rows in self._of(MultivariateGaussian) if len(rows) <= LARGEST_BLOCK]
        constant = sum(d.log_peak for d, _ in self._of(MultivariateGaussian) + tables)
        return Terms(
            constant + sum(d.log_normalisation for d, _ in amorosos),
            _pulls(singles),
            np.reshape([d.log_heights for d, _ in singles], (-1, 2)),
            _pulls(blocks),
            np.array([len(rows) for _, rows in blocks], dtype=np.intp),
            np.concatenate([[], *(d.whitening[np.tril_indices(len(rows))] for d, rows in blocks)]),
            np.array([rows[0] for _, rows in amorosos], dtype=np.intp),
            np.reshape([[1 / d.scale, d.a * d.b - 1, d.b] for d, _ in amorosos], (-1, 3)),
            [(d.compiled, rows[0], rows[-1]) for d, rows in tables],
        )
