"""Turn off one ingredient of the sampler at a time: the perplexity, and the mass in heavy draws, in percent.

The ESS hangs on single outliers, so it cannot tell two settings apart. The mass of all draws above 30 times
the mean weight measures the same tail with far less noise.
"""

from typing import Any

import h5py
import numpy as np

from runs import fitted, markdown, side_by_side, summary

FITS = {
    "V": "thesis/all-wide",
    "I": "thesis/kll",
    "bananas": "targets/bananas",
    "heavy tails": "targets/heavy-tails",
}
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "the map": {"cluster": {"transform": False}},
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
    with fitted(config, **changes) as folder:
        result = summary(folder, "pmc")
        if result is None or result["problems"]:
            return "fails"
        with h5py.File(folder / "pmc.h5") as file:
            weights = np.exp(file["log_weights"][:] - result["log_evidence"])
    return f"{100 * result['perplexity']:.0f} / {100 * weights[weights > 30].sum() / len(weights):.1f}"


if __name__ == "__main__":
    cases = [(config, changes) for changes in WITHOUT.values() for config in FITS.values()]
    cells = iter(side_by_side(measure, cases))
    print(markdown(["Without", *FITS], [[name, *(next(cells) for _ in FITS)] for name in WITHOUT]))
