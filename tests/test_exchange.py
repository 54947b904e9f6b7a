"""Wilson coefficients from and to WCxf files."""

import pytest
import yaml
from conftest import bfit, config, predicted, write
from pytest import approx

RUNNING = 0.973
"""Of C7 from 4.8 GeV, where flavio's points are defined, to 4.2 GeV."""
ANGLES = "(B0->K*mumu)[4,6]"


def wcxf(values, **changes):
    content = {"eft": "WET", "basis": "flavio", "scale": 4.8, "values": values} | changes
    return write("point.yaml", yaml.safe_dump(content)).name


def test_wcxf_is_converted_to_our_scale():
    names = ["BR(B->Xsgamma)", f"P5p{ANGLES}"]
    expected = predicted(names, parameters={"dC7": 0.1 * RUNNING, "dC9_mu": -1})
    assert predicted(names, wcxf=wcxf({"C7_bs": 0.1, "C9_bsmumu": -1})) == approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "word"),
    [({"scale": 160}, "run the coefficients"), ({"basis": "JMS"}, "flavio"), ({"values": {"CS_bsmumu": 1}}, "no such")],
)  # fmt: skip
def test_wcxf_is_refused_where_it_cannot_be_converted(changes, word):
    name = wcxf(**{"values": {}} | changes)
    assert bfit("check", config(predict=["BR(Bs->mumu)"], wcxf=name)).refused("point.yaml", word)


def test_the_best_fit_goes_out_as_wcxf_and_comes_back():
    data = [{"observable": "BR(B->Xsgamma)", "value": 3e-4, "error": 1e-6}]
    fit = config(parameters={"dC7": {"uniform": [-0.1, 0.1]}}, measurements=data, pmc={"final_samples": 5000})
    for stage in ("prerun", "cluster", "pmc"):
        bfit(stage, fit)
    best = bfit("gof", fit, "--json").json["modes"][0]["point"]["dC7"]
    assert bfit("export", "runs/fit", "-f", "wcxf", "-o", "best").out.strip() == "best.wcxf.yaml"
    name = ["BR(B->Xsgamma)"]
    assert predicted(name, wcxf="best.wcxf.yaml") == approx(predicted(name, parameters={"dC7": best}))
    assert predicted(name, wcxf="best.wcxf.yaml") == approx([3e-4], rel=0.005)
