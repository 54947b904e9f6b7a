"""Whether gof's p values are uniform when the model is true: bench_p_values.py [SET [COUNT [SEED]]].

The toys scatter the measurements and the nuisances' constraints around the central parameters.
"""

import sys

import numpy as np
from scipy import stats

import bfit
from bfit.inference.objective import Objective
from bfit.inference.toys import Ensemble, Hypothesis, ToyModel, ToySource
from bfit.sampling.context import Seed
from printing import markdown

MODELS = {"SM": ({}, {}), "dC9": ({"dC9": {"uniform": [-3, 3]}}, {"dC9": -1.0})}
"""The fitted parameters, and their true values."""
BATCH = 200


def ensemble_of(data: str, model: str) -> tuple[Ensemble, int]:
    """The toys of the least χ², and its degrees of freedom."""
    parameters, true_values = MODELS[model]
    analysis = bfit.load({"theory": "current", "measurements": [{"set": data}], "parameters": parameters})
    truth = np.array([[(analysis.central | true_values)[name] for name in analysis.names]])
    toys = ToyModel(objective := Objective.of(analysis))
    source = ToySource(toys, objective.rows(truth)[:, 0])
    refit = Hypothesis.of(toys, 1, source, objective.target.coordinates(truth), Seed(0))
    return Ensemble.of(source, [refit]), len(analysis.measured) - len(parameters)


def least_chi2(ensemble: Ensemble, count: int, seed: int) -> np.ndarray:
    return np.hstack([ensemble.batches(BATCH, 1, Seed(seed).child(k))[0] for k in range(count // BATCH)])


def main(data: str = "current", count: str = "4000", seed: str = "0") -> None:
    rows = []
    for model in MODELS:
        ensemble, dof = ensemble_of(data, model)
        p_values = stats.chi2.sf(chi2 := least_chi2(ensemble, int(count), int(seed)), dof)
        cells = f"{(p_values < 0.05).mean():.1%}", f"{stats.kstest(p_values, 'uniform').pvalue:.2g}"
        rows.append([data, model, dof, f"{chi2.mean():.1f} ± {stats.sem(chi2):.1f}", *cells])
    print(markdown(["Data", "Fit", "dof", "Mean χ²", "p < 5 %", "KS p"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
