"""Tables of points, as people and programs write them."""

import numpy as np
import pytest
from conftest import bfit, config, write

from bfit.errors import InputError
from bfit.parsing.csv_tables import read_table

NAMES = ["dC9", "dC10", "dC9_mu"]
POINTS = [[-1, 0.25], [0.5, 0]]


@pytest.mark.parametrize(
    ("header", "delimiter"),
    [
        ("dC9 dC10", " "),
        ("dC9,dC10", " "),
        ("dC9, dC10", ","),
        ("dC9 dC10", "\t"),
        ("dC10 versus dC9\ndC9 dC10", " "),
    ],
)
def test_what_savetxt_writes(header, delimiter):
    np.savetxt(file := write("p.txt", ""), POINTS, header=header, delimiter=delimiter, footer="the end")
    table = read_table(file, NAMES)
    assert (table.names, table.values.tolist()) == (NAMES[:2], POINTS)


@pytest.mark.parametrize(
    "text",
    [
        "name,dC9,dC10\n#1,-1,0.25\n# left out,3,3\n#2,0.5,0\n",
        "dC9,dC10\n-1,0.25\n#3,3\n0.5,0\n",
        "A scan of dC9 and dC10\n\n  name   dC9 \t dC10\n  #1    -1     0.25  # best\n# a note\n  SM   0.5    0\n",
        "# from dC10, dC9, dC9_mu\ndC9;dC10\n-1;0,25\n0,5;0\n",
    ],
)
def test_labels_comments_and_titles(text):
    table = read_table(write("p.csv", text), NAMES)
    assert (table.names, table.values.tolist()) == (NAMES[:2], POINTS)


@pytest.mark.parametrize(
    ("text", "words"),
    [("name,dC9\nSM,0\n#best,-1\n", "line 3.*label or"), ("dC9 mu dC10\n1 2\n", "line 2.*2 cells")],
)
def test_ambiguous_rows_are_refused(text, words):
    with pytest.raises(InputError, match=words):
        read_table(write("p.csv", text), NAMES)


@pytest.mark.parametrize(
    ("heading", "meant"),
    [("dC9mu", "dC9_mu"), ("ΔC9", "dC9"), ("C9_NP", "dC9"), ("C9_bsmumu", "dC9_mu"), ("m_b [GeV]", "m_b")],
)
def test_a_column_that_is_nearly_a_parameter_is_refused(heading, meant):
    points = write("p.csv", f"dC10,{heading}\n0,1\n")
    assert bfit("evaluate", config(predict=["BR(Bs->mumu)"]), "--points", points).refused(
        heading, f"'{meant}'"
    )


def test_other_columns_are_skipped():
    points = write(
        "p.csv", "name,id,dC10,chi2,weight,mode,log_prior,BR(Bs->mumu),comment\na,1,0,1,1,1,0,1,b\n"
    )
    outcome = bfit("evaluate", config(predict=["BR(Bs->mumu)"]), "--points", points)
    assert outcome.status == 0 and "name, id, chi2" in outcome.err


def test_a_table_that_was_appended_to_keeps_every_row():
    file = write("p.txt", "# a b\n1 2\n0 1\n# a b\n3 2\n")
    assert read_table(file, ["a", "b"]).values.tolist() == [[1, 2], [0, 1], [3, 2]]
    with pytest.raises(InputError, match="second header"):
        read_table(write("p.txt", "# a b\n1 2\n# b a\n3 2\n"), ["a", "b"])
