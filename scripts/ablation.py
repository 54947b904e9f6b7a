"""Turn off one ingredient of the sampler at a time: the perplexity, and the mass in heavy draws, in percent.

The ESS hangs on single outliers, so it cannot tell two settings apart. The mass of all draws above 30 times
the mean weight measures the same tail with far less noise.
"""

from typing import Any

import numpy as np

from printing import markdown
from runs import in_memory, in_processes

FITS = {
    "V": "thesis/all-wide",
    "I": "thesis/kll",
    "bananas": "targets/bananas",
    "heavy tails": "targets/heavy-tails",
}
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "the transport map": {"cluster": {"transform": False}},
    "the rotation": {"cluster": {"rotate": False}},
    "the mixture": {"cluster": {"components": 1}},
    "shrinkage": {"cluster": {"shrinkage": 0}},
    "the defensive part": {"cluster": {"defensive": 0}},
    "recycling": {"pmc": {"recycle": 1}},
    "clipping": {"pmc": {"clip": False}},
    "chain states": {"pmc": {"chain_weight": 0}},
    "tail walks": {"pmc": {"tail_weight": 0}},
    "the second update": {"pmc": {"updates": 1}},
}


def measure(config: str, changes: dict[str, Any]) -> str:
    done, *_ = in_memory(
        config, **changes | {"pmc": {"final_samples": 200_000, "tempering": "never"} | changes.get("pmc", {})}
    )
    weights = np.exp(done.rows.log_weights - done.result.log_evidence)
    heavy = weights[weights > 30].sum() / len(weights)
    return "fails" if done.problems else f"{100 * done.result.perplexity:.0f} / {100 * heavy:.1f}"


if __name__ == "__main__":
    cases = [(config, changes) for changes in WITHOUT.values() for config in FITS.values()]
    cells = iter(in_processes(measure, cases))
    print(markdown(["Without", *FITS], [[name, *(next(cells) for _ in FITS)] for name in WITHOUT]))
