"""Toys, a profile's plane and `influence`, in CPU time beside release 0.2; and their results beside whole fits."""

import subprocess
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import bfit
from bench_p_values import BATCH, ensemble_of, least_chi2
from bfit.config.sections import InfluenceSection, ProfileSection
from bfit.inference.fit import Fit, WarningsOnly
from bfit.inference.frequentist import profile_fit
from bfit.inference.influence import groups_of, influence_on
from bfit.inference.maximum import ModeMaximum, maximum
from bfit.inference.standard import BestFits
from bfit.runtime.workers import Workers
from bfit.sampling.optimiser.chord import Chord
from bfit.sampling.optimiser.newton import maximise
from printing import markdown
from release import SECOND, cost, released_bfit

DATA = "b2s-2026"
OLD_TOYS = """
import time, numpy, bench_p_values
def seconds(count):
    start = time.process_time()
    bench_p_values.fits("current", "dC9", count, numpy.random.default_rng(0))
    return time.process_time() - start
seconds(1)
print(60 / (seconds(61) - seconds(1)))
"""


def seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def finished(config: dict[str, Any]) -> tuple[Fit, BestFits]:
    fit = Fit(bfit.load(config), Workers(1), WarningsOnly())
    done = fit.run()
    return fit, fit.best_fits(done.maxima, done.rows)


def toys(old: Path) -> list[str]:
    command = [old.with_name("python"), "-c", OLD_TOYS]
    before = float(
        subprocess.run(command, cwd=old.parents[2] / "scripts", capture_output=True, check=True).stdout
    )
    ensemble, _ = ensemble_of(DATA, "dC9")
    rate, quick = 2000 / seconds(lambda: least_chi2(ensemble, 2000, 0)), least_chi2(ensemble, 2 * BATCH, 1)
    with patch.object(Chord, "refit", lambda own, target, x, *_: maximise(target, x, own.root, enough=1e-6)):
        excess = quick - least_chi2(ensemble, 2 * BATCH, 1)
    text = (
        f"{rate:.0f} a second, χ² too high by {excess.mean():.4f} on average and {excess.max():.2f} at most"
    )
    return ["toy refits", text, f"{rate / before:.0f} times its {before:.0f} a second"]


def pull_of(config: dict[str, Any], best_fits: BestFits) -> float:
    """From the config itself, by the best fits of `gof`."""
    analysis, best = bfit.load(config), best_fits.maxima[0]
    columns = [best_fits.analysis.names.index(name) for name in analysis.names]
    starts = np.vstack([best.maximum.point[columns], analysis.sample_prior(2, 0)])
    own = ModeMaximum(0, maximum(analysis.target, starts), best.covariance[np.ix_(columns, columns)])
    return BestFits(analysis, [own], starts).against_standard_model([(own.maximum.point, own.widths)])[0][
        "pull_sigma"
    ]


def accuracy() -> None:
    fit, best_fits = finished(base := {"extends": "current/c9"})
    summary = profile_fit(best_fits, ProfileSection(parameters=[], toys=2000), fit.context)[0]
    print(f"current/c9: Wilks' pull is {summary['pull_sigma']:.2f}σ; the toys give {summary['toys']}")
    found, groups = (
        influence_on(best_fits, InfluenceSection(), fit.context),
        groups_of(fit.analysis, fit.analysis.names),
    )
    shaped = [n for n, p in fit.analysis.config.parameters.items() if p.entry.given("gaussian", "loggamma")]
    changes = [
        {"measurements": [{"set": "current", "exclude": {"sources": [row["source"]]}}]}
        for row in found["sources"]
    ]
    changes += [
        {"scale_priors": {n: 2 for n in groups[row["group"]] if n in shaped}} for row in found["priors"]
    ]
    rows = zip(changes, found["sources"] + found["priors"], strict=True)
    misses = [abs(pull_of(base | change, best_fits) - row["pull_sigma"]) for change, row in rows]
    print(
        f"{found['headline']}\nits {len(misses)} rows miss the pulls of their own configs by at most {max(misses):.4f}σ"
    )


def main() -> None:
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        run = cost([old := released_bfit(SECOND), "run", "current/c9", "--jobs", "1"], Path(folder))[0]
    rows, data = [toys(Path(old))], {"measurements": [{"set": DATA}]}
    fit, best_fits = finished({"extends": "current/c9-c10"} | data)
    section = ProfileSection(planes=[["dC9", "dC10"]])
    plane = seconds(lambda: profile_fit(best_fits, section, fit.context))
    fit, best_fits = finished({"extends": "current/c9"} | data)
    influence = seconds(lambda: influence_on(best_fits, InfluenceSection(), fit.context))
    for name, own in (("a 21 × 21 plane, with its two profiles", plane), ("`influence`", influence)):
        rows.append([name, f"{own:.2f} s", f"{own / run:.2f} of its `run current/c9`"])
    print(markdown([f"On `{DATA}`", "One core", "Beside release 0.2"], rows), end="\n\n", flush=True)
    accuracy()


if __name__ == "__main__":
    main()
