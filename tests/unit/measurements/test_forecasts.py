"""Asimov data and scaled errors."""

import numpy as np
import pytest
from conftest import bfit, config, write
from pytest import approx
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import poisson
from test_measurement_forms import BS, FORMS, file, refused

from bfit import InputError, load

LEFT_HANDED = {"dC9": {"uniform": [-3, 3]}, "dC10": "-dC9"}
TRUTH = {"dC9": -0.8, "dC10": 0.8}
KINDS = [
    *(form for form in FORMS if form.get("observable") not in ("BR(B0->K*gamma)", "RK(B+->Kll)[1,6]")),
    {"observable": BS, "value": 2e-9, "error": {"minus": 1e-10, "plus": 5e-10}, "step": True},
    {"observable": BS, "table": {"x": [1e-9, 2e-9, 3e-9, 5e-9], "chi2": [9, 0.2, 1, 8]}},
]


def chi2_along_dC9(entry):
    analysis = load(config(measurements=[entry], parameters=LEFT_HANDED))

    def chi2(shift):
        point = np.array([shift if name == "dC9" else analysis.central[name] for name in analysis.names])
        return -2 * analysis.log_likelihood(point)

    return chi2


@pytest.mark.parametrize("form", KINDS)
def test_an_asimov_fit_recovers_its_point(form):
    chi2 = chi2_along_dC9(file("data.yaml", [form]) | {"asimov": TRUTH, "scale_errors": 0.3})
    assert minimize_scalar(chi2, bounds=(-1.2, -0.3), options={"xatol": 1e-6}).x == approx(-0.8, abs=2e-3)


def test_delta_chi2_grows_as_the_errors_shrink():
    entry = {"set": "b2s-2022", "asimov": TRUTH}
    plain, scaled = (chi2_along_dC9(entry | more) for more in ({}, {"scale_errors": 0.25}))
    assert scaled(0) - scaled(-0.8) == approx(16 * (plain(0) - plain(-0.8)))
    assert plain(0) - plain(-0.8) > 50


def test_the_inputs_of_an_evaluated_point_leave_the_asimov_data_alone():
    fit = config(measurements=[{"observable": BS, "value": 3e-9, "error": 1e-10, "asimov": "SM"}])
    table = bfit("evaluate", fit, "--points", write("points.csv", "tau_Bs\n1.52e-12\n1.672e-12\n")).table
    pull = np.diff(table[BS]) / 1e-10
    assert pull > 3 and np.diff(table["log_likelihood"]) == approx(-(pull**2) / 2)


def test_a_forecast_may_stand_beside_its_data_but_not_twice():
    data, forecast = {"set": "b2s-2022"}, {"set": "b2s-2022", "experiments": "LHCb", "asimov": "SM"}
    assert sum(len(m.observables) for m in load(config(measurements=[data, forecast])).measurements) == 96
    assert refused([forecast, forecast], "twice")
    assert refused(forecast | {"asimov": {"dC99": 1}}, "asimov", "dC9")


def test_counts_are_forecast_from_those_expected():
    name, background = "BR(B0->K*nunu)", 15
    entry = {
        "observable": name,
        "upper_limit": 1.8e-5,
        "confidence": 0.9,
        "asimov": "SM",
        "scale_errors": 0.5,
    }
    content = {"parameters": {"dCL_nu": {"uniform": [-9, 6]}}}
    analysis = load(
        config(measurements=[entry | {"counts": {"observed": 9, "background": background}}], **content)
    )
    points = {"dCL_nu": [0, 2, -3, 5]}
    rates = analysis.predict(points, name)[:, 0]
    limit = brentq(lambda s: poisson.cdf(9, background + s) / poisson.cdf(9, background) - 0.1, 0, 100)
    means = background + limit / 1.8e-5 * (rates[0] + (rates - rates[0]) / 0.5)
    found = analysis.log_likelihood(points)
    assert found - found[0] == approx(means[0] * np.log(means / means[0]) - means + means[0], abs=2e-3)


def test_the_point_must_name_all_of_a_model_that_it_moves():
    model = {"g": {"uniform": [0, 0.01]}, "M": {"loguniform": [1, 9]}, "dC10": "600 * g / M**2"}
    rate = {"observable": BS, "value": 3e-9, "error": 3e-10}

    def centre(point, parameters):
        return (
            load(config(measurements=[rate | {"asimov": point}], parameters=parameters))
            .measurements[0]
            .density.value
        )

    with pytest.raises(InputError, match="depend on M too"):
        centre({"g": 0.01}, model)
    expected = centre({"dC10": 1.5}, {})
    assert [centre({"g": 0.01, "M": 2}, model), centre({"g": 0.01}, model | {"M": 2})] == approx(
        [expected] * 2, abs=0
    )
    # A coefficient that the point does not name is the SM's, in an expression too.
    tied = {"dC9": {"uniform": [-3, 3]}, "dC10p": {"uniform": [1, 3]}, "dC10": "dC10p - dC9"}
    assert centre({"dC9": -1.5}, tied) == approx(expected, abs=0)
