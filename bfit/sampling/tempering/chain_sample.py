"""The final sample from mixture chains: equal weights, with the ESS and the errors from the chains' scatter."""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers, c_ordered
from bfit.sampling.context import Context
from bfit.sampling.diagnostics import check_chains
from bfit.sampling.final_sample import Sink, Sums, place_of, quickest
from bfit.sampling.groups import MAJOR, relative_log_masses
from bfit.sampling.proposal.density import Draws, Proposal
from bfit.sampling.proposal.mixture import pick
from bfit.sampling.results import AdaptationStep, ImportanceResult, ModeSearchResult, WeightedSample
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target
from bfit.sampling.tempering.islands import ADAPTING, Islands
from bfit.sampling.tempering.moves import Population
from bfit.stats.chains import scatter_size

ATTEMPT = 100
"""Tells the sink that its rows are not those of an attempt at importance sampling."""
STATES = 4
"""Of each chain in a round."""
MAX_THIN = 40
ROWS_PER_EFFECTIVE = 2.5
MAX_ROWS, SMALL_ESS = 8, 30_000
"""By default the chains stop at so many rows for each effective one asked for, and for at least so many."""
BRIDGE_DRAWS = 40_000
"""From each island's density."""
MAX_BRIDGED = 256
"""The states of each chain that enter the bridge."""
COMPONENT_MASS = 0.1
"""Components overlap only with their neighbours, so a chain of them counts as no heavier than this."""
VISIBLE = 0.01
"""The mass above which a mode's share of each chain counts towards the ESS."""
STUCK = 1.25
"""Chains whose ESS is below so many times their number, after `PATIENCE` states each, are not mixing at all."""
PATIENCE = 24


@dataclass
class ChainSums:
    """The chains, and for each the running sums that its scatter needs."""

    islands: Islands
    thin: int
    centre: Array
    """Near the parameters' mean (d,), so that the sums keep their digits."""
    sums: Array
    """An array (chains, d) of θ − centre."""
    squares: Array
    counts: Array
    """The states (chains, components) credited to each component."""
    log_weights: Array
    """Of each chain's first states, ln(P/q)."""
    unweighed: list[int] = field(default_factory=list)

    def sizes(self, total: Sums) -> tuple[float, Array]:
        """Return the least effective size of a parameter or of a mode's mass, and the error of each mode's ln mass."""
        mode_of, masses, *_ = total.modes(COMPONENT_MASS)
        states = self.counts.sum(axis=1, keepdims=True) + 1e-300
        means, shares = self.sums / states, self.counts @ np.eye(len(mode_of), len(masses))[mode_of] / states
        variances = self.squares / total.rows - means.mean(axis=0) ** 2
        of_modes = scatter_size(shares, masses * (1 - masses))[(masses > VISIBLE) & (masses < 1 - VISIBLE)]
        ess = min(np.r_[scatter_size(means, variances), of_modes].min(), total.rows)
        return float(ess), shares.std(axis=0) / np.sqrt(len(shares)) / masses


def _credits(proposal: Proposal, u: Array, rng: np.random.Generator) -> Integers:
    """Two draws (2, n) by the responsibilities: of the guide's components, and after them of any further modes."""
    guide = proposal.groups[0]
    assert guide.bending
    y = guide.bending.forward(guide.whitening.forward(u))[0]
    terms, of_groups = guide.mixture.terms_at(y[: guide.mixture.dimension])[1], proposal.evaluate(u, 0)[1]
    of_groups = np.exp(of_groups - of_groups.max(axis=0))
    shares = np.vstack([terms / terms.sum(axis=0) * of_groups[0], of_groups[1:]])
    return np.array([pick(shares, rng), pick(shares, rng)])


def _adapted(target: Target, found: ModeSearchResult, context: Context) -> Islands:
    seed, group = context.seed.child("tempering"), found.groups[0]
    islands = context.checkpoint.load(Islands) or Islands.of(target, group, seed.child("prior"))
    while not islands.finished:
        islands.advance(target, group, seed, context.workers)
        if islands.steps:
            now = f"{islands.evidences[-1]:.2f} in round {len(islands.steps)}"
            context.tell("pmc", f"adapting mixture chains until log Z stops rising: {now}")
        else:
            context.tell("pmc", f"tempering mixture chains: likelihood to the power {islands.power:.2g}")
        context.checkpoint.offer(islands)
    return islands


def _burnt_in(
    target: Target, islands: Islands, found: ModeSearchResult, searched: Proposal, context: Context
) -> ChainSums:
    """Add any lost modes, and run one round that is dropped. It tells how far apart the kept states should be."""
    seed, (states, thin, _) = context.seed.child("burn-in"), ADAPTING
    unweighed = islands.add_lost_modes(target, found.groups, searched.groups, seed.child("lost"))
    u = Population.join(islands.move(target, states // 2, thin, seed, context.workers)).position
    # For a correlation that falls exponentially, this ratio gives the moves for each effective state.
    lagged = 1 - np.square(u[:, 2:] - u[:, :-2]).mean(axis=(0, 1)) / (2 * u.var(axis=(0, 1)))
    moves = -4 * thin / np.log(np.clip(lagged.max(), 0.02, 0.999))
    proposal, (k, _, d) = islands.kernels[0].proposal, u.shape
    counts = np.zeros((k, len(proposal.groups[0].mixture.weights) + len(proposal.groups) - 1))
    centre = target.turned(target.parameters(u[:, -1]), -1).mean(axis=0)
    thin = min(ceil(moves / ROWS_PER_EFFECTIVE), MAX_THIN)
    sums = np.zeros((k, d)), np.zeros(d), counts, np.empty((k, 0))
    return ChainSums(islands, thin, centre, *sums, unweighed)


def _round(
    target: Target, run: ChainSums, most: int, done: int, context: Context
) -> tuple[WeightedSample, Sums]:
    """Run one round after `done` rows, and return at most so many new rows and their sums."""
    islands, seed, k = run.islands, context.seed.child("chain-sample", done), len(run.sums)
    moved = islands.move(target, min(STATES, ceil(most / k)), run.thin, seed, context.workers)
    islands.states = [own.take(slice(-islands.chains, None)) for own in islands.states]
    if run.log_weights.shape[1] < MAX_BRIDGED:
        run.log_weights = np.hstack([run.log_weights, np.vstack(islands.weigh(moved))])
    states, rng = Population.join(moved).flat().take(slice(most)), seed.generator()
    parameters, n = target.parameters(states.position), len(states.position)
    unturned = target.turned(parameters, -1)
    group, rival = _credits(islands.kernels[0].proposal, states.position, rng)
    np.add.at(run.sums, chain := np.arange(n) % k, unturned - run.centre)
    np.add.at(run.counts, (chain, group), 1)
    run.squares += np.square(unturned - run.centre).sum(axis=0)
    draws = Draws(unturned, np.zeros(n), states.log_likelihood, states.log_density, group, rival)
    rows = WeightedSample(parameters, np.zeros(n), states.log_likelihood, target.log_prior(parameters), group)
    return rows.take(rng.permutation(n)), Sums.of(draws, run.counts.shape[1], np.zeros(n))


def chain_sample(
    target: Target,
    found: ModeSearchResult,
    searched: Proposal,
    settings: Settings,
    context: Context,
    sink: Sink,
) -> ImportanceResult:
    """Temper and adapt mixture chains, write their states to `sink`, and return the sample's description.

    `searched` has a density for each group that was `found`. The `evaluations` and `steps` are the chains' own.
    """
    pmc, (total, run) = settings.pmc, sink.open(ATTEMPT, ChainSums)
    run = run or _burnt_in(target, _adapted(target, found, context), found, searched, context)
    target = quickest(target, run.islands.kernels[0].proposal, context.seed.child("chains"))
    goal, k = np.inf if pmc.final_samples else pmc.ess, len(run.sums)
    ess = run.sizes(total)[0] if total else 0.0
    most = pmc.most_draws if pmc.max_samples or pmc.final_samples else MAX_ROWS * max(pmc.ess, SMALL_ESS)
    patience = min(PATIENCE * k, most)
    while not (total and (ess >= goal or total.rows >= (most if ess > STUCK * k else patience))):
        done = total.rows if total else 0
        rows, sums = _round(target, run := c_ordered(run), most - done, done, context)
        ess = run.sizes(total := total + sums if total else sums)[0]
        sink.add(rows, total, run)
        text = f"final sample from {k:,} chains: {total.rows:,} states, {ess:,.0f} effective"
        context.tell("pmc", text, min(max(total.rows / most, ess / goal), 1.0))
    islands, seed = run.islands, context.seed.child("bridge")
    at_states = np.split(run.log_weights, 2)
    evidences, at_draws = islands.evidence(target, at_states, BRIDGE_DRAWS, seed, context.workers)
    log_evidence, error = float(evidences[:, 0].mean()), float(np.hypot(*evidences[:, 1]) / 2)
    mode_of, modes = total.listed(target, log_evidence, COMPONENT_MASS)
    errors = np.hypot(error, run.sizes(total)[1]).tolist()
    sink.close(mode_of, log_evidence)
    proposal, masses = islands.kernels[0].proposal, relative_log_masses(found.groups)
    components = len(proposal.groups[0].mixture.weights)
    lost = [place_of(target, found.groups[g], settings) for g in run.unweighed if masses[g] > MAJOR]
    return ImportanceResult(
        proposal=proposal,
        mode_of_group=np.r_[mode_of[proposal.groups[0].mixture.weights.argmax()], mode_of[components:]],
        modes=[replace(mode, log_evidence_error=own) for mode, own in zip(modes, errors, strict=True)],
        log_evidence=log_evidence,
        log_evidence_error=error,
        samples=total.rows,
        draws=total.rows * run.thin,
        ess=ess,
        ess_fraction=ess / (total.rows * run.thin),
        perplexity=AdaptationStep.of(at_draws, components).perplexity,
        pareto_k=None,
        largest_chain_weight=float(np.median(run.log_weights, axis=1).max() - log_evidence),
        evaluations=islands.evaluations,
        attempts=1,
        steps=islands.steps,
        problems=check_chains(ess, total.rows, islands.rising, evidences, lost),
        chains=k,
    )
