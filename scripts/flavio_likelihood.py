"""Time flavio on the observables of current/c9, with every parameter changing. Prints JSON.

Only the predictions are timed: the measurements' densities would add to flavio's time.
"""

import json
import re
import time

import flavio
import numpy as np

import bfit

NAME = re.compile(r"(.+)\((.+)\)(?:\[(.+),(.+)\])?")
UNBINNED = {"S(B0->K*gamma)": "S_K*gamma"}
BINNED = {"BR": "dBR/dq2", "RK": "Rmue", "RK*": "Rmue"}


def in_flavio(name: str) -> tuple[flavio.Observable, list[float]]:
    quantity, decay, *edges = NAME.fullmatch(name).groups()
    if edges[0] is None:
        return flavio.Observable[UNBINNED.get(name, name)], []
    return flavio.Observable[f"<{BINNED.get(quantity, quantity)}>({decay})"], [float(e) for e in edges]


def main() -> None:
    observables = [in_flavio(str(observable)) for observable in bfit.load("current/c9").measured]
    seconds = []
    for shift in np.linspace(-1.5, 0, 12):
        parameters, coefficients = flavio.default_parameters.get_random_all(), flavio.WilsonCoefficients()
        start = time.perf_counter()
        coefficients.set_initial({"C9_bsmumu": shift, "C9_bsee": shift}, 4.8)
        values = [o.prediction_par(parameters, coefficients, *edges) for o, edges in observables]
        seconds.append(time.perf_counter() - start)
        if not np.isfinite(values).all():
            raise SystemExit("flavio returned a prediction that is not finite")
    print(
        json.dumps({"version": flavio.__version__, "seconds": np.median(seconds), "observables": len(values)})
    )


if __name__ == "__main__":
    main()
