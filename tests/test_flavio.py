"""The theory `current` beside flavio."""

import pytest
import yaml
from conftest import predicted, reference, write
from pytest import approx

FLAVIO = reference("flavio.yaml")
RUNNING = 0.973
"""Of C7 from 4.8 GeV, where flavio's points are defined, to 4.2 GeV."""
POINTS = [
    {},
    {"C9_bsmumu": -1},
    {"C9_bsmumu": -0.5, "C10_bsmumu": 0.5},
    {
        "C9_bsmumu": {"Re": -0.8, "Im": 0.6},
        "C7p_bs": {"Re": 0.05, "Im": 0.04},
        "C9p_bsmumu": 0.5,
        "C10p_bsmumu": -0.3,
    },
]


def wcxf(values, **changes):
    content = {"eft": "WET", "basis": "flavio", "scale": 4.8, "values": values} | changes
    return write("point.yaml", yaml.safe_dump(content)).name


@pytest.mark.parametrize("point", range(4))
def test_agreement_with_flavio(point):
    ours = predicted(FLAVIO, wcxf=wcxf(POINTS[point]))
    for value, (name, (error, *theirs)) in zip(ours, FLAVIO.items(), strict=True):
        floor = 0.01 * abs(theirs[point]) if name.startswith(("BR", "RK")) else 0.01
        assert value == approx(theirs[point], abs=max(float(error) / 3, floor)), name
