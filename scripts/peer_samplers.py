"""Run one sampler on one core, on a config's likelihood, and print JSON: peer_samplers.py SAMPLER CONFIG SECONDS.

Each peer gets the vectorised likelihood if it can use one, and its default settings. One that reaches the cap
of CPU seconds, which may be `inf`, is stopped, and reports what it has.
"""

import json
import logging
import sys
import time

import numpy as np
from scipy.special import logsumexp, ndtri
from threadpoolctl import threadpool_limits

import bfit


class Problem:
    def __init__(self, config: str, cap: float) -> None:
        self.analysis, self.calls = bfit.load(config), 0
        self.dimension = len(self.analysis.names)
        self.start, self.cap = time.process_time(), cap

    @property
    def seconds(self) -> float:
        return time.process_time() - self.start

    def from_cube(self, cube: np.ndarray) -> np.ndarray:
        return self.analysis.prior.from_normal(np.atleast_2d(ndtri(cube.clip(1e-15, 1 - 1e-15)))).reshape(
            cube.shape
        )

    def log_likelihood(self, points: np.ndarray) -> np.ndarray:
        self.calls += points.size // self.dimension
        return self.analysis.log_likelihood(points)

    def log_posterior(self, u: np.ndarray) -> float:
        """In the probit space, which spares pypmc the edges of the priors."""
        point = self.analysis.prior.from_normal(u[None])[0]
        return float(self.log_likelihood(point)) - (u @ u + len(u) * np.log(2 * np.pi)) / 2


def run_nautilus(problem: Problem) -> tuple[np.ndarray, float, bool]:
    from nautilus import Sampler

    sampler = Sampler(problem.from_cube, problem.log_likelihood, problem.dimension, vectorized=True, seed=0)
    finished = False
    while not finished and problem.seconds < problem.cap:
        finished = sampler.run(timeout=5)
    return sampler.posterior()[1], sampler.log_z, finished


def run_dynesty(problem: Problem) -> tuple[np.ndarray, float, bool]:
    from dynesty import NestedSampler

    sampler = NestedSampler(
        problem.log_likelihood, problem.from_cube, problem.dimension, rstate=np.random.default_rng(0)
    )
    # The limit that `run_nested` has by default.
    remainder = 1e-3 * (sampler.nlive - 1) + 0.01
    finished = all(problem.seconds < problem.cap for _ in sampler.sample(dlogz=remainder))
    for _ in sampler.add_live_points():
        pass
    return sampler.results.logwt, sampler.results.logz[-1], finished


def run_pypmc(problem: Problem) -> tuple[np.ndarray, float, bool]:
    """Adaptive chains, a mixture from their groups, variational Bayes, then importance sampling until the cap."""
    import pypmc

    logging.getLogger("pypmc").setLevel(logging.ERROR)
    np.random.seed(0)  # noqa: NPY002 (pypmc draws from NumPy's global generator)
    d, chains = problem.dimension, []
    for _ in range(16):
        proposal = pypmc.density.gauss.LocalGauss(0.1 / d * np.eye(d))
        start = np.random.standard_normal(d)  # noqa: NPY002
        chain = pypmc.sampler.markov_chain.AdaptiveMarkovChain(problem.log_posterior, proposal, start)
        for _ in range(30):
            chain.run(500)
            chain.adapt()
        chains.append(chain.samples[:][5000:])
    guess = pypmc.mix_adapt.r_value.make_r_gaussmix(chains, K_g=2, critical_r=2.0)
    inference = pypmc.mix_adapt.variational.GaussianInference(
        np.vstack(chains)[::20], initial_guess=guess, W0=1e10 * np.eye(d)
    )
    inference.run(100, rel_tol=1e-5, prune=1)
    mixture = inference.make_mixture()
    for step in range(1000):
        samples = mixture.propose(20_000)
        parameters = problem.analysis.prior.from_normal(samples)
        log_prior = -((samples**2).sum(axis=1) + d * np.log(2 * np.pi)) / 2
        new = problem.log_likelihood(parameters) + log_prior - mixture.multi_evaluate(samples)
        if step < 8:
            weights = np.exp(np.minimum(new - np.sort(new)[-100], 0))
            mixture, final = pypmc.mix_adapt.pmc.gaussian_pmc(samples, mixture, weights), []
            mixture.prune(1e-4)
            mixture.normalize()
        final.append(new)
        if problem.seconds > problem.cap or len(final) > 25:
            break
    log_weights = np.concatenate(final[1:] or final)
    return log_weights, logsumexp(log_weights) - np.log(len(log_weights)), step >= 8


def main(sampler: str, config: str, cap: str) -> None:
    problem = Problem(config, float(cap))
    with threadpool_limits(1):
        log_weights, log_evidence, finished = globals()[f"run_{sampler}"](problem)
    ess = np.exp(2 * logsumexp(log_weights) - logsumexp(2 * log_weights))
    result = {
        "ess": ess,
        "log_evidence": log_evidence,
        "evaluations": problem.calls,
        "finished": bool(finished),
    }
    print(json.dumps(result | {"seconds": problem.seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
