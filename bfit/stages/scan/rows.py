"""A fit set against the Standard Model."""

from dataclasses import asdict
from math import hypot

from bfit.config.scan import Label
from bfit.stages.stage import Summary
from bfit.stats.goodness import significance

OWN_NUMBERS = ("log_evidence", "log_evidence_error", "ess", "chi2", "dof", "p_value", "numbers")
COMPARED = ("delta_chi2", "pull_sigma", "pull_dof", "log_bayes_factor", "log_bayes_factor_error")


def row_of(label: Label, fit: Summary, standard: Summary) -> Summary:
    """A fit that failed its checks has no numbers, and none has a comparison with an SM that did."""
    row: Summary = asdict(label) | {
        "best_fit": {},
        "parameters": {},
        "fitted": [],
        "unconstrained": [],
        "warnings": [],
    }
    row |= dict.fromkeys(COMPARED + OWN_NUMBERS) | fit
    directions = row.pop("directions", None)
    if fit["problems"]:
        return row
    if standard["problems"]:
        return row | {
            "problems": ["the fit of the SM failed its checks, so there is nothing to compare with"]
        }
    gain, dof = standard["chi2"] - fit["chi2"], directions - standard["directions"]
    error = hypot(fit["log_evidence_error"], standard["log_evidence_error"])
    return row | {
        "delta_chi2": gain,
        # Without a parameter of its own, as for a fixed point, a scenario's Δχ² has no χ² distribution.
        "pull_sigma": significance(gain, dof) if dof > 0 or abs(gain) < 0.01 else None,
        "pull_dof": dof,
        "log_bayes_factor": fit["log_evidence"] - standard["log_evidence"],
        "log_bayes_factor_error": 0.0 if fit is standard else error,
    }
