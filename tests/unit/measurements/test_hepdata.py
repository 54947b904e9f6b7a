"""HEPData's tables, matrices and records, beside the same numbers worked out by hand."""

import gzip
import json
import shutil
import subprocess
import sys
import zipfile
from math import hypot
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import bfit, config, log_likelihood, write
from pytest import approx

from bfit.errors import InputError
from bfit.measurements.hepdata import record as archive
from bfit.measurements.hepdata.cells import HepdataEntry
from bfit.measurements.hepdata.reader import read_hepdata
from bfit.measurements.hepdata.text import decay_in, plain, ranges_in, unit_factor
from bfit.parsing.document import Place, read_document
from bfit.parsing.schema import validate

FL, AFB, RATE = "FL(B0->K*mumu)", "AFB(B0->K*mumu)", "BR(B+->Kmumu)"
BINS = [{"low": 2, "high": 4}, {"low": 4, "high": 6}]


def variable(name, values, units=None, **qualifiers):
    header = {"name": name} | ({"units": units} if units else {})
    cells = [value if isinstance(value, dict) else {"value": value} for value in values]
    listed = [{"name": key, "value": value} for key, value in qualifiers.items()]
    return {"header": header, "values": cells} | ({"qualifiers": listed} if listed else {})


def cell(value, **errors):
    def error(size):
        return (
            {"asymerror": {"plus": size[0], "minus": size[1]}}
            if isinstance(size, tuple)
            else {"symerror": size}
        )

    return {"value": value, "errors": [error(size) | {"label": label} for label, size in errors.items()]}


def table(independent, *dependent):
    return {"independent_variables": independent, "dependent_variables": list(dependent)}


def binned(*dependent):
    return table([variable("$q^2$", BINS[: len(dependent[0]["values"])])], *dependent)


def pairs(keys, name, numbers, **more):
    """A lower triangle."""
    first, second, values = zip(
        *((keys[i], keys[j], x) for i, row in enumerate(numbers) for j, x in enumerate(row)), strict=True
    )
    return table([variable("a", first), variable("b", second)], variable(name, values, **more))


ANGULAR = binned(
    variable(r"$F_{\rm L}$", [cell(0.7, stat=0.04, sys=0.03), cell(0.6, stat=0.08, sys=0.06)]),
    variable(r"$A_\mathrm{FB}$", [cell(-0.1, stat=0.016, sys=0.012), cell(0.1, stat=0.024, sys=0.018)]),
)


def read(content=None, *matrices, **keys):
    entry = {"hepdata": "t.yaml", "observables": {"FL": FL}}
    if content:
        write("t.yaml", yaml.safe_dump(content))
    if matrices:
        entry["correlation"] = [write(f"m{k}.yaml", json.dumps(m)).name for k, m in enumerate(matrices)]
    file = write("entry.yaml", yaml.safe_dump(entry | keys))
    return read_hepdata([validate(HepdataEntry, read_document(file), Place(file))], Path())[0]


def numbers(*arguments, **keys):
    (single,) = read(*arguments, **keys)
    return single.value, single.error.minus, single.error.plus


def covariance(*arguments, **keys):
    (block,) = read(*arguments, **keys)
    shifts = (
        np.reshape([source.errors for source in block.normalisation or ()], (-1, len(block.values)))
        * block.values
    )
    return block.density().covariance + shifts.T @ shifts


def refused(words, *arguments, **keys):
    with pytest.raises(InputError, match=words):
        read(*arguments, **keys)


def test_a_total_stands_alone_unless_other_errors_are_named():
    content = binned(variable("FL", [cell(0.7, hesse=0.02, stat=0.03, syst=0.04, total=(0.06, -0.05))]))
    assert numbers(content) == approx((0.7, 0.05, 0.06))
    assert numbers(content, errors=["hesse", "syst"]) == approx((0.7, hypot(0.02, 0.04), hypot(0.02, 0.04)))
    refused("label in `errors`", content, errors=["sys"])
    refused("`errors:`", binned(variable("FL", [cell(0.7, stat=0.03, **{"sys,a": 0.01, "sys,total": 0.02})])))


def test_errors_may_be_relative_one_sided_or_of_one_sign():
    content = binned(variable("FL", [cell(0.5, stat="6%", a=(0.04, 0.01), b=("", -0.02), c=(-0.01, 0.05))]))
    assert numbers(content) == approx((0.5, hypot(0.03, 0.02, 0.01), hypot(0.03, 0.04, 0.05)))
    refused("one sign", binned(variable("FL", [cell(0.5, stat=(0.04, 0.03), sys=0.01)])))


@pytest.mark.parametrize(
    ("error", "words"),
    [
        ({"symerr": 1}, "schema"),
        ({"asymerror": {"up": 1, "down": -1}}, "schema"),
        ({"symerror": "inf"}, "finite"),
    ],
)
def test_a_bad_error_is_not_dropped(error, words):
    refused(
        f"t.yaml, line .*{words}", binned(variable("FL", [{"value": 1, "errors": [{"symerror": 1}, error]}]))
    )


@pytest.mark.parametrize(
    ("name", "units", "factor"),
    [
        ("S5", "0.1", 0.1), ("rate", "10^-8", 1e-8), ("rate", r"$10^{-9}\rm{GeV}^{-2}c^{4}$", 1e-9),
        ("rate", "10**-7 GEV**-2", 1e-7), ("rate", r"$\times 10^{-8}$ $c^4$/GeV$^2$", 1e-8), ("A", "PCT", 0.01),
        ("rate", "1/GeV^2", 1), ("rate", "1e-9", 1e-9), ("FL", "", 1), ("rate", "10^8", None),
        ("10**6 * rate", "", None), ("rate", "MeV^-2", None), ("rate", "ppm", None), ("A [%]", "", None),
    ],
)  # fmt: skip
def test_units(name, units, factor):
    assert unit_factor(name, units) == (factor and approx(factor, rel=1e-12, abs=0))


def test_a_unit_applies_once():
    content = binned(variable("FL", [cell(7, stat=0.3)], units="0.1"))
    assert numbers(content) == numbers(content, unit=0.1) == approx((0.7, 0.03, 0.03))
    refused("`unit` is 0.01", content, unit=0.01)
    assert numbers(content, unit={"FL": 0.01})[0] == approx(0.07)
    refused("`unit:`", binned(variable("FL", [cell(7, stat=0.3)], units="x 10^1")))


def test_rates_say_whether_they_are_differential():
    differential, unclear = (binned(variable(name, [cell(2, stat=1)])) for name in ("dB/dq^2", "B"))
    assert read(differential, observables={"dB/dq2": RATE})[0].per_GeV2
    refused("per_GeV2", differential, observables={"dB/dq2": RATE}, per_GeV2=False)
    refused("per_GeV2", unclear, observables={"B": RATE})


def test_labels_and_reactions_in_any_spelling():
    assert {plain(label) for label in ("$P'_{4}$", r"$P_4^\prime$", "P4p", "P4′", r"$P^{\prime}_4$")} == {
        "p4p"
    }
    reactions = {
        "P P --> B0 < K*(892) < K+ PI- > E+ E- > X": "B0->K*ee",
        r"$B_s^0 \rightarrow \phi\mu^+\mu^-$": "Bs->phimumu",
        "B+ --> K+ MU+ MU-": "B+->Kmumu",
        "B/S0 --> MU+ MU-": "Bs->mumu",
        "13000": None,
    }
    assert {text: decay_in(text) for text in reactions} == reactions


def test_bins_in_every_form():
    rows = [
        "1.1-2",
        {"low": 2, "high": 4},
        {"low": 4, "high": 6},
        {"low": 6, "high": 8},
        {"low": 15, "high": np.inf},
    ]
    content = table(
        [variable("q2", rows)], variable("FL", [cell(0.7, stat=0.1), cell(0.6, stat=0.1), "", 0.0, "-"])
    )
    assert [entry.observable for entry in read(content)] == [f"{FL}[1.1,2.0]", f"{FL}[2.0,4.0]"]
    by_qualifier = table(
        [variable("observable", ["FL"])], variable("value", [cell(0.7, stat=0.1)], Q2="1 - 6")
    )
    assert read(by_qualifier)[0].observable == f"{FL}[1.0,6.0]"
    in_MeV = table(
        [variable("q2", [{"low": 1e6, "high": 6e6}], "MeV^2")], variable("FL", [cell(0.7, stat=0.1)])
    )
    assert read(in_MeV)[0].observable == f"{FL}[1.0,6.0]"


def test_another_binned_variable_is_not_taken_for_q2():
    masses = variable("m(K pi)", [{"low": 0.8, "high": 1}, {"low": 1.3, "high": 1.5}], "GeV")
    column = variable("FL", [cell(0.7, stat=0.1), cell(0.2, stat=0.1)])
    content = table([masses, variable("q2", [BINS[0]] * 2)], column)
    refused("where: {'m.K pi.': .0.8, 1.}", content)
    (single,) = read(content, where={"m(K pi)": [1.3, 1.5]})
    assert (single.observable, single.value) == (f"{FL}[2.0,4.0]", 0.2)
    refused("`bin_variable:`", table([masses], column))
    assert len(read(table([variable("s", BINS)], column), bin_variable="s")) == 2


def test_qualifiers_choose_among_columns():
    def columns(name, *values):
        return binned(
            *(variable("FL", [cell(k + 1, stat=1)], **{name: value}) for k, value in enumerate(values))
        )

    assert numbers(columns("RE", "B0 --> K*0 E+ E-", "B0 --> K*0 MU+ MU-"))[0] == 2
    refused("where", columns("SQRT(S)", 7000, 13000))
    assert numbers(columns("SQRT(S)", 7000, 13000.0), where={"sqrt(s)": 13000})[0] == 2
    refused("never has", columns("SQRT(S)", 7000, 13000), where={"sqrt(s)": 8000})


def test_each_bin_takes_its_own_matrix():
    both = {"observables": {"FL": FL, "AFB": AFB}}
    low = pairs(["Afb", "Fl"], "Correlation", [[100], [40, 100]], Q2="2 - 4")
    high = pairs(["Fl", "Afb"], "", [[1], [-0.5, 1]], Q2="4.0-6.0")
    first, second = (block.density().covariance for block in read(ANGULAR, high, low, **both))
    assert first == approx(np.array([[0.01, -0.0015], [-0.0015, 0.0009]]))
    assert second == approx(np.array([[0.0025, 0.0004], [0.0004, 0.0004]]))
    refused(r"it is of \[4, 6\]", ANGULAR, high, bins=[[2, 4]], **both)
    refused("both cover", ANGULAR, low, low, bins=[[2, 4]], **both)
    refused("does not tell", ANGULAR, pairs(["FL", "AFB"], "", [[1], [0.3, 1]]), **both)
    only_stat = covariance(ANGULAR, low, bins=[[2, 4]], correlated_errors="stat", **both)
    assert only_stat == approx(np.array([[0.0025, 0.4 * 0.04 * 0.016], [0.4 * 0.04 * 0.016, 0.0004]]))


NAMES = ["AFB_bin0", "FL_bin1", "FL_bin0"]
FULL = [[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]]


@pytest.mark.parametrize(
    "matrix",
    [
        pairs(BINS, "Correlation", [[1], [0.3, 1]]),
        pairs(["2-4", "4-6"], "Correlation", [["-"], [30, "-"]], units="%"),
        pairs([1, 2], "Correlation", [[1], [0.3, 1]]),
        pairs(["$F_L$ [2, 4]", "$F_L$ [4, 6]"], "rho", [[1], [0.3, 1]]),
        pairs(BINS, "Covariance", [[25], [15, 100]], units="10^-4"),
        table(
            [variable("q2", BINS)], variable("rho", [1, 0.3], q2="2-4"), variable("rho", [0.3, 1], q2="4-6")
        ),
        table(
            [variable(*axis) for axis in (("x", ["FL"]), ("q2", BINS[:1]), ("y", ["FL"]), ("q2", BINS[1:]))],
            variable("correlation", [0.3]),
        ),
        {"columns": NAMES, "data": FULL},
        {"columns": NAMES, "data": np.triu(FULL).tolist()},
        {top: dict(zip(NAMES, row, strict=True)) for top, row in zip(NAMES, FULL, strict=True)},
    ],
)
def test_correlations_across_bins_in_every_form(matrix):
    assert covariance(ANGULAR, matrix) == approx(np.array([[0.0025, 0.0015], [0.0015, 0.01]]))


def test_a_covariance_keeps_its_variances():
    total, syst = [[0.0036], [0.0018, 0.0144]], [[0.0009], [0.0018, 0.0036]]
    assert covariance(ANGULAR, pairs(BINS, "Total covariance", total)) == approx(
        np.array([[36, 18], [18, 144]]) / 1e4
    )
    refused("`correlated_errors:`", ANGULAR, pairs(BINS, "Covariance", syst))
    refused("`correlated_errors:`", ANGULAR, pairs(BINS, "Systematic covariance", total))
    refused("same units", ANGULAR, pairs(BINS, "Covariance", [[36], [18, 144]]))
    expected = approx(np.array([[25, 18], [18, 100]]) / 1e4)
    assert covariance(ANGULAR, pairs(BINS, "Covariance", syst), correlated_errors="sys") == expected
    stat = pairs(BINS, "stat. covariance", [[0.0016], [0, 0.0064]])
    assert covariance(ANGULAR, stat, pairs(BINS, "syst. covariance", syst)) == expected
    assert covariance(ANGULAR, shared_errors="sys") == expected


def test_a_matrix_that_is_not_symmetric_is_refused():
    refused(
        "not symmetric: it has 0.3 and 0.4", ANGULAR, {"columns": NAMES[:0:-1], "data": [[1, 0.3], [0.4, 1]]}
    )


def test_one_of_several_matrices_is_named():
    matrix = pairs(BINS, "stat", [[1], [0, 1]])
    matrix["dependent_variables"].append(variable("total", [1, 0.3, 1]))
    refused("`correlation_column:`", ANGULAR, matrix)
    assert covariance(ANGULAR, matrix, correlation_column="total")[0, 1] == approx(0.0015)


def record(comment="LHCb at the LHC.", results=ANGULAR):
    """A folder `record`, and the same as one file."""
    tables = {"Table 1": results} | {
        f"Table {k}": pairs(["FL", "AFB"], "", [[1], [k / 10, 1]]) for k in (2, 3)
    }
    descriptions = [
        "Results.",
        "Correlations in $2 < q^2 < 4$ GeV$^2$",
        "Correlations in $4 < q^2 < 6$ GeV$^2$",
    ]
    keywords = [{"name": "reactions", "values": ["B0 --> K*0 MU+ MU-"]}]
    listed, inline = [{"comment": comment}], [{"comment": comment}]
    for (name, content), description in zip(tables.items(), descriptions, strict=True):
        about = {"name": name, "description": description, "keywords": keywords}
        listed.append(about | {"data_file": write(f"record/{name[-1]}.yaml", yaml.safe_dump(content)).name})
        inline.append(about | content)
    write("record/submission.yaml", yaml.safe_dump_all(listed))
    write("single.yaml", yaml.safe_dump_all(inline))


@pytest.mark.parametrize(
    "path", ["record", "record/submission.yaml", "single.yaml", "single.yaml.gz", "r.zip", "r.tar.gz"]
)
def test_a_record_in_every_form(path):
    record()
    Path("single.yaml.gz").write_bytes(gzip.compress(Path("single.yaml").read_bytes()))
    for kind in ("zip", "gztar"):
        shutil.make_archive("r", kind, base_dir="record")
    keys = {"hepdata": path, "observables": {"FL": FL, "AFB": AFB}, "bins": [[4, 6]]}
    assert covariance(table="table 1", correlation="Table 3", **keys)[0, 1] == approx(0.3 * 0.1 * 0.03)
    refused(r"it is of \[2, 4\]", table="Table 1", correlation="Table 2", **keys)
    refused("`table:`", **keys)


def test_archives_have_limits(monkeypatch):
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 1_000_000)
    with zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("submission.yaml", b" " * 2_000_000)
    Path("big.tgz").write_bytes(gzip.compress(bytes(2_000_000)))
    for name in ("big.zip", "big.tgz"):
        refused("unpacks to more than the limit", hepdata=name)
    refused("cannot unpack", hepdata=write("broken.zip", "no archive").name)
    write("record/submission.yaml", "{name: a, data_file: ../t.yaml}")
    refused("outside the record", ANGULAR, hepdata="record")


def test_a_record_of_cms_needs_its_convention():
    record("CMS at the LHC.", binned(variable("$P'_4$", [cell(-1, stat=0.1)])))
    refused(
        "`convention: cms`",
        hepdata="record/1.yaml",
        observables={"P4p": "P4p(B0->K*mumu)"},
        convention="lhcb",
    )


def test_a_record_without_a_source_may_share_events_with_its_experiment():
    record()
    entry = {"hepdata": "record", "table": "Table 1", "observables": {"FL": FL}}
    other = {
        "observable": f"{FL}[1,6]",
        "value": 0.7,
        "error": 0.1,
        "experiment": "LHCb",
        "source": "2003.04831",
    }
    assert bfit("check", config(measurements=[entry, other])).refused("double counting", "source")
    assert bfit("check", config(measurements=[entry | {"source": "1512.04442"}, other])).status == 0


def test_init_proposes_the_entries_of_a_record():
    record()
    assert "1 of its 1 entries" in bfit("init", "--hepdata", "record", "fits/mine.yaml").out
    typed = [
        {
            "observables": [FL + q2, AFB + q2],
            "values": values,
            "errors": errors,
            "correlation": rho,
            "convention": "lhcb",
        }
        for q2, values, errors, rho in (
            ("[2,4]", [0.7, -0.1], [0.05, 0.02], 0.2),
            ("[4,6]", [0.6, 0.1], [0.1, 0.03], 0.3),
        )
    ]
    assert bfit("evaluate", "fits/mine.yaml").table["log_likelihood"][0] == approx(log_likelihood(*typed))
    assert bfit("init", "--hepdata", "record", "fits/mine.yaml").refused("exists")


def test_init_takes_one_binning_and_one_basis():
    rows = [*BINS, {"low": 2, "high": 6}, {"low": 11, "high": 12.5}]
    columns = (
        variable(name, [cell(0.1 + k / 100, stat=0.1)] * 4) for k, name in enumerate(["S5", "P5'", "FS"])
    )
    record(results=table([variable("q2", rows)], *columns))
    assert "1 of its 2 entries" in bfit("init", "--hepdata", "single.yaml").out
    assert list(bfit("evaluate", "fit.yaml").table)[:-2] == ["S5(B0->K*mumu)[2,4]", "S5(B0->K*mumu)[4,6]"]


def test_other_configs_do_not_import_the_schemas_or_wilson():
    code = "import sys, bfit; bfit.load(sys.argv[1]); print({'jsonschema', 'wilson', 'xarray'} & set(sys.modules))"
    fit = config(predict=["BR(Bs->mumu)"])
    assert subprocess.check_output([sys.executable, "-c", code, fit], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "text",
    [
        r"$17 \leq q^{2} \le 19$",
        "17.0 < q**2 < 19.0",
        "17 GeV^2 &lt; q^2 ≤ 19 GeV^2",
        r"q^2 \in [17, 19]",
        "q2 bin 17-19",
    ],
)
def test_a_bin_is_found_in_any_description(text):
    assert ranges_in(f"Correlations for {text} GeV^2.") == {(17, 19)}


@pytest.mark.parametrize(
    "errors",
    [
        {"stat": 0.04, "syst": 0.03, "overall": 0.05},
        {"stat": 0.04, "syst": 0.03, "stat,syst": 0.05},
        {"stat": 0.02, "syst": 0.05, "syst,acc": 0.03, "syst,bkg": 0.04},
        {"stat+syst": 0.05, "norm": 0.06},
    ],
)
def test_an_error_that_may_hold_others_must_be_chosen(errors):
    refused("`errors:`", binned(variable("FL", [cell(0.7, **errors)])))


def test_the_factor_of_a_covariance():
    content = binned(variable("R", [cell(24, stat=2), cell(25, stat=3)], "10^-9 GeV^-2"))
    keys, expected = {"observables": {"R": RATE}}, 1e-18 * np.array([[4, 3], [3, 9]])
    for scale, units in ((10, "10^-19 GeV^-4"), (0.01, "(10^-8 GeV^-2)^2"), (1, None)):
        matrix = pairs(BINS, "Covariance", [[4 * scale], [3 * scale, 9 * scale]], units=units)
        assert covariance(content, matrix, **keys) == approx(expected, rel=1e-9, abs=0)
    for name, units in (("Relative covariance", "%^2"), (r"Covariance $\times 10$", None)):
        refused("multiplied", content, pairs(BINS, name, [[4], [3, 9]], units=units), **keys)


def test_headers_that_change_what_a_number_means():
    for name in (r"$F_L \times 10$", "100 * FL"):
        refused("`unit:`", binned(variable(name, [cell(7, stat=0.4)])), observables={name: FL})
    assert numbers(binned(variable("FL", [cell(7, stat=0.4)], Units="10^-1"))) == approx((0.7, 0.04, 0.04))
    refused(
        "bin_variable", table([variable(r"$\sqrt{q^2}$", BINS[:1])], variable("FL", [cell(0.7, stat=0.1)]))
    )
    refused("no value", binned(variable("FL", [cell(0.7, stat=0.1)], RE="B/S0 --> PHI MU+ MU-")))


def test_a_shared_relative_error_scales_values_of_either_sign():
    content = binned(variable("FL", [cell(0.2, stat=0.01, norm="10%"), cell(-0.2, stat=0.01, norm="10%")]))
    assert covariance(content, shared_errors=["norm"])[0, 1] == approx(-0.0004)
