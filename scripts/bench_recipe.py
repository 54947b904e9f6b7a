"""The thesis' own sampler, beside the figures of its Tables 4.1 and 7.4."""

import numpy as np

from bench_targets import true_log_evidence
from printing import markdown
from runs import fitted, reference, side_by_side, summary, weighted_sample

PRINTED = reference("thesis-printed")
MAIN_FIT = "thesis/all-original-sampler"


def measure(config: str, printed: dict) -> list[str]:
    with fitted(config) as folder:
        result = summary(folder, "pmc")
        if result is None:
            return [f"`{config}`", "", "", "", "the prerun fails its checks"]
        perplexity, ess = (f"{100 * result[key]:.1f}" for key in ("perplexity", "ess_fraction"))
        if config == MAIN_FIT and not result["problems"]:
            cropped = np.sort(weighted_sample(folder)[1])[:-200]
            ess += f", cropped {100 * cropped.sum() ** 2 / (cropped @ cropped) / len(cropped):.1f}"
    truth = (
        reference("posteriors")["thesis/all"]["log_evidence"]
        if config == MAIN_FIT
        else true_log_evidence(config)
    )
    offset = f"{result['log_evidence'] - truth:+.4f} ± {result['log_evidence_error']:.4f}"
    pairs = (perplexity, "perplexity_percent"), (ess, "ESS_percent"), (len(result["steps"]), "t_final")
    cells = [f"{ours} ({printed[key]:g})" if key in printed else str(ours) for ours, key in pairs]
    return [f"`{config}`", *cells, "fails its checks" if result["problems"] else offset]


if __name__ == "__main__":
    cases = [
        (MAIN_FIT, PRINTED["7.4"]["IV"]),
        *((f"targets/table-4.1/{row}", v) for row, v in PRINTED["4.1"].items()),
    ]
    header = ["Config", "Perplexity % (printed)", "ESS % (printed)", "Steps (printed)", "Δ log Z"]
    print(markdown(header, side_by_side(measure, cases)))
