"""The second step of a fit: a first density for each group."""

from dataclasses import replace

import numpy as np

from bfit.sampling.cluster import cluster_group, evaluations_per_group
from bfit.sampling.context import Context
from bfit.sampling.groups import MAJOR, Group, relative_log_masses
from bfit.sampling.pilot import gaussian_density
from bfit.sampling.proposal import GroupDensity, Proposal
from bfit.sampling.results import Found, Start
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import ClusterSettings, Settings
from bfit.sampling.target import Target


def first_density(
    target: Target, group: Group, major: bool, settings: ClusterSettings, seed: Seed
) -> tuple[GroupDensity, int]:
    """A Gaussian if that is enough, or else a map and a mixture. Returns the evaluations too."""
    density, evaluations = (
        gaussian_density(target, group, settings.defensive, seed) if settings.gaussian else (None, 0)
    )
    if density:
        return density, evaluations
    components = settings.components if major else settings.minor_components or settings.components
    evaluations += evaluations_per_group(group, settings)
    return cluster_group(target, group, components, settings), evaluations


def propose(target: Target, found: Found, settings: Settings, context: Context) -> Start:
    groups, own = found.groups, settings.cluster
    context.tell("cluster", f"{len(groups)} groups of chains")
    target, major = found.target(target), relative_log_masses(groups) > MAJOR
    tasks = [(target, g, bool(major[k]), own, context.seed.child("cluster", k)) for k, g in enumerate(groups)]
    densities, evaluations = zip(*context.workers.map(first_density, tasks), strict=True)
    # The chains cannot tell the masses, so every component, or a Gaussian in their place, starts with one share.
    shares = np.where(major, own.components, own.minor_components or own.components) * 1.0
    shares = np.where([d.settled for d in densities], shares, [len(d.mixture.weights) for d in densities])
    proposal = Proposal(list(densities), shares / shares.sum(), shares / shares.sum())
    return Start(replace(found, evaluations=found.evaluations + sum(evaluations)), proposal)
