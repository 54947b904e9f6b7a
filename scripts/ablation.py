"""Turn off one ingredient of the sampler at a time, and print the perplexity and the ESS."""

from typing import Any

from runs import fitted, markdown, side_by_side, summary

FITS = {"I": "thesis/kll", "V": "thesis/all-wide", "bananas": "targets/bananas"}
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
    if result is None:
        return "fails"
    return f"{100 * result['perplexity']:.0f} / {100 * result['ess_fraction']:.0f}" + ", fails" * bool(
        result["problems"]
    )


if __name__ == "__main__":
    cells = iter(
        side_by_side(measure, [(config, changes) for changes in WITHOUT.values() for config in FITS.values()])
    )
    print(markdown(["Without", *FITS], [[name, *(next(cells) for _ in FITS)] for name in WITHOUT]))
