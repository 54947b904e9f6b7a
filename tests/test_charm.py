"""The models of the charm loop."""

import csv

import numpy as np
from conftest import REFERENCE, config

import bfit as package

LINES = (REFERENCE / "dispersive.csv").read_text(encoding="utf-8").splitlines()
ROWS = list(csv.reader(line for line in LINES if line[0] != "#"))[1:]
INPUTS, EOS, EXACT = (
    {name: np.array(values, float) for name, own, *values in ROWS if own == kind}
    for kind in ("input", "eos", "exact")
)
K_RATE, P5P = "BR(B+->Kmumu)[1.1,6]", "P5p(B0->K*mumu)[4,6]"


def load(charm, *observables, **content):
    return package.load(config(models={"charm": charm}, predict=list(observables), **content))


def test_dispersive_points_against_eos_and_an_exact_evaluation():
    names = [*EOS, *EXACT]
    found = dict(
        zip(names, load("dispersive", K_RATE, convention="theory").predict(INPUTS, names).T, strict=True)
    )
    assert len(EOS) == 84 and len(EXACT) == 59
    for name, expected in EOS.items():
        modulus = np.hypot(EOS["Re" + name[2:]], EOS["Im" + name[2:]]) if "H_" in name else expected
        assert np.abs((found[name] - expected) / modulus).max() < 1e-5, name
    for name, expected in EXACT.items():
        assert np.abs((found[name] - expected) / (expected if "BR" in name else 1)).max() < 3e-3, name
