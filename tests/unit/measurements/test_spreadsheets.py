"""Measurements, matrices and likelihood scans from CSV files and from HEPData."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import bfit, config, write
from pytest import approx
from test_hepdata import BINS, binned, cell, table, variable
from test_measurement_forms import refused

from bfit.config.load import load_config
from bfit.measurements.hepdata.text import decay_in

NAMES = ["FL(B0->K*mumu)[2,4]", "AFB(B0->K*mumu)[2,4]", "FL(B0->K*mumu)[4,6]"]
MATRIX = np.array([[1, 0.2, -0.3], [0.2, 1, 0.1], [-0.3, 0.1, 1]])
TYPED = {
    "observables": NAMES,
    "values": [0.7, -0.1, 0.6],
    "stat": [0.04, 0.03, 0.08],
    "syst": [0.03, 0.04, 0.06],
    "convention": "lhcb",
}
VALUES = """observable,q2_min,q2_max,value,stat,syst
FL(B0->K*mumu),2,4,0.7,0.04,0.03
AFB(B0->K*mumu),2,4,-0.1,0.03,0.04
FL(B0->K*mumu),4,6,0.6,0.08,0.06
"""
ENTRY = {"file": "values.csv", "correlation": "matrix.csv", "convention": "lhcb"}


def measurements(*entries):
    return load_config(config(measurements=list(entries))).measurements


def same(first, second):
    (a,), (b,) = measurements(first), measurements(second)
    assert a.observables == b.observables
    assert a.density.values == approx(b.density.values, rel=1e-12, abs=0)
    assert a.density.covariance == approx(b.density.covariance, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "text",
    [
        "1,0.2,-0.3\n0.2,1,0.1\n-0.3,0.1,1",
        "\ufeffTable 3: correlations\r\n\r\n1;;\r\n0,2;1;\r\n-0,3;0,1;1\r\nSource: mine\r\n",
        "1,0.2,-0.3\n,1,0.1\n,,1",
        "1,0,0\n0.2,1,0\n-0.3,0.1,1",
        "# saved by numpy\n1 0.2 -0.3\n0.2 1 0.1\n-0.3 0.1 1",
        ",0,1,2\n0,1,0.2,-0.3\n1,0.2,1,0.1\n2,-0.3,0.1,1",
        "100%\t20%\t-30%\n20%\t100%\t10%\n-30%\t10%\t100%",
        ";FL [4,6];AFB;FL [2,4]\nFL [4,6];1\nAFB;0,1;1\nFL [2,4];-0,3;0,2;1",
        ',,"FL(B0→K*μμ)[4.0,6]",S3,A_FB,F_L (2-4)\n,F_L (2-4),-0.3,0,0.2,1\n,S3,0,1,0.5,0\n'
        ',A_FB,0.1,0.5,1,0.2\n,"FL(B0→K*μμ)[4.0,6]",1,0,0.1,-0.3',
        "AFB;FL [2,4];FL [4,6]\n1;0,2;0,1\n0,2;1;-0,3\n0,1;-0,3;1",
    ],
)
def test_a_matrix_as_people_save_it(text):
    write("values.csv", VALUES)
    write("matrix.csv", text)
    same(ENTRY, TYPED | {"correlation": MATRIX.tolist()})
    same(TYPED | {"correlation": "matrix.csv"}, ENTRY)
    assert {Path("values.csv"), Path("matrix.csv")} <= set(load_config(config(measurements=[ENTRY])).files)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,0.2\n0.2,1", ["2 rows without labels", "3"]),
        ("1,0.2,-0.3\n0.2,1,0.1\n0.3,0.1,1", ["not symmetric", "row 1 has -0.3 in column 3"]),
        (",FL,AFB,S3\nFL,1\nAFB,0,1\nS3,0,0,1", ["'FL' fits both"]),
        ("a,b,c\n1,0,0\n0,1,0\n0,0,1", ["no label stands for FL", "'a'"]),
        ("1\n0.2,1\n,0.1,1", ["no number for"]),
        ("1,0.2,x\n0.2,1,0.1\n-0.3,0.1,1", ["line 1", "'x' is not a number"]),
    ],
)
def test_a_doubtful_matrix_is_refused(text, words):
    write("values.csv", VALUES)
    write("matrix.csv", text)
    assert refused(ENTRY, "matrix.csv", *words)


def test_a_covariance_and_the_matrices_of_priors_and_of_hepdata():
    write(
        "values.csv",
        "Observable;Value\n" + "".join(f"{n};{v}\n" for n, v in zip(NAMES, TYPED["values"], strict=True)),
    )
    np.savetxt("matrix.csv", MATRIX * np.outer([0.05, 0.05, 0.1], [0.05, 0.05, 0.1]))
    same(
        {"file": "values.csv", "covariance": "matrix.csv", "convention": "lhcb"},
        TYPED | {"correlation": MATRIX.tolist()},
    )
    write("matrix.csv", ",dC10,dC9\ndC10,4,1\ndC9,1,1")
    joint = {"parameters": ["dC9", "dC10"], "means": [-1, 0.5], "covariance": "matrix.csv"}
    loaded = load_config(config(correlations=[joint], predict=["BR(B+->Kmumu)[2,4]"]))
    assert (str(loaded.parameters["dC10"].entry), loaded.correlations[-1].matrix[0, 1]) == ("0.5 ± 2", 0.5)
    write("t.yaml", yaml.safe_dump(binned(variable("FL", [cell(0.7, stat=0.05), cell(0.6, stat=0.1)]))))
    write("matrix.csv", ",4-6,2-4\n4-6,1,-0.3\n2-4,-0.3,1")
    write("values.csv", VALUES)
    entry = {"hepdata": "t.yaml", "observables": {"FL": "FL(B0->K*mumu)"}, "correlation": "matrix.csv"}
    same(entry, {"observables": NAMES[::2], "values": [0.7, 0.6], "errors": [0.05, 0.1], "correlation": -0.3})


def test_rows_without_a_matrix_are_entries_of_their_own():
    text = """My results
observable;q2 min;q2 max;value;error_minus;error_plus;upper_limit;confidence;experiment;comment
BR(B+->Kmumu);1,1;6;2,4e-8;-1e-9;2e-9;;;A;table 2

BR(B0->mumu);;;;;;2e-10;95%;B;1
"""
    write("values.csv", text)
    rate, limit = measurements({"file": "values.csv", "per_GeV2": True, "source": "mine"})
    assert (rate.density.value, rate.density.minus, rate.density.plus) == approx(
        (4.9 * 2.4e-8, 4.9e-9, 9.8e-9), rel=1e-12, abs=0
    )
    assert (limit.limit, limit.entry.experiment, limit.entry.source) == (2e-10, "B", "mine")
    assert len(measurements({"file": "values.csv", "experiments": "B"})) == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("syst", "systematic", ["'systematic' has numbers"]),
        ("0.7,", "O.7,", ["line 2", "value", "not a number"]),
        (",4,6,", ",4,,", ["line 4", "q2_max", "empty"]),
        ("0.08,0.06", "0.08,", ["line 4", "syst", "same kinds"]),
        ("AFB(", "AFC(", ["line 3", "observable", "AFB"]),
        ("syst", "Unit", ["'Unit' would not be read"]),
    ],
)
def test_a_doubtful_row_is_refused(old, new, words):
    write("values.csv", VALUES.replace(old, new))
    np.savetxt("matrix.csv", MATRIX)
    assert refused(ENTRY, *words)


RATIO = "RK*(B0->K*ll)[1.1,6]"
X = np.linspace(0.3, 1.3, 21)
CHI2 = ((X - 0.7) / 0.1) ** 2


def chi2_at_one(entry):
    return measurements(entry)[0].density.chi2(np.array([1.0]))


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("-(ln L - ln L_best)", CHI2 / 2),
        (r"$-2\Delta\ln\mathcal{L}$", CHI2),
        (r"$\Delta \log L$", CHI2 / 2),
        (r"$\Delta \log L$", -CHI2 / 2),
        ("2 DeltaNLL", CHI2),
        ("NLL", CHI2 / 2 + 100),
        ("-2 ln(L/L_max)", CHI2),
        (r"$\Delta\chi^2$", CHI2),
        ("Likelihood", np.exp(-CHI2 / 2)),
    ],
)
def test_a_likelihood_scan_of_hepdata(heading, values):
    rows = "".join(f"'{x}','{y}'\n" for x, y in zip(X, values, strict=True))
    write("scan.csv", f"#: name: Table 2\n#: SQRT(S) [GEV],7000, 8000\n'R(K*)','{heading}'\n{rows}\n")
    write(
        "scan.yaml",
        yaml.safe_dump(table([variable("R(K*)", X.tolist())], variable(heading, values.tolist()))),
    )
    entries = [{"observable": RATIO, "table": name} for name in ("scan.csv", "scan.yaml")]
    entries.append({"hepdata": "scan.yaml", "observables": {"R(K*)": RATIO}})
    assert [chi2_at_one(entry) for entry in entries] == approx([9] * 3, abs=1e-6)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("R\t-2 Delta ln L", "{x}\t{y}"),
        ("Scan 1, of 2017\n-2 Delta ln L, R", "{y}, {x}"),
        ("R,comment,chi2,", "{x},fit 2,{y},"),
    ],
)
def test_a_scan_as_people_save_it(header, row):
    lines = [header, *(row.format(x=x, y=y) for x, y in zip(X, CHI2, strict=True))]
    entry = {"observable": RATIO, "table": write("scan.csv", "\n".join(lines)).name}
    assert chi2_at_one(entry) == approx(9, abs=1e-6)
    for bad in ("#DIV/0!", "nan", "n/a"):
        write("scan.csv", "\n".join([header, row.format(x=bad, y=30), *lines[1:]]))
        assert refused(entry, f"scan.csv, line {len(header.splitlines()) + 1}, R")


def test_a_scan_that_does_not_say_what_it_holds():
    write(
        "scan.csv",
        "R x 100,DLL2,expected\n" + "".join(f"{100 * x},{y / 2},0\n" for x, y in zip(X, CHI2, strict=True)),
    )
    source = {"file": "scan.csv"}
    for key, value in {"column": "DLL2", "unit": 0.01, "kind": "nll"}.items():
        assert refused({"observable": RATIO, "table": source}, "scan.csv", f"{key}: ")
        source[key] = value
    assert chi2_at_one({"observable": RATIO, "table": source}) == approx(9, abs=1e-6)


def test_the_headings_of_a_plane_say_which_decay_is_which():
    rows = [f"{d},{s},{((d - 1) / 0.5) ** 2 + (s - 3) ** 2}" for d in range(4) for s in range(7)]
    write("scan.csv", "\n".join(["BR(B0 --> MU+ MU-) [10^-10],BR(Bs --> MU+ MU-) [10^-9],chi2", *rows]))
    (found,) = measurements({"observables": ["BR(Bs->mumu)", "BR(B0->mumu)"], "table": "scan.csv"})
    assert found.density.centre == approx([3e-9, 1e-10], rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        (["RK*", "R(K)"], ["RK*(B0->K*ll)[1.1,6]", "RK(B+->Kll)[1.1,6]"]),
        (None, ["RK(B0->Kll)[1.1,6]", "RK(B+->Kll)[1.1,6]"]),
        (["$R_K$ [15, 22]", "$R_K$ [1.1, 6]"], ["RK(B+->Kll)[15,22]", "RK(B+->Kll)[1.1,6]"]),
    ],
)
def test_the_columns_of_a_plane_are_matched_by_quantity_and_bin_too(headings, names):
    rows = [f"{a};{b};{((a - 0.9) / 0.1) ** 2 + ((b - 0.7) / 0.1) ** 2}" for a in X for b in X]
    write("scan.csv", "\n".join([";".join([*(headings or names), "chi2"]), *rows]))
    for order in (1, -1):
        (found,) = measurements({"observables": names[::order], "table": "scan.csv"})
        assert found.density.centre == approx([0.9, 0.7][::order], abs=1e-4)


def record(reaction, content, description="Rates."):
    write("record/t.yaml", yaml.safe_dump(content))
    keywords = [{"name": "reactions", "values": [reaction]}]
    listing = {"name": "Table 1", "description": description, "keywords": keywords, "data_file": "t.yaml"}
    write("record/submission.yaml", yaml.safe_dump_all([{"comment": "Made up."}, listing]))
    return bfit("init", "--hepdata", "record", "proposed.yaml")


def test_init_proposes_a_scan():
    content = table([variable("R(K*)", X.tolist())], variable("-(ln L - ln L_best)", (CHI2 / 2).tolist()))
    assert record("B0 --> K*(892)0 LEPTON+ LEPTON-", content, "For $1.1 < q^2 < 6.0$ GeV.").status == 0
    (found,) = load_config("proposed.yaml").measurements
    assert (str(found.observables[0]), found.density.chi2(np.array([1.0]))) == (RATIO, approx(9, abs=1e-6))


def test_a_scan_of_a_rate_to_k_short_is_doubled():
    content = table([variable("BR", (1e-5 * X).tolist())], variable("chi2", CHI2.tolist()))
    assert record("B0 --> K0S NU NUBAR", content).status == 0
    assert "doubles" in Path("proposed.yaml").read_text(encoding="utf-8")
    entry = {"observable": "BR(B0->Knunu)", "table": {"file": "record"}}
    for (found,) in (load_config("proposed.yaml").measurements, measurements(entry)):
        assert found.density.centre == approx([1.4e-5], rel=1e-4, abs=0)
    assert refused(entry | {"table": {"file": "record", "unit": 1}}, "K_S", "whole factor")


RATES = table([variable("q^2", BINS[:1])], variable("dB/dq2", [cell(1.6, stat=0.1)], "10^-8 GeV^-2"))


@pytest.mark.parametrize(("kaon", "factor"), [("K0", 1), ("K0S", 2), ("KS0 < PI+ PI- >", 2), ("K_L", 2)])
def test_a_rate_to_half_of_the_k0_is_doubled(kaon, factor):
    assert record(f"B0 --> {kaon} MU+ MU-", RATES).status == 0
    assert load_config("proposed.yaml").measurements[0].density.value == approx(factor * 2 * 1.6e-8, abs=0)
    assert ("doubles" in Path("proposed.yaml").read_text(encoding="utf-8")) == (factor == 2)


@pytest.mark.parametrize(
    "reaction",
    [
        "B0 --> K2*(1430)0 MU+ MU-",
        "B0 --> K*(1410)0 MU+ MU-",
        "B+ --> K+ PI+ PI- MU+ MU-",
        "LAMBDA/B0 --> LAMBDA(1520) MU+ MU-",
        "LAMBDA/B0 --> P K- MU+ MU-",
        "B+ --> K+ J/PSI < MU+ MU- >",
        "B+ --> PI+ MU+ MU-",
        "B/S0 --> F2PRIME(1525) MU+ MU-",
        "B+ --> PHI K+ MU+ MU-",
    ],
)
def test_a_hadron_that_the_theory_lacks_gets_no_entry(reaction):
    assert record(reaction, RATES).refused("bfit has no decay")


def test_the_daughters_of_a_hadron_are_not_taken_for_it():
    assert decay_in("B+ --> K*+ < KS0 PI+ > MU+ MU-") == "B+->K*mumu"
    assert decay_in(r"$B_s^0 \to \phi(\to K^+K^-) \mu^+\mu^-$") == "Bs->phimumu"
    assert decay_in("P P --> B0 < K*(892) < K+ PI- > MU+ MU- > X") == "B0->K*mumu"
    assert refused(
        {"observable": "BR(B0->KSnunu)", "upper_limit": 1e-5, "confidence": 0.9}, "B0->Knunu", "twice"
    )
