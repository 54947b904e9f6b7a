"""The theory `current` beside flavio, whose numbers scripts/flavio_reference.py writes."""

import numpy as np
import pytest
import yaml
from conftest import bfit, config, reference, write
from pytest import approx

from bfit import load
from bfit.parsing.shipped import DATA
from bfit.physics.loops import functions, low_recoil


def numbers(name):
    return {key: np.array(row, dtype=float) for key, row in reference(name).items()}


PLAN = reference("flavio-points.yaml")
VALUES, RESPONSES = numbers("flavio.yaml"), numbers("flavio-responses.yaml")
WATCHED = PLAN["responses"]["observables"]

# At high q², 𝒞7 has a massless charm quark in its two-loop term, and flavio's a massive one. At 17 GeV² their
# imaginary parts are −0.102 and −0.036. That shows where weak phases are large as well: these are ours less flavio's,
# in units of the tolerance.
STRONG_PHASE = {
    ("ACP(B+->Kmumu)[15,22]", "phases 1"): -1.53,
    ("ACP(B0->K*mumu)[15,19]", "phases 2"): -1.78,
    ("BR(B+->Kmumu)[14.18,16]", "phases 2"): -1.10,
}
MISMATCH = 0.1


def predictions(observables, steps, relative=False):
    """An array (points, observables). A point gives values or, if `relative`, steps from the central ones."""
    fit, names = config(predict=list(observables)), sorted(set().union(*steps))
    central = load(fit).central
    rows = [[p.get(n, 0) + central[n] * (relative or n not in p) for n in names] for p in steps]
    points = write("points.csv", "\n".join(",".join(map(str, row)) for row in [names, *rows]))
    table = bfit("evaluate", fit, "--points", points).table
    return np.column_stack([table[name] for name in observables])


def tolerance(name):
    """A third of flavio's theory error; at least 1 % for a rate, and otherwise 0.01."""
    error, theirs = VALUES[name][0], VALUES[name][1:]
    return np.maximum(
        error / 3, 0.01 * (abs(theirs) if name.startswith(("BR", "RK")) else np.ones_like(theirs))
    )


def misses():
    """The differences from flavio that exceed the tolerance, in units of it."""
    ours = predictions(VALUES, list(PLAN["points"].values()))
    return {
        (name, point): share
        for column, name in zip(ours.T, VALUES, strict=True)
        for point, share in zip(PLAN["points"], (column - VALUES[name][1:]) / tolerance(name), strict=True)
        if not abs(share) < 1
    }


def test_values():
    assert misses() == approx(STRONG_PHASE, abs=0.02)


def test_with_flavios_strong_phase_nothing_misses(monkeypatch):
    ours = low_recoil.C7_loops
    monkeypatch.setattr(low_recoil, "C7_loops", lambda *arguments: ours(*arguments) + 0.066j)
    assert misses() == {}


def test_every_observable_is_large_somewhere():
    assert [name for name in VALUES if max(abs(VALUES[name][1:]) / tolerance(name)) < 3] == []


def responses(moves):
    start = PLAN["responses"]["from"]
    base, *moved = predictions(
        WATCHED, [start, *(start | {name: step} for name, step in moves)], relative=True
    )
    return np.array(moved) - base, np.where([name.startswith("BR") for name in WATCHED], base, 1)


def mismatch(ours, name, units):
    """As a share of the parameter's largest effect. Rates count by their relative change."""
    theirs = RESPONSES[name][1:]
    # A form factor moves the CP asymmetries at high q² through that strong phase alone.
    kept = [
        name.startswith("charm") or not (o.startswith("A") and "[15" in o and "AFB" not in o) for o in WATCHED
    ]
    return max((abs(ours - theirs) / units)[kept]) / max(abs(theirs) / units)


def test_the_response_to_each_charm_term_and_form_factor():
    ours, units = responses([(name, row[0]) for name, row in RESPONSES.items()])
    found = {name: mismatch(row, name, units) for name, row in zip(RESPONSES, ours, strict=True)}
    assert {name: value for name, value in found.items() if not value < MISMATCH} == {}


def test_no_parameter_passes_for_another_or_with_the_other_sign():
    cases = [
        (name, other, sign)
        for name in RESPONSES
        for other in RESPONSES
        for sign in (1, -1)
        if (other, sign) != (name, 1) and other[:2] == name[:2]
    ]
    ours, units = responses([(other, sign * RESPONSES[name][0]) for name, other, sign in cases])
    passing = [c for c, row in zip(cases, ours, strict=True) if mismatch(row, c[0], units) < MISMATCH]
    assert passing == []


@pytest.mark.parametrize("row", numbers("flavio-two-loop.yaml").values())
def test_two_loop_charm_functions(row):
    tables = yaml.safe_load((DATA / "two-loop-charm.yaml").read_text(encoding="utf-8"))
    tables = {name: np.array(table, dtype=float) for name, table in tables.items()}
    kinds = functions.F27_charm, functions.F19_charm, functions.F29_charm
    ours = [function(row[2], np.sqrt(row[1]), -2 * np.log(row[0]), tables) for function in kinds]
    assert ours == approx(row[3::2] + 1j * row[4::2], rel=1e-5)
