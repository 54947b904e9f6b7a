"""Fits under a budget: right or refused, never past the budget, and the same however they are run."""

import re
from dataclasses import replace

import numpy as np
import pytest
from conftest import SMALL, SMALL_LOG_EVIDENCE, TWO_MODES, bfit, dataset, sample, write
from pytest import approx
from scipy import stats

from bfit.errors import QualityError
from bfit.inference import cost
from bfit.sampling import steps
from bfit.sampling.budget import Budget, BudgetSpentError, least_budget
from bfit.sampling.budgeted import amis
from bfit.sampling.context import Context, Seed
from bfit.sampling.final_sample import MemorySink
from bfit.sampling.settings import PrerunSettings, Settings
from bfit.sampling.steps import fit
from bfit.sampling.target import Target
from bfit.stats.distributions import Gaussian, Uniform
from bfit.stats.priors import JointPrior, Prior

ONE_MODE = PrerunSettings(single_mode=True)


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, points):
        self.calls += len(points)
        return self.function(points)


def normal(x, sigma=1.0):
    return -0.5 * (x / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))


def flat(function, d, half=10.0, **options):
    priors = [Prior(Uniform(-half, half), -half, half)] * d
    return Target(JointPrior(priors), Counted(function), **options)


def is_right(done, truth):
    assert not done.problems
    return done.result.log_evidence == approx(truth, abs=4 * done.result.log_evidence_error)


def hook(x):
    """A thin valley that no polynomial follows, with a kink at its maximum."""
    return (
        normal(x[:, 0]) + normal(x[:, 1] - np.abs(x[:, 0]) - np.sin(2 * x[:, 0]) / 2, 0.1) + normal(x[:, 2])
    )


SHAPES = {
    "hook": (hook, 3),
    "heavy tails": (
        lambda x: stats.multivariate_t(np.zeros(3), 1e-4 * np.eye(3), df=3).logpdf(x).reshape(-1),
        3,
    ),
    "on an edge": (lambda x: np.log(5) - 5 * (x[:, 0] + 10) + normal(x[:, 1]), 2),
    "steps": (lambda x: normal(np.round(4 * x) / 4).sum(axis=1), 2),
    "cut in half": (lambda x: np.where(x[:, 0] > x[:, 1], np.log(2) + normal(x).sum(axis=1), -np.inf), 2),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_evidence_of_one_mode_within_the_budget(name):
    function, d = SHAPES[name]
    # About one seed in six of the hook is refused at this budget.
    for seed in range(2):
        if not (done := fit(target := flat(function, d), Settings(ONE_MODE, budget=8000), seed)).problems:
            break
    assert is_right(done, -d * np.log(20))
    assert target.log_likelihood.calls <= done.result.evaluations <= 8000
    assert done.result.ess > 1500
    if name == "hook":
        tail = done.rows.weights[np.abs(done.rows.samples[:, 0]) > 2].sum()
        assert tail == approx(2 * stats.norm.sf(2), abs=4 * np.sqrt(0.045 / done.result.ess))


def test_a_gaussian_takes_few_calls_for_each_effective_sample():
    widths, rotation = np.logspace(0, -4, 8), stats.ortho_group.rvs(8, random_state=1)
    done = fit(
        flat(lambda x: normal((x - 1) @ rotation, widths).sum(axis=1), 8), Settings(ONE_MODE, budget=12_500)
    )
    assert is_right(done, -8 * np.log(20))
    assert done.result.evaluations / done.result.ess < 1.7


def test_the_least_budget_finds_a_heavy_mode_with_a_small_basin():
    def function(x):
        return np.logaddexp(
            np.log(0.2) + normal(x + 2).sum(axis=1), np.log(0.8) + normal(x - 5, 0.3).sum(axis=1)
        )

    target = flat(function, 4)
    done = fit(target, Settings(budget=least_budget(target, False)))
    assert is_right(done, -4 * np.log(20))
    assert done.found.starts >= 149
    assert [mode.mass for mode in done.result.modes] == approx([0.8, 0.2], abs=0.02)


def test_nuisances_are_held_in_the_search_and_free_in_the_sample():
    def function(x):
        return np.logaddexp(normal(x[:, 0] - 4 - x[:, 1], 0.5), normal(x[:, 0] + 4 - x[:, 2], 0.5))

    priors = [Prior(Uniform(-10, 10), -10, 10)] + [Prior(Gaussian(0, 1))] * 5
    done = fit(Target(JointPrior(priors), function, nuisance=np.arange(6) > 0), Settings(budget=14_000))
    assert is_right(done, np.log(2 / 20))
    assert done.found.starts - done.found.full_starts >= 149


def test_a_peak_across_the_ends_of_a_phase_is_one_mode():
    target = flat(
        lambda x: stats.vonmises(20, np.pi).logpdf(x[:, 0]), 1, np.pi, periodic=np.ones(1, dtype=bool)
    )
    done = fit(target, Settings(budget=8000))
    assert is_right(done, -np.log(2 * np.pi))
    assert len(done.result.modes) == 1


def test_a_poor_proposal_that_no_surrogate_has_explored_fails(monkeypatch):
    monkeypatch.setattr(amis, "MAX_DIMENSION", 0)
    target = flat(lambda x: hook(x) + hook(x[:, 3:]), 6)
    (problem,) = fit(target, Settings(ONE_MODE, budget=5200)).problems
    assert "budget" in problem


def test_a_costly_search_stops_early_and_names_a_budget():
    target = flat(lambda x: np.where(np.abs(x).max(axis=1) < 0.5, 0.0, -np.inf), 2)
    with pytest.raises(QualityError, match="Raise the budget to about") as error:
        fit(target, Settings(budget=12_000))
    assert target.log_likelihood.calls < 6000
    # One draw in 400 is a start.
    assert int(str(error.value).split()[-1].replace(",", "")) > 149 * 400


def test_a_small_budget_is_refused_before_any_call_and_the_one_named_will_do():
    write(
        "model.py", TWO_MODES.replace("    x, y", "    print(len(points), file=open('calls', 'a'))\n    x, y")
    )
    priors = SMALL.partition("prerun")[0]
    refusal = bfit("run", write("fit.yaml", priors + "budget: 5000"))
    assert refusal.refused("budget", "at least", "single_mode")
    least = int(re.search(r"at least ([\d,]+)", refusal.err)[1].replace(",", ""))
    write("calls", "")
    summary = sample(write("fit.yaml", priors + f"budget: {least}")).json
    assert np.loadtxt("calls").sum() <= summary["evaluations"] <= least
    assert summary["log_evidence"] == approx(SMALL_LOG_EVIDENCE, abs=4 * summary["log_evidence_error"])
    assert bfit("prerun", "fit.yaml", "--json").json["missable_basin"] < 0.02


@pytest.mark.slow
def test_the_sample_does_not_depend_on_the_jobs():
    write("model.py", "import time\n" + TWO_MODES.replace("    x, y", "    time.sleep(0.001)\n    x, y"))
    config = write("fit.yaml", SMALL.partition("prerun")[0] + "budget: 3000\nprerun: {single_mode: true}")
    for jobs in (1, 2):
        assert sample(config, "--jobs", jobs, "-o", jobs).status == 0
    assert np.array_equal(dataset("1/pmc.h5", "log_weights"), dataset("2/pmc.h5", "log_weights"))


class Dying:
    """Checkpoints in memory, which kill the run at the given offer."""

    def __init__(self, fatal):
        self.state, self.fatal = None, fatal

    def load(self, kind):
        return self.state

    def offer(self, state):
        self.state, self.fatal = replace(state, rows=state.rows.copy()), self.fatal - 1
        if self.fatal == 0:
            raise KeyboardInterrupt

    save = offer


@pytest.mark.parametrize("killed", ["prerun", "pmc"])
def test_a_killed_run_resumes_without_repeating_a_call(killed):
    def run(fatal):
        target, settings = flat(lambda x: normal(x).sum(axis=1), 2), Settings(ONE_MODE, budget=3000)

        def resumed(name, step):
            context = Context(Seed(0), checkpoint=Dying(fatal if name == killed else 0))
            try:
                return step(context)
            except KeyboardInterrupt:
                deaths.append(name)
                return step(context)

        found = resumed("prerun", lambda context: steps.find_modes(target, settings, context))
        start = steps.propose(target, found, settings, Context(Seed(0)))
        result = resumed("pmc", lambda context: steps.sample(target, start, settings, context, MemorySink()))
        return result.log_evidence, target.log_likelihood.calls

    deaths = []
    assert run(3) == run(0)
    assert deaths == [killed]


def test_a_cache_of_other_points_is_not_believed():
    target, points = flat(lambda x: x[:, 0], 1), np.array([[0.1], [0.2]])
    first, store = Budget(target, 3, Context(Seed(0))), Dying(0)
    first(-points)
    store.save(first.cache)
    second = Budget(target, 3, Context(Seed(0), checkpoint=store))
    assert np.array_equal(second.metered.log_density(points), target.log_density(points))
    with pytest.raises(BudgetSpentError):
        second(points)


def test_a_slow_likelihood_gets_a_forecast_that_names_the_key(monkeypatch):
    target = flat(lambda x: x[:, 0], 2)
    for seconds, expected in ((0.5, True), (1e-6, False)):
        monkeypatch.setattr(cost.time, "perf_counter", lambda s=seconds: s * target.log_likelihood.calls)
        warning = cost.slow_warning(target, Settings(), jobs=2)
        assert bool(warning and "500 ms" in warning and "`budget`" in warning) == expected
    assert target.log_likelihood.calls < 30
