"""What the figures over q² show beside the measured numbers: their bands, and the P_i that follow from the S_i."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from bfit.arrays import Array
from bfit.errors import at, known_name
from bfit.inference.analysis import Analysis
from bfit.inference.goodness import BAND_DRAWS, ONE_SIGMA, fitted_band, output_signs
from bfit.inference.summaries import Bands, PlottedNumber
from bfit.measurements.measurement import rows_of
from bfit.physics.observables import DecayObservable, quantities

DERIVED = ("FL", "P1", "P2", "P3", "P4p", "P5p", "P6p", "P8p")
MAX_UNPHYSICAL = 0.16
"""If a larger share of the draws has F_L outside [0, 1], a ratio has no central 68 %."""


def _angular(measured: Mapping[str, Array]) -> dict[str, Array | float]:
    """The J_i over the rate that the S_i, F_L and A_FB give, in the theory's signs.

    What was not measured is taken as the experiments take it, for massless leptons (arXiv:1512.04442, section 2).
    """
    j: dict[str, Array | float] = {"J" + name[1:]: x for name, x in measured.items() if name[0] == "S"}
    if "FL" in measured:
        j.setdefault("J2c", -measured["FL"])
    if "J1c" in j:
        j.setdefault("J2c", -j["J1c"])
    if "AFB" in measured:
        j.setdefault("J6s", 4 / 3 * measured["AFB"] - j.get("J6c", 0) / 2)
    if "J2c" in j:
        j.setdefault("J2s", (1 - 3 / 4 * j.get("J1c", -j["J2c"]) + j["J2c"] / 4) / 4)
    return j | {"rate": 1.0}


@dataclass(frozen=True)
class DerivedNumber:
    """An observable that follows from some `rows` of `analysis.measured`, which one paper has in one bin."""

    observable: DecayObservable
    experiment: str
    rows: dict[str, int]

    def __call__(self, values: Array) -> Array:
        """Take the measured observables (rows, n) in the theory's signs, and return it (n,) in the config's."""
        integrals = SimpleNamespace(**_angular({name: values[row] for name, row in self.rows.items()}))
        with np.errstate(all="ignore"):
            is_physical = (integrals.J2s > 0) & (integrals.J2c < 0)
            return np.where(
                is_physical, self.observable.sign * self.observable.formula.value(integrals), np.nan
            )


def derived_numbers(analysis: Analysis) -> list[DerivedNumber]:
    """Return those of DERIVED that a paper's numbers give, and that it does not list itself."""
    groups = dict[tuple[object, ...], tuple[DecayObservable, str, dict[str, int]]]()
    for index, (m, rows) in enumerate(
        zip(analysis.measurements, rows_of(analysis.measurements), strict=True)
    ):
        for o, row in zip(m.observables, rows, strict=True):
            if isinstance(o, DecayObservable) and o.bin and "P1" in quantities(o.decay):
                key = (
                    m.entry.source or m.entry.experiment or index,
                    m.entry.experiment,
                    m.entry.asimov is None,
                )
                groups.setdefault((*key, o.process, o.bin), (o, m.entry.experiment or "", {}))[2][
                    o.quantity
                ] = row
    found = []
    for first, experiment, own in groups.values():
        known = _angular(dict.fromkeys(own, np.zeros(1))).keys()
        for name in (name for name in DERIVED if name in quantities(first.decay) and name not in own):
            o = DecayObservable.of(name, first.decay, first.bin).in_convention(
                analysis.config.sections.convention
            )
            assert isinstance(o, DecayObservable)
            if known >= {"J2c", *o.formula.reads()[0]}:
                found.append(DerivedNumber(o, experiment, own))
    return found


def chosen_series(analysis: Analysis, figure: str) -> str:
    """Return the proper name of the observable whose data the config's `figure` shows, or refuse it."""
    config, entry = analysis.config, analysis.config.sections.figures[figure]
    assert entry and entry.data
    observables = [*analysis.measured, *(number.observable for number in derived_numbers(analysis))]
    with at(config.place("figures", figure, "data")):
        return known_name(
            entry.data, dict.fromkeys(o.series for o in observables if o.bin), "observable in bins of q²"
        )


def _ends(draws: Array) -> list[float]:
    return np.nanquantile(draws, ONE_SIGMA).tolist()


def bands_and_derived(
    analysis: Analysis, standard: Array, samples: Array, weights: Array
) -> tuple[Bands, list[PlottedNumber]]:
    """Return each number's central 68 % in the SM and in the fit, and the derived numbers.

    `standard` has the SM's draws (measured, n), and `samples` are the posterior's. A derived number's bands are
    derived as it is, so that the two can be compared even where the lepton's mass matters.
    """
    predicted = {"sm": standard, "fit": fitted_band(analysis, samples, weights).draws}
    shown, to_theory = output_signs(analysis)[:, None], np.array([[o.sign] for o in analysis.measured])
    ends = {
        kind: np.quantile(shown * draws, ONE_SIGMA, axis=1).T.tolist() for kind, draws in predicted.items()
    }
    bands = {str(o): {kind: ends[kind][row] for kind in ends} for row, o in enumerate(analysis.measured)}
    numbers, rng, points = derived_numbers(analysis), np.random.default_rng(0), list[PlottedNumber]()
    needed, data = (
        {row for number in numbers for row in number.rows.values()},
        np.zeros((len(shown), BAND_DRAWS)),
    )
    for m, rows in zip(analysis.measurements, rows_of(analysis.measurements), strict=True):
        if needed.intersection(rows):
            data[list(rows)] = m.density.centre[:, None] + np.pad(
                m.density.offsets(BAND_DRAWS - 1, rng), [(0, 0), (1, 0)]
            )
    data, predicted = to_theory * data, {kind: to_theory * draws for kind, draws in predicted.items()}
    for number in numbers:
        name, draws = str(number.observable), number(data)
        if np.isfinite(value := draws[0].item()) and np.isnan(draws).mean() < MAX_UNPHYSICAL:
            minus, plus = np.maximum(np.subtract(_ends(draws), value) * [-1, 1], 0).tolist()
            points.append(
                PlottedNumber(
                    name=name,
                    experiment=number.experiment,
                    measured=value,
                    error_minus=minus,
                    error_plus=plus,
                    limit=None,
                    derived=True,
                )
            )
            bands.setdefault(name, {kind: _ends(number(own)) for kind, own in predicted.items()})
    return bands, points
