"""Measurements as users write them."""

import numpy as np
import pytest
import yaml
from conftest import bfit, config, write
from pytest import approx
from scipy import stats

from bfit import load
from bfit.measurements.filters import Selection
from bfit.measurements.measurement import papers

K, BS = "BR(B+->Kmumu)", "BR(Bs->mumu)"
RATES = {
    "observables": [f"{K}[1,3]", f"{K}[3,6]", "BR(B0->K*mumu)[1,6]", "FL(B0->K*mumu)[1,6]"],
    "values": [6e-8, 8e-8, 2e-7, 0.7],
    "errors": [4e-9, 5e-9, 2e-8, 0.05],
}
X, Y = np.linspace(0, 8e-9, 17), np.linspace(2e-4, 4.5e-4, 11)
CHI2 = ((X[:, None] - 3e-9) / 7e-10) ** 2 + ((Y - 3.2e-4) / 2e-5) ** 2
FORMS = [
    {
        "observable": "AFB(B0->K*mumu)[1,6]",
        "value": -0.1,
        "error": {"minus": 0.03, "plus": 0.09},
        "convention": "lhcb",
    },
    {"observable": "BR(B0->K*gamma)", "value": 4e-5, "error": {"minus": 1e-6, "plus": 5e-6}, "step": True},
    RATES | {"normalisation": "5%"},
    {"observable": "BR(B0->K*mumu)[15,19]", "upper_limit": 1e-7, "confidence": 0.9, "per_GeV2": True},
    {
        "observable": f"{K}[15,18]",
        "upper_limit": 9e-8,
        "confidence": "95%",
        "counts": {"observed": 2, "background": 4},
    },
    {"observable": f"{K}[18,22]", "amoroso": {"scale": 4e-8, "a": 0.8, "b": 1.7}},
    {
        "observable": "RK(B+->Kll)[1,6]",
        "table": {"x": [1.3, 1.1, 0.9, 0.7], "likelihood": [0.01, 0.7, 1, 0.02]},
    },
    {
        "observables": [BS, "BR(B->Xsgamma)"],
        "table": {"x": X.tolist(), "y": Y.tolist(), "chi2": CHI2.tolist()},
    },
    {"observable": "P4p(B0->K*mumu)[15,17]", "value": -1.2, "error": 0.1, "convention": "cms"},
]
C9 = {"dC9": {"uniform": [-3, 3]}}


def measurements(*entries, **content):
    return load(config(measurements=list(entries), **content)).measurements


def refused(entry, *words):
    return bfit("check", config(measurements=entry if isinstance(entry, list) else [entry])).refused(*words)


def file(name, entries, **labels):
    return {"file": write(name, yaml.safe_dump({"measurements": entries, **labels})).name}


def test_a_normalisation_error_is_shared_by_the_rates_alone():
    shared = 0.05 * np.array([6e-8, 8e-8, 2e-7, 0])
    own = np.diag(np.square(RATES["errors"]))
    (added,) = measurements(RATES | {"normalisation": 0.05})
    (included,) = measurements(RATES | {"normalisation": {"error": 0.05, "included": True}})
    assert added.density.covariance == approx(own + np.outer(shared, shared), rel=1e-12, abs=0)
    assert included.density.covariance == approx(
        own + np.outer(shared, shared) * (own == 0), rel=1e-12, abs=0
    )
    assert refused(RATES | {"normalisation": {"error": 0.1, "included": True}}, f"{K}[1,3]", "too small")


def test_an_upper_limit_holds_its_confidence():
    (limit,) = measurements(FORMS[3])
    assert limit.limit == approx(4e-7)
    assert stats.halfnorm.cdf(np.sqrt(limit.density.chi2(np.array([4e-7])))) == approx(0.9)


def test_a_table_from_a_file_in_any_order():
    rows = [
        f"{y};{x};{np.exp(-CHI2[i, j] / 2)}" for j, y in enumerate(Y) for i, x in reversed(list(enumerate(X)))
    ]
    write("scan.csv", "\n".join(["Y;X;Likelihood", *rows]))
    entry = FORMS[7] | {"table": "scan.csv"}
    assert measurements(entry)[0].density.chi2(np.array([4.4e-9, 3e-4])) == approx(5, abs=1e-3)
    write("scan.csv", "\n".join(["y;x;likelihood", *rows[1:]]))
    assert refused(entry, "scan.csv", "186 rows")


def test_cms_defines_three_observables_otherwise():
    names = [f"{q}(B0->K*mumu)[2,4]" for q in ("P4p", "P5p", "P6p", "P8p")]
    entry = {"observables": names, "values": [-0.4, -0.1, 0.2, 0.6], "errors": [0.2, 0.1, 0.1, 0.2]}
    rho = [[1], [0.1, 1], [0.2, 0.3, 1], [0.4, 0, -0.1, 1]]
    (cms,) = measurements(entry | {"correlation": rho, "convention": "cms"})
    converted = {"values": [-0.2, -0.1, -0.2, 0.3], "errors": [0.1] * 4, "convention": "lhcb"}
    (lhcb,) = measurements(
        entry | converted | {"correlation": [[1], [0.1, 1], [-0.2, -0.3, 1], [0.4, 0, 0.1, 1]]}
    )
    assert cms.observables == lhcb.observables
    assert cms.density.values == approx(lhcb.density.values)
    assert cms.density.covariance == approx(lhcb.density.covariance)


@pytest.mark.parametrize(
    "spelling",
    [
        "2003.04831",
        "arxiv: 2003.04831v2",
        "https://arxiv.org/abs/2003.04831",
        "arXiv:2003.04831 [hep-ex]",
        "LHCb, arXiv:2003.04831",
        "lhcb-2003.04831",
    ],
)
def test_an_arxiv_number_has_one_spelling(spelling):
    wide = {"observable": "FL(B0->K*mumu)[1.1,6]", "value": 0.7, "error": 0.03, "source": spelling}
    assert refused([{"set": "b2s-2022"}, wide], "double counting")


def test_a_paper_and_the_one_that_it_supersedes():
    new = {"observable": "FL(B0->K*mumu)[1.1,6]", "value": 0.7, "error": 0.03, "source": "mine"}
    old = {"set": "b2s-2022"}
    assert refused([old, new | {"supersedes": "2003.04831"}], "mine uses the events of arXiv:2003.04831")
    kept = measurements(old | {"exclude": {"sources": "2003.04831"}}, new | {"supersedes": "2003.04831"})
    assert ("arXiv:1403.8044", "LHCb", "B+->Kmumu") in papers(kept)
    assert "arXiv:2003.04831" not in [source for source, _, _ in papers(kept)]


def test_filters_come_before_the_check_of_bins():
    entry = {
        "observables": [f"{K}[1,6]", f"{K}[11,12.5]"],
        "values": [1e-7, 3e-8],
        "covariance": [[4e-16], [1e-17, 1e-17]],
    }
    include = file("all.yaml", [entry])
    assert refused(include, "all.yaml", "[11,12.5]")
    (kept,) = measurements(include | {"q2": [0, 8]})
    assert kept.density.chi2(np.array([1.4e-7])) == approx(4)


def test_files_include_files_and_offer_extras():
    inner = file(
        "inner.yaml", [RATES | {"normalisation": 0.05}], on_request={"angular": {"observables": "FL"}}
    )
    outer = file("outer.yaml", [inner, FORMS[0]])
    assert [len(m.observables) for m in measurements(outer)] == [3, 1]
    assert [len(m.observables) for m in measurements(outer | {"extras": "Angular"})] == [4, 1]
    assert refused(outer | {"extras": "angulr"}, "did you mean 'angular'")
    assert refused(file("loop.yaml", [{"file": "loop.yaml"}]), "includes itself")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (
            {"observable": "FL(B0->K*mumu)[1,6]", "value": 70, "error": 3},
            ["impossible", "above 1", "percent"],
        ),
        ({"observable": BS, "value": -3e-9, "error": 5e-10}, ["impossible", "below 0"]),
        (RATES | {"values": [6e-8, 8e-8, 2e-7, 1.26], "normalisation": 0.05}, ["FL", "impossible"]),
        (RATES | {"correlation": [[1, 0, 0, 0], [1, 0, 0], [1, 0], [1]]}, ["upper triangle"]),
        (RATES | {"correlation": [[100], [5, 100]]}, ["percentages"]),
        (RATES, ["correlation or a normalisation"]),
        ({"observable": BS, "upper_limit": 1e-8}, ["confidence"]),
        ({"observable": "S3(B0->K*mumu)[1,6]", "upper_limit": 0.1, "confidence": 0.9}, ["can be negative"]),
        (
            {"observable": BS, "table": {"x": [2e-9, 3e-9, 4e-9], "chi2": [0.1, 1, 0.1]}},
            ["table stops", "named"],
        ),
        ({"observable": BS, "table": {"x": [2e-9, 3e-9, 4e-9], "chi2": [9, 0]}}, ["each of the 3"]),
        (
            {"observable": "P8p(B0->K*mumu)[1,6]", "value": 0, "error": 1, "experiment": "CMS"},
            ["convention: cms"],
        ),
    ],
)
def test_refusals(entry, words):
    assert refused(entry, "fit.yaml", *words)


def test_a_value_a_little_outside_its_range_is_read():
    (found,) = measurements(
        {"observable": "FL(B0->K*mumu)[1,6]", "value": 1.2, "error": {"minus": 0.05, "plus": 0.01}}
    )
    assert found.density.chi2(np.array([1.0])) == approx(16)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"exclude": {"observables": [BS, f"{K}[3,6]"]}},
        {"observables": "FL"},
        {"asimov": {"dC9": -1}, "scale_errors": 0.3},
    ],
)
def test_resolved_entries_give_the_same_likelihood(keys):
    first = load(config(measurements=[file("forms.yaml", FORMS) | keys], parameters=C9))
    again = load(config("again.yaml", measurements=[m.resolved() for m in first.measurements], parameters=C9))
    points = first.sample_prior(5, 0)
    assert again.log_likelihood(points) == approx(first.log_likelihood(points), rel=1e-12)


def test_a_selection_marginalises_a_table():
    (kept,) = Selection(decays=["B->Xsgamma"]).apply(measurements(*FORMS))
    assert kept.density.chi2(np.array([3.6e-4])) == approx(4, abs=1e-3)


def test_a_table_s_zeros_are_zeros():
    x = [0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2]
    entry = {"observable": "RK(B+->Kll)[1,6]", "table": {"x": x, "likelihood": [0, 0, 0.6, 1, 0.6, 0, 0]}}
    chi2 = measurements(entry)[0].density.chi2(np.array([[0.3, 0.65, 0.7, 1.1, 1.15, 2, 0.8, 1.0, 1.09]]))
    assert np.isinf(chi2[:6]).all() and chi2[6:8] == approx([-2 * np.log(0.6)] * 2, abs=1e-6) and chi2[8] < 20
    x = np.linspace(-1, 4, 26).round(2)
    half = entry | {
        "table": {"x": x.tolist(), "likelihood": np.where(x < 0, 0, np.exp(-(x**2) / 2)).tolist()}
    }
    assert measurements(half)[0].density.chi2(np.array([[0.0, 0.1, 1, 2]])) == approx(
        [0, 0.01, 1, 4], abs=0.03
    )
    heights = np.where(CHI2 < 12, np.exp(-CHI2 / 2), 0)
    plane = FORMS[7] | {"table": {"x": X.tolist(), "y": Y.tolist(), "likelihood": heights.tolist()}}
    (found,) = measurements(plane)
    assert found.density.chi2(np.array([[3.7e-9, 7e-9, 3e-9], [3.2e-4, 3.2e-4, 4.3e-4]])) == approx(
        [1, np.inf, np.inf], abs=0.02
    )
    (marginal,) = Selection(decays=["Bs->mumu"]).apply([found])
    assert marginal.density.chi2(np.array([[3.7e-9, 7e-9]])) == approx([1, np.inf], abs=0.05)
    assert np.isfinite(marginal.density.pulls(np.array([7e-9]))).all()


def one_analysis(*names):
    values = {"BR": 1e-7, "RK": 1, "taueff": 1.6, "S2c": -0.3}
    return [
        {
            "observable": name,
            "value": values.get(name.partition("(")[0], 0.2),
            "error": 1e-8 if "BR" in name else 0.1,
        }
        | {"source": "mine", "convention": "lhcb"}
        for name in names
    ]


def of(decay, *quantities):
    return [quantity + decay for quantity in quantities]


BARYON, VECTOR = "(Lb->Lmumu)[15,20]", "(B0->K*mumu)[4,6]"


@pytest.mark.parametrize(
    "names",
    [
        of(BARYON, "K1c", "AFBl"),
        of(BARYON, "AFBh", "K2ss", "K2cc"),
        of(BARYON, "K1cc", "FL"),
        of(VECTOR, "S1s", "S1c", "S2s", "FL"),
        *(
            of(VECTOR, *pair)
            for pair in (("P5p", "S5"), ("S6s", "AFB"), ("P2", "AFB"), ("HT2", "S5"), ("P3", "ATim"))
        ),
        of(VECTOR, "A6s", "AFBCP"),
        ["P1(B0->K*mumu)[1,6]", "S3(B0->K*mumu)[5,7]"],
        of("(B0->K*gamma)", "C", "ACP"),
        of("(Bs->mumu)", "ADG", "taueff"),
        ["RK(B+->Kll)[1,6]", f"{K}[1,6]", "BR(B+->Kee)[1,6]"],
    ],
)
def test_a_number_that_follows_from_others_of_its_analysis_is_refused(names):
    assert refused(one_analysis(*names), "double counting", names[0], names[-1])
    assert len(measurements(*one_analysis(*names[1:]))) == len(names) - 1


def test_independent_numbers_of_one_analysis_are_read():
    names = of(
        VECTOR,
        "BR",
        "S1c",
        "S2c",
        "S2s",
        "S6c",
        "AFB",
        "P1",
        "P4p",
        "P5p",
        "P6p",
        "P8p",
        "P3",
        "ACP",
        "A5",
        "A9",
    )
    names += [*of(BARYON, "FL", "AFBl", "AFBh", "K2ss", "AFBlh"), "RK*(B0->K*ll)[4,6]", "P5p(B0->K*ee)[4,6]"]
    assert len(measurements(*one_analysis(*names))) == len(names)
