"""Whether gof's p values are uniform when the model is true: bench_p_values.py [SET [COUNT [SEED]]].

Each pseudo-data set is drawn around the predictions of one draw of the nuisance parameters from their priors.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy import stats

import bfit
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.maximum import maximum
from bfit.measurements.measurement import rows_of
from runs import markdown

MODELS = {"SM": ({}, {}), "dC9": ({"dC9": {"uniform": [-3, 3]}}, {"dC9": -1.0})}
"""The fitted parameters, and their true values."""


def with_pseudo_data(analysis: Analysis, truth: np.ndarray, rng: np.random.Generator) -> Analysis:
    predictions = analysis.normalised(truth[None])[:, 0]
    measurements = [
        replace(measurement, conditional=measurement.conditional.redrawn(predictions[rows], rng))
        for measurement, rows in zip(analysis.measurements, rows_of(analysis.measurements), strict=True)
    ]
    pseudo = object.__new__(Analysis)
    # The tables and the priors are shared; all that was made from the data is made again.
    shared = vars(analysis).keys() - {"measured_likelihood", "_likelihood", "target"}
    vars(pseudo).update({key: vars(analysis)[key] for key in shared}, measurements=measurements)
    return pseudo


def fits(data: str, model: str, count: int, rng: np.random.Generator) -> list[goodness.ChiSquared]:
    parameters, true_values = MODELS[model]
    analysis = bfit.load({"theory": "current", "measurements": [{"set": data}], "parameters": parameters})
    start, found = np.array([analysis.central[name] for name in analysis.names]), []
    for truth in analysis.sample_prior(count, rng):
        for name, value in true_values.items():
            truth[analysis.names.index(name)] = value
        pseudo = with_pseudo_data(analysis, truth, rng)
        best = maximum(pseudo.target, start[None])
        found.append(goodness.chi_squared(pseudo, best.point))
    return found


def main(data: str = "current", count: str = "200", seed: str = "0") -> None:
    rows, lowest = [], 1.0
    for model in MODELS:
        found = fits(data, model, int(count), np.random.default_rng(int(seed)))
        p_values, dof = np.array([fit.p_value for fit in found]), found[0].dof
        without = stats.chi2.sf([fit.chi2_data for fit in found], dof)
        whole, data_alone = (stats.kstest(values, "uniform").pvalue for values in (p_values, without))
        chi2 = [fit.chi2 for fit in found]
        mean = f"{np.mean(chi2):.1f} ± {stats.sem(chi2):.1f}"
        rows.append([data, model, dof, mean, (p_values < 0.05).sum(), f"{whole:.2g}", f"{data_alone:.0e}"])
        lowest = min(lowest, whole)
    print(markdown(["Data", "Fit", "dof", "Mean χ²", "p < 5 %", "KS p", "KS p of χ² data alone"], rows))
    sys.exit(None if lowest > 0.01 else "the p values are not uniform")


if __name__ == "__main__":
    main(*sys.argv[1:])
