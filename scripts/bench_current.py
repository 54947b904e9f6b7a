"""The fits of today's data: three seeds of current/c9, the other models, and what the result depends on."""

from math import exp
from typing import Any

from bfit.config.load import load_config
from runs import SAMPLING, fitted, markdown, side_by_side, summary

CHARM = {
    name: parameter.entry.gaussian.sigma
    for name, parameter in load_config("current/sm").parameters.items()
    if name.startswith("charm_")
}
ASSUMPTIONS: dict[str, dict[str, Any]] = {
    "as shipped": {},
    "SM C9 = 4.27": {"C9": 4.27},
    "no charm-loop terms": dict.fromkeys(CHARM, 0),
    "charm-loop priors twice as wide": {
        n: {"gaussian": {"mean": 0, "sigma": 2 * s}} for n, s in CHARM.items()
    },
}


def measure(config: str, seed: int, assumption: str) -> dict[str, Any]:
    with fitted(config, seed, (*SAMPLING, "marginals"), parameters=ASSUMPTIONS[assumption]) as folder:
        return summary(folder, "pmc") | {"described": summary(folder, "marginals")["parameters"]}


def row(case: tuple[str, int, str], fit: dict[str, Any], standard: dict[str, Any]) -> list[str]:
    shifts = (
        f"{n} = {d['mean']:.3f} ± {d['sd']:.3f}" for n, d in fit["described"].items() if n.startswith("dC")
    )
    factor = exp(fit["log_evidence"] - standard["log_evidence"])
    return [
        f"`{case[0]}`",
        case[2] + f", seed {case[1]}" * (case[1] > 0),
        ", ".join(shifts),
        f"{fit['log_evidence']:.4f} ± {fit['log_evidence_error']:.4f}",
        f"{factor:.3g}" if fit is not standard else "",
        f"{fit['ess']:,.0f}",
    ]


if __name__ == "__main__":
    cases = [("current/sm", 0, "as shipped"), *(("current/c9", seed, "as shipped") for seed in range(3))]
    cases += [(config, 0, "as shipped") for config in ("current/c9-c10", "current/primed")]
    cases += [(config, 0, name) for name in list(ASSUMPTIONS)[1:] for config in ("current/sm", "current/c9")]
    fits = dict(zip(cases, side_by_side(measure, cases), strict=True))
    rows = [row(case, fit, fits["current/sm", 0, case[2]]) for case, fit in fits.items()]
    print(markdown(["Config", "Inputs", "Mean ± sd", "log Z", "Bayes factor against the SM", "ESS"], rows))
