"""Write flavio's numbers for tests/validation/test_flavio.py, at the points of tests/reference/flavio-points.yaml.

To add an observable, give it a line `NAME: [0]` in flavio.yaml. Its theory error, the first number of each
line, is kept unless --draws is given, since each draw takes seconds.
"""

import argparse
from collections.abc import Iterable, Mapping

import flavio
import numpy as np
import yaml
from flavio.physics.bdecays import matrixelements

from flavio_names import nuisance, point, prediction
from reference_files import REFERENCE

NUISANCES = [
    *(
        f"charm_{helicity}{term}{part}"
        for helicity in ("minus", "plus", "0", "K")
        for term in ("", "_slope", "_high")
        for part in ("", "_im")
    ),
    *(
        f"ff_{name}_{power}"
        for name in ("V", "A0", "A1", "A12", "T1", "T2", "T23", "fplus", "f0", "fT")
        for power in range(name in ("A12", "T2", "f0"), 3)
    ),
]


def predictions(names: Iterable[str], values: Mapping[str, float]) -> np.ndarray:
    arguments = point(values)
    return np.array([prediction(name, *arguments) for name in names])


def theory_errors(names: list[str], draws: int) -> np.ndarray:
    np.random.seed(0)  # noqa: NPY002 (flavio draws from the global generator)
    inputs = (flavio.default_parameters.get_random_all() for _ in range(draws))
    return np.std([[prediction(n, p, flavio.WilsonCoefficients()) for n in names] for p in inputs], axis=0)


def write(
    name: str,
    about: str,
    rows: Mapping[str, Iterable[float]],
    digits: int = 5,
    script: str = "flavio_reference",
) -> None:
    origin = f"Written by scripts/{script}.py from flavio {flavio.__version__}"
    lines = (f"{key}: [{', '.join(f'{x:.{digits}g}' for x in row)}]\n" for key, row in rows.items())
    (REFERENCE / name).write_text(f"# {origin}.\n# {about}\n{''.join(lines)}", encoding="utf-8")


def write_values(points: Mapping[str, Mapping[str, float]], draws: int) -> None:
    old = yaml.safe_load((REFERENCE / "flavio.yaml").read_text(encoding="utf-8"))
    errors = theory_errors(list(old), draws) if draws else [float(row[0]) for row in old.values()]
    table = np.column_stack([errors, *(predictions(old, values) for values in points.values())])
    about = "With LHCb's signs: the theory error in the SM (0: not computed), then the value at each point."
    write("flavio.yaml", about, dict(zip(old, table, strict=True)))


def write_responses(start: Mapping[str, float], sigmas: float, observables: list[str]) -> None:
    np.random.seed(0)  # noqa: NPY002
    centres, draws = point({})[0], flavio.default_parameters.get_random_all(size=2000)
    base, rows = predictions(observables, start), {}
    for name in NUISANCES:
        key, factor = nuisance(name)
        step = float(f"{sigmas * np.std(draws[key]) / factor:.1g}")
        rows[name] = [step, *predictions(observables, {**start, name: centres[key] / factor + step}) - base]
    about = "The step of each parameter from its central value, then the change of each observable."
    write("flavio-responses.yaml", about, rows, digits=4)


def write_two_loop() -> None:
    """At nodes of flavio's table, which was made with the program of arXiv:0810.4077."""
    rows = {}
    for k, node in enumerate([(0.5, 0.06, 0.03), (1.0, 0.09, 0.15), (1.2, 0.12, 0.27), (1.5, 0.15, 0.33)]):
        values = [f(*node) for f in (matrixelements.F_27, matrixelements.F_19, matrixelements.F_29)]
        rows[f"node {k}"] = [*node, *np.array(values).view(float)]
    write("flavio-two-loop.yaml", "mu/m_b, m_c²/m_b², q²/m_b², then Re and Im of F27, F19 and F29.", rows, 7)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--draws", type=int, default=0, help="recompute the theory errors from this many draws"
    )
    draws = parser.parse_args().draws
    plan = yaml.safe_load((REFERENCE / "flavio-points.yaml").read_text(encoding="utf-8"))
    write_two_loop()
    write_values(plan["points"], draws)
    write_responses(*(plan["responses"][key] for key in ("from", "sigmas", "observables")))


if __name__ == "__main__":
    main()
