"""`bfit.fit`, `bfit.results`, and the example notebook."""

import shutil
import warnings
from pathlib import Path

import h5py
import nbformat
import numpy as np
import pandas as pd
import pytest
import xarray
import yaml
from conftest import REFERENCE, ROOT, SMALL, SMALL_LOG_EVIDENCE, TWO_MODES, dataset, sample, write
from nbclient import NotebookClient
from pytest import approx

import bfit

RATE = {"observable": "BR(Bs->mumu)", "value": 2.5e-9, "error": 2e-10}


def test_a_fit_in_memory_is_that_of_the_stages(small):
    write(small, SMALL.replace("prerun", "  sum: x + y\nprerun"))
    write("model.py", TWO_MODES.replace("x, y =", "x, y, _ ="))
    result = bfit.fit(yaml.safe_load(small.read_text()), seed=3, jobs=1)
    assert {path.name for path in Path().iterdir()} == {"fit.yaml", "model.py"}
    assert result.log_evidence == approx(SMALL_LOG_EVIDENCE, abs=4 * result.log_evidence_error + 1e-3)
    assert [mode["mass"] for mode in result.modes] == approx([0.7, 0.3], abs=0.02)
    assert result.interval("y", 0.9) == [approx((1 - 1.645, 1 + 1.645), abs=0.08)]
    assert len(result.interval("X", 0.95)) == 2
    assert result.weights @ result["sum"] == approx(0.7 * -5 + 0.3 * 5 + 1, abs=0.15)

    sample(small, "--seed", 3)
    stored = bfit.results("runs/fit")
    assert (stored.names, stored.log_evidence) == (result.names, result.log_evidence)
    assert np.array_equal(stored.samples, result.samples) and np.array_equal(stored.weights, result.weights)
    assert stored.interval("sum") == result.interval("sum")
    write(small, small.read_text().replace("-10", "-11"))
    with pytest.warns(UserWarning, match="stale"):
        bfit.results("runs/fit")


def test_a_result_warns_and_shows_itself():
    parameters = {"dC10": {"uniform": [-1, 0.3], "label": "<b>"}}
    config = {"theory": "current", "parameters": parameters, "measurements": [RATE], "pmc": {"ess": 5000}}
    with pytest.warns(UserWarning, match="upper edge"):
        result = bfit.fit(config | {"title": "<script>"}, jobs=1)
    page = result._repr_html_()
    assert "upper edge" in page and "<img" in page and "<script>" not in page
    assert "dC10" in repr(result) and result.best_fit["point"]["dC10"] == approx(0.3, abs=0.01)
    assert len(result.plot("dC10", "f_Bs").axes) == 3
    for call in (
        lambda: result.interval("dC10", 68),
        lambda: result.plot("dC9"),
        lambda: bfit.fit(config, seed=-1),
    ):
        with pytest.raises(bfit.InputError):
            call()


def test_a_fit_in_memory_has_the_checks_of_the_commands():
    config = {"theory": "current", "parameters": {"dC10": {"uniform": [-1, 1]}}, "measurements": [RATE]}
    for changes, words in (
        ({"marginals": {"parameters": ["dC11"]}}, "did you mean 'dC10'"),
        ({"boxes": {"far": {"dC10": [5, 6]}}}, "outside the prior"),
        ({"scan": {"scenarios": {"C9": {"dC9": 1}}}}, "bfit.scan"),
    ):
        with pytest.raises(bfit.InputError, match=words):
            bfit.fit(config | changes)


def test_whatever_has_names_is_read_by_name():
    flat = {"uniform": [-3, 3]}
    config = {"theory": "current", "theory_errors": "fixed", "measurements": [RATE]}
    analysis = bfit.load(config | {"parameters": {"dC10": flat, "dC10p": flat}})
    frame = pd.DataFrame({"dC10p": [0.3, -0.2], "dC10": [1.0, 0.5]})
    expected = analysis.log_likelihood(np.array([[1.0, 0.3], [0.5, -0.2]]))
    assert abs(expected - analysis.log_likelihood(frame.to_numpy())).min() > 1
    tables = [frame, frame.assign(weight=1.0), frame.to_records(index=False), frame.to_dict("records")]
    tables += [list(frame.itertuples(index=False)), pd.DataFrame(frame.to_numpy()[:, ::-1])]
    tables += [frame.set_index("dC10p"), frame.T, xarray.DataArray(frame)]
    for table in tables:
        assert analysis.log_likelihood(table) == approx(expected)
    for row in (frame.iloc[1], frame.to_records(index=False)[1], next(frame[1:].itertuples(index=False))):
        assert analysis.log_likelihood(row) == approx(expected[1])
    assert analysis.predict(frame["dC10p"], "BR(Bs->mumu)") == approx(
        analysis.predict({"dC10p": [0.3, -0.2]}, "BR(Bs->mumu)"), rel=1e-9, abs=0
    )
    for wrong in (
        frame.rename(columns={"dC10": "C_ten"}),
        frame.set_axis([1, 0], axis=1),
        frame[["dC10"] * 2],
    ):
        with pytest.raises(bfit.InputError):
            analysis.log_likelihood(wrong)


def test_a_run_is_read_while_its_artifacts_are_open():
    shutil.copytree(REFERENCE / "format-1", "old")
    closed = bfit.results("old")
    for name, mode in (("gof", "r"), ("pmc", "r"), ("pmc", "r+")):
        with h5py.File(f"old/{name}.h5", mode):
            assert bfit.results("old").best_fit == closed.best_fit is not None


def test_results_of_format_1():
    shutil.copytree(REFERENCE / "format-1", "old")
    result, weights = bfit.results("old"), np.exp(dataset("old/pmc.h5", "log_weights"))
    assert result.weights == approx(weights / weights.sum())
    assert result.log_evidence == approx(np.log(weights.mean()))
    assert "C10" in repr(result) and result.best_fit["point"].keys() == set(result.names)


@pytest.mark.slow
def test_the_example_notebook():
    notebook = nbformat.read(ROOT / "examples" / "fit.ipynb", 4)
    NotebookClient(notebook, timeout=200).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert "text/html" in kinds and "image/png" in kinds
    (line,) = [output.text for output in outputs if output.get("text", "").startswith("ln B")]
    assert float(line.split("=")[1]) > 1


def test_the_edge_of_a_model_s_own_parameter_is_named_unless_it_is_zero():
    def warnings_of(edges):
        parameters = {"k": {"uniform": edges}, "dC10": "k / 10"}
        config = {"theory": "current", "parameters": parameters, "measurements": [RATE], "pmc": {"ess": 5000}}
        with warnings.catch_warnings(action="ignore"):
            return " ".join(bfit.fit(config, jobs=1).warnings)

    assert "k is piled against the upper edge" in warnings_of([-10, 3])
    assert "piled" not in warnings_of([-10, 0])


def test_a_likelihood_that_is_normalised_to_its_batch_is_refused(small):
    write(
        "model.py",
        "def log_likelihood(p):\n    values = -(p**2).sum(axis=1)\n    return values - values.max()\n",
    )
    with pytest.raises(bfit.InputError, match="two values"):
        bfit.fit(small, jobs=1)
