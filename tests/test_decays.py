"""Every decay and operator of the theory `current`, beside flavio and against relations that must hold."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from conftest import REFERENCE

from bfit.config.theories import load_theory
from bfit.physics.observables import parse_observable
from bfit.physics.operators import run_shifts
from bfit.physics.predictor import build_predictor

POINTS = {
    "sm": {},
    "1": {"dC9": -1, "dCL_nu": -3},
    "2": {"dC7": 0.03 - 0.04j, "dC7p": 0.05 + 0.04j, "dC9_mu": -0.8 + 0.6j, "dC10_mu": 0.4 - 0.3j}
    | {"dC9p_mu": 0.5, "dC10p_mu": -0.3 + 0.2j, "dC9_e": 0.4, "dC10_e": -0.5, "dC9p_e": -0.3j}
    | {"dCL_nu": 1 + 2j, "dCR_nu": -3 + 1j},
    "3": {"dCS_mu": 0.02 + 0.01j, "dCSp_mu": -0.005, "dCP_mu": 0.015 - 0.01j, "dCPp_mu": 0.005j}
    | {"dC8": 0.15 - 0.1j, "dC8p": 0.1, "dCL_nutau": -8, "dCR_nutau": -6, "dC9_tau": 20, "dC10_tau": -20},
    "4": {"dCS_mu": 0.3 + 0.1j, "dCSp_mu": -0.1, "dCP_mu": -0.2 + 0.1j, "dCPp_mu": 0.15j, "dCS_e": 0.1}
    | {"dCPp_e": 0.1, "dC7p": -0.08, "dC9": -0.5, "dC10": 0.3, "dCR_numu": 4},
}
LINES = (REFERENCE / "all-decays.csv").read_text(encoding="utf-8").splitlines()
FLAVIO = {row["observable"]: row for row in csv.DictReader(line for line in LINES if line[0] != "#")}


@cache
def predictor(names, convention="lhcb"):
    theory = load_theory("current").theory()
    observables = [parse_observable(name, theory).in_convention(convention) for name in names]
    masses = {name: (theory.defaults[name],) * 2 for name in ("m_b", "m_c")}
    return build_predictor(theory, observables, theory.defaults, masses)


def predict(names, **values):
    """A complex value sets a parameter and its `_im`."""
    parts = {name: np.real(value) for name, value in values.items()}
    parts |= {f"{name}_im": value.imag for name, value in values.items() if np.imag(value)}
    base = predictor(tuple(names))
    assert parts.keys() <= base.theory.defaults.keys()
    return replace(base, columns=tuple(parts))(np.array([list(parts.values())], float))[:, 0]


def deviations(point):
    """In units of the tolerance: a third of flavio's error, and at least 1 % of a rate or 0.01."""
    shifts = run_shifts(POINTS[point], 4.8, predictor(tuple(FLAVIO)).theory.inputs)
    inclusive = predict(FLAVIO, **shifts)
    # flavio has no exclusive matrix element of O8′.
    exclusive = predict(FLAVIO, **shifts | {"dC8p": 0})
    found = {}
    for k, (name, row) in enumerate(FLAVIO.items()):
        ours, theirs = (inclusive if "Xs" in name else exclusive)[k], float(row[point])
        error, floor = float(row["error"]), 0.01
        if name.startswith(("BR", "R", "tau")):
            error, floor = error * theirs / float(row["sm"]), 0.01 * theirs
        found[name] = abs(ours - theirs) / max(error / 3, floor)
    return found


@pytest.mark.parametrize("point", POINTS)
def test_agreement_with_flavio(point):
    found = deviations(point)
    assert len(found) == 201
    assert {name: round(value, 2) for name, value in found.items() if not value < 1} == {}
