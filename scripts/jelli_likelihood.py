"""Time jelli on synthetic ratios of polynomials: jelli_likelihood.py OBSERVABLES COEFFICIENTS. Prints JSON.

No global b → s set is published in its format. The cost depends on the sizes alone, not on the numbers.
"""

import json
import sys
import warnings
from functools import partial
from itertools import combinations_with_replacement

import jax
import numpy as np
from jelli.core.custom_basis import CustomBasis
from jelli.core.experimental_correlations import ExperimentalCorrelations
from jelli.core.global_likelihood import GlobalLikelihood
from jelli.core.measurement import Measurement
from jelli.core.observable_sector import ObservableSector
from jelli.core.theory_correlations import TheoryCorrelations
from jelli.utils.data_io import hash_names

from timing import seconds

SCALE = 4.8


def likelihood(n: int, k: int, rng: np.random.Generator) -> partial:
    """−ln L of n observables in k coefficients, with the theory covariance of the SM."""
    parameters, names = [f"C{i}" for i in range(k)], [f"O{i}" for i in range(n)]
    monomials = [str((a, b, "RR")) for a, b in combinations_with_replacement(["", *parameters], 2)]

    def polynomials(count: int, constant: float = 1.0) -> dict[str, list[float]]:
        rest = {key: rng.uniform(0, 0.01, count).tolist() for key in monomials}
        return rest | {monomials[0]: [constant] * count}

    CustomBasis("synthetic", parameters)
    metadata = {
        "observable_names": names,
        "polynomial_names": [f"{part}{name}" for part in "ND" for name in names],
        "observable_expressions": [
            {"expression": "a / b", "terms": {"a": f"N{o}", "b": f"D{o}"}} for o in names
        ],
        "parameters": parameters,
        "scale": SCALE,
        "basis": {"custom": {"name": "synthetic"}},
    }
    data = {
        "polynomial_central": polynomials(2 * n),
        "observable_central": polynomials(n),
        "observable_uncertainties": polynomials(n, 0.1),
    }
    ObservableSector("synthetic", {"metadata": metadata, "data": data})
    correlations = np.einsum("ij,kl->ijkl", 0.3 + 0.7 * np.eye(n), np.eye(len(monomials)))
    rows = {name: i for i, name in enumerate(names)}
    TheoryCorrelations(hash_names(names, names), correlations, rows, rows)
    normal = {"distribution_type": "NormalDistribution", "central_value": 1.0, "standard_deviation": 0.1}
    Measurement("synthetic", [normal | {"observables": [name]} for name in names])
    ExperimentalCorrelations.load()
    whole = GlobalLikelihood(custom_basis="synthetic")
    return whole.get_compiled_likelihood(
        [(p, "R") for p in parameters], "global"
    ).negative_log_likelihood_value()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rng, k = np.random.default_rng(0), int(sys.argv[2])
    single = likelihood(int(sys.argv[1]), k, rng)
    many, points = (
        jax.jit(jax.vmap(lambda x: single(x, SCALE))),
        jax.numpy.array(rng.normal(size=(10_000, k))),
    )
    assert np.isfinite(many(points)).all() and np.ptp(many(points)) > 0
    # It gets the size of batch that suits it best.
    batches = [seconds(lambda x=points[:n]: many(x).block_until_ready()) / n for n in (100, 1000, 10_000)]
    point = np.array(points[0])
    print(json.dumps({"batch": min(batches), "one": seconds(lambda: float(single(point, SCALE)))}))
